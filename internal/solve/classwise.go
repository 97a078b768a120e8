package solve

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/krylov"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// classwise is the matrix-free system of a softmax, with a diagonal covariance. The mean still
// takes Newton steps across all classes, by conjugate gradients.
type classwise struct {
	model    *model
	block    *rows.Block
	operator rows.Operator
	classes  int

	productWork float64 // of a product with the precision

	search          krylov.CG
	work            []float64
	rowPanel        dense.Matrix // scratch with a line for each row
	columnPanel     dense.Matrix // and for each column
	accepted, tried *classwiseState
	direction       []float64 // A⁻¹·∂B/∂m at the accepted state
}

type classwiseState struct {
	mean, precision, variance []float64
	slope, target             []float64    // ∂B/∂m, and the diagonal of A*
	shares                    dense.Matrix // each row's class probabilities
	prior                     site.Terms
	bound                     float64
}

func newClasswise(ops dense.Ops, m *model) *classwise {
	b, classes := m.terms[0].Source.(*rows.Local).Whole(), m.outputs()
	state := func() *classwiseState {
		all := dense.New(5, m.d)
		return &classwiseState{all.Row(0), all.Row(1), all.Row(2), all.Row(3), all.Row(4), dense.New(b.Len(), classes), site.NewTerms(m.d), 0}
	}
	return &classwise{
		model: m, block: b, operator: rows.NewOperator(ops, b.X), classes: classes, work: make([]float64, 3*m.d),
		rowPanel: dense.New(b.Len(), classes), columnPanel: dense.New(m.d/classes, classes), accepted: state(), tried: state(),
	}
}

// byClass views coefficients as a line for each class.
func (s *classwise) byClass(w []float64) dense.Matrix {
	return dense.ByRow(s.classes, len(w)/s.classes, w)
}

// project sets rowPanel to the latent values at the coefficients w.
func (s *classwise) project(ops dense.Ops, w []float64) {
	s.columnPanel.CopyFrom(s.byClass(w).T())
	s.rowPanel.Zero()
	s.operator.AddProduct(ops, s.rowPanel, s.columnPanel)
}

// gather sets dst to the transpose of project, applied to rowPanel.
func (s *classwise) gather(ops dense.Ops, dst []float64) {
	s.columnPanel.Zero()
	s.operator.AddTransposed(ops, s.columnPanel, s.rowPanel)
	s.byClass(dst).CopyFrom(s.columnPanel.T())
}

func (s *classwise) start(ctx context.Context, from *Posterior) error {
	at := s.accepted
	if from != nil && from.Covariance != nil {
		copy(at.mean, from.Mean)
		from.Covariance.Diagonal(at.variance)
		simd.Reciprocal(at.precision, at.variance)
		return nil
	}
	share, lambda := 1/float64(s.classes), make([]float64, s.block.Len())
	for i := range lambda {
		lambda[i] = share * (1 - share) * entry(s.block.Weight, i, 1)
	}
	s.model.priors.startPrecision(at.precision)
	for k := range s.classes {
		s.operator.AddSquaresTransposed(dense.On(ctx), s.byClass(at.precision).Row(k), lambda)
	}
	return nil
}

func (s *classwise) try(ctx context.Context, step float64) (float64, error) {
	copy(s.tried.mean, s.accepted.mean)
	copy(s.tried.precision, s.accepted.precision)
	if step > 0 {
		simd.Axpy(s.tried.mean, step, s.direction)
		simd.Axpby(s.tried.precision, step, s.accepted.target, 1-step)
	}
	return s.evaluate(dense.On(ctx), s.tried), nil
}

// point is the mean and A's diagonal, with the residual ∂B/∂m and A* − A.
func (s *classwise) point() point {
	from, d := s.accepted, s.model.d
	at := point{
		position: slices.Concat(from.mean, from.precision),
		residual: slices.Concat(from.slope, from.target),
		moments:  slices.Concat(from.mean, from.variance),
	}
	simd.Sub(at.residual[d:], from.target, from.precision)
	simd.Scale(at.moments[d:], -0.5, from.variance)
	return at
}

func (s *classwise) tryFrom(ctx context.Context, from point, step float64) (float64, error) {
	ops, d := dense.On(ctx), s.model.d
	copy(from.residual, s.solve(ops, from.residual[:d]))
	simd.Axpy(from.position, step, from.residual)
	copy(s.tried.mean, from.position)
	copy(s.tried.precision, from.position[d:])
	return s.evaluate(ops, s.tried), nil
}

func (s *classwise) evaluate(ops dense.Ops, at *classwiseState) float64 {
	if !(slices.Min(at.precision) > 0) {
		return math.Inf(-1)
	}
	simd.Reciprocal(at.variance, at.precision)
	simd.Log(at.target, at.variance)
	at.bound = entropy(s.model.d, simd.Sum(at.target)) + s.model.priors.apply(ops, site.Rule{}, site.Batch{Mean: at.mean, Variance: at.variance}, at.prior)

	s.project(ops, at.mean)
	lines := dense.New(s.classes, s.block.Len())
	for k := range s.classes {
		s.operator.AddSquares(ops, lines.Row(k), s.byClass(at.variance).Row(k))
	}
	at.bound += ops.SumChunks(s.block.Len(), 16*s.classes*s.classes, func(lo, hi int) float64 { return s.applyRows(at, lines, lo, hi) })

	s.gather(ops, at.slope)
	simd.Add(at.slope, at.slope, at.prior.Slope)
	at.bound += s.model.priors.addCouplings(at.slope, at.mean)
	copy(at.target, at.prior.Curvature)
	for k := range s.classes {
		s.operator.AddSquaresTransposed(ops, s.byClass(at.target).Row(k), lines.Row(k))
	}
	return at.bound
}

// applyRows returns ΣI over rows [lo, hi). Their slopes replace the means in rowPanel, and their
// curvatures the variances in lines.
func (s *classwise) applyRows(at *classwiseState, lines dense.Matrix, lo, hi int) (sum float64) {
	bound, cov := site.NewSoftmaxBound(s.classes), dense.New(s.classes, s.classes)
	for i := lo; i < hi; i++ {
		class, weight, latent, shares := int(s.block.Y[i]), entry(s.block.Weight, i, 1), s.rowPanel.Row(i), at.shares.Row(i)
		for k := range shares {
			cov.Set(k, k, lines.At(k, i)+entry(s.block.Extra, i, 0))
		}
		sum += weight * bound.Row(class, latent, cov.Data, shares)
		for k, p := range shares {
			latent[k] = -weight * p
			lines.Set(k, i, weight*p*(1-p))
		}
		latent[class] += weight
	}
	return sum
}

// solve returns A⁻¹·slope at the accepted state, with the priors' curvature taken as positive.
func (s *classwise) solve(ops dense.Ops, slope []float64) []float64 {
	at, direction, prior := s.accepted, make([]float64, len(slope)), make([]float64, len(slope))
	simd.Abs(prior, at.prior.Curvature)
	s.search.Stop = krylov.Stop{Steps: 200, Share: 0.05, Absolute: 1e-12}
	s.search.Precondition = func(dst, r []float64) { simd.Mul(dst, r, at.variance) }
	s.search.Apply = func(dst, x []float64) {
		s.multiply(ops, dst, x, prior)
		for c, q := range s.model.priors.coupling {
			i, j := s.model.priors.left[c], s.model.priors.right[c]
			dst[i] += q * x[j]
			dst[j] += q * x[i]
		}
	}
	copy(s.work, slope)
	s.search.Improve(ops, direction, s.work[:len(slope)], s.work[len(slope):])
	return direction
}

// multiply sets dst to the rows' part of the accepted precision, plus a diagonal, times x.
func (s *classwise) multiply(ops dense.Ops, dst, x, diagonal []float64) {
	s.project(ops, x)
	ops.Chunks(s.block.Len(), s.classes, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			latent, shares, weight := s.rowPanel.Row(i), s.accepted.shares.Row(i), entry(s.block.Weight, i, 1)
			centre := simd.Dot(latent, shares)
			for k, p := range shares {
				latent[k] = weight * p * (latent[k] - centre)
			}
		}
	})
	s.gather(ops, dst)
	simd.AddMul(dst, diagonal, x)
}

func (s *classwise) accept(ctx context.Context) (float64, error) {
	s.accepted, s.tried = s.tried, s.accepted
	at := s.accepted
	s.direction = s.solve(dense.On(ctx), at.slope)
	ratios := s.work[:s.model.d]
	simd.Mul(ratios, at.target, at.variance)
	simd.Affine(ratios, 1, ratios, -1)
	return simd.Dot(s.direction, at.slope)/2 + simd.Dot(ratios, ratios)/4, ctx.Err()
}

func (s *classwise) gradient() []float64 {
	return s.model.priors.gradient(s.current())
}

func (s *classwise) current() marginals {
	at := s.accepted
	return marginals{mean: at.mean, variance: at.variance, covariance: &covar.Structured{Order: s.model.d, Independent: at.variance}, prior: at.prior}
}

func (s *classwise) posterior(context.Context, bool) (*Posterior, error) {
	at, name := s.accepted, covar.Diagonal{}.String()
	simd.Log(s.work[:s.model.d], at.variance)
	cov := &covar.Structured{Form: name, Order: s.model.d, Independent: slices.Clone(at.variance), Determinant: simd.Sum(s.work[:s.model.d])}
	p := &Posterior{Mean: slices.Clone(at.mean), Covariance: cov}
	p.Report.LogEvidence, p.Report.Covariance = at.bound, name
	return p, nil
}
