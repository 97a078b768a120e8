package vdmgp

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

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
	unit := 1.0
	if s.Site.Traits().Scaled {
		unit = s.targetSpread
	}
	p.model, p.Roles = ordered(best.model, s.roles(best, unit))
	p.function = &function{p.model.geometry(p.columns, p.PointEstimate), best.function.Amplitude, best.function.Weights, best.function.Form}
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

// roles measures each direction on the first rows of the sample, which are in random order.
func (s *search) roles(at *state, unit float64) []Role {
	const leastOfSignal, leastOfNoise = 0.01, 0.1
	f, b, scratch := at.function, s.sample.Slice(0, min(s.sample.Len(), 1024)), new(rows.Scratch)
	t, count := f.Geometry.tile(b.X, 0, b.Len(), scratch), float64(b.Len())
	fitted, variance, moved := t.vector(), t.vector(), t.vector()
	f.Marginals(b.X, fitted, variance, nil)
	b.Weight = nil
	noise := count / simd.Sum(siteTerms(at.site, b, 0, fitted, variance, nil, scratch).Curvature)
	least := min(leastOfSignal*stat.PopVariance(fitted, nil), leastOfNoise*noise)
	roles := make([]Role, at.dimensions())
	for k := range roles {
		coordinate := t.a.Row(k)
		own, half := slices.Clone(coordinate), t.n/2
		copy(coordinate, slices.Concat(own[half:], own[:half]))
		f.means(&t, moved)
		copy(coordinate, own)
		effect := floats.Distance(moved, fitted, 2) / math.Sqrt(2*count)
		roles[k] = Role{effect / unit, stat.PopStdDev(own, nil), at.isAlive(k) && effect*effect >= least}
	}
	return roles
}

// ordered returns m and its roles with the strongest direction first, and each direction's largest loading positive.
func ordered(m *model, roles []Role) (*model, []Role) {
	order := sequence(m.dimensions())
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(roles[b].Strength, roles[a].Strength) })
	m = m.keep(order)
	signs, sorted := make([]float64, len(order)), make([]Role, len(order))
	for k, from := range order {
		row := m.mean.Row(k)
		signs[k], sorted[k] = math.Copysign(1, slices.Max(row)+slices.Min(row)), roles[from]
		simd.Scale(row, signs[k], row)
	}
	m.inducing.T().ScaleRows(signs)
	return m, sorted
}

func (s *search) addNotes(p *Posterior) {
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
