package process

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/statespace"
)

// exactJitter is the share by which the diagonal of K is raised, so that rounding cannot make K
// indefinite.
const exactJitter = 1e-10

// exact is the posterior given a Gaussian site exp(νf − λf²/2) on each training row.
type exact struct {
	setting
	data             *rows.Block
	alpha            []float64 // the mean at new inputs is k*ᵀα
	shift, precision []float64 // ν and λ

	// The marginals of f, without mean and offset, with each row left out: one unit of its weight.
	// Like alpha they may be nil, and are then derived from the sites.
	cavityMean, cavityVariance []float64

	factorOnce, indexOnce sync.Once
	factor                covar.Capacitance
	recursion             *statespace.Posterior // stands for the factor where that is cheaper
	factorised            bool
	index                 map[string]int
}

func gramOf(h setting, data *rows.Block) kernel.Gram {
	return kernel.Gram{Kernel: h.kernel, X: rows.AsDense(data.X), Jitter: exactJitter}
}

// sitesOnly returns e without what follows from its sites, as a model file holds a node.
func (e *exact) sitesOnly() *exact {
	return &exact{setting: e.setting, data: e.data, shift: e.shift, precision: e.precision}
}

func (e *exact) gram(ctx context.Context) dense.Matrix {
	k := dense.New(e.data.Len(), e.data.Len())
	gramOf(e.setting, e.data).Fill(ctx, k)
	return k
}

// prepare builds the factor that variances need. A search that only passes this posterior never
// pays for it, and a model file need not hold it.
func (e *exact) prepare(ctx context.Context) error {
	e.factorOnce.Do(func() {
		if _, form := exactShape(e.setting, e.data.Len()); form != nil {
			e.prepareRecursion(ctx, form)
			return
		}
		k := e.gram(ctx)
		e.factorised = e.factor.Factorize(dense.On(ctx), k, e.precision)
		if e.factorised && e.alpha == nil {
			e.alpha = slices.Clone(e.shift)
			e.factor.Solve(dense.On(ctx), k, e.alpha)
		}
	})
	if ctx.Err() == nil && !e.factorised {
		return errStart
	}
	return ctx.Err()
}

// deriveCavities fills the cavities of a prepared posterior from its sites.
func (e *exact) deriveCavities() {
	n := e.data.Len()
	e.cavityMean, e.cavityVariance = make([]float64, n), make([]float64, n)
	if e.recursion != nil {
		e.recursionMarginals(e.cavityMean, e.cavityVariance)
	} else {
		k := e.gram(context.Background())
		dense.Serial.Symv(1, k, e.alpha, 0, e.cavityMean)
		e.factor.Marginals(dense.Serial, k, e.cavityVariance, dense.New(n, n))
	}
	removeSites(e.cavityMean, e.cavityVariance, e.alpha, e.precision, e.data.Weight)
}

func (e *exact) Outputs() int { return 1 }

func (e *exact) cross(p kernel.Panel, points int, scratch *rows.Scratch) dense.Matrix {
	cross := scratch.Matrix(e.data.Len(), points)
	p.Cross(cross, rows.AsDense(e.data.X))
	return cross
}

func (e *exact) whiten(ops dense.Ops, cross dense.Matrix, scratch *rows.Scratch) dense.Matrix {
	whitened := scratch.Matrix(cross.Rows, cross.Cols)
	e.factor.Whiten(ops, whitened, cross)
	return whitened
}

// Marginals implements [posterior.Function].
func (e *exact) Marginals(x rows.Matrix, mean, variance []float64, scratch *rows.Scratch) {
	n, _ := x.Dims()
	if e.recursion != nil {
		e.recursion.Marginals(rows.AsDense(x), mean, variance)
		simd.Affine(mean[:n], 1, mean, e.mean)
		return
	}
	p := e.kernel.Against(rows.AsDense(x), scratch)
	cross := e.cross(p, n, scratch)
	simd.Fill(mean[:n], e.mean)
	simd.AddRows(mean[:n], 1, cross.Data, cross.RowStep, e.alpha)
	if variance != nil {
		p.Variances(variance[:n])
		e.factor.Explain(variance[:n], e.whiten(dense.Serial, cross, scratch))
	}
}

// Covariance implements [posterior.Function].
func (e *exact) Covariance(ctx context.Context, a, b rows.Matrix) dense.Matrix {
	if e.recursion != nil {
		return e.recursionCovariance(ctx, a, b)
	}
	ops, scratch := dense.On(ctx), new(rows.Scratch)
	joint := priorCovariance(ctx, e.kernel, a, b)
	left, right := bothSides(a, b, func(x dense.Matrix) dense.Matrix {
		return e.whiten(ops, e.cross(e.kernel.Against(x, scratch), x.Rows, scratch), scratch)
	})
	n, p := left.Rows, e.factor.Positive()
	ops.Gemm(-1, left.View(0, 0, p, left.Cols).T(), right.View(0, 0, p, right.Cols), 1, joint)
	if p < n {
		ops.Gemm(1, left.View(p, 0, n-p, left.Cols).T(), right.View(p, 0, n-p, right.Cols), 1, joint)
	}
	return joint
}

// cavities finds each row among the training rows. One that is not there, such as a row of
// weight zero, has been left out already.
func (e *exact) cavities(b *rows.Block, mean, variance []float64, scratch *rows.Scratch) {
	e.indexOnce.Do(func() {
		if e.cavityMean == nil {
			e.deriveCavities()
		}
		e.index = make(map[string]int, e.data.Len())
		for i := range e.data.Len() {
			e.index[rowKey(e.data, i)] = i
		}
	})
	for i := range b.Len() {
		if k, ok := e.index[rowKey(b, i)]; ok {
			mean[i], variance[i] = e.mean+e.cavityMean[k], e.cavityVariance[k]
		} else {
			e.Marginals(b.X.Slice(i, i+1), mean[i:], variance[i:], scratch)
		}
	}
	b.Shift(mean, variance)
}

func rowKey(b *rows.Block, i int) string {
	_, d := b.X.Dims()
	values := make([]float64, d, d+4)
	b.X.AddRow(values, i, 1)
	var key []byte
	for _, v := range append(values, at(b.Y, i, 0), at(b.Offset, i, 0), at(b.Weight, i, 1), at(b.Trials, i, 1)) {
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(v))
	}
	return string(key)
}

// at is v[i], or otherwise if v is nil.
func at(v []float64, i int, otherwise float64) float64 {
	if v == nil {
		return otherwise
	}
	return v[i]
}
