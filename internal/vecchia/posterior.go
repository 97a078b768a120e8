package vecchia

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/sparse"
)

// Posterior is a process times a Gaussian site exp(νf − λf²/2) at each point. It never changes.
//
// A point that is no knot has f = g + ε, where g = −uᵀf(parents)·√d and ε has the conditional variance d. With
// κ = 1/(1 + λd), its site acts on g as one with κν and κλ, and f given g has the mean κ(g + dν) and the variance κd.
type Posterior struct {
	*Process
	shift, precision []float64 // ν and λ
	Mean, Variance   []float64 // of f at each point
	LogDet           float64   // of I + KΛ

	inverse *sparse.Inverse
}

// Given keeps the sites. It reports false if they leave no positive definite precision.
func (p *Process) Given(ctx context.Context, shift, precision []float64) (*Posterior, bool) {
	q := &Posterior{Process: p, shift: shift, precision: precision, Mean: make([]float64, p.Len()), Variance: make([]float64, p.Len())}
	packed, pull := slices.Clone(p.precision), slices.Clone(shift[:p.Knots])
	for k, c := range p.cliques[:p.Knots] {
		packed[c.entries[len(c.entries)-1]] += precision[p.targets[k]]
	}
	kept := q.Variance[p.Knots:] // κ, for now
	for k := p.Knots; k < p.Len(); k++ {
		id, c := p.targets[k], p.cliques[p.owner[k]]
		u, deviation, share := q.leaf(k)
		c.addOuter(packed, share*precision[id]*deviation*deviation, u)
		for j, member := range c.members {
			pull[member] -= share * shift[id] * deviation * u[j]
		}
		kept[k-p.Knots] = share
	}
	simd.Log(kept, kept)
	var ok bool
	if q.LogDet = -simd.Sum(kept); !math.IsNaN(q.LogDet) {
		q.inverse, ok = p.analysis.Invert(dense.On(ctx), packed)
	}
	if !ok {
		return nil, false
	}
	q.LogDet -= q.inverse.LogDet() + p.logDet
	q.inverse.Mul(q.Mean[:p.Knots], pull)
	q.inverse.Diagonal(q.Variance[:p.Knots])
	eachChunk(ctx, p.Len()-p.Knots, func(from, to int) {
		for k := p.Knots + from; k < p.Knots+to; k++ {
			id, c := p.targets[k], p.cliques[p.owner[k]]
			u, deviation, share := q.leaf(k)
			q.Mean[id] = share * deviation * (deviation*shift[id] - c.dot(u, q.Mean))
			q.Variance[id] = share * deviation * deviation * (1 + share*q.quadratic(c, u))
		}
	})
	return q, ctx.Err() == nil
}

// leaf returns the parents' u, √d and κ for a target that is no knot.
func (q *Posterior) leaf(k int) (u []float64, deviation, share float64) {
	u = q.row(k)
	deviation = 1 / u[len(u)-1]
	return u[:len(u)-1], deviation, 1 / (1 + q.precision[q.targets[k]]*deviation*deviation)
}

// quadratic returns vᵀ·S·v, for the covariance S of a clique.
func (q *Posterior) quadratic(c clique, v []float64) (sum float64) {
	entries, moments := c.entries, q.inverse.Moments
	for i, own := range v {
		line := 0.0
		for j, at := range entries[:i+1] {
			line += moments[at] * v[j]
		}
		sum, entries = sum+own*line, entries[i+1:]
	}
	return max(sum, 0)
}

// times sets dst = S·v.
func (q *Posterior) times(dst []float64, c clique, v []float64) {
	entries, moments := c.entries, q.inverse.Moments
	for i, own := range v {
		dst[i] = 0
		for j, at := range entries[:i+1] { // the moments count each pair twice
			dst[i] += moments[at] * v[j] / 2
			dst[j] += moments[at] * own / 2
		}
		entries = entries[i+1:]
	}
}

// VarianceOf returns that of Σ weight·f over the points.
func (q *Posterior) VarianceOf(weight []float64) (sum float64) {
	onKnots, product := slices.Clone(weight[:q.Knots]), make([]float64, q.Knots)
	for k := q.Knots; k < q.Len(); k++ {
		u, deviation, share := q.leaf(k)
		own := weight[q.targets[k]] * deviation
		sum += share * own * own
		for j, member := range q.parentsOf(k) {
			onKnots[member] -= share * own * u[j]
		}
	}
	q.inverse.Mul(product, onKnots)
	return sum + simd.Dot(product, onKnots)
}

// Slopes returns the gradient of the expected log prior in the kernel's parameters, and a guess at the information. The
// gradient is that of [Graph.Likelihood], with z² and z·f at the parents replaced by their expectations. A target tells of
// its variance as the square of the share of z's variance that the sites explain.
func (q *Posterior) Slopes(ctx context.Context) Likelihood {
	p := len(q.Kernel.Parameters) + 2
	parts := newParts(q.Len(), p)
	q.eachBatch(ctx, q.Prior, func(s *systems, scratch *rows.Scratch) func(first, count int) {
		a, b := scratch.Matrix(p, simd.Lanes), scratch.Matrix(p, simd.Lanes)
		squares, known, products := scratch.Floats(simd.Lanes), scratch.Floats(simd.Lanes), scratch.Floats(s.order)
		return func(first, count int) {
			for lane := range count {
				mean, variance := q.residualMoments(products, first+lane)
				squares[lane], known[lane] = (mean*mean+variance-1)/2, (1-variance)*(1-variance)/2
				parents := len(q.parentsOf(first + lane))
				for j, v := range products[:parents] {
					s.value[s.first(lane, parents-j)] = v
				}
			}
			a.Zero()
			b.Zero()
			s.forms(a, b, s.value)
			sums := viewLikelihood(parts.Row(first/chunk), p)
			for i := range p - 2 {
				ai, bi := a.Row(i)[:count], b.Row(i)[:count]
				sums.Gradient[i] += simd.Dot(ai, squares) + simd.Sum(bi)
				for j := range i + 1 {
					sums.Information.Row(i)[j] += simd.Dot3(ai, a.Row(j), known) + simd.Dot(bi, b.Row(j))
				}
			}
		}
	})
	total := viewLikelihood(sumRows(parts), p)
	total.Information.Set(p-1, p-1, max(simd.Sum(q.precision)-q.VarianceOf(q.precision), 0))
	return total
}

// residualMoments sets products to E[z·f] at the members of target k's clique, and returns the mean and the variance of z.
func (q *Posterior) residualMoments(products []float64, k int) (mean, variance float64) {
	c, u := q.cliques[q.owner[k]], q.row(k)
	slope, constant, own := 1.0, 0.0, 0.0 // z = slope·uᵀf + constant, and noise of its own
	if k >= q.Knots {
		var deviation float64
		u, deviation, own = q.leaf(k)
		slope, constant = 1-own, own*deviation*q.shift[q.targets[k]]
	}
	q.times(products, c, u)
	mean, variance = slope*c.dot(u, q.Mean)+constant, slope*slope*simd.Dot(u, products)+own
	for j, member := range c.members {
		products[j] = slope*products[j] + mean*q.Mean[member]
	}
	return mean, variance
}

// Sites returns the sites as observations. One without positive precision is unseen.
func Sites(shift, precision []float64) Observed {
	o := Observed{make([]float64, len(shift)), make([]float64, len(shift))}
	for i, lambda := range precision {
		if o.Noise[i] = Unseen; lambda > 1/Unseen {
			o.Value[i], o.Noise[i] = shift[i]/lambda, 1/lambda
		}
	}
	return o
}

// Field predicts from the knots around an input, and from the sites of the nearest other points.
func (q *Posterior) Field() *Field {
	o := Sites(q.shift, q.precision)
	copy(o.Value, q.Mean[:q.Knots])
	clear(o.Noise[:q.Knots])
	return &Field{Points: q.Points, Prior: q.Prior, Observed: o, Nearest: q.Nearest + 1, latent: q}
}

// addVariances adds what the knots' uncertainty gives the predictions.
func (q *Posterior) addVariances(variance []float64, x dense.Matrix, k kriging) {
	var s search
	for i := range x.Rows {
		s.around(x.Row(i), q.Metric)
		c := q.cliques[q.cliqueNear(&s)]
		_, weights := k.row(i)
		variance[i] += q.quadratic(c, weights[:len(c.members)])
	}
}

// addCovariance does so for pairs of predictions.
func (q *Posterior) addCovariance(ctx context.Context, joint dense.Matrix, left, right misses) {
	eachKnot := func(m misses, i int, visit func(knot int32, weight float64)) {
		for k, source := range m.ids[i][:min(q.Nearest, q.Knots)] {
			visit(m.points[int(source)-len(m.ids)], m.weights[i][k])
		}
	}
	dense.On(ctx).For(joint.Cols, joint.Cols*int(q.Cost().Bytes), func(_, j int) {
		column, product := make([]float64, q.Knots), make([]float64, q.Knots)
		eachKnot(right, j, func(knot int32, weight float64) { column[knot] = weight })
		q.inverse.Mul(product, column)
		for i := range joint.Rows {
			sum := joint.At(i, j)
			eachKnot(left, i, func(knot int32, weight float64) { sum += weight * product[knot] })
			joint.Set(i, j, sum)
		}
	})
}
