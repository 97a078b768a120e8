package solve

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// folded stands in for the rows whose log density is quadratic wherever the posterior reaches, which among many rows is nearly all.
// With Δ = w − m, and δ for the change in the likelihood's parameters, they add
//
//	(g + Cᵀδ)ᵀΔ − ½·ΔᵀGΔ + bᵀδ + ½·δᵀBδ.
//
// The terms are expectations under the fit, so their third derivatives still move the mean.
type folded struct {
	kept *rows.Block // the other rows

	layout        layout
	mean, theta   []float64
	sums                       // G, g and b
	cross, second dense.Matrix // C and B
}

const (
	// foldedSkew bounds |third derivative|·deviation/curvature in a folded row, and so the skewness of all of them in any direction.
	foldedSkew = 0.15
	// foldedLeverage bounds a folded row's curvature times its variance. G does not follow δ, which narrows δ's variance by about that share.
	foldedLeverage = 0.05
	// foldedDeviation is the greatest of a hyperparameter. A less certain one would change the rows' deviations, and not be Gaussian itself.
	foldedDeviation = 0.1
)

// foldRows sets c.folded if that halves the work of the rows. A sampler that was asked for visits them all.
func (c *corrector) foldRows(ctx context.Context) error {
	m, q := c.model, c.mixture.Mode
	t := m.terms[0]
	isUncertain := slices.ContainsFunc(c.deviations, func(deviation float64) bool { return !(deviation < foldedDeviation) })
	if c.PreferChains || isUncertain || !q.Exact || m.outputs() > 1 || t.split != nil || t.Site.Traits().Hazard {
		return nil
	}
	if float64(c.size.Rows)*cost.Density/4 < c.foldedWork() {
		return nil
	}
	whole, covariance := t.Source.(*rows.Local).Whole(), newOutputCovariance(q.Covariance, 1)
	isKept := make([]bool, whole.Len())
	if err := rows.NewLocal(whole).Each(ctx, func(first int, b *rows.Block, scratch *rows.Scratch) {
		markSkewed(isKept[first:], b, t.Site, q, scratch)
	}); err != nil {
		return err
	}
	rest, kept := *whole, []*rows.Block(nil)
	rest.Weight = whole.FillWeights(make([]float64, whole.Len()))
	for i, is := range isKept {
		if is || i == 0 { // so that there is one
			rest.Weight[i], kept = 0, append(kept, whole.Slice(i, i+1))
		}
		if 2*len(kept) > whole.Len() {
			return nil
		}
	}
	f, source := &folded{kept: rows.Concat(kept...), layout: c.layout, mean: q.Mean}, rows.NewLocal(&rest)
	reply, err := source.Sum(ctx, &sitePass{Layout: c.layout, Site: t.Site, Mean: q.Mean, Covariance: covariance})
	if err != nil {
		return err
	}
	f.sums = viewSums(reply, c.layout.size(), m.d)
	f.theta, _, _ = t.Site.Free()
	f.cross, f.second = dense.New(len(f.theta), m.d), dense.New(len(f.theta), len(f.theta))
	for at, k := range c.sampled {
		for sign := -1.0; sign <= 1 && k < len(f.theta); sign += 2 { // central differences
			theta, step := slices.Clone(f.theta), sign*c.deviations[at]
			theta[k] += step
			side, err := sumSlopes(ctx, source, t.Site.WithFree(theta), q.Mean, covariance, narrowing{Share: 1})
			if err != nil {
				return err
			}
			simd.Axpy(f.cross.Row(k), 0.5/step, side.slope)
			simd.Axpy(f.second.Row(k), 0.5/step, side.further)
		}
	}
	c.folded = f
	return nil
}

// foldedWork is that of one product with G.
func (c *corrector) foldedWork() float64 { return cost.Fetch * float64(c.layout.size()) }

// markSkewed marks the rows that cannot be folded. Half the variance v changes a row's slope by v/4 times its third derivative,
// and its curvature by as much times the fourth.
func markSkewed(marks []bool, b *rows.Block, s site.Site, q *Posterior, scratch *rows.Scratch) {
	n := b.Len()
	mean, variance, full, half := scratch.Floats(n), scratch.Floats(n), scratchTerms(scratch, n), scratchTerms(scratch, n)
	rows.Mul(mean, b.X, q.Mean)
	q.Covariance.Variances(variance, b.X, scratch)
	b.Shift(mean, variance)
	s.Expect(observe(b, mean, variance), full)
	halved := scratch.Floats(n)
	simd.Scale(halved, gapShare, variance)
	s.Expect(observe(b, mean, halved), half)
	for i, curvature := range full.Curvature {
		most := foldedSkew * math.Abs(curvature) / 4
		isQuadratic := math.Abs(half.Slope[i]-full.Slope[i]) < most*math.Sqrt(variance[i]) && math.Abs(half.Curvature[i]-curvature) < most*foldedSkew
		marks[i] = !isQuadratic || math.Abs(curvature)*variance[i] > foldedLeverage
	}
}

// at fills the slope g + Cᵀδ at the hyperparameters, and returns the terms in δ alone.
func (f *folded) at(slope, theta []float64) (value float64) {
	change := make([]float64, len(f.theta))
	simd.Sub(change, theta, f.theta)
	copy(slope, f.slope)
	for k, delta := range change {
		simd.Axpy(slope, delta, f.cross.Row(k))
		value += delta * (f.further[k] + simd.Dot(f.second.Row(k), change)/2)
	}
	return value
}

// add adds the slope at w to dst and returns the terms in Δ, given the slope that [folded.at] filled.
func (f *folded) add(ops dense.Ops, dst, w, slope []float64, scratch *rows.Scratch) float64 {
	moved, here := scratch.Floats(len(w)), scratch.Floats(len(w))
	simd.Sub(moved, w, f.mean)
	copy(here, slope)
	f.layout.subtractWhole(ops, here, f.gram, moved)
	simd.Add(dst, dst, here)
	return (simd.Dot(moved, slope) + simd.Dot(moved, here)) / 2
}
