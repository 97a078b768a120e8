package vdmgp

import (
	"cmp"
	"math"
	"slices"

	"github.com/vgauss/vgauss/fit"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/rows"
)

// posterior puts the directions of a finished fit in order, and describes it.
func (s *search) posterior(best *state) (*Posterior, error) {
	if best.function == nil {
		return nil, errNotFinite
	}
	p := &Posterior{columns: s.rough.columns, description: description{
		Units: s.Units, Prior: s.priorText(), PointEstimate: s.PointEstimate, Diagonal: s.diagonal(),
	}}
	p.model, p.Strengths = s.ordered(best.model)
	p.function = &function{p.model.geometry(p.columns, p.PointEstimate), best.function.Amplitude, best.function.Weights, best.function.Form}
	unit := 1.0
	if s.Site.Traits().Scaled {
		unit = s.targetSpread
	}
	p.Summary = fit.Report{
		Method: "gkl", LogEvidence: best.evidence, IsLowerBound: !s.PointEstimate, Converged: best.converged,
		Evaluations: s.evaluations, Inducing: best.inducing.Rows,
		Hyperparameters: []fit.Hyperparameter{
			{Name: "kernel.amplitude", Value: best.function.Amplitude * s.Units.TargetScale, Learned: true},
			{Name: "kernel.relative_jitter", Value: jitter},
		},
		Inputs: fit.RankInputs(s.ctx, p.function, rows.AsDense(s.sample.X.Slice(0, min(s.sample.Len(), 256))), s.Units.Columns, unit),
	}
	if s.PointEstimate {
		p.Summary.Method = "fitc"
	} else if !s.Site.Traits().Quadratic {
		p.Summary.Method = "vb"
	}
	s.addNotes(p)
	return p, s.ctx.Err()
}

// ordered returns m with its strongest direction first and each direction's largest loading positive, and the strengths.
func (s *search) ordered(m *model) (*model, []float64) {
	mean, _ := m.projection(s.sample.x.Rows)
	strengths, order := make([]float64, m.dimensions()), sequence(m.dimensions())
	for k := range strengths {
		strengths[k] = s.sample.spread(mean.Row(k))
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(strengths[b], strengths[a]) })
	slices.Sort(strengths)
	slices.Reverse(strengths)
	m = m.keep(order)
	signs := make([]float64, len(order))
	for k := range signs {
		row := m.mean.Row(k)
		signs[k] = math.Copysign(1, slices.Max(row)+slices.Min(row))
		simd.Scale(row, signs[k], row)
	}
	m.inducing.T().ScaleRows(signs)
	return m, strengths
}

func (s *search) addNotes(p *Posterior) {
	r, active := &p.Summary, p.ActiveDimensions()
	switch {
	case s.PointEstimate:
		r.Notef("spgp-dr's evidence is a maximised likelihood, not a bound: it and the leave-one-out score flatter the fit")
	case active == 0:
		r.Notef("no signal was found: the inputs explain the target no better than chance would")
	case active == s.room() && active < len(s.varying):
		r.Notef("all %d dimensions are active; a larger --dimensions may find more", active)
	}
	if s.Dimensions > len(s.varying) {
		r.Notef("at most %d dimensions are used, not %d: only so many inputs vary", len(s.varying), s.Dimensions)
	}
	if r.Inducing < s.Inducing && p.Dimensions() > 0 {
		r.Notef("%d inducing points are used, not %d: there are no more distinct rows", r.Inducing, s.Inducing)
	}
}
