package posterior

import (
	"cmp"
	"context"
	"math"
	"sync/atomic"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// leaveOut loads each training row of b given all the others, and returns the log density of its target, or NaN if
// it cannot be left out. Without row i a component's weight is proportional to w/p(yᵢ | the others), so the result
// allows for what the row taught of the hyperparameters.
func (f *Predictor) leaveOut(ctx context.Context, b *rows.Block, scratch *rows.Scratch) ([]float64, error) {
	f.allocate(b.Len(), scratch)
	for c, component := range f.components {
		if err := component.Cavities(ctx, b, f.means[c], f.variances[c]); err != nil {
			return nil, err
		}
		f.removeOtherCopies(c, b, scratch)
	}
	var learned []float64
	if f.noisy != nil {
		learned = f.components[0].Conditional.(Noisy).HeldOutPrecisions(b, f.means[0], f.variances[0], scratch)
	}
	f.takeOwn(b, learned)
	logs := f.componentDensities(b, scratch)
	if len(f.components) == 1 {
		return logs.Data, nil
	}
	for at, v := range logs.Data {
		if logs.Data[at] = -v; math.IsNaN(v) {
			logs.Data[at] = math.Inf(-1) // a component without a cavity gets no weight
		}
	}
	densities := f.logMean(logs, scratch)
	simd.Scale(densities, -1, densities)
	for i, v := range densities {
		if math.IsInf(v, 1) {
			densities[i] = math.NaN()
		}
	}
	f.rowWeights = logs
	return densities, nil
}

// LeaveOneOut returns the log density of each training row given all the others, or NaN if it cannot be left out.
// Unless inspect is nil it is shown each block, from many goroutines, with those distributions loaded.
func (p *Posterior) LeaveOneOut(ctx context.Context, training *rows.Local, inspect func(f *Predictor, first int, b *rows.Block, densities []float64)) ([]float64, error) {
	n, _ := training.Dims()
	all := make([]float64, n)
	var failure atomic.Pointer[error]
	exact, err := p.integrated(ctx, training)
	if err != nil {
		return nil, err
	}
	err = cmp.Or(p.centre, p).Each(ctx, training, func(f *Predictor, first int, b *rows.Block, scratch *rows.Scratch) {
		if failure.Load() != nil {
			return
		}
		densities, err := f.leaveOut(ctx, b, scratch)
		if err != nil {
			failure.Store(&err)
			return
		}
		for i := 0; i < len(densities) && exact != nil; i++ {
			if own := exact[first+i]; math.Abs(own) <= math.MaxFloat64 {
				densities[i] = own
			}
		}
		copy(all[first:], densities)
		if inspect != nil {
			inspect(f, first, b, densities)
		}
	})
	if first := failure.Load(); first != nil {
		err = *first
	}
	return all, err
}
