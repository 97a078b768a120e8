package statespace

import (
	"context"
	"math"
)

// The log evidence L has the gradient B/2 in each step's Q, with B = r·rᵀ − N, which the backward pass has at hand. Its
// gradient in a row's h is α·m + P·w, with w = α·r + N·P·h/(v + 1/λ) − Rᵢᵢ·h. So the backward pass keeps the w, and a
// second forward pass multiplies them by P.
//
// The gradient in each step's A would need N and P together. But nothing changes if the state at time t is multiplied
// by exp(ε·τ(t)·F), with A, Q and h changed to match, and that takes A to the A of a rate higher by the share ε. So
//
//	∂L/∂log rate = Σ τ(t)·(hᵀ·F·∂L/∂h − tr(Fᵀ·B·Q)) + tr(B·τ·dQ/dτ)/2.

// slopes are those of L in the logarithms of a term's numbers.
type slopes struct {
	variances               []float64
	nugget, rate, frequency float64
}

// Gradient returns that of the log evidence in the logarithms of the kernel's parameters: ½ tr[(ααᵀ − R)·∂K].
// It leaves out fixed periods. A second call is free.
func (f *Factor) Gradient(ctx context.Context) []float64 {
	if f.gradient != nil {
		return f.gradient
	}
	all := make([]slopes, len(f.terms))
	for i, t := range f.terms {
		all[i].variances = make([]float64, t.width)
	}
	f.noiseSlopes(ctx, all)
	f.featureSlopes(ctx, all)
	gradient := make([]float64, f.parameters)
	for i, t := range f.terms {
		s := all[i]
		total := s.nugget
		for k, slope := range s.variances {
			total += slope
			if t.shape >= 0 {
				gradient[t.shape] += slope * t.shapeSlopes[k]
			}
		}
		for _, slot := range t.amplitudes {
			gradient[slot] += 2 * total
		}
		if t.lengthscale >= 0 {
			gradient[t.lengthscale] -= s.rate
		}
		if t.period >= 0 {
			gradient[t.period] -= s.frequency
		}
	}
	f.gradient = gradient
	return gradient
}

// elapsed is the time of row i from the middle one. Any origin gives the same sums, and this one rounds least.
func (f *Factor) elapsed(i int) float64 { return f.series.time(i) - f.series.time(f.series.len()/2) }

// noiseSlopes is the backward pass.
func (f *Factor) noiseSlopes(ctx context.Context, all []slopes) {
	d, r, into := f.States, f.newRecursion(true), f.newMotion(false)
	f.adjoints = resized(f.adjoints, len(f.gains))
	vector := make([]float64, d)
	f.smooth(ctx, r, math.Inf(1), func(i int, row smoothed) {
		alpha, w, x, elapsed := f.alpha[i], f.adjoints[i*d:][:d], f.series.row(i), f.elapsed(i)
		for s, h := range row.h {
			vector[s] = r.matrix[s*r.cols+d] + alpha*h
			w[s] = alpha*vector[s] + f.weight[i]*row.product[s] - f.inverse[i]*h
		}
		into.over(f.series.time(i) - f.series.time(i-1))
		for k := range f.terms {
			t := &f.terms[k]
			all[k].nugget += (alpha*alpha - f.inverse[i]) / 2 * t.nugget * t.factor(x) * t.factor(x)
			if into.each[k].noise[0][0] != 0 {
				all[k].addNoise(t, &into.each[k], r, vector, t.rate*elapsed)
			}
		}
	})
}

// addNoise adds what comes through the Q of one step, which ends at the time tau.
func (s *slopes) addNoise(t *term, a *transition, r *recursion, vector []float64, tau float64) {
	h, z, matrix := r.left[:r.States], r.left[r.States:], r.matrix
	for k := range t.order {
		for l := range t.order {
			row, col, half, sum := t.first+k*t.width, t.first+l*t.width, a.noise[k][l]/2, 0.0
			for f, variance := range t.variances[:t.width] {
				i, j := row+f, col+f
				b := variance * (vector[i]*vector[j] - matrix[i*r.cols+j] + h[i]*z[j] + z[i]*h[j])
				s.variances[f] += half * b
				sum += b
			}
			drift := -a.noise[k][l] // (F·Q)ₖₗ
			if k+1 < t.order {
				drift += a.noise[k+1][l]
			}
			s.rate += sum * (a.growth[k][l]/2 - tau*drift)
		}
	}
}

// featureSlopes is the second forward pass.
func (f *Factor) featureSlopes(ctx context.Context, all []slopes) {
	d, r, h := f.States, f.newRecursion(false), make([]float64, f.States)
	for i := 0; i < f.series.len() && !cancelled(ctx, i); i++ {
		slope := r.step(f.series.time(i)-f.series.time(i-1), f.adjoints[i*d:][:d])
		for s, alpha := 0, f.alpha[i]; s < d; s++ {
			slope[s] += alpha * r.matrix[s*r.cols+d]
		}
		f.observe(h, f.series.row(i))
		elapsed := f.elapsed(i)
		for k := range f.terms {
			t := &f.terms[k]
			own, along := h[t.first:][:t.width], slope[t.first:]
			drift := -dot(own, along)
			if t.order > 1 {
				drift += dot(own, along[t.width:])
			}
			all[k].rate += t.rate * elapsed * drift
			if t.learnsPeriod {
				all[k].frequency += t.frequency * elapsed * turn(own, along)
			}
		}
		f.absorb(r, i)
	}
}

// turn returns the product of v with the derivative of the features h in the phase.
func turn(h, v []float64) (sum float64) {
	for s := 1; s+1 < len(h); s += 2 {
		sum += float64((s+1)/2) * (h[s]*v[s+1] - h[s+1]*v[s])
	}
	return sum
}
