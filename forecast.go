package vgauss

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/rows"
	"github.com/vgauss/vgauss/site"
)

// forecaster is one goroutine's means of turning a block of rows into predictive distributions,
// in scaled units.
type forecaster struct {
	model   *Model
	outputs int

	means, variances [][]float64 // by component, for the block last loaded
	parts            []site.Component
	averager         *site.ClassAverager // of a softmax
	probabilities    []float64

	row     *formula.Row // made when a single row is first asked for
	scratch rows.Scratch
}

func (m *Model) newForecaster() *forecaster {
	n := len(m.components)
	f := &forecaster{
		model: m, outputs: m.components[0].Function.Outputs(), probabilities: make([]float64, len(m.classes)),
		means: make([][]float64, n), variances: make([][]float64, n), parts: make([]site.Component, n),
	}
	if m.traits.Target == site.Categorical {
		f.averager = site.NewClassAverager(f.outputs)
	}
	return f
}

// eachBlock calls use on every block, from many goroutines; first is the number of rows before it.
func (m *Model) eachBlock(ctx context.Context, source *rows.Local, use func(f *forecaster, first int, b *rows.Block, scratch *rows.Scratch)) error {
	return source.Each(ctx, func(first int, b *rows.Block, scratch *rows.Scratch) {
		f := m.forecasters.Get().(*forecaster)
		defer m.forecasters.Put(f)
		use(f, first, b, scratch)
	})
}

// load computes the latent marginals of the rows of x under every component.
func (f *forecaster) load(x rows.Matrix, scratch *rows.Scratch) {
	n, _ := x.Dims()
	for c, component := range f.model.components {
		f.means[c], f.variances[c] = scratch.Floats(n*f.outputs), scratch.Floats(n*f.outputs*f.outputs)
		component.Function.Marginals(x, f.means[c], f.variances[c], scratch)
	}
}

// predictive returns the distribution of loaded row i, which is valid until the next call. It is
// not for a softmax.
func (f *forecaster) predictive(i int, offset, trials float64) site.Predictive {
	for c, component := range f.model.components {
		f.parts[c] = site.Component{Weight: component.Weight, Site: component.Site, Mean: f.means[c][i] + offset, Variance: f.variances[c][i]}
	}
	return site.Predictive{Components: f.parts, Trials: trials}
}

// classProbabilities returns those of loaded row i, which are valid until the next call.
func (f *forecaster) classProbabilities(i int, offset float64) []float64 {
	if f.averager == nil {
		f.predictive(i, offset, 1).ClassProbabilities(f.probabilities)
		return f.probabilities
	}
	return f.softmax(i, f.means[0], f.variances[0])
}

func (f *forecaster) softmax(i int, means, covariances []float64) []float64 {
	k := f.outputs
	f.averager.Probabilities(f.probabilities, means[i*k:][:k], covariances[i*k*k:][:k*k])
	return f.probabilities
}

// logDensities fills the log predictive density, in the user's units, of each target in b under one
// Gaussian a row, whose mean includes the offset. It is NaN where the variance is.
func (f *forecaster) logDensities(dst []float64, b *rows.Block, means, variances []float64) {
	if f.averager != nil {
		for i, class := range b.Y {
			if dst[i] = variances[i*f.outputs*f.outputs]; !math.IsNaN(dst[i]) {
				dst[i] = math.Log(f.softmax(i, means, variances)[int(class)])
			}
		}
		return
	}
	site.LogPredictive(dst, f.model.posterior.Site(), site.Batch{Y: b.Y, Trials: b.Trials, Mean: means, Variance: variances})
	shift := userDensity(0, 1, f.model.recipe)
	for i := range dst {
		dst[i] += shift
	}
}

// shifted returns the latent means of the loaded rows of b under one component, offset included.
func (f *forecaster) shifted(component int, b *rows.Block, scratch *rows.Scratch) []float64 {
	if b.Offset == nil {
		return f.means[component]
	}
	means := scratch.Floats(b.Len())
	simd.Add(means, f.means[component], b.Offset)
	return means
}

// chances returns the probability of the positive class of two, for each loaded row of b.
func (f *forecaster) chances(b *rows.Block, scratch *rows.Scratch) []float64 {
	total, part := scratch.Floats(b.Len()), scratch.Floats(b.Len())
	clear(total)
	for c, component := range f.model.components {
		site.Chances(part, component.Site, f.shifted(c, b, scratch), f.variances[c])
		simd.Axpy(total, component.Weight, part)
	}
	return total
}

// mixedLogDensities returns the log predictive density, in the user's units, of each loaded target of b.
func (f *forecaster) mixedLogDensities(b *rows.Block, scratch *rows.Scratch) []float64 {
	n := b.Len()
	logs, top, total := scratch.Matrix(len(f.parts), n), scratch.Floats(n), scratch.Floats(n)
	simd.Fill(top, -math.MaxFloat64)
	for c, component := range f.model.components {
		site.LogPredictive(logs.Row(c), component.Site, site.Batch{Y: b.Y, Trials: b.Trials, Mean: f.shifted(c, b, scratch), Variance: f.variances[c]})
		for i, v := range logs.Row(c) {
			top[i] = max(top[i], v)
		}
	}
	clear(total)
	for c, component := range f.model.components {
		simd.Sub(logs.Row(c), logs.Row(c), top)
		simd.Exp(logs.Row(c), logs.Row(c))
		simd.Axpy(total, component.Weight, logs.Row(c))
	}
	simd.Log(total, total)
	simd.Add(total, total, top)
	simd.Affine(total, 1, total, userDensity(0, 1, f.model.recipe))
	return total
}

// userValue takes a scaled target or latent value to the user's units.
func (m *Model) userValue(scaled float64) float64 {
	return m.recipe.TargetCentre + m.recipe.TargetScale*scaled
}

// latentMeans returns the posterior mean of each latent value of b, offset included.
func (m *Model) latentMeans(b *rows.Block, scratch *rows.Scratch) []float64 {
	size := b.Len() * m.components[0].Function.Outputs()
	means, part := scratch.Floats(size), scratch.Floats(size)
	clear(means)
	copy(means, b.Offset)
	for _, c := range m.components {
		c.Function.Marginals(b.X, part, nil, scratch)
		floats.AddScaled(means, c.Weight, part)
	}
	return means
}
