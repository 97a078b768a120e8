package gp

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/fit"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/kernel"
	"github.com/vgauss/vgauss/rows"
)

func (s *search) describe(best optimum, silent bool) fit.Report {
	r := fit.Report{
		Method: s.Method.String(), LogEvidence: best.bound, IsLowerBound: s.Method.Rule.IsBound() || s.gaussian(), Converged: best.converged,
		Evaluations: s.evaluations, Kernel: best.kernel.Text, Inducing: best.inducing.Rows,
		Hyperparameters: s.hyperparameters(best.hyper), Inputs: s.relevance(best.process), Notes: s.inner.report.Notes,
	}
	n := s.rows()
	switch {
	case s.size == 0:
		r.Notef("an exact Gaussian process keeps its training rows, in the model file too")
	case s.Inducing == 0 && outputs(s.Site) == 1:
		r.Notef("%d rows are too many for an exact fit, so it is sparse, with %d inducing inputs; --inducing sets their number", n, r.Inducing)
	case r.Inducing < s.Inducing:
		r.Notef("%d inducing inputs are used, not %d: more would add nothing", r.Inducing, s.Inducing)
	}
	if best.isTied() {
		r.Notef("the inputs share one length-scale, in units of their spread: the rows do not support one for each")
	}
	if silent {
		r.Notef("no signal was found: the inputs explain the target no better than chance would")
	} else if unused := unusedInputs(best.kernel, r.Inputs); unused != nil {
		r.Notef("the fit does not depend on %s", strings.Join(unused, ", "))
	}
	if _, ok := best.site.Parameter("scale"); ok && !silent && best.site.NumFree() > 0 && noiseVariance(best.site) < 1e-8*s.priorVariance(best.hyper) {
		r.Notef("the target looks free of noise; a jitter of %g times the kernel's variance keeps the fit stable", s.jitter())
	}
	return r
}

func (s *search) jitter() float64 {
	if s.size > 0 {
		return sparseJitter
	}
	return exactJitter
}

// priorVariance is the kernel's mean variance over the first rows of the sample.
func (s *search) priorVariance(h hyper) float64 {
	x := rows.AsDense(s.sample.Slice(0, min(s.sample.Len(), 64)).X)
	variance := make([]float64, x.Rows)
	h.kernel.Against(x, new(rows.Scratch)).Variances(variance)
	return floats.Sum(variance) / float64(x.Rows)
}

func (s *search) hyperparameters(h hyper) []fit.Hyperparameter {
	var list []fit.Hyperparameter
	if h.fitMean {
		list = append(list, fit.Hyperparameter{Name: "mean", Value: s.Units.TargetCentre + s.Units.TargetScale*h.mean, Learned: true})
	}
	for _, p := range h.kernel.Parameters {
		list = append(list, fit.Hyperparameter{Name: p.Name, Value: p.InUserUnits(), Learned: !p.Fixed})
	}
	return list
}

// relevance ranks the inputs by how far the fitted function moves when each is drawn anew: the
// root of its total effect (Sobol), in the solver's units. That means the same for any kernel.
func (s *search) relevance(f process) []fit.Relevance {
	x := rows.AsDense(s.sample.Slice(0, min(s.sample.Len(), 128)).X)
	var inputs []fit.Relevance
	for _, c := range s.Units.Columns {
		if !slices.ContainsFunc(inputs, func(r fit.Relevance) bool { return r.Name == c.Input }) {
			inputs = append(inputs, fit.Relevance{Name: c.Input})
		}
	}
	means := func(x dense.Matrix) []float64 {
		scratch := rows.BorrowScratch()
		defer scratch.Release()
		dst := make([]float64, x.Rows*f.Outputs())
		f.Marginals(rows.Dense{Matrix: x}, dst, nil, scratch)
		return dst
	}
	fitted, unit := means(x), 1.0
	if s.Site.Traits().Scaled && !s.Units.Standardized {
		_, centre := startSite(s.Site, s.sample)
		unit = deviationAbout(s.sample, centre)
	}
	dense.On(s.ctx).For(len(inputs), 1<<30, func(_, k int) {
		mixed := x.Clone()
		for j, c := range s.Units.Columns {
			for i := 0; i < x.Rows && c.Input == inputs[k].Name; i++ {
				mixed.Set(i, j, x.At((i+(x.Rows+1)/2)%x.Rows, j)) // the sample is in random order
			}
		}
		inputs[k].Relevance = floats.Distance(means(mixed), fitted, 2) / math.Sqrt(float64(2*len(fitted))) / unit
	})
	slices.SortStableFunc(inputs, func(a, b fit.Relevance) int { return cmp.Compare(b.Relevance, a.Relevance) })
	return inputs
}

// unusedInputs names those that have a learned length-scale and next to no effect.
func unusedInputs(k *kernel.Kernel, inputs []fit.Relevance) []string {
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
