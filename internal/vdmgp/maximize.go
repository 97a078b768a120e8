package vdmgp

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/ascent"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
)

// effort says how a search goes, and how far.
type effort struct {
	stage      string  // for progress reports
	iterations int     // at most
	tolerance  float64 // nats for each row, over the last few iterations

	priors       bool // count those of the amplitude and the noise
	holdScales   bool // keep the amplitude and the likelihood's parameters
	holdGeometry bool // keep W and the inducing points
}

// surface is an objective over the models of one shape, as a [hyper.Objective].
type surface struct {
	*search
	of           *objective
	shape        *model
	anchor       *function // where local bounds begin
	tolerance    float64   // of their rounds
	latest, kept *state
}

// Solve implements [hyper.Objective].
func (f *surface) Solve(ctx context.Context, theta, gradient []float64, _ float64) (hyper.Solution, error) {
	f.evaluations++
	next, err := f.of.evaluate(ctx, f.shape.at(theta), f.anchor, f.tolerance, gradient)
	if err != nil {
		return hyper.Solution{}, err
	}
	f.latest = next
	return hyper.Solution{Bound: next.value}, nil
}

// Keep implements [hyper.Objective].
func (f *surface) Keep(context.Context) { f.kept, f.anchor = f.latest, f.latest.function }

// Information implements [hyper.Objective]. The parameters are too many for a matrix.
func (f *surface) Information(context.Context) (dense.Matrix, bool) { return dense.Matrix{}, false }

// maximize maximises the objective from a model. The anchor, which may be nil, is a fit close to it.
// The state is rejected if the model is.
func (s *search) maximize(o *objective, from *model, anchor *function, e effort) (*state, error) {
	const window, finest = 8, 0.03
	tolerance := max(e.tolerance*o.weight, finest)
	f := &surface{search: s, of: o, shape: from, anchor: anchor, tolerance: tolerance / window, kept: rejected(from)}
	var scale *preconditioner
	mode, err := hyper.Search(s.ctx, f, s.parameters(from, o.weight, e), hyper.Settings{
		Optimize: !e.priors, Tolerance: tolerance, MaxIterations: e.iterations,
		Ascent: func(steps *ascent.Settings) {
			steps.Window, steps.Curvature, steps.Precondition = window, nil, func(v []float64) { scale.apply(v) }
		},
		Accepted: func(iteration int, _ hyper.Mode) bool {
			scale = s.newPreconditioner(o, f.kept)
			s.Control.Notify(hyper.Progress{Stage: e.stage, Iteration: iteration, Bound: f.kept.evidence})
			return true
		},
	})
	if errors.Is(err, hyper.ErrStart) {
		err = nil
	}
	f.kept.converged, f.kept.mode = mode.Converged, mode
	return f.kept, err
}

// parameters describes the coordinates of m, for rows of the given total weight. q(W) and the inducing points are
// variational. What a search holds has both limits at its value.
func (s *search) parameters(m *model, weight float64, e effort) []hyper.Parameter {
	const leastAmplitude, mostAmplitude = 1e-4, 50
	size, scales := math.Hypot(s.targetSpread, s.targetMean), m.size()-1-m.site.NumFree()
	list := slices.Repeat([]hyper.Parameter{{Lower: math.Inf(-1), Upper: math.Inf(1), Role: hyper.Variational}}, scales)
	list = append(list, hyper.Parameter{
		Lower: math.Log(leastAmplitude * s.targetSpread), Upper: math.Log(mostAmplitude * size),
		Prior: hyper.HalfStudent(3, size), Information: float64(m.inducing.Rows),
	})
	for _, p := range hyper.OfSite(m.site, weight, 0, s.targetSpread) {
		p.Prior = hyper.NoiseOfSmooth(s.targetSpread) // every likelihood that is allowed learns a scale or nothing
		list = append(list, p)
	}
	for i, v := range m.flatten() {
		list[i].Value = v
		if e.holdScales && i >= scales || e.holdGeometry && i < scales {
			list[i].Lower, list[i].Upper = v, v
		}
	}
	return list
}
