package site

import (
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// tailed is a noise whose tails have expectations across the vector lanes.
type tailed interface {
	// expectTail fills out for log P(noise < x), or for log P(noise > −x) if above, where x has the given marginals. It
	// overwrites those.
	expectTail(x, variance []float64, above bool, out Terms, w *workspace)
}

func (g *gaussian) expectTail(x, variance []float64, _ bool, out Terms, w *workspace) {
	standardized(g.scale, x, variance, out, func() { expectLogNormalCDF(x, variance, 1, out, w) })
}

func (l *logisticNoise) expectTail(x, variance []float64, _ bool, out Terms, w *workspace) {
	standardized(l.scale, x, variance, out, func() {
		s := expectSoftplus(x, variance, w)
		for i, m := range x {
			out.set(i, s.logSigmoid(i, m))
		}
	})
}

func (g *gumbel) expectTail(x, variance []float64, above bool, out Terms, w *workspace) {
	standardized(g.scale, x, variance, out, func() {
		if !above {
			expectLogCloglog(nil, x, variance, out, w)
			return
		}
		simd.Axpby(x, 0.5, variance, -1)
		simd.Exp(out.Slope, x)
		copy(out.Curvature, out.Slope)
		simd.Scale(out.Value, -1, out.Slope)
	})
}

// standardized calls fill with the marginals in units of scale, and takes its result back.
func standardized(scale float64, x, variance []float64, out Terms, fill func()) {
	simd.Scale(x, 1/scale, x)
	simd.Scale(variance, 1/(scale*scale), variance)
	fill()
	simd.Scale(out.Slope, 1/scale, out.Slope)
	simd.Scale(out.Curvature, 1/(scale*scale), out.Curvature)
}

// censorTails is censor for a tailed noise. Only the rows within an interval are served singly.
func censorTails(d scaled, b Batch, out Terms, score []float64) {
	w, own := workspaces.Get().(*workspace), workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	defer workspaces.Put(own)
	// each serves the first so many rows of the index, on the side of their ends that sign gives.
	each := func(count int, ends []float64, sign float64, use func(i int, e expectation, stretch float64)) {
		x, variance, terms := w.column(0, count), w.column(1, count), w.someTerms(2, count)
		for k, i := range w.index[:count] {
			x[k], variance[k] = sign*(b.Mean[i]-ends[i]), b.Variance[i]
		}
		d.(tailed).expectTail(x, variance, sign > 0, terms, own)
		for k, i := range w.index[:count] {
			e := expectation{terms.Value[k], sign * terms.Slope[k], terms.Curvature[k]}
			use(i, e, (ends[i]-b.Mean[i])*e.slope+b.Variance[i]*e.curvature)
		}
	}
	replace := func(i int, e expectation, stretch float64) {
		out.set(i, e)
		score[i] = stretch
	}
	for _, sign := range []float64{1, -1} {
		count := 0
		for i, limit := range b.Limit {
			w.index[count] = i
			if sign*limit > math.MaxFloat64 {
				count++
			}
		}
		each(count, b.Y, sign, replace)
	}
	for i, limit := range b.Limit {
		if y := b.Y[i]; limit != y && !math.IsInf(limit, 0) {
			e, stretch := expectBracket(d, min(y, limit), max(y, limit), b.Mean[i], b.Variance[i])
			replace(i, e, stretch)
		}
	}
	late := w.index[:0]
	for i, entry := range b.Entry {
		if !math.IsInf(entry, -1) {
			late = append(late, i)
		}
	}
	each(len(late), b.Entry, 1, func(i int, e expectation, stretch float64) {
		out.set(i, out.row(i).plus(-1, e))
		score[i] -= stretch
	})
}
