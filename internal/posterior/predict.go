package posterior

import (
	"context"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// Predictor turns a block of rows into predictive distributions, for one goroutine. What it returns is valid until
// its next call.
type Predictor struct {
	components []Component
	outputs    int
	further    bool  // the outputs are the main predictor and further ones
	noisy      Noisy // nil unless the noise varies with the inputs

	// These hold the block last loaded, by component. The means include the offset.
	means, variances [][]float64
	rowWeights       dense.Matrix // of each component for each row; empty if they are the mixture's
	precisions       []float64    // of the rows; nil unless they have their own
	strata           []float64    // likewise

	parts               []site.Component
	averager            *site.ClassAverager // of a softmax
	probabilities, part []float64
}

// NewPredictor returns a predictor with no rows loaded.
func (p *Posterior) NewPredictor() *Predictor {
	n, traits := len(p.components), p.Mode.Site().Traits()
	f := &Predictor{
		components: p.components, outputs: p.Mode.Outputs(), means: make([][]float64, n), variances: make([][]float64, n),
		parts: make([]site.Component, n), probabilities: make([]float64, traits.Classes), part: make([]float64, traits.Classes),
	}
	f.noisy, _ = p.Mode.(Noisy)
	if f.further = p.HasFurther(); f.further {
		f.outputs = site.Latents(p.Mode.Site())
	}
	if traits.Target == site.Categorical {
		f.averager = site.NewClassAverager(f.outputs)
	}
	return f
}

// Each calls use on every block, from many goroutines; first is the number of rows before it. Nothing is loaded yet.
func (p *Posterior) Each(ctx context.Context, source *rows.Local, use func(f *Predictor, first int, b *rows.Block, scratch *rows.Scratch)) error {
	return source.Each(ctx, func(first int, b *rows.Block, scratch *rows.Scratch) {
		f := p.predictors.Get().(*Predictor)
		defer p.predictors.Put(f)
		use(f, first, b, scratch)
	})
}

func (f *Predictor) allocate(n int, scratch *rows.Scratch) {
	f.rowWeights = dense.Matrix{}
	for c := range f.components {
		f.means[c], f.variances[c] = scratch.Floats(n*f.outputs), scratch.Floats(n*f.outputs*f.outputs)
	}
}

// Load computes the latent marginals of the rows of b.
func (f *Predictor) Load(b *rows.Block, scratch *rows.Scratch) {
	f.allocate(b.Len(), scratch)
	f.takePrecisions(b, scratch)
	for c, component := range f.components {
		if f.further {
			f.loadFurther(c, b, scratch)
			continue
		}
		component.Marginals(b.X, f.means[c], f.variances[c], scratch)
		if b.Offset != nil {
			simd.Add(f.means[c], f.means[c], b.Offset)
		}
	}
}

func (f *Predictor) weight(c, i int) float64 {
	if f.rowWeights.Rows > 0 {
		return f.rowWeights.At(c, i)
	}
	return f.components[c].Weight
}

// Predictive returns the distribution of loaded row i, under any likelihood but a softmax.
func (f *Predictor) Predictive(i int, trials float64) site.Predictive {
	parts := f.parts[:0]
	for c, component := range f.components {
		if weight, k := f.weight(c, i), f.outputs; weight > 0 && f.further {
			parts = site.AppendComponents(parts, weight, component.Site(), f.means[c][i*k:], f.variances[c][i*k*k:])
		} else if weight > 0 {
			parts = append(parts, site.Component{Weight: weight, Site: f.siteOf(c, i), Mean: f.means[c][i], Variance: f.variances[c][i]})
		}
	}
	f.parts = parts
	return site.Predictive{Components: parts, Trials: trials}
}

// Moments fills the mean and the covariance of the latent values of loaded row i.
func (f *Predictor) Moments(i int, mean, covariance []float64) {
	k := f.outputs
	clear(mean)
	clear(covariance)
	for c := range f.components {
		if weight := f.weight(c, i); weight > 0 {
			for at := range k {
				mean[at] += weight * f.means[c][i*k+at]
			}
			for at := range k * k {
				covariance[at] += weight * f.variances[c][i*k*k+at]
			}
		}
	}
	for c := range f.components {
		for at := 0; at < k*k && f.weight(c, i) > 0; at++ {
			covariance[at] += f.weight(c, i) * (f.means[c][i*k+at/k] - mean[at/k]) * (f.means[c][i*k+at%k] - mean[at%k])
		}
	}
}

// ClassProbabilities returns those of loaded row i, under an ordinal or softmax likelihood.
func (f *Predictor) ClassProbabilities(i int) []float64 {
	if f.averager == nil {
		f.Predictive(i, 1).ClassProbabilities(f.probabilities)
		return f.probabilities
	}
	clear(f.probabilities)
	for c := range f.components {
		if weight := f.weight(c, i); weight > 0 {
			simd.Axpy(f.probabilities, weight, f.softmax(c, i))
		}
	}
	return f.probabilities
}

func (f *Predictor) softmax(c, i int) []float64 {
	k := f.outputs
	f.averager.Probabilities(f.part, f.means[c][i*k:][:k], f.variances[c][i*k*k:][:k*k])
	return f.part
}

// Chances returns the probability of the positive class of two, for each row that [Predictor.Load] loaded.
func (f *Predictor) Chances(scratch *rows.Scratch) []float64 {
	total, part := scratch.Floats(len(f.means[0])/f.outputs), scratch.Floats(len(f.means[0])/f.outputs)
	clear(total)
	for c, component := range f.components {
		mean, variance := f.mainMarginals(c, scratch)
		site.Chances(part, component.Site(), mean, variance)
		simd.Axpy(total, component.Weight, part)
	}
	return total
}

// componentDensities returns a line for each component, with the log predictive density of each loaded target of b.
// It is NaN where the variance is.
func (f *Predictor) componentDensities(b *rows.Block, scratch *rows.Scratch) dense.Matrix {
	logs := scratch.Matrix(len(f.components), b.Len())
	for c, component := range f.components {
		if f.precisions != nil {
			for i, y := range b.Y {
				own := []site.Component{{Weight: 1, Site: f.siteOf(c, i), Mean: f.means[c][i], Variance: f.variances[c][i]}}
				logs.Set(c, i, site.Predictive{Components: own}.LogDensity(y))
			}
			continue
		}
		if f.averager == nil {
			site.LogPredictive(logs.Row(c), component.Site(), site.Batch{Y: b.Y, Trials: b.Trials, Limit: b.Limit, Entry: b.Entry, Stratum: b.Stratum, Mean: f.means[c], Variance: f.variances[c]})
			continue
		}
		for i, class := range b.Y {
			logs.Set(c, i, math.NaN())
			if !math.IsNaN(f.variances[c][i*f.outputs*f.outputs]) {
				logs.Set(c, i, math.Log(f.softmax(c, i)[int(class)]))
			}
		}
	}
	return logs
}

// LogDensities returns the log predictive density of each target of b, which [Predictor.Load] loaded.
func (f *Predictor) LogDensities(b *rows.Block, scratch *rows.Scratch) []float64 {
	return f.logMean(f.componentDensities(b, scratch), scratch)
}

// logMean returns log Σ weight·exp(logs) over the components, and replaces logs with each one's share of that sum.
func (f *Predictor) logMean(logs dense.Matrix, scratch *rows.Scratch) []float64 {
	top, total := scratch.Floats(logs.Cols), scratch.Floats(logs.Cols)
	if logs.Rows == 1 {
		copy(total, logs.Data)
		simd.Fill(logs.Data, 1)
		return total
	}
	simd.Fill(top, -math.MaxFloat64)
	for c := range logs.Rows {
		for i, v := range logs.Row(c) {
			top[i] = max(top[i], v)
		}
	}
	clear(total)
	for c, component := range f.components {
		line := logs.Row(c)
		simd.Sub(line, line, top)
		simd.ExpAffine(line, 1, line, math.Log(component.Weight))
		simd.Add(total, total, line)
	}
	for c := range logs.Rows {
		simd.Div(logs.Row(c), logs.Row(c), total)
	}
	simd.Log(total, total)
	simd.Add(total, total, top)
	return total
}

// LatentMeans returns the posterior mean of each latent value of b, offset included.
func (p *Posterior) LatentMeans(b *rows.Block, scratch *rows.Scratch) []float64 {
	size := b.Len() * p.Mode.Outputs()
	means, part := scratch.Floats(size), scratch.Floats(size)
	clear(means)
	copy(means, b.Offset)
	for _, c := range p.components {
		c.Marginals(b.X, part, nil, scratch)
		simd.Axpy(means, c.Weight, part)
	}
	return means
}
