package kernel

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
)

// Panel is a kernel prepared for a set of points, best a few hundred so that they stay in cache.
// It is for one goroutine. Gradients are in the logarithms of the kernel's parameters.
type Panel struct{ evaluator }

// Against prepares k for the rows of points, in memory taken from scratch.
func (k *Kernel) Against(points dense.Matrix, scratch *rows.Scratch) Panel {
	return Panel{prepare(setting{&k.Root, k.Parameters, points, scratch})}
}

// Cross sets dst[i,j] to the covariance of row i of x and point j. They count as different
// observations, so a white term adds nothing. Both matrices are row-major.
func (p Panel) Cross(dst, x dense.Matrix) {
	for i := range x.Rows {
		p.row(dst.Row(i), x.Row(i))
	}
}

// CrossGradient adds the gradient of Σ q∘Cross(x) to dθ and dx. All matrices are row-major.
func (p Panel) CrossGradient(dθ []float64, dx, q, x dense.Matrix) {
	for i := range x.Rows {
		p.rowGradient(dθ, dx.Row(i), q.Row(i), x.Row(i))
	}
}

// Variances sets dst[j] to the variance at point j.
func (p Panel) Variances(dst []float64) { p.variances(dst) }

// VarianceGradient adds the gradient of Σ q∘Variances to dθ.
func (p Panel) VarianceGradient(dθ, q []float64) { p.varianceGradient(dθ, q) }
