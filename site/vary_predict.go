package site

import (
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// predictivePairs bounds each rule of a prediction, which needs fewer digits than a fit.
const predictivePairs = 6

// AppendComponents appends a mixture of sites of one predictor that stands for a row of a site with further ones,
// given the mean and the row-major covariance of its latent values. Their weights add up to weight.
func AppendComponents(dst []Component, weight float64, s Site, mean, covariance []float64) []Component {
	list, count := s.concrete().varying()
	if math.IsNaN(covariance[0]) {
		return append(dst, Component{weight, Given(s, mean[1:count+1]), mean[0], covariance[0]})
	}
	c := condition(count, func(k, l int) float64 { return covariance[k*(count+1)+l] })
	eachPredictiveNode(c.needs(list, count), count, func(zeta [slots]float64, w float64) {
		f, further := c.move(zeta)
		for j := range count {
			further[j] += mean[1+j]
		}
		dst = append(dst, Component{weight * w, Given(s, further[:count]), mean[0] + f, c.rest})
	})
	return dst
}

func eachPredictiveNode(ratio [slots]float64, count int, visit func(zeta [slots]float64, w float64)) {
	eachNode([slots]float64{ratio[0] / 4, ratio[1] / 4}, count, predictivePairs/count+1, visit)
}

func logPredictiveJoint(dst []float64, s Site, b Batch) {
	k, p := Latents(s), Predictive{}
	simd.Fill(dst[:len(b.Y)], math.NaN())
	if _, isSmooth := s.concrete().density.(smooth); isSmooth {
		for lo := 0; lo < len(b.Y); lo += chunk {
			s.concrete().narrowLogPredictive(dst[lo:min(lo+chunk, len(b.Y))], b, lo)
		}
	}
	for i, y := range b.Y {
		if math.IsNaN(dst[i]) {
			p.Components, p.Trials = AppendComponents(p.Components[:0], 1, s, b.Mean[i*k:][:k], b.Variance[i*k*k:][:k*k]), at(b.Trials, i, 1)
			dst[i] = p.LogLikelihood(y, at(b.Limit, i, y), at(b.Entry, i, math.Inf(-1)))
		}
	}
}

// narrowLogPredictive serves, across the vector lanes, the rows from first on whose f is well known. It centres two
// small Gauss-Hermite rules on each row's tilted mode, and leaves dst alone where they disagree.
func (m *member) narrowLogPredictive(dst []float64, b Batch, first int) {
	const widest, agreement = 0.05, 1e-4
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	list, count := m.varying()
	n, k := len(dst), count+1
	var conditions [chunk]conditioning
	var ratio [slots]float64
	usable := w.index[:n]
	for i := range n {
		covariance := b.Variance[(first+i)*k*k:]
		conditions[i], usable[i] = condition(count, func(r, c int) float64 { return covariance[r*k+c] }), 0
		if own := conditions[i].needs(list, count); max(own[0], own[1]) < widest && conditions[i].rest < 1 {
			usable[i], ratio = 1, [slots]float64{max(ratio[0], own[0]), max(ratio[1], own[1])}
		} else {
			conditions[i] = conditioning{}
		}
	}
	rows := JointBatch{Y: b.Y, Trials: b.Trials, Limit: b.Limit, Entry: b.Entry}.slice(first, first+n, w)
	g, terms := w.scores(n), Terms{Value: w.column(2, n), Slope: w.column(3, n), Curvature: w.column(4, n)}
	clear(rows.Variance)
	for j := range count {
		g.shift[list[j]] = w.column(5+j, n)
	}
	// Given ζ, f is its mean plus sd·(mode + spread·x) for a node x.
	sd, mode, spread, top, sums := w.column(7, n), w.zeros(8, n), w.zeros(9, n), w.column(10, n), [2][]float64{w.zeros(11, n), w.zeros(12, n)}
	evaluate := func(zeta [slots]float64, x float64) {
		for i := range n {
			mean := b.Mean[(first+i)*k:]
			f, further := conditions[i].move(zeta)
			rows.Mean[i] = mean[0] + f + sd[i]*(mode[i]+spread[i]*x)
			for j := range count {
				g.shift[list[j]][i] = mean[1+j] + further[j]
			}
		}
		expectGiven(m.density, rows, g, terms)
	}
	for i := range n {
		sd[i] = math.Sqrt(conditions[i].rest)
	}
	evaluate([slots]float64{}, 0)
	for i, s := range sd {
		variance := 1 / max(1+s*s*terms.Curvature[i], 0.5)
		mode[i], spread[i] = variance*s*terms.Slope[i], math.Sqrt(variance)
		top[i] = terms.Value[i] + mode[i]*s*terms.Slope[i]/2
	}
	eachPredictiveNode(ratio, count, func(zeta [slots]float64, weight float64) {
		for r, sum := range sums {
			for _, node := range hermiteRules()[2+r] {
				evaluate(zeta, node.x)
				for i := range n {
					z := mode[i] + spread[i]*node.x
					terms.Value[i] += (node.x*node.x-z*z)/2 - top[i]
				}
				simd.Exp(terms.Value, terms.Value)
				simd.Axpy(sum, weight*node.w, terms.Value)
			}
		}
	})
	for i, sum := range sums[1] {
		if usable[i] == 1 && math.Abs(sums[0][i]/sum-1) < agreement { // the finer rule is then far closer
			dst[i] = top[i] + math.Log(sum*spread[i])
		}
	}
}
