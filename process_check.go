package vgauss

import (
	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/model"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// processCheck judges whether a Gaussian suits the posterior of a Gaussian process, from the leave-one-out marginals of
// some of its rows. A nil one judges nothing.
type processCheck struct {
	site         site.Site
	stride       int
	sums, counts []float64 // by block
}

func (m *Model) newProcessCheck(t training) *processCheck {
	const enoughRows = 256
	mode := m.posterior.Mode
	_, isLinear := mode.(*model.Conditional)
	if traits := mode.Site().Traits(); isLinear || traits.Quadratic || traits.Quantile || mode.Report().Method != site.GKL.String() ||
		(site.Rule{Method: site.EP}).Check(mode.Site()) != nil {
		return nil
	}
	blocks := t.len()/rows.BlockRows + 1
	return &processCheck{mode.Site(), t.len()/enoughRows + 1, make([]float64, blocks), make([]float64, blocks)}
}

func (c *processCheck) inspect(f *posterior.Predictor, first int, b *rows.Block) {
	if c == nil {
		return
	}
	var cavities site.Batch
	for i := (c.stride - first%c.stride) % c.stride; i < b.Len(); i += c.stride {
		var mean, variance [1]float64
		if f.Moments(i, mean[:], variance[:]); variance[0] > 0 {
			cavities.Mean, cavities.Variance = append(cavities.Mean, mean[0]), append(cavities.Variance, variance[0])
			cavities.Y, cavities.Trials = append(cavities.Y, b.Y[i]), append(cavities.Trials, valueOr(b.Trials, i, 1))
		}
	}
	if b.Trials == nil {
		cavities.Trials = nil
	}
	c.sums[first/rows.BlockRows], c.counts[first/rows.BlockRows] = solve.Narrowing(c.site, cavities), float64(len(cavities.Y))
}

// note uses the tolerance of a linear model. A skewness γ makes the gap γ²/12, and narrows a deviation by γ²/4.
func (c *processCheck) note(to *checks) {
	if c != nil && floats.Sum(c.sums) > 3*solve.GapTolerance*floats.Sum(c.counts) {
		to.notef("the posterior of the latent values is far from Gaussian, so their intervals may be shifted or too narrow; " +
			"a Gaussian process is not corrected for that")
	}
}
