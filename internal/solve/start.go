package solve

import (
	"math"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// standIn replaces each row's site by a Gaussian one that needs no fit: an observation target of
// hᵀw with the given precision. A weighted least-squares fit to these is the start. For a site
// with a scale the precision is still to be multiplied by startPrecision.
func standIn(s site.Site, b *rows.Block, target, precision []float64) {
	traits := s.Traits()
	clear(target)
	copy(target, b.Y)
	simd.Fill(precision, 1)
	switch {
	case traits.Scaled:
	case traits.Hazard:
		clear(target)
		copy(target, b.Offset)
	case traits.Target == site.Count:
		simd.Affine(precision, 1, target, 0.5)
		simd.Log(target, precision)
		if traits.Indirect { // extra zeros say nothing of f
			copy(precision, b.Y)
		}
	case traits.Target == site.Positive:
		simd.Log(target, target)
	case traits.Target == site.NonNegative || traits.Target == site.Proportion:
		site.Guess(target, s, b.Y, nil)
		for i, y := range b.Y {
			if y == 0 && traits.Indirect { // below a hurdle a row says nothing of f
				precision[i] = 0
			}
		}
	case traits.Target == site.Binary:
		binomialStandIn(traits.Link, b.Trials, target, precision)
	default:
		clear(target)
		copy(target, b.Offset)
	}
	if b.Offset != nil {
		simd.Sub(target, target, b.Offset)
	}
	if b.Weight != nil {
		simd.Mul(precision, precision, b.Weight)
	}
}

// evenPrecision returns the precision of every stand-in of weight 1 and no trials, or 0 if that depends on the target.
func evenPrecision(s site.Site) float64 {
	if t := s.Traits(); !t.Scaled && (t.Target == site.Count || t.Target == site.NonNegative) {
		return 0
	}
	var target, precision [1]float64
	standIn(s, &rows.Block{Y: []float64{0.5}}, target[:], precision[:])
	return precision[0]
}

// binomialStandIn takes one Newton step from a rate kept off 0 and 1 by half a trial.
func binomialStandIn(link site.Link, trials, target, precision []float64) {
	at := func(y, n float64) (target, precision float64) {
		p := (y + 0.5) / (n + 1)
		precision = n * p * (1 - p)
		target = math.Log(p/(1-p)) + (y-n*p)/max(precision, 1e-300)
		if link == site.ProbitLink {
			const logitPerProbit = 1.7
			return target / logitPerProbit, precision * logitPerProbit * logitPerProbit
		}
		return target, precision
	}
	if trials == nil {
		success, weight := at(1, 1)
		simd.Affine(target, 2*success, target, -success)
		simd.Fill(precision, weight)
	}
	for i, n := range trials {
		target[i], precision[i] = at(target[i], n)
	}
}

// started gives a site's learned parameters their start and limits, from its summary of the rows. A few far targets may
// rule that, so the scale of a robust site can also fall as far as the problem's unit would let it. If its tails are
// exponential they would rule the learned scale too, which is then held within that unit.
func (m *model) started(s site.Site, summary []float64) site.Site {
	const finest, ruled = 1e-6, 1.5
	s, _ = s.Start(summary)
	if scale, _ := s.Parameter("scale"); scale.Learned && s.Traits().Scaled && !s.Traits().Quadratic && m.given.Unit > 0 {
		scale.Lower = min(scale.Lower, finest*m.given.Unit)
		if s.Traits().LogConcave && scale.Upper*finest > ruled*m.given.Unit {
			scale.Value, scale.Upper = m.given.Unit/4, m.given.Unit/2
		}
		return s.With(scale)
	}
	return s
}

// startPrecision is the factor that standIn leaves out, given the site's summary of the rows.
// A robust site starts no narrower than the targets' spread, so that no row is an outlier yet.
func startPrecision(s site.Site, summary []float64, hasTargets bool) float64 {
	if !s.Traits().Scaled {
		return 1
	}
	scale := scaleOf(s)
	if hasTargets && !s.Traits().Quadratic {
		spread, _ := site.Gaussian(1).With(site.Parameter{Name: "scale", Value: 1, Learned: true}).Start(summary)
		scale = max(scale, scaleOf(spread))
	}
	return 1 / (scale * scale)
}

// observe pairs a block's observations with the marginals of their latent values.
func observe(b *rows.Block, mean, variance []float64) site.Batch {
	return site.Batch{Y: b.Y, Trials: b.Trials, Weight: b.Weight, Limit: b.Limit, Entry: b.Entry, Stratum: b.Stratum, Mean: mean, Variance: variance}
}
