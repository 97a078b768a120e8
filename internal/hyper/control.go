package hyper

// Control holds the settings that every fit takes.
type Control struct {
	// Optimize maximises the bound with no hyperprior, and integrates over nothing.
	Optimize bool

	MaxIterations int // 0 leaves the limit to the solver
	Seed          uint64
	Progress      func(Progress) // called after each iteration; may be nil
}

// Progress is the state of a running fit.
type Progress struct {
	Stage     string // what is being fitted, if not yet the whole model to all rows
	Iteration int
	Bound     float64
}

// Notify passes p to the progress callback, if there is one.
func (c Control) Notify(p Progress) {
	if c.Progress != nil {
		c.Progress(p)
	}
}
