package assess

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// responses returns the number of values that [Model.respond] gives for a row.
func (m *Model) responses() int {
	if m.manyClasses() {
		return m.traits.Classes
	}
	return 1
}

// respond fills dst, row after row, with what latent values of the given moments mean on the target's scale: its
// expected value, its centre or quantile under an identity link, or each class's probability. The means include the
// offset, and a nil variance stands for zeros.
func (m *Model) respond(dst []float64, likelihood site.Site, mean, variance []float64) {
	point := func(mean, variance float64) float64 {
		part := [1]site.Component{{Weight: 1, Site: likelihood, Mean: mean, Variance: variance}}
		return Point(m.Recipe, m.traits, site.Predictive{Components: part[:]})
	}
	switch {
	case m.traits.Target == site.Categorical:
		softmax(dst, m.traits.Classes, mean, variance)
	case m.traits.Target == site.Ordered:
		ordered(dst, likelihood.Parameters(), mean, variance)
	case m.traits.Link == site.LogitLink:
		logistic(dst, mean, variance)
	case m.traits.Target == site.Binary:
		if variance == nil {
			variance = make([]float64, len(mean))
		}
		site.Chances(dst, likelihood, mean, variance)
	case m.traits.Indirect && variance == nil:
		applySmooth(dst, mean, func(f float64) float64 { return point(f, 0) })
	case m.traits.Link == site.LogLink && !m.traits.Indirect:
		copy(dst, mean)
		if variance != nil {
			simd.Axpy(dst, 0.5, variance)
		}
		simd.Exp(dst, dst)
	case m.traits.Indirect || !m.Recipe.Transform.IsZero():
		for i, f := range mean {
			dst[i] = point(f, valueOr(variance, i, 0))
		}
	default:
		simd.Affine(dst, m.Recipe.TargetScale, mean, m.Recipe.TargetCentre)
	}
}

// applySmooth sets dst to a function of x that is as smooth as exp. Where that saves calls it takes cubics through a
// grid, whose relative error is under 1e-6.
func applySmooth(dst, x []float64, function func(float64) float64) {
	const step = 0.05
	low := floats.Min(x) - step
	count := (floats.Max(x)-low)/step + 3
	if !(count < float64(len(x))/2) || floats.HasNaN(x) {
		for i, v := range x {
			dst[i] = function(v)
		}
		return
	}
	grid := make([]float64, int(count)+1)
	for k := range grid {
		grid[k] = function(low + step*float64(k))
	}
	for i, v := range x {
		place := (v - low) / step
		k := max(int(place), 1)
		t, y := place-float64(k), grid[k-1:k+3]
		dst[i] = (t*(t-1)*((t+1)*y[3]-(t-2)*y[0]) + 3*(t+1)*(t-2)*((t-1)*y[1]-t*y[2])) / 6
	}
}

func logistic(dst, mean, variance []float64) {
	if variance != nil {
		site.Chances(dst, site.Logistic(), mean, variance)
		return
	}
	simd.ExpAffine(dst, -1, mean, 0)
	simd.Affine(dst, 1, dst, 1)
	simd.Reciprocal(dst, dst)
}

// ordered takes differences of P(y ≤ k) = σ(cutₖ − f).
func ordered(dst []float64, cuts []site.Parameter, mean, variance []float64) {
	k, gap, atMost := len(cuts)+1, make([]float64, len(mean)), make([]float64, len(mean))
	simd.Fill(dst, 1)
	for class, cut := range cuts {
		simd.Affine(gap, -1, mean, cut.Value)
		logistic(atMost, gap, variance)
		for i, p := range atMost {
			dst[i*k+class], dst[i*k+class+1] = dst[i*k+class]-(1-p), 1-p
		}
	}
}

func softmax(dst []float64, k int, mean, variance []float64) {
	if variance != nil {
		averager := site.NewClassAverager(k)
		for at := 0; at < len(dst); at += k {
			averager.Probabilities(dst[at:][:k], mean[at:][:k], variance[at*k:][:k*k])
		}
		return
	}
	copy(dst, mean)
	for line := range slices.Chunk(dst, k) {
		floats.AddConst(-floats.Max(line), line)
	}
	simd.Exp(dst, dst)
	for line := range slices.Chunk(dst, k) {
		floats.Scale(1/floats.Sum(line), line)
	}
}

// predict returns the posterior mean of the responses of the rows of t, which are NaN for a row that cannot be used.
// With plugIn it takes them at the mean of the latent function, which needs no variances.
func (m *Model) predict(ctx context.Context, t *table.Table, plugIn bool) ([]float64, error) {
	queries, err := m.Recipe.Queries(ctx, t)
	if err != nil {
		return nil, err
	}
	k, outputs := m.responses(), m.Posterior.Mode.Outputs()
	all := slices.Repeat([]float64{math.NaN()}, t.Len()*k)
	return all, queries.Source.Each(ctx, func(first int, b *rows.Block, scratch *rows.Scratch) {
		n := b.Len()
		if m.usesFurther() || m.Recipe.IsStratified() || (m.usesNoise() || m.traits.Censored && m.traits.Indirect) && !plugIn { // a median is no average over the mixture
			f := m.Posterior.NewPredictor()
			f.Load(b, scratch)
			for i := range n {
				all[queries.TableRow(first+i)] = Point(m.Recipe, m.traits, f.Predictive(i, 1))
			}
			return
		}
		mean, part, sum := scratch.Floats(n*outputs), scratch.Floats(n*k), scratch.Floats(n*k)
		var variance []float64
		if !plugIn && (m.traits.Link != site.IdentityLink || m.Recipe.Transform.Target != nil) {
			variance = scratch.Floats(n * outputs * outputs)
		}
		clear(sum)
		for _, c := range m.Posterior.Components() {
			c.Marginals(b.X, mean, variance, scratch)
			if b.Offset != nil {
				simd.Add(mean, mean, b.Offset)
			}
			m.respond(part, c.Site(), mean, variance)
			simd.Axpy(sum, c.Weight, part)
		}
		for i := range n {
			copy(all[queries.TableRow(first+i)*k:][:k], sum[i*k:])
		}
	})
}

// usesFurther reports whether the response depends on further predictors, as a mean does on the odds of a zero.
func (m *Model) usesFurther() bool { return m.traits.Indirect && m.Posterior.HasFurther() }

// usesNoise reports whether the response depends on noise that varies, as the mean of a warped target does.
func (m *Model) usesNoise() bool {
	return m.Recipe.Transform.Target != nil && m.Posterior.NoiseVaries()
}

// respondToAll is respond for each row's own likelihood and known values of all its predictors, without the offsets of b.
func (m *Model) respondToAll(dst []float64, likelihoods []site.Site, b *rows.Block, latent []float64) {
	k := site.Latents(likelihoods[0])
	for i, likelihood := range likelihoods {
		m.respond(dst[i:i+1], site.Given(likelihood, latent[i*k+1:][:k-1]), []float64{latent[i*k] + valueOr(b.Offset, i, 0)}, nil)
	}
}
