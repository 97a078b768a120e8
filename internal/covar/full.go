package covar

import (
	"context"
	"encoding/gob"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

func init() { gob.Register(&Cholesky{}) }

// Full is the form that holds every covariance. It needs a [Dense] precision.
type Full struct{}

func (Full) String() string { return "full" }

// Traits implements [Form].
func (Full) Traits() Traits {
	return Traits{Width: 1, ExactUpTo: math.MaxInt, Concave: true, NeedsDense: true}
}

// Cost implements [Form].
func (Full) Cost(s Size) cost.Estimate {
	if s.PrefersWoodbury() {
		return s.RowSpace()
	}
	return s.Dense()
}

// Best implements [Form]: S = A⁻¹.
func (Full) Best(ops dense.Ops, a Precision, _ Covariance) (Covariance, bool) {
	factor := a.(Dense).Clone()
	if !ops.Cholesky(factor) {
		return nil, false
	}
	return FromFactor(ops, factor), true
}

// Cholesky is a full covariance S = WᵀW, where the lower triangle W is the inverse of the
// precision's Cholesky factor.
type Cholesky struct {
	Root dense.Matrix // W, row-major

	threads  int // for writing out S
	once     sync.Once
	explicit atomic.Pointer[dense.Matrix]
}

// FromFactor returns the covariance whose precision has the given Cholesky factor, in its memory.
func FromFactor(ops dense.Ops, factor dense.Matrix) *Cholesky {
	ops.InvertLower(factor)
	factor.ZeroUpper()
	return &Cholesky{Root: factor, threads: ops.Threads()}
}

// FromMatrix returns the covariance s, or false if that is not positive definite. W is the transposed Cholesky factor of s
// in the reverse order of the coefficients.
func FromMatrix(ops dense.Ops, s dense.Matrix) (*Cholesky, bool) {
	factor := dense.Recycled(s.Rows, s.Cols)
	defer memory.Recycle(factor.Data)
	factor.CopyFrom(s)
	slices.Reverse(factor.Data)
	if !ops.Cholesky(factor) {
		return nil, false
	}
	factor.ZeroUpper()
	slices.Reverse(factor.Data)
	return &Cholesky{Root: factor.T().Clone(), threads: ops.Threads()}, true
}

// Dim implements [Covariance].
func (s *Cholesky) Dim() int { return s.Root.Rows }

// LogDet implements [Covariance].
func (s *Cholesky) LogDet() float64 { return dense.CholeskyLogDet(s.Root) }

// Diagonal implements [Covariance].
func (s *Cholesky) Diagonal(dst []float64) {
	clear(dst)
	for i := range dst {
		row := s.Root.Row(i)
		simd.AddMul(dst[:i+1], row, row)
	}
}

// Matrix returns S itself, which the caller must not change.
func (s *Cholesky) Matrix() dense.Matrix {
	s.once.Do(func() {
		whole := dense.New(s.Dim(), s.Dim())
		s.FillLower(whole)
		whole.MirrorLower()
		s.explicit.Store(&whole)
	})
	return *s.explicit.Load()
}

// FillLower sets the lower triangle of dst to that of S, and may overwrite the rest.
func (s *Cholesky) FillLower(dst dense.Matrix) {
	if whole := s.explicit.Load(); whole != nil {
		dst.CopyFrom(*whole)
		return
	}
	dst.CopyFrom(s.Root)
	dense.On(parallel.WithThreads(context.Background(), max(1, s.threads))).GramLower(dst)
}

// Variances implements [Covariance].
func (s *Cholesky) Variances(dst []float64, h rows.Matrix, _ *rows.Scratch) {
	if sparse, ok := h.(*rows.Sparse); ok {
		sparse.Quadratic(dst, s.Matrix())
		atLeastZero(dst)
		return
	}
	dense.Serial.SquaredRowNorms(dst, rows.AsDense(h), dense.Lower(s.Root).T())
}

// Mul implements [Covariance].
func (s *Cholesky) Mul(dst, v []float64) {
	copy(dst, v)
	dense.Serial.MulVec(dense.Lower(s.Root), dst)
	dense.Serial.MulVec(dense.Lower(s.Root).T(), dst)
}

// Draw implements [Covariance].
func (s *Cholesky) Draw(dst []float64, random *rand.Rand) {
	fillNormal(dst, random)
	dense.Serial.MulVec(dense.Lower(s.Root).T(), dst)
}

// Store implements [Covariance].
func (s *Cholesky) Store(b *modelfile.Bundle) {
	b.PutValue("form", "full")
	b.PutMatrix("root", s.Root)
}

func restoreCholesky(b *modelfile.Bundle, d int) Covariance {
	return &Cholesky{Root: b.Matrix("root", d, d)}
}

func fillNormal(dst []float64, random *rand.Rand) {
	for i := range dst {
		dst[i] = random.NormFloat64()
	}
}
