// Package fit holds the plain types that every model shares: how a fit is controlled, and what it
// reports.
package fit

import (
	"errors"
	"fmt"
)

// Control holds the settings that every fit takes.
type Control struct {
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

// Report is what a finished fit says of itself.
type Report struct {
	Method          string           `json:"method"`
	LogEvidence     float64          `json:"log_evidence"`
	IsLowerBound    bool             `json:"is_lower_bound"`
	Converged       bool             `json:"converged"`
	Evaluations     int              `json:"evaluations"`
	Covariance      string           `json:"covariance,omitempty"` // a linear model's form, as its flag spells it
	Kernel          string           `json:"kernel,omitempty"`
	Inducing        int              `json:"inducing,omitempty"`
	Hyperparameters []Hyperparameter `json:"hyperparameters"`  // all but the likelihood's, which its site holds
	Inputs          []Relevance      `json:"inputs,omitempty"` // most relevant first
	Notes           []string         `json:"notes"`
}

// Notef adds a note.
func (r *Report) Notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Hyperparameter is a named value, such as "prior.scale", in the user's units.
type Hyperparameter struct {
	Name    string  `json:"name"`
	Value   float64 `json:"value"`
	Learned bool    `json:"learned"`
}

// Relevance says how much a GP depends on one input. It is free of units.
type Relevance struct {
	Name      string  `json:"name"`
	Relevance float64 `json:"relevance"`
}

var (
	// ErrNeedPrevious is returned by an update that cannot be exact without the earlier rows.
	ErrNeedPrevious = errors.New("this model needs the rows that it was fitted to: give them with --previous")

	// ErrNoCavity says that leave-one-out marginals would be unreliable or cost too much.
	ErrNoCavity = errors.New("leave-one-out needs the full covariance")
)
