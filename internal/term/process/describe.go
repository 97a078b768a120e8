package process

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
)

// describeBound starts the report, with what a correction leaves as it is.
func (s *search) describeBound(best optimum) posterior.Report {
	return posterior.Report{
		Method: s.Method.String(), LogEvidence: best.bound, IsLowerBound: s.Method.Rule.IsBound() || s.gaussian(), Converged: best.converged,
		Notes: s.inner.report.Notes,
	}
}

func (s *search) describe(r posterior.Report, best optimum, found bool) posterior.Report {
	r.Evaluations, r.Kernel, r.Inducing = s.evaluations, best.kernel.Text, best.inducing.Rows
	r.Hyperparameters, r.Inputs = s.hyperparameters(best.setting), s.relevance(best.function)
	n := s.rows()
	switch {
	case best.near != nil:
		r.Nearest, r.IsLowerBound = best.near.nearest, false
		r.Notef("a nearest-neighbour Gaussian process keeps its training rows, in the model file too")
	case s.size == 0:
		r.Notef("an exact Gaussian process keeps its training rows, in the model file too")
	case s.Inducing == 0 && outputs(s.Site) == 1:
		r.Notef("%d rows are too many for an exact fit, so it is sparse, with %d inducing inputs; --inducing sets their number", n, r.Inducing)
	case r.Inducing < s.Inducing:
		r.Notef("%d inducing inputs are used, not %d: more would add nothing", r.Inducing, s.Inducing)
	}
	if !found {
		r.Notef("no signal was found: the inputs explain the target no better than chance would")
	} else if unused := unusedInputs(best.kernel, r.Inputs); unused != nil {
		r.Notef("the fit does not depend on %s", strings.Join(unused, ", "))
	}
	if s.Site.Traits().Classes > 0 && best.learned != nil && s.priorVariance(best.setting) > 10*10 {
		r.Notef("the classes are separated or nearly so: the prior, more than the rows, sets how sure the probabilities are")
	}
	if found && s.noiseFree(best.setting) {
		r.Notef("the target looks free of noise; a jitter of %g times the kernel's variance keeps the fit stable", s.jitter(best.setting))
	}
	return r
}

// noiseFree reports whether a learned scale is as nothing beside both the kernel and the targets.
func (s *search) noiseFree(h setting) bool {
	if _, ok := h.site.Parameter("scale"); !ok || h.site.NumFree() == 0 {
		return false
	}
	return noiseVariance(h.site) < min(1e-8*s.priorVariance(h), math.Pow(1e-3*s.deviation(), 2))
}

// deviation is that of the targets.
func (s *search) deviation() float64 {
	b := tamed(s.Site, s.sample)
	_, centre := startSite(s.Site, b)
	return deviationAbout(b, centre)
}

func (s *search) jitter(h setting) float64 {
	if h.near != nil && !s.gaussian() {
		return latentJitter
	}
	if h.inducing.Rows > 0 {
		return sparseJitter
	}
	return exactJitter
}

// priorVariance is the kernel's mean variance over the first rows of the sample.
func (s *search) priorVariance(h setting) float64 {
	x := rows.AsDense(s.sample.Slice(0, min(s.sample.Len(), 64)).X)
	variance := make([]float64, x.Rows)
	h.kernel.Against(x, new(rows.Scratch)).Variances(variance)
	return floats.Sum(variance) / float64(x.Rows)
}

func (s *search) hyperparameters(h setting) []posterior.Hyperparameter {
	var list []posterior.Hyperparameter
	if h.fitMean {
		list = append(list, posterior.Hyperparameter{Name: "mean", Value: s.Units.TargetCentre + s.Units.TargetScale*h.mean, Learned: true})
	}
	for _, p := range h.kernel.Parameters {
		if !p.Fixed {
			p.Value = min(p.Value, p.Upper) // not kernel.Unused
		}
		list = append(list, posterior.Hyperparameter{Name: p.Name, Value: p.InUserUnits(), Learned: !p.Fixed})
	}
	return list
}

// relevance ranks the inputs by how far the fitted function moves with each.
func (s *search) relevance(f function) []posterior.Relevance {
	unit := 1.0
	if s.Site.Traits().Scaled && !s.Units.Standardized {
		unit = s.deviation()
	}
	return posterior.RankInputs(s.ctx, f, rows.AsDense(s.sample.Slice(0, min(s.sample.Len(), 128)).X), s.Units.Columns, unit)
}

// unusedInputs names those that have a learned length-scale and next to no effect.
func unusedInputs(k *kernel.Kernel, inputs []posterior.Relevance) []string {
	var unused []string
	for _, in := range inputs {
		learned := slices.ContainsFunc(k.Parameters, func(p kernel.Parameter) bool { return !p.Fixed && p.Input == in.Name })
		if learned && in.Relevance < 2e-3*inputs[0].Relevance {
			unused = append(unused, in.Name)
		}
	}
	if len(unused) > 8 {
		unused = append(unused[:7], fmt.Sprintf("or %d other inputs", len(unused)-7))
	}
	return unused
}

// noteOtherKernels says which kernels beside the mode's the mixture holds, with their weights.
func noteOtherKernels(r *posterior.Report, components []posterior.Component) {
	var texts []string
	weights := map[string]float64{}
	for _, c := range components {
		text := c.Conditional.(*Conditional).setting.kernel.Text
		if text != r.Kernel && weights[text] == 0 {
			texts = append(texts, text)
		}
		weights[text] += c.Weight
	}
	for _, text := range texts {
		r.Notef("predictions give a weight of %.0f%% to another kernel: %s", 100*weights[text], text)
	}
}
