package solve

import (
	"encoding/gob"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/sparse"
	"github.com/vgauss/vgauss/site"
)

// Under a likelihood of K predictors each column has a coefficient for each, and output k has the coefficients
// [k·d, (k+1)·d). A row's latent values then have a K × K covariance V, and its site a K × K curvature Λ.

func init() { gob.Register(&jointPass{}) }

// outputCovariance is a covariance S, prepared to give the rows' V. One of its three forms is set.
type outputCovariance struct {
	Pairs []outputPair

	Whole covar.Covariance   // S itself, if it has one output or is sparse
	Own   []covar.Covariance // each output's block, if they are independent
	// Halves holds, as a lower triangle, the symmetric part of each pair's block: all that counts in hᵀ·S·h.
	Halves []dense.Matrix
}

func newOutputCovariance(s covar.Covariance, outputs int) *outputCovariance {
	c, d := &outputCovariance{Pairs: lowerPairs(outputs, true)}, s.Dim()/outputs
	_, isSparse := s.(*sparse.Inverse)
	diagonal, _ := s.(*covar.Structured)
	switch blocks := blocksOf(s); {
	case outputs == 1 || isSparse:
		c.Pairs, c.Whole = lowerPairs(outputs, false), s
	case len(blocks) == outputs:
		for _, block := range blocks {
			c.Own = append(c.Own, block)
		}
	case diagonal != nil && diagonal.Root == nil && diagonal.Panel.Cols == 0 && diagonal.Independent != nil:
		for k := range outputs {
			c.Own = append(c.Own, &covar.Structured{Order: d, Independent: diagonal.Independent[k*d:][:d]})
		}
	default:
		c.Pairs = lowerPairs(outputs, false)
		all := explicit(s)
		for _, pair := range c.Pairs {
			link := all.View(pair.K*d, pair.L*d, d, d)
			half := link.T().Clone()
			for i := range d {
				simd.Axpby(half.Row(i), 0.5, link.Row(i), 0.5)
			}
			c.Halves = append(c.Halves, half)
		}
	}
	return c
}

// fill sets a line for each pair to the covariance of those outputs in each row of h.
func (c *outputCovariance) fill(lines dense.Matrix, h rows.Matrix, scratch *rows.Scratch) {
	compressed, isSparse := h.(*rows.Sparse)
	switch n, d := h.Dims(); {
	case c.Whole != nil && len(c.Pairs) == 1:
		c.Whole.Variances(lines.Row(0), h, scratch)
	case c.Whole != nil:
		s, compressed := c.Whole.(*sparse.Inverse), rows.AsSparse(h)
		located := s.Pattern.Locate(compressed, scratch)
		s.Covariances(lines, compressed, &located, scratch)
	case c.Own != nil:
		for k, block := range c.Own {
			block.Variances(lines.Row(k), h, scratch)
		}
	case isSparse:
		for p, half := range c.Halves {
			compressed.Quadratic(lines.Row(p), half)
		}
	case n == 1: // a matrix product would cost more to set up than to make
		x := scratch.Matrix(1, d)
		x.CopyFrom(rows.AsDense(h))
		for p, half := range c.Halves {
			sum := 0.0
			for j, v := range x.Data {
				row := half.Row(j)
				sum += v * (2*simd.Dot(row[:j], x.Data) + row[j]*v)
			}
			lines.Set(p, 0, sum)
		}
	default:
		x, product := scratch.Matrix(d, n), scratch.Matrix(d, n)
		x.CopyFrom(rows.AsDense(h).T())
		for p, half := range c.Halves {
			dense.Serial.GemmLeft(2, dense.Lower(half), x, 0, product)
			for j := range d {
				simd.Axpy(product.Row(j), -half.At(j, j), x.Row(j))
			}
			dense.RowDots(lines.Row(p), product.T(), x.T())
		}
	}
}

// outputMeans returns a line for each output, with its mean in each row of h.
func outputMeans(h rows.Matrix, mean []float64, scratch *rows.Scratch) dense.Matrix {
	n, d := h.Dims()
	means := scratch.Matrix(len(mean)/d, n)
	for k := range means.Rows {
		rows.Mul(means.Row(k), h, mean[k*d:][:d])
	}
	return means
}

// byPair lays out a line for each pair as a row-major K × K matrix of lines, with nil for the other pairs. Unless
// symmetric is set, that is all of the upper triangle.
func byPair(lines dense.Matrix, pairs []outputPair, outputs int, symmetric bool) [][]float64 {
	all := make([][]float64, outputs*outputs)
	for p, pair := range pairs {
		all[pair.K*outputs+pair.L] = lines.Row(p)
		if symmetric {
			all[pair.L*outputs+pair.K] = lines.Row(p)
		}
	}
	return all
}

// observeJoint pairs a block's observations with the marginals of hᵀw, to which it adds Extra.
func observeJoint(b *rows.Block, mean, covariance [][]float64, scratch *rows.Scratch) site.JointBatch {
	for at := 0; at < len(covariance) && b.Extra != nil; at += len(mean) + 1 {
		widened := scratch.Floats(len(b.Y))
		simd.Add(widened, covariance[at], b.Extra)
		covariance[at] = widened
	}
	return site.JointBatch{Y: b.Y, Weight: b.Weight, Trials: b.Trials, Limit: b.Limit, Entry: b.Entry, Mean: mean, Covariance: covariance}
}

func linesOf(m dense.Matrix) [][]float64 {
	lines := make([][]float64, m.Rows)
	for i := range lines {
		lines[i] = m.Row(i)
	}
	return lines
}

// jointPass is the sitePass of a likelihood of several predictors.
type jointPass struct {
	Layout     passLayout
	Site       site.Site
	Mean       []float64
	Covariance *outputCovariance // with the layout's pairs
}

func (p *jointPass) planes() int { return len(p.Covariance.Pairs) * p.Layout.planeSize() }

func (p *jointPass) Size() int { return sumsSize(p.planes(), len(p.Mean), 0) }

func (p *jointPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	n, d := b.X.Dims()
	outputs, pairs, out := len(p.Mean)/d, p.Covariance.Pairs, viewSums(reply, p.planes(), len(p.Mean))
	located, covariances, curvatures := p.Layout.locate(b.X, scratch), scratch.Matrix(len(pairs), n), scratch.Matrix(len(pairs), n)
	located.covariances(covariances, p.Covariance)
	terms := site.JointTerms{Value: scratch.Floats(n), Slope: linesOf(scratch.Matrix(outputs, n)), Curvature: byPair(curvatures, pairs, outputs, false)}
	site.ExpectJoint(p.Site, observeJoint(b, linesOf(outputMeans(b.X, p.Mean, scratch)), byPair(covariances, pairs, outputs, true), scratch), terms)

	out.totals[totalValue] += simd.Sum(terms.Value)
	for k, slope := range terms.Slope {
		rows.AddMulT(out.slope[k*d:][:d], b.X, slope)
	}
	for at, pair := range pairs {
		trace := simd.Dot(curvatures.Row(at), covariances.Row(at))
		if pair.K != pair.L {
			trace *= 2
		}
		out.totals[totalTrace] += trace
		located.addGram(out.gram[at*p.Layout.planeSize():][:p.Layout.planeSize()], curvatures.Row(at))
	}
}

// entry is x[i], or otherwise if x is nil.
func entry(x []float64, i int, otherwise float64) float64 {
	if x == nil {
		return otherwise
	}
	return x[i]
}

// startPlanes returns Λ ⊗ HᵀH for the curvature Λ of a row at zero latent values, given HᵀH.
func startPlanes(l layout, s site.Site, gram []float64) []float64 {
	outputs, pairs := site.Predictors(s), l.pairs()
	curvature, planes := dense.New(len(pairs), 1), dense.New(len(pairs), len(gram))
	site.ExpectJoint(s, site.JointBatch{Y: []float64{0}, Mean: linesOf(dense.New(outputs, 1)), Covariance: make([][]float64, outputs*outputs)},
		site.JointTerms{Value: []float64{0}, Slope: linesOf(dense.New(outputs, 1)), Curvature: byPair(curvature, pairs, outputs, false)})
	for p, lambda := range curvature.Data {
		simd.Scale(planes.Row(p), lambda, gram)
	}
	return planes.Data
}

// centreClasses moves each column's means by one amount for all classes, which no softmax sees,
// to where Gaussian priors of the given precisions like them best. Independent classes would
// otherwise only creep there.
func centreClasses(mean, precision []float64, classes int) {
	d := len(mean) / classes
	centre, total := make([]float64, d), make([]float64, d)
	for k := range classes {
		simd.AddMul(centre, precision[k*d:], mean[k*d:])
		simd.Add(total, total, precision[k*d:])
	}
	simd.Div(centre, centre, total)
	for k := range classes {
		simd.Sub(mean[k*d:][:d], mean[k*d:], centre)
	}
}
