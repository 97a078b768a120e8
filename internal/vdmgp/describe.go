package vdmgp

import (
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
)

// posterior describes a finished fit.
func (s *search) posterior(best *state) (*Conditional, error) {
	if best.function == nil {
		return nil, errNotFinite
	}
	p := &Conditional{columns: s.rough.columns, description: description{
		Units: s.Units, Prior: s.priorText(), PointEstimate: s.PointEstimate, Diagonal: s.diagonal(),
	}}
	unit := 1.0
	if s.Site.Traits().Scaled {
		unit = s.targetSpread
	}
	p.model = best.model
	p.function = &function{p.model.geometry(p.columns, p.PointEstimate), best.function.Amplitude, best.function.Weights, best.function.Form}
	if best.dimensions() > 0 {
		p.frame, p.Roles = s.frame(best, unit)
	}
	p.Summary = posterior.Report{
		Method: "gkl", LogEvidence: best.evidence, IsLowerBound: !s.PointEstimate, Converged: best.converged,
		Evaluations: s.evaluations, Inducing: best.inducing.Rows,
		Hyperparameters: []posterior.Hyperparameter{
			{Name: "kernel.amplitude", Value: best.function.Amplitude * s.Units.TargetScale, Learned: true},
			{Name: "kernel.relative_jitter", Value: jitter},
		},
		Inputs: posterior.RankInputs(s.ctx, p.function, rows.AsDense(s.sample.X.Slice(0, min(s.sample.Len(), 256))), s.Units.Columns, unit),
	}
	if s.PointEstimate {
		p.Summary.Method = "fitc"
	} else if !s.Site.Traits().Quadratic {
		p.Summary.Method = "vb"
	}
	s.addNotes(p)
	return p, s.ctx.Err()
}

func (s *search) addNotes(p *Conditional) {
	r, active := &p.Summary, p.ActiveDimensions()
	switch {
	case s.PointEstimate:
		r.Notef("spgp-dr's evidence is a maximised likelihood, not a bound: it and the leave-one-out score flatter the fit")
	case active == 0:
		r.Notef("no signal was found: the inputs explain the target no better than chance would")
	case active == s.room() && active < len(s.varying):
		r.Notef("every dimension allowed is active; a --dimensions above %d may find more", active)
	}
	if s.Dimensions > len(s.varying) {
		r.Notef("at most %d dimensions are used, not %d: only so many inputs vary", len(s.varying), s.Dimensions)
	}
	if r.Inducing < s.Inducing && p.Dimensions() > 0 {
		r.Notef("%d inducing points are used, not %d: there are no more distinct rows", r.Inducing, s.Inducing)
	}
}
