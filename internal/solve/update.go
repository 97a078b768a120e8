package solve

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/sparse"
)

// mostExplicit bounds the coefficients whose covariance is written out to serve as a prior.
const mostExplicit = 4096

// AsPrior returns an exact posterior of one output as the prior of a later problem of so many columns, in which its
// coefficients have the given rising places. The other columns take their priors from others, whose θ is held and whose
// blocks lie wholly among those columns or wholly outside. It reports false if the precision is too large to write out.
func (p *Posterior) AsPrior(ctx context.Context, places []int32, others []Gaussian, columns int) (prior Gaussian, ok bool) {
	given := &fixedPrecision{logDet: -p.Covariance.LogDet() - float64(len(places))*logTwoPi}
	add := func(i, j int, value float64) { given.add(places[i], places[j], value) }
	switch s := p.Covariance.(type) {
	case *sparse.Inverse:
		s.Pattern.EachEntry(s.Precision(), add)
	default:
		if _, isFull := s.(*covar.Cholesky); !isFull && s.Dim() > mostExplicit {
			return prior, false
		}
		a, ok := densePrecision(dense.On(ctx), s)
		if !ok {
			return prior, false
		}
		for i := range a.Rows {
			for j, value := range a.Row(i)[:i+1] {
				add(i, j, value)
			}
		}
	}
	prior = Gaussian{Structure: given, Theta: []float64{}, Mean: make([]float64, columns)}
	isNew := slices.Repeat([]bool{true}, columns)
	for j, place := range places {
		prior.Mean[place], isNew[place] = p.Mean[j], false
	}
	for _, other := range others {
		i, j := other.Entries()
		values, before := make([]float64, len(i)), len(given.values)
		logDet := other.Precision(values, other.Theta)
		for e, value := range values {
			if isNew[i[e]] {
				given.add(i[e], j[e], value)
			}
		}
		given.logDet += logDet * float64(len(given.values)-before) / float64(len(values)) // the blocks are all alike
	}
	return prior, true
}

// fixedPrecision is a [Structure] with no parameters.
type fixedPrecision struct {
	i, j   []int32
	values []float64
	logDet float64
}

func (f *fixedPrecision) add(i, j int32, value float64) {
	if value != 0 || i == j {
		f.i, f.j, f.values = append(f.i, i), append(f.j, j), append(f.values, value)
	}
}

func (*fixedPrecision) Parameters() []hyper.Parameter              { return nil }
func (*fixedPrecision) Readouts(int) []hyper.Readout               { return nil }
func (f *fixedPrecision) Entries() (i, j []int32)                  { return f.i, f.j }
func (*fixedPrecision) AddGradient(_, _, _ []float64)              {}
func (*fixedPrecision) Tangent(_, _ []float64, _ int, _ []float64) {}

func (f *fixedPrecision) Precision(dst, _ []float64) float64 {
	copy(dst, f.values)
	return f.logDet
}

// Form returns the options under which a later fit, of so many columns, has a covariance of the same kind. A mask is
// recovered from the factor. Where that kind cannot be had again, it is left open.
func (p *Posterior) Form(columns int) (form covar.Form, independentClasses bool) {
	_, independent := p.Covariance.(covar.Blocks)
	if p.Exact || independent || p.Method.Lanczos > 0 {
		return covar.Full{}, independent
	}
	if s, ok := p.Covariance.(*covar.Structured); ok && s.Form == (covar.Mask{}).String() && s.Root != nil && s.Order == columns {
		return covar.MaskOf(s.Root), false
	}
	form, err := covar.Parse(p.Report.Covariance)
	if err != nil {
		return covar.Auto{}, false
	}
	return form, false
}
