package posterior

import (
	"math"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// Noisy is a [Conditional] whose Gaussian noise varies with the inputs, in the same way in all components.
type Noisy interface {
	// Precisions returns the factor by which each row's noise variance is divided.
	Precisions(x rows.Matrix, scratch *rows.Scratch) []float64
	// HeldOutPrecisions is that for training rows, each as if it were left out, given their cavities.
	HeldOutPrecisions(b *rows.Block, mean, variance []float64, scratch *rows.Scratch) []float64
}

// NoiseVaries reports whether the noise varies with the inputs.
func (p *Posterior) NoiseVaries() bool {
	_, ok := p.Mode.(Noisy)
	return ok
}

// RowSites returns a component's likelihood for each row of b, whose precision or baseline may be its own.
func (p *Posterior) RowSites(b *rows.Block, component int) []site.Site {
	f, sites := p.NewPredictor(), make([]site.Site, b.Len())
	f.takePrecisions(b, new(rows.Scratch))
	for i := range sites {
		sites[i] = f.siteOf(component, i)
	}
	return sites
}

// siteOf returns component c's likelihood for loaded row i, whose precision or baseline may be its own.
func (f *Predictor) siteOf(c, i int) site.Site {
	if f.precisions == nil {
		if f.strata != nil {
			return site.InStratum(f.components[c].Site(), f.strata[i])
		}
		return f.components[c].Site()
	}
	return f.components[c].Site().Rescale(1 / math.Sqrt(f.precisions[i]))
}

// takePrecisions notes those of the rows being loaded.
func (f *Predictor) takePrecisions(b *rows.Block, scratch *rows.Scratch) {
	var learned []float64
	if f.noisy != nil {
		learned = f.noisy.Precisions(b.X, scratch)
	}
	f.takeOwn(b, learned)
}

// takeOwn notes the strata of the rows of b, and their precisions: the learned ones, which may be nil, times any given.
func (f *Predictor) takeOwn(b *rows.Block, learned []float64) {
	f.precisions, f.strata = learned, b.Stratum
	switch {
	case b.Weighting != rows.Precisions || b.Weight == nil:
	case learned == nil:
		f.precisions = b.Weight
	default:
		simd.Mul(learned, learned, b.Weight)
	}
}

// removeOtherCopies finishes component c's cavities, which have lost one copy of each row, where a row of any weight is
// a single observation.
func (f *Predictor) removeOtherCopies(c int, b *rows.Block, scratch *rows.Scratch) {
	if b.Weighting == rows.Repeats || f.outputs > 1 {
		return
	}
	n, mean, variance := b.Len(), f.means[c], f.variances[c]
	others, known := scratch.Floats(n), scratch.Floats(n)
	for i, w := range b.Weight {
		if others[i], known[i] = max(w-1, 0), variance[i]; math.IsNaN(variance[i] + mean[i]) {
			others[i], known[i], mean[i] = 0, 0, 0
		}
	}
	if f.noisy != nil {
		simd.Mul(others, others, f.noisy.Precisions(b.X, scratch))
	}
	terms := site.Terms{Value: scratch.Floats(n), Slope: scratch.Floats(n), Curvature: scratch.Floats(n)}
	f.components[c].Site().Expect(site.Batch{Y: b.Y, Trials: b.Trials, Weight: others, Mean: mean, Variance: known}, terms)
	for i, v := range variance {
		if variance[i] = v / (1 - terms.Curvature[i]*v); !(variance[i] >= 0) || math.IsInf(variance[i], 0) {
			variance[i] = math.NaN()
		}
		mean[i] -= terms.Slope[i] * variance[i]
	}
}
