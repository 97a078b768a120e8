package solve

import (
	"context"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// dual is the sitewise system on coefficients, and its space. With few rows it inverts the
// precision by Woodbury's identity.
type dual struct {
	sitewise
	stacked rows.Matrix // all rows, if they are few
	growth  growthWatch

	cov covar.Covariance
}

func newDual(ops dense.Ops, m *model, fewRows bool) *dual {
	m.addCouplingRows()
	var blocks []*rows.Block
	var sizes []int
	for _, t := range m.terms {
		b := t.source(ops).(*rows.Local).Whole()
		blocks, sizes = append(blocks, b), append(sizes, b.Len())
	}
	s := new(dual)
	s.sitewise = newSitewise(m, s, blocks, sizes)
	if fewRows {
		s.stacked = blocks[0].X
		for _, b := range blocks[1:] {
			s.stacked = rows.Append(s.stacked, b.X)
		}
	}
	return s
}

func (s *dual) start(ctx context.Context, from *Posterior) error {
	ops := dense.On(ctx)
	if from != nil && from.Covariance != nil {
		s.project(s.accepted.mean, from.Mean)
		s.variances(ops, s.accepted.variance, from.Covariance)
		from.Covariance.Diagonal(s.accepted.variance[s.rows():])
		rule := s.model.method.Rule
		if rule.Method == site.EP {
			rule = site.Rule{}
		}
		s.applySites(ops, rule, s.accepted)
		move(s.accepted, s.accepted, 1)
		if !slices.ContainsFunc(s.accepted.precision, func(lambda float64) bool { return !(lambda >= 0) }) || s.settle(ctx) == nil {
			return nil
		}
	}
	s.startCold(from == nil)
	if len(s.model.priors.flat) > 0 && (len(s.model.priors.flat) > s.rows() || s.settle(ctx) != nil) {
		return ErrImproper
	}
	return nil
}

// project sets dst to the value of each site's f at the coefficients w.
func (s *dual) project(dst, w []float64) {
	for i, b := range s.blocks {
		rows.Mul(dst[s.bounds[i]:s.bounds[i+1]], b.X, w)
	}
	copy(dst[s.rows():], w)
}

// gather is the transpose of project.
func (s *dual) gather(weight []float64) []float64 {
	sum := slices.Clone(weight[s.rows():])
	for i, b := range s.blocks {
		rows.AddMulT(sum, b.X, weight[s.bounds[i]:s.bounds[i+1]])
	}
	return sum
}

// variances fills those of the rows.
func (s *dual) variances(ops dense.Ops, dst []float64, cov covar.Covariance) {
	for i, b := range s.blocks {
		n := b.Len()
		ops.For((n+rows.BlockRows-1)/rows.BlockRows, n*s.model.d*s.model.d, func(_, k int) {
			scratch := rows.BorrowScratch()
			defer scratch.Release()
			lo, hi := k*rows.BlockRows, min(n, (k+1)*rows.BlockRows)
			cov.Variances(dst[s.bounds[i]:][lo:hi], b.X.Slice(lo, hi), scratch)
		})
	}
}

func (s *dual) condition(ops dense.Ops, at *siteState) (atMean, logVolume float64, ok bool) {
	if s.stacked != nil {
		s.cov, ok = covar.NewWoodbury(ops, s.stacked, covar.Sites{Shift: at.shift, Precision: at.precision, Mean: at.mean, Variance: at.variance})
	} else {
		ok = s.invert(ops, at)
	}
	if !ok {
		return 0, 0, false
	}
	return s.model.constant, entropy(s.model.d, s.cov.LogDet()) - float64(s.model.d)/2, true
}

// invert conditions through the dense precision.
func (s *dual) invert(ops dense.Ops, at *siteState) (ok bool) {
	n, a := s.rows(), dense.New(s.model.d, s.model.d)
	for j, lambda := range at.precision[n:] {
		a.Set(j, j, lambda)
	}
	for i, b := range s.blocks {
		if x, isDense := b.X.(rows.Dense); isDense {
			ops.SyrkWeighted(1, x.T(), at.precision[s.bounds[i]:s.bounds[i+1]], 1, a)
		} else {
			rows.AddGram(a, b.X, at.precision[s.bounds[i]:s.bounds[i+1]])
		}
	}
	if s.cov, ok = (covar.Full{}).Best(ops, covar.Dense{Matrix: a}, nil); ok {
		s.variances(ops, at.variance, s.cov)
		s.cov.Diagonal(at.variance[n:])
		s.cov.Mul(at.mean[n:], s.gather(at.shift))
		s.project(at.mean, at.mean[n:])
	}
	return ok
}

func (s *dual) variance(_ dense.Ops, weight []float64) float64 {
	sum, product := s.gather(weight), make([]float64, s.model.d)
	s.cov.Mul(product, sum)
	return max(0, simd.Dot(sum, product))
}

func (s *dual) accept(ctx context.Context) (float64, error) {
	if s.growth.unbounded(&s.model.priors, s.tried.variance[s.rows():]) {
		return 0, ErrImproper
	}
	return s.sitewise.accept(ctx)
}

func (s *dual) current() marginals { return s.marginalsUnder(s.cov) }

func (s *dual) posterior(ctx context.Context, _ bool) (*Posterior, error) {
	err := s.settle(ctx)
	p := &Posterior{Mean: slices.Clone(s.accepted.mean[s.rows():]), Covariance: s.cov, Exact: true}
	p.Report.LogEvidence = s.accepted.evidence
	return p, err
}
