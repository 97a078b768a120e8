package krylov

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Stop says when an iteration that raises an objective has done enough.
type Stop struct {
	Steps    int     // the most steps
	Share    float64 // stop when what is left is at most this share of what has been gained
	Absolute float64 // or at most this much
	// Doubt is the total gain below which the caller will take the search for finished. [CG] then also makes sure that
	// no more than half of that can hide in the flattest direction that it knows of.
	Doubt float64
}

// Reached reports whether to stop, given the steps made, their total gain and the gain expected of the next. What is
// left is taken to be as many such steps again, as Nash and Sofer (1990) do.
func (s Stop) Reached(steps int, gained, next float64) bool {
	return steps >= s.Steps || !(float64(steps+1)*next > max(s.Absolute, s.Share*gained))
}

// CG maximises bᵀx − ½xᵀAx by preconditioned conjugate gradients.
//
// A panel of vectors may be passed as one long vector. The spectrum, and so the rate of convergence, is that of one
// column, and no column can break down alone.
type CG struct {
	// Apply sets dst = A·x.
	Apply func(dst, x []float64)
	// Precondition sets dst to an estimate of A⁻¹·r. Where it always leaves zero, x stays as it is.
	Precondition func(dst, r []float64)
	Stop         Stop
	// Flattest is the largest inverse curvature met so far, relative to the preconditioner. Improve raises it; carry it
	// over to a search on a similar matrix.
	Flattest float64
}

// Improve moves x towards A⁻¹b and keeps residual = b − A·x up to date; work has twice their length. It returns the
// objective's gain, and false if A proves not to be positive definite.
func (c *CG) Improve(ops dense.Ops, x, residual, work []float64) (gained float64, ok bool) {
	n := len(x)
	direction, image := work[:n], work[n:2*n]
	c.Precondition(direction, residual)
	slope := dot(ops, direction, residual)
	spread := 1.0 // the direction's squared length in the preconditioner's norm, over slope
	for steps := 1; slope != 0; steps++ {
		c.Apply(image, direction)
		curvature := dot(ops, direction, image)
		if !(curvature > 0 && slope > 0) || ops.Stopped() {
			return gained, false
		}
		length := slope / curvature
		ops.Chunks(n, 1, func(lo, hi int) {
			simd.Axpy(x[lo:hi], length, direction[lo:hi])
			simd.Axpy(residual[lo:hi], -length, image[lo:hi])
		})
		gained += length * slope / 2
		c.Flattest = max(c.Flattest, length*spread)

		c.Precondition(image, residual)
		next := dot(ops, image, residual)
		doubtful := gained < c.Stop.Doubt && c.Flattest*next > c.Stop.Doubt && steps < c.Stop.Steps
		if c.Stop.Reached(steps, gained, length*next/2) && !doubtful {
			break
		}
		ops.Chunks(n, 1, func(lo, hi int) { simd.Axpby(direction[lo:hi], 1, image[lo:hi], next/slope) })
		slope, spread = next, 1+spread*next/slope
	}
	return gained, true
}

func dot(ops dense.Ops, x, y []float64) float64 {
	return ops.SumChunks(len(x), 1, func(lo, hi int) float64 { return simd.Dot(x[lo:hi], y[lo:hi]) })
}
