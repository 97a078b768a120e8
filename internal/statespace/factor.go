package statespace

import (
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// Factor is the Kalman filter over the sites of a series. The zero value is ready to use, and each use reuses the memory
// of the last. Its methods leave rubbish once their context is cancelled.
type Factor struct {
	*Model
	series           *Series
	shift, precision []float64

	// With μ and v the mean and variance of a row's f given the earlier rows, and P the state's covariance:
	gains          []float64 // P·h for each row
	mean, variance []float64 // μ and v
	weight, pull   []float64 // 1/(v + 1/λ), and that times the innovation ν/λ − μ

	alpha, inverse     []float64 // (K + Λ⁻¹)⁻¹ times ν/λ, and its diagonal
	adjoints           []float64 // see gradient.go
	gradient, tangents []float64
}

// checkEvery is the number of rows between two looks at the context.
const checkEvery = 1024

func cancelled(ctx context.Context, i int) bool { return i%checkEvery == 0 && ctx.Err() != nil }

// Factorize runs the filter of m over the sites of s. It returns log det(I + KΛ), and false unless K⁻¹ + Λ is positive definite.
func (f *Factor) Factorize(ctx context.Context, m *Model, s *Series, shift, precision []float64) (logDet float64, ok bool) {
	f.Model, f.series, f.shift, f.precision = m, s, s.sorted(f.shift, shift), s.sorted(f.precision, precision)
	f.gradient = nil
	f.filter(ctx, m.newRecursion(false), math.Inf(-1), nil)
	return f.logDet()
}

// logDet also counts the pivots v + 1/λ that are negative. They are as many as the negative λ just if the posterior exists.
func (f *Factor) logDet() (float64, bool) {
	sum, surplus := 0.0, 0
	var pivots [512]float64
	for first := 0; first < len(f.precision); first += len(pivots) {
		part := pivots[:min(len(pivots), len(f.precision)-first)]
		for k := range part {
			lambda := f.precision[first+k]
			part[k] = 1 + lambda*f.variance[first+k]
			if part[k] < 0 {
				surplus += int(math.Copysign(1, lambda))
			}
		}
		simd.Abs(part, part)
		simd.Log(part, part)
		sum += simd.Sum(part)
	}
	return sum, surplus == 0 && !math.IsNaN(sum) && !math.IsInf(sum, 0)
}

func (f *Factor) gain(i int) []float64 { return f.gains[i*f.States:][:f.States] }

// filter takes r, which stands at the given time, over all rows. Unless it is nil, after is called after each.
func (f *Factor) filter(ctx context.Context, r *recursion, time float64, after func(i int)) {
	n, d, h := f.series.len(), f.States, make([]float64, f.States)
	f.gains, f.mean, f.variance = resized(f.gains, n*d), resized(f.mean, n), resized(f.variance, n)
	f.weight, f.pull = resized(f.weight, n), resized(f.pull, n)
	for i := 0; i < n && !cancelled(ctx, i); i++ {
		x := f.series.row(i)
		nugget := f.observe(h, x)
		product := r.step(x[f.Time]-time, h)
		copy(f.gain(i), product)
		mean, variance, lambda := product[d], dot(h, product)+nugget, f.precision[i]
		kept := 1 / (1 + lambda*variance)
		f.mean[i], f.variance[i], f.weight[i], f.pull[i] = mean, variance, lambda*kept, (f.shift[i]-lambda*mean)*kept
		f.absorb(r, i)
		time = x[f.Time]
		if after != nil {
			after(i)
		}
	}
}

// absorb conditions a forward recursion on row i. Both sides take the root of the weight, so that P stays symmetric to
// the last bit: the filter would not damp an error that is not.
func (f *Factor) absorb(r *recursion, i int) {
	root := math.Sqrt(math.Abs(f.weight[i]) + 1e-200)
	scale(r.left, root, f.gain(i))
	scale(r.right[:f.States], math.Copysign(root, f.weight[i]), f.gain(i))
	r.right[f.States] = -f.pull[i] / root
}

// smoothed is a row as the backward recursion leaves it.
type smoothed struct {
	mean, variance float64   // of its f, given all rows
	h, product     []float64 // the product is N·P·h, for the N of the later rows
}

// smooth takes r, which stands at the given time, back over all rows. It calls after once it has absorbed each.
func (f *Factor) smooth(ctx context.Context, r *recursion, time float64, after func(i int, row smoothed)) {
	n, d, h := f.series.len(), f.States, make([]float64, f.States)
	f.alpha, f.inverse = resized(f.alpha, n), resized(f.inverse, n)
	for i := n - 1; i >= 0 && !cancelled(ctx, i); i-- {
		x, gain, w := f.series.row(i), f.gain(i), f.weight[i]
		f.observe(h, x)
		product := r.step(time-x[f.Time], gain)
		explained, moved := dot(gain, product), product[d]
		f.alpha[i], f.inverse[i] = f.pull[i]-w*moved, w+w*w*explained

		// N loses h·zᵀ + z·hᵀ, and r gains α·h.
		z := r.left[d:]
		scale(z, w, product)
		axpy(z, -f.inverse[i]/2, h)
		copy(r.left, h)
		copy(r.right, z)
		copy(r.right[r.cols:], h)
		r.right[d], time = -f.alpha[i], x[f.Time]

		v := f.variance[i]
		kept := 1 / (1 + f.precision[i]*v)
		after(i, smoothed{f.mean[i] + v*f.pull[i] + kept*moved, kept * (v - kept*explained), h, product})
	}
}

// Marginals fills the mean and variance of each row's f given all rows.
func (f *Factor) Marginals(ctx context.Context, mean, variance []float64) {
	f.smooth(ctx, f.newRecursion(true), math.Inf(1), func(i int, row smoothed) {
		mean[f.series.order[i]], variance[f.series.order[i]] = row.mean, max(row.variance, 0)
	})
}

// Inverse fills α = R·ν/λ and, unless it is nil, the diagonal of R = (K + Λ⁻¹)⁻¹. It follows [Factor.Marginals] or
// [Factor.Gradient].
func (f *Factor) Inverse(alpha, diagonal []float64) {
	f.series.unsort(alpha, f.alpha)
	if diagonal != nil {
		f.series.unsort(diagonal, f.inverse)
	}
}

// Misfit returns yᵀ·R·y for y = ν/λ. No λ may be zero.
func (f *Factor) Misfit() (sum float64) {
	for i, pull := range f.pull {
		sum += pull * pull / f.weight[i]
	}
	return sum
}

// The vector kernels cost a call, which the few states of a plain Matérn do not repay.
const shortVector = 8

func dot(x, y []float64) (sum float64) {
	if len(x) > shortVector {
		return simd.Dot(x, y)
	}
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

func scale(dst []float64, a float64, x []float64) {
	if len(dst) > shortVector {
		simd.Scale(dst, a, x)
		return
	}
	for i := range dst {
		dst[i] = a * x[i]
	}
}

func axpy(dst []float64, a float64, x []float64) {
	if len(dst) > shortVector {
		simd.Axpy(dst, a, x)
		return
	}
	for i := range dst {
		dst[i] += a * x[i]
	}
}
