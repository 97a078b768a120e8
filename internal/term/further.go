package term

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// of returns the model as the terms of a predictor see it. A further one is a logarithm or log odds, and has no units.
func (m Model) of(predictor string) Model {
	if predictor != "" {
		own := *m.Layout
		own.Centre, own.Scale = 0, 1
		m.Layout, m.Likelihood = &own, site.Poisson()
	}
	return m
}

// furtherFixed is the fixed coefficients of a further predictor, which have a prior on their function. Without one, as
// for an intercept alone, they have independent normal priors.
type furtherFixed struct {
	formula.Grouping
	joint *Joint
}

// AddPrior implements [Term].
func (f furtherFixed) AddPrior(_ context.Context, p *solve.Problem) error {
	p.Gaussians = append(p.Gaussians, solve.Gaussian{Structure: f})
	return nil
}

// Entries implements [solve.Structure].
func (f furtherFixed) Entries() (i, j []int32) {
	if f.joint != nil {
		for e := range f.joint.values {
			i, j = append(i, int32(f.First)+f.joint.i[e]), append(j, int32(f.First)+f.joint.j[e])
		}
		return i, j
	}
	for k := range f.Effects {
		i = append(i, int32(f.First+k))
	}
	return i, slices.Clone(i)
}

// Precision implements [solve.Structure].
func (f furtherFixed) Precision(dst, _ []float64) (logDet float64) {
	if f.joint != nil {
		return f.joint.Precision(dst, nil)
	}
	for k := range dst {
		deviation := weakScale
		if slices.Contains(f.Constant, k) {
			deviation = levelDeviation(f.Predictor)
		}
		dst[k] = 1 / (deviation * deviation)
		logDet += math.Log(dst[k] / (2 * math.Pi))
	}
	return logDet
}

// NewLevel implements [Grouped]. No row is ever in one.
func (f furtherFixed) NewLevel([]float64) dense.Matrix {
	return dense.New(len(f.Effects), len(f.Effects))
}

func (furtherFixed) Describe(*posterior.Report, Fit)            {}
func (furtherFixed) Parameters() []hyper.Parameter              { return nil }
func (furtherFixed) Readouts(int) []hyper.Readout               { return nil }
func (furtherFixed) AddGradient(_, _, _ []float64)              {}
func (furtherFixed) Tangent(_, _ []float64, _ int, _ []float64) {}
