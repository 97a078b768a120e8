package posterior

import (
	"math"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

// siteOf returns component c's likelihood for loaded row i, whose precision may be its own.
func (f *Predictor) siteOf(c, i int) site.Site {
	if f.precisions == nil {
		return f.components[c].Site()
	}
	return f.components[c].Site().Rescale(1 / math.Sqrt(f.precisions[i]))
}

// takePrecisions notes those of the rows being loaded, if their weights are such.
func (f *Predictor) takePrecisions(b *rows.Block) {
	if f.precisions = nil; b.Weighting == rows.Precisions {
		f.precisions = b.Weight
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
	terms := site.Terms{Value: scratch.Floats(n), Slope: scratch.Floats(n), Curvature: scratch.Floats(n)}
	f.components[c].Site().Expect(site.Batch{Y: b.Y, Trials: b.Trials, Weight: others, Mean: mean, Variance: known}, terms)
	for i, v := range variance {
		if variance[i] = v / (1 - terms.Curvature[i]*v); !(variance[i] >= 0) || math.IsInf(variance[i], 0) {
			variance[i] = math.NaN()
		}
		mean[i] -= terms.Slope[i] * variance[i]
	}
}
