package process

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// primal is what the two sparse solvers share: the posterior N(m, S) over the weights at the last
// hyperparameters, and the gradient of the bound there.
type primal struct {
	sparse
	source  rows.Source
	inverse dense.Matrix // L⁻¹
	whiten  bool
	shrink  dense.Matrix // I − S, known once the gradient is
	probe   dense.Matrix // a few of the rows; see traceSlopes
}

func (s *primal) begin(ops dense.Ops, h setting) (ok bool) {
	s.setting = h
	if s.basis, ok = newBasis(ops, h); !ok {
		return false
	}
	s.inverse = s.basis.Factor.Clone()
	ops.InvertLower(s.inverse)
	s.whiten = !h.site.Traits().Quadratic || illConditioned(s.basis, s.inverse, noiseVariance(h.site))
	return true
}

func (s *primal) keep(context.Context) function {
	kept := s.sparse
	return &kept
}

// unwhiten returns L⁻ᵀ·a·L⁻¹.
func (s *primal) unwhiten(ops dense.Ops, a dense.Matrix) dense.Matrix {
	half, whole := dense.New(a.Rows, a.Rows), dense.New(a.Rows, a.Rows)
	ops.GemmRight(1, a, dense.Lower(s.inverse), 0, half)
	ops.GemmLeft(1, dense.Lower(s.inverse).T(), half, 0, whole)
	return whole
}

func (s *primal) gradient(ctx context.Context) (gradient, error) {
	ops := dense.On(ctx)
	shrink := s.stacked(func(block dense.Matrix) { // I − S
		ops.GramLower(block)
		block.MirrorLower()
		block.Scale(-1)
		block.AddDiagonal(1)
	})

	pass := &slopesPass{Basis: s.basis, Site: s.site, Rule: s.method.Rule, Weights: s.weights, Shrink: shrink, Whiten: s.whiten}
	if !s.whiten {
		pass.Weights, pass.Shrink = slices.Clone(s.weights), s.unwhiten(ops, shrink)
		ops.MulVec(dense.Lower(s.inverse).T(), pass.Weights)
	}
	reply, err := s.source.Sum(ctx, pass)
	if err != nil {
		return gradient{}, err
	}
	g := pass.view(reply)
	g.mean, s.lost, s.shrink = reply[sumSlope], max(reply[sumSpread]-trace(shrink), 0), shrink
	if s.site.Traits().Quadratic {
		s.addInducingPart(ops, g, s.optimalMoment())
	} else {
		s.addInducingPart(ops, g, pass.moment(reply))
	}
	return g, ctx.Err()
}

// optimalMoment is the moment −Σ ∂B/∂h·hᵀ, at the best q: 2I − S − A − mmᵀ. Where q is only near the
// best, that is too far from the sum for the large terms of the gradient to cancel.
func (s *primal) optimalMoment() dense.Matrix {
	moment := s.shrink.Clone()
	simd.Sub(moment.Data, moment.Data, s.precision.Data)
	dense.Serial.Syrk(-1, rows.Vector(s.weights), 1, moment)
	moment.AddDiagonal(1)
	moment.MirrorLower()
	return moment
}

// addInducingPart adds the gradient through K_ZZ, whose slope is ½·L⁻ᵀ·moment·L⁻¹.
func (s *primal) addInducingPart(ops dense.Ops, g gradient, moment dense.Matrix) {
	m, scratch := s.inducing.Rows, rows.BorrowScratch()
	defer scratch.Release()
	// Twice the slope, since each inducing input is on both sides of K_ZZ.
	twice, dθ := s.unwhiten(ops, moment), make([]float64, len(g.kernel))
	for i := range m {
		twice.Set(i, i, twice.At(i, i)*(1+sparseJitter))
	}
	s.kernel.Against(s.inducing, scratch).CrossGradient(dθ, g.inducing, twice, s.inducing)
	simd.Axpy(g.kernel, 0.5, dθ)
}

// slopesPass sums the bound's gradient through k(Z, x), k(x, x), the mean and the site. With a
// row's slope a and curvature λ, ∂B/∂h = a·m + λ·(I − S)·h and ∂B/∂k(x, x) = −λ/2.
type slopesPass struct {
	Basis *basis
	Site  site.Site
	Rule  site.Rule

	// Weights is m and Shrink is I − S. Unless Whiten is set they have absorbed L⁻¹, and act on
	// k(Z, x) itself; only a Gaussian site allows that.
	Weights []float64
	Shrink  dense.Matrix
	Whiten  bool
}

// The first entries of the reply.
const (
	sumSlope  = iota // Σ a
	sumSpread        // Σ λ·variance of f
	sumsSize
)

func (p *slopesPass) Size() int {
	size := sumsSize + len(p.Basis.Kernel.Parameters) + p.Site.NumFree() + len(p.Basis.Z.Data)
	if !p.Site.Traits().Quadratic {
		size += len(p.Basis.Factor.Data)
	}
	return size
}

// momentSum views the end of the reply, which holds the moment unless the site is Gaussian.
func (p *slopesPass) momentSum(reply []float64) dense.Matrix {
	m := p.Basis.Z.Rows
	return dense.ByRow(m, m, reply[len(reply)-m*m:])
}

// moment returns the symmetric part of the moment.
func (p *slopesPass) moment(reply []float64) dense.Matrix {
	sum := p.momentSum(reply)
	moment := sum.T().Clone()
	simd.Axpby(moment.Data, 0.5, sum.Data, 0.5)
	return moment
}

// view leaves out the first entries.
func (p *slopesPass) view(reply []float64) gradient {
	z, kernelEnd := p.Basis.Z, sumsSize+len(p.Basis.Kernel.Parameters)
	siteEnd := kernelEnd + p.Site.NumFree()
	return gradient{kernel: reply[sumsSize:kernelEnd], site: reply[kernelEnd:siteEnd], inducing: dense.ByRow(z.Rows, z.Cols, reply[siteEnd:][:len(z.Data)])}
}

func (p *slopesPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	g, factor := p.view(reply), dense.Lower(p.Basis.Factor)
	panel, cross, variance := p.Basis.cross(rows.AsDense(b.X), scratch)
	if p.Whiten {
		dense.Serial.SolveLeft(factor, cross)
	}
	var slopes dense.Matrix
	if outputs(p.Site) > 1 {
		slopes = p.classSlopes(reply, b, cross, variance, scratch)
	} else {
		slopes = p.featureSlopes(reply, withMean(b, p.Basis.Mean, scratch), cross, variance, scratch)
	}
	if !p.Site.Traits().Quadratic {
		dense.Serial.Gemm(-1, slopes, cross.T(), 1, p.momentSum(reply))
	}
	if p.Whiten {
		dense.Serial.SolveLeft(factor.T(), slopes)
	}
	panel.CrossGradient(g.kernel, g.inducing, slopes, p.Basis.Z)
	panel.VarianceGradient(g.kernel, variance)
}

// featureSlopes returns the slopes in the columns of h, replaces each prior variance by the slope
// in it, and adds those in the mean and the site to reply.
func (p *slopesPass) featureSlopes(reply []float64, b *rows.Block, h dense.Matrix, variance []float64, scratch *rows.Scratch) dense.Matrix {
	n := b.Len()
	slopes, explained := wideMatrix(h.Rows, n, scratch), scratch.Floats(n)
	dense.Serial.Gemm(1, p.Shrink, h, 0, slopes)
	dense.RowDots(explained, h.T(), slopes.T())
	if p.Rule.Method == site.EP {
		return p.propagatedSlopes(reply, b, h, slopes, variance, explained, scratch)
	}
	simd.Sub(variance, variance, explained)
	simd.Clamp(variance, variance, 0, math.Inf(1))
	dense.Serial.Gemv(1, h.T(), p.Weights, 1, b.Offset)

	terms := site.Terms{Value: explained, Slope: scratch.Floats(n), Curvature: scratch.Floats(n), Gradient: p.view(reply).site}
	p.Rule.Apply(p.Site, site.Batch{Y: b.Y, Trials: b.Trials, Weight: b.Weight, Mean: b.Offset, Variance: variance}, terms)
	reply[sumSlope] += simd.Sum(terms.Slope)
	reply[sumSpread] += simd.Dot(terms.Curvature, variance)
	simd.Scale(variance, -0.5, terms.Curvature)
	for i, weight := range p.Weights {
		row := slopes.Row(i)
		simd.Mul(row, row, terms.Curvature)
		simd.Axpy(row, weight, terms.Slope)
	}
	return slopes
}

// propagatedSlopes is featureSlopes under EP, given (I − S)·h and hᵀ·(I − S)·h. EP takes the variance e that the features leave
// out as noise. With v = hᵀ·S·h and c = a² + λ²·v, the slope in e is (c − λ)/2, and that in h loses c·h.
func (p *slopesPass) propagatedSlopes(reply []float64, b *rows.Block, h, slopes dense.Matrix, variance, explained []float64, scratch *rows.Scratch) dense.Matrix {
	own := site.Batch{Mean: scratch.Floats(b.Len()), Variance: scratch.Floats(b.Len())}
	dense.Serial.Gemv(1, h.T(), p.Weights, 0, own.Mean)
	dense.RowDots(own.Variance, h.T(), h.T())
	b.Extra = variance
	simd.Sub(b.Extra, variance, own.Variance)
	simd.Clamp(b.Extra, b.Extra, 0, math.Inf(1))
	simd.Sub(own.Variance, own.Variance, explained)
	simd.Clamp(own.Variance, own.Variance, 0, math.Inf(1))
	terms, c := solve.SitesAt(p.Rule, p.Site, b, own, p.view(reply).site, scratch), explained
	reply[sumSlope] += simd.Sum(terms.Slope)
	for i, lambda := range terms.Curvature {
		c[i] = -terms.Slope[i]*terms.Slope[i] - lambda*lambda*own.Variance[i] // −c
		variance[i] = -(c[i] + lambda) / 2
	}
	for i, weight := range p.Weights {
		row := slopes.Row(i)
		simd.Mul(row, row, terms.Curvature)
		simd.Axpy(row, weight, terms.Slope)
		simd.AddMul(row, c, h.Row(i))
	}
	return slopes
}
