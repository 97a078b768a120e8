package solve

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// sandwichPass sums the rows' moves aₙ·P·hₙ by cluster, or else their squares.
type sandwichPass struct {
	Site       site.Site
	Split      *rows.Split
	Mean       []float64
	Spread     dense.Matrix      // Pᵀ
	Covariance *outputCovariance // nil if it is PᵀP, of one output
	Clusters   Span              // with no levels if the rows are independent
	Rows       float64           // their weight
	Share      float64           // of each block that is read; 0 means all
}

// The totals of a sandwichPass.
const (
	sandwichFourths  = iota // Σ ‖move‖⁴; for a quantile, the same of the bread
	sandwichExpected        // about what the model expects of that
	sandwichEighths         // Σ ‖move‖⁸, whose fourth root is about the most that one row adds
	sandwichRead            // the number of rows
	sandwichExcess          // the trace that the allowance for leverage adds
)

type sandwichSums struct {
	meat, bread, clusters dense.Matrix
	totals                []float64
}

func (p *sandwichPass) Size() int { return p.Spread.Cols*(2*p.Spread.Cols+p.Clusters.Levels) + 5 }

func (p *sandwichPass) view(reply []float64) sandwichSums {
	r := p.Spread.Cols
	return sandwichSums{
		dense.ByRow(r, r, reply[:r*r]), dense.ByRow(r, r, reply[r*r:2*r*r]), dense.ByRow(p.Clusters.Levels, r, reply[2*r*r:]), reply[len(reply)-5:],
	}
}

// addClusters makes the other sums from those of the clusters.
func (s sandwichSums) addClusters(ops dense.Ops) {
	n, r, squares := float64(s.clusters.Rows), float64(s.clusters.Cols), make([]float64, s.clusters.Rows)
	mean := make([]float64, s.clusters.Cols) // which balances the prior's pull, and is no spread
	ops.Gemv(1/n, s.clusters.T(), slices.Repeat([]float64{1}, s.clusters.Rows), 0, mean)
	for c := range s.clusters.Rows {
		simd.Sub(s.clusters.Row(c), s.clusters.Row(c), mean)
	}
	ops.Syrk(n/max(n-1, 1), s.clusters.T(), 0, s.meat)
	dense.RowDots(squares, s.clusters, s.clusters)
	s.totals[sandwichFourths], s.totals[sandwichExpected] = simd.Dot(squares, squares), r*(r+2)/n
}

// project returns P·h for one output, with a row for each row.
func (p *sandwichPass) project(h rows.Matrix, output int, scratch *rows.Scratch) dense.Matrix {
	n, d := h.Dims()
	r := p.Spread.Cols
	own := p.Spread.View(output*d, 0, d, r)
	compressed, isSparse := h.(*rows.Sparse)
	if !isSparse {
		z := dense.ByColumn(n, r, scratch.Floats(n*r))
		if r == p.Spread.Rows && site.Predictors(p.Site) == 1 { // it is the Cholesky factor of S
			dense.Serial.GemmRight(1, rows.AsDense(h), dense.Lower(own), 0, z)
		} else {
			dense.Serial.Gemm(1, rows.AsDense(h), own, 0, z)
		}
		return z
	}
	z := scratch.Matrix(n, r)
	z.Zero()
	for i := range n {
		index, values := compressed.Row(i)
		simd.AddChosenRows(z.Row(i), own.Data, own.RowStep, index, values)
	}
	return z
}

// copies returns the number of independent observations in row i.
func copies(b *rows.Block, i int) float64 {
	if b.Weighting != rows.Repeats {
		return 1
	}
	return entry(b.Weight, i, 1)
}

func (p *sandwichPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	if p.Share > 0 {
		b = b.Slice(0, int(math.Ceil(p.Share*float64(b.Len()))))
	}
	out, n := p.view(reply), b.Len()
	out.totals[sandwichRead] += float64(n)
	if site.Predictors(p.Site) > 1 {
		p.addMoves(out, b, p.jointMoves(b, scratch), scratch)
		return
	}
	if p.Split != nil {
		own := ownRows(p.Split, b, scratch)
		slopes := atPoint(p.Site, own, b, p.Mean, scratch).Slope
		p.addMoves(out, b, sumMoves(slopes, func(k int) dense.Matrix { return p.project(own[k], 0, scratch) }), scratch)
		return
	}
	z, lengths, mean, variance := p.project(b.X, 0, scratch), scratch.Floats(n), scratch.Floats(n), scratch.Floats(n)
	dense.RowDots(lengths, z, z)
	if copy(variance, lengths); p.Covariance != nil {
		p.Covariance.fill(dense.ByRow(1, n, variance), b.X, scratch)
	}
	rows.Mul(mean, b.X, p.Mean)
	b.Shift(mean, variance)
	terms, traits := scratchTerms(scratch, n), p.Site.Traits()
	p.Site.Expect(observe(b, mean, variance), terms)
	if p.Clusters.Levels > 0 {
		z.ScaleRows(terms.Slope)
		p.addMoves(out, b, z, scratch)
		return
	}
	weight, discrete := terms.Value, traits.Target.Discrete()
	var fourths, eighths, expected, excess float64
	for i, a := range terms.Slope {
		// The fit has taken the share h of a residual's variance. That is made up twice: once from the residual, and
		// once from the model, which stays finite as h nears 1.
		each, lambda := 1/copies(b, i), max(terms.Curvature[i], 0)
		h := min(lambda*variance[i]*each, 0.99)
		weight[i] = a*a*each/(1-h) + h*lambda
		seen, own := weight[i]*lengths[i], lambda*lengths[i]
		fourths, expected, excess = fourths+seen*seen*each, expected+3*own*own*each, excess+h*own
		square := seen * seen * each * each // of one copy
		eighths += square * square / each
		if discrete {
			expected += own * lengths[i]
		}
	}
	if traits.Quantile {
		if b.Limit == nil {
			p.quantileWeights(weight, b)
		}
		// The fit smooths the density at the quantile over a width that shrinks as n^(−1/2). This wider one, of n^(−1/3),
		// takes in enough rows to be steady.
		simd.Scale(variance, math.Cbrt(max(p.Rows/float64(z.Cols), 1)), variance)
		smooth := scratchTerms(scratch, n)
		p.Site.Expect(observe(b, mean, variance), smooth)
		dense.Serial.SyrkWeighted(1, z.T(), smooth.Curvature, 1, out.bread)
		fourths = 0
		for i, lambda := range smooth.Curvature {
			own := lambda * lengths[i]
			fourths += own * own / copies(b, i)
		}
	}
	out.totals[sandwichFourths] += fourths
	out.totals[sandwichExpected] += expected
	out.totals[sandwichEighths] += eighths
	out.totals[sandwichExcess] += excess
	dense.Serial.SyrkWeighted(1, z.T(), weight, 1, out.meat)
}

// quantileWeights fills the variance of each row's slope, which is q(1 − q)/scale² whatever the noise.
func (p *sandwichPass) quantileWeights(dst []float64, b *rows.Block) {
	q, _ := p.Site.Parameter("q")
	scale := scaleOf(p.Site)
	for i := range dst {
		w := entry(b.Weight, i, 1) / scale
		dst[i] = q.Value * (1 - q.Value) * w * w / copies(b, i)
	}
}

// jointMoves returns those of a likelihood of several predictors.
func (p *sandwichPass) jointMoves(b *rows.Block, scratch *rows.Scratch) dense.Matrix {
	n, outputs, pairs := b.Len(), site.Predictors(p.Site), p.Covariance.Pairs
	covariances, curvatures := scratch.Matrix(len(pairs), n), scratch.Matrix(len(pairs), n)
	p.Covariance.fill(covariances, b.X, scratch)
	terms := site.JointTerms{Value: scratch.Floats(n), Slope: linesOf(scratch.Matrix(outputs, n)), Curvature: byPair(curvatures, pairs, outputs, false)}
	site.ExpectJoint(p.Site, observeJoint(b, linesOf(outputMeans(b.X, p.Mean, scratch)), byPair(covariances, pairs, outputs, true), scratch), terms)
	return sumMoves(terms.Slope, func(k int) dense.Matrix { return p.project(b.X, k, scratch) })
}

// sumMoves adds up each predictor's projected rows times its slopes.
func sumMoves(slopes [][]float64, project func(predictor int) dense.Matrix) (moves dense.Matrix) {
	for k, slope := range slopes {
		z := project(k)
		if z.ScaleRows(slope); k == 0 {
			moves = z
		} else {
			simd.Add(moves.Data[:z.Rows*z.Cols], moves.Data, z.Data)
		}
	}
	return moves
}

// addMoves adds each row's to its cluster's, or else adds its square.
func (p *sandwichPass) addMoves(out sandwichSums, b *rows.Block, moves dense.Matrix, scratch *rows.Scratch) {
	if p.Clusters.Levels > 0 {
		h := rows.AsSparse(b.X)
		for i := range b.Len() {
			index, _ := h.Row(i)
			cluster := out.clusters.Row(p.Clusters.levelOf(index))
			simd.Add(cluster, cluster, moves.Row(i))
		}
		return
	}
	weight, lengths := scratch.Floats(b.Len()), scratch.Floats(b.Len())
	dense.RowDots(lengths, moves, moves)
	for i, length := range lengths {
		weight[i] = 1 / copies(b, i)
		fourth := length * length * weight[i] * weight[i] * weight[i]
		out.totals[sandwichFourths] += fourth
		out.totals[sandwichExpected] += fourth
		out.totals[sandwichEighths] += fourth * fourth * weight[i]
	}
	dense.Serial.SyrkWeighted(1, moves.T(), weight, 1, out.meat)
}
