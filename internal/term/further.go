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

// furtherFixed is the fixed coefficients of a further predictor, which have weak normal priors.
type furtherFixed struct{ formula.Grouping }

// AddPrior implements [Term].
func (f furtherFixed) AddPrior(_ context.Context, p *solve.Problem) error {
	p.Gaussians = append(p.Gaussians, solve.Gaussian{Structure: f})
	return nil
}

// Entries implements [solve.Structure].
func (f furtherFixed) Entries() (i, j []int32) {
	for k := range f.Effects {
		i = append(i, int32(f.First+k))
	}
	return i, slices.Clone(i)
}

// Precision implements [solve.Structure]. A scale may be many powers of ten below the target's spread. Data often bound
// a shape, a precision or the odds of a zero on one side only, and the prior must then hold the other.
func (f furtherFixed) Precision(dst, _ []float64) (logDet float64) {
	for k := range dst {
		deviation := weakScale
		switch {
		case !slices.Contains(f.Constant, k) || f.Predictor == "zero":
		case f.Predictor == "scale":
			deviation = InterceptScale
		default:
			deviation = InterceptScale / 2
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
