package statespace

import (
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Inner returns the lower triangle of Vᵀ·R·V, where R = (K + Λ⁻¹)⁻¹ and V has so many columns. It has fill give each
// row of V, by the row's given number and by its place in time.
func (f *Factor) Inner(ctx context.Context, columns int, fill func(dst []float64, row, place int)) dense.Matrix {
	const chunk = 256
	n, p, h := f.series.len(), f.newPanel(columns), make([]float64, f.States)
	inner, innovations := dense.New(columns, columns), dense.New(chunk, columns)
	for first := 0; first < n && ctx.Err() == nil; first += chunk {
		weights := f.weight[first:min(first+chunk, n)]
		for k, w := range weights {
			i, v := first+k, innovations.Data[k*columns:][:columns]
			f.observe(h, f.series.row(i))
			fill(v, f.series.order[i], i)
			axpy(v, -1, p.step(f.series.time(i)-f.series.time(i-1), h))
			copy(p.left, f.gain(i))
			scale(p.right[:columns], -w, v)
		}
		dense.Serial.SyrkWeighted(1, innovations.View(0, 0, len(weights), columns).T(), weights, 1, inner)
	}
	return inner
}

// Variance returns that of Σ weight·f given the sites. That is twice the log normaliser that the sites would have with
// the weights for their ν, less that with none.
func (f *Factor) Variance(ctx context.Context, weight []float64) (sum float64) {
	p, h := f.newPanel(1), make([]float64, f.States)
	for i := 0; i < f.series.len() && !cancelled(ctx, i); i++ {
		f.observe(h, f.series.row(i))
		mean, nu := p.step(f.series.time(i)-f.series.time(i-1), h)[0], weight[f.series.order[i]]
		slope := nu - f.precision[i]*mean
		pull := slope / (1 + f.precision[i]*f.variance[i])
		sum += (nu+slope)*mean + slope*pull*f.variance[i]
		copy(p.left, f.gain(i))
		p.right[0] = -pull
	}
	return max(sum, 0)
}

// Tangents returns the matrix whose row p is (∂K/∂θₚ)·α, by place in time, as [Factor.Inner] numbers them. It follows
// [Factor.Marginals] or [Factor.Gradient].
func (f *Factor) Tangents(ctx context.Context) dense.Matrix {
	n := f.series.len()
	f.tangents = resized(f.tangents, 2*f.parameters*n)
	clear(f.tangents)
	halves := [2]dense.Matrix{dense.ByRow(f.parameters, n, f.tangents[:f.parameters*n]), dense.ByRow(f.parameters, n, f.tangents[f.parameters*n:])}
	dense.On(ctx).For(2, 100*n*f.States, func(_, side int) {
		for i := range f.terms {
			if ctx.Err() == nil {
				f.addTangents(halves[side], &f.terms[i], side == 1)
			}
		}
	})
	simd.Add(halves[0].Data, halves[0].Data, halves[1].Data)
	return halves[0]
}

// addTangents adds what the earlier rows, or the later ones, give through a term. A Matérn is the same in reversed time, so
// both take one recursion for Σ A·S·h·α, one for its derivative in the rate, and one with each row weighted by its age.
func (f *Factor) addTangents(dst dense.Matrix, t *term, later bool) {
	n, width := f.series.len(), t.width
	work := dense.New(10, width)
	h, sums, byRate, aged := work.Row(0), work.Data[width:][:3*width], work.Data[4*width:][:3*width], work.Data[7*width:]
	add := func(slot, i int, value float64) { dst.Data[slot*n+i] += value }
	var a transition
	sign := -1.0
	if later {
		sign = 1
	}
	last, lastGap := math.Inf(1), math.NaN()
	for k := range n {
		i := k
		if later {
			i = n - 1 - k
		}
		x, time, alpha := f.series.row(i), f.series.time(i), f.alpha[i]
		if gap := math.Abs(time - last); !sameGap(gap, lastGap) {
			a.set(t, gap)
			lastGap = gap
		}
		last = time
		t.features(h, time, x)
		a.move(sums, t)
		a.move(byRate, t)
		axpy(byRate[:t.order*width], -a.tau, sums)
		axpy(byRate[:(t.order-1)*width], a.tau, sums[width:])
		if t.learnsPeriod && k > 0 {
			a.move(aged, t)
			axpy(aged[:t.order*width], sign*lastGap, sums)
			add(t.period, i, t.frequency*turn(h, aged))
		}

		// Each side takes half of the row's own part.
		level, shape := t.nugget*t.factor(x)*t.factor(x)*alpha/2, 0.0
		for s, feature := range h {
			own := t.variances[s] * feature * alpha
			part := feature * (sums[s] + own/2)
			level += part
			if t.shape >= 0 {
				shape += part * t.shapeSlopes[s]
			}
			for l := range t.order {
				sums[l*width+s] += stationary[t.order][l][0] * own
			}
		}
		for _, slot := range t.amplitudes {
			add(slot, i, 2*level)
		}
		if t.lengthscale >= 0 {
			add(t.lengthscale, i, -dot(h, byRate))
		}
		if t.shape >= 0 {
			add(t.shape, i, shape)
		}
	}
}

// move multiplies the states of t by A.
func (a *transition) move(states []float64, t *term) {
	for k := range t.order - 1 {
		for l, by := k+1, a.tau; l < t.order; l, by = l+1, by*a.tau/2 {
			axpy(states[k*t.width:][:t.width], by, states[l*t.width:])
		}
	}
	scale(states[:t.order*t.width], a.decay, states)
}
