package solve

import (
	"context"
	"encoding/gob"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// Under further predictors each column belongs to one of them. With Hₖ for the rows of predictor k alone,
//
//	Σₖₗ Hₖᵀ·Λₖₗ·Hₗ = Σₖ Hₖᵀ·(Λₖₖ − Σ_{l≠k} Λₖₗ)·Hₖ + Σ_{k>l} (Hₖ + Hₗ)ᵀ·Λₖₗ·(Hₖ + Hₗ),
//
// so every layout and covariance of one output serves as it is.

func init() {
	gob.Register(&splitPass{})
	gob.Register(&splitStartPass{})
}

// splitPass is the sitePass of a likelihood with further predictors.
type splitPass struct {
	Split    *rows.Split
	Pass     sitePass
	Narrowed int // unless 0, a further predictor of whose variance the rows see only the [gapShare]
}

func (p *splitPass) Size() int { return p.Pass.Size() }

func (p *splitPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	n, k, out := b.Len(), p.Split.Predictors, viewSums(reply, p.Pass.Layout.planeSize(), len(p.Pass.Mean))
	pairs := lowerPairs(k, false)
	means, covariances, curvatures := scratch.Matrix(k, n), scratch.Matrix(k*k, n), scratch.Matrix(len(pairs), n)
	own, located := make([]rows.Matrix, k), make([]locatedRows, len(pairs))
	for at, pair := range pairs {
		h := p.Split.Only(b.X, pair.K, pair.L, scratch)
		if pair.K == pair.L {
			own[pair.K] = h
			rows.Mul(means.Row(pair.K), h, p.Pass.Mean)
		}
		located[at] = p.Pass.Layout.locate(h, scratch)
		located[at].covariances(covariances.View(pair.K*k+pair.L, 0, 1, n), p.Pass.Covariance)
	}
	p.Split.Polarize(covariances)
	if p.Narrowed > 0 {
		narrow(covariances, k, p.Narrowed, scratch)
	}
	if b.Offset != nil {
		simd.Add(means.Row(0), means.Row(0), b.Offset)
	}
	terms := site.JointTerms{
		Value: scratch.Floats(n), Slope: linesOf(scratch.Matrix(k, n)), Curvature: byPair(curvatures, pairs, k, false), Gradient: out.further,
	}
	site.ExpectJoint(p.Pass.Site, observeJoint(b, linesOf(means), linesOf(covariances), scratch), terms)

	out.totals[totalValue] += simd.Sum(terms.Value)
	for j, slope := range terms.Slope {
		rows.AddMulT(out.slope, own[j], slope)
	}
	for at, pair := range pairs {
		out.totals[totalTrace] += float64(1+min(pair.K-pair.L, 1)) * simd.Dot(curvatures.Row(at), covariances.Row(pair.K*k+pair.L))
	}
	for at, pair := range pairs {
		if pair.K != pair.L {
			simd.Axpy(terms.Curvature[pair.K*k+pair.K], -1, curvatures.Row(at))
			simd.Axpy(terms.Curvature[pair.L*k+pair.L], -1, curvatures.Row(at))
		}
	}
	for at := range pairs {
		located[at].addGram(out.gram, curvatures.Row(at))
	}
}

// narrow shrinks the variance of predictor j of k in each row's covariance V. The others follow by their regression on it:
// V loses a share of v·vᵀ/Vⱼⱼ, for its column v.
func narrow(covariances dense.Matrix, k, j int, scratch *rows.Scratch) {
	v, lost := scratch.Matrix(k, covariances.Cols), scratch.Floats(covariances.Cols)
	v.CopyFrom(covariances.View(j*k, 0, k, v.Cols))
	for a := range k {
		for i, variance := range v.Row(j) {
			lost[i] = (gapShare - 1) * v.At(a, i) / max(variance, math.SmallestNonzeroFloat64) // a row may have no column of j
		}
		for b := range k {
			simd.AddMul(covariances.Row(a*k+b), lost, v.Row(b))
		}
	}
}

// splitStartPass is the squaresPass of the main predictor. Each further one has a stand-in of 0.
type splitStartPass struct {
	Split *rows.Split
	Pass  squaresPass
}

func (p *splitStartPass) Size() int { return p.Pass.Size() }

func (p *splitStartPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	main, weight := *b, scratch.Floats(b.Len())
	main.X = p.Split.Only(b.X, 0, 0, scratch)
	p.Pass.Add(reply, &main, scratch)
	b.FillWeights(weight)
	for k := 1; k < p.Split.Predictors; k++ {
		p.Pass.Layout.locate(p.Split.Only(b.X, k, k, scratch), scratch).addGram(reply[:p.Pass.Layout.planeSize()], weight)
	}
}

// splitSource hands a split problem's passes to its source in the form that they need.
type splitSource struct {
	rows.Source
	split    *rows.Split
	narrowed int
}

func (t Term) withSplit(source rows.Source) rows.Source {
	if t.split == nil {
		return source
	}
	return splitSource{source, t.split, t.narrowed}
}

// Sum implements [rows.Source].
func (s splitSource) Sum(ctx context.Context, pass rows.Pass) ([]float64, error) {
	switch p := pass.(type) {
	case *sitePass:
		pass = &splitPass{s.split, *p, s.narrowed}
	case *squaresPass:
		pass = &splitStartPass{s.split, *p}
	}
	return s.Source.Sum(ctx, pass)
}

// ownRows returns those of each predictor.
func ownRows(split *rows.Split, b *rows.Block, scratch *rows.Scratch) []rows.Matrix {
	own := make([]rows.Matrix, split.Predictors)
	for k := range own {
		own[k] = split.Only(b.X, k, k, scratch)
	}
	return own
}

// atPoint returns the rows' log densities and slopes at known coefficients.
func atPoint(s site.Site, own []rows.Matrix, b *rows.Block, w []float64, scratch *rows.Scratch) site.JointTerms {
	n, k := b.Len(), len(own)
	means := scratch.Matrix(k, n)
	for j, h := range own {
		rows.Mul(means.Row(j), h, w)
	}
	if b.Offset != nil {
		simd.Add(means.Row(0), means.Row(0), b.Offset)
	}
	terms := site.JointTerms{Value: scratch.Floats(n), Slope: linesOf(scratch.Matrix(k, n))}
	site.ExpectJoint(s, observeJoint(b, linesOf(means), make([][]float64, k*k), scratch), terms)
	return terms
}

// addSplit is densityPass.Add under further predictors.
func (p *densityPass) addSplit(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	own, each := ownRows(p.Split, b, scratch), rows.BorrowScratch()
	defer each.Release()
	for draw := range reply {
		reply[draw] += simd.Sum(atPoint(p.Site, own, b, p.Draws.Row(draw), each).Value)
		each.Reset()
	}
}

// addOffset adds a block's offsets to the first of each row's k latent values.
func addOffset(mean []float64, b *rows.Block, k int) {
	line := dense.ByRow(len(mean)/k, k, mean)
	for i, offset := range b.Offset {
		line.Set(i, 0, line.At(i, 0)+offset)
	}
}
