package solve

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// priors are the sites on single coefficients, and the Gaussian priors of the others.
type priors struct {
	gaussians
	columns, outputs int

	sets []priorSet
	runs []run
	flat []int // the coefficients with no site
}

type priorSet struct {
	Prior
	size              int
	learned, isNormal bool
}

// run is the coefficients [from, to), which follow before others in their set.
type run struct{ set, from, to, before int }

const longestRun = 2048

// newPriors checks the priors on d columns, and repeats them for each output. scaled says that the likelihood has a scale.
func newPriors(problem Problem, d, outputs int, method Method, scaled bool) (p priors, err error) {
	given := problem.Priors
	p = priors{sets: make([]priorSet, len(given)), columns: d, outputs: outputs}
	if p.gaussians, err = newGaussians(problem.Gaussians, d, outputs); err != nil {
		return p, err
	}
	p.refresh(d, outputs)
	owner, err := owners(given, d)
	if err != nil {
		return p, err
	}
	const inGaussian = -2
	for _, j := range p.covered {
		owner[int(j)%d] = inGaussian
	}
	for j, i := range slices.Repeat(owner, outputs) {
		if i == inGaussian {
			continue
		}
		if i < 0 || given[i].Site == nil {
			p.flat = append(p.flat, j)
			continue
		}
		if last := len(p.runs) - 1; last >= 0 && p.runs[last].set == i && p.runs[last].to == j && j-p.runs[last].from < longestRun {
			p.runs[last].to++
		} else {
			p.runs = append(p.runs, run{i, j, j + 1, p.sets[i].size})
		}
		p.sets[i].size++
	}
	for i := range p.sets {
		p.sets[i].Prior = given[i]
		if err := p.sets[i].prepare(method, scaled); err != nil {
			return p, err
		}
	}
	return p, nil
}

// owners returns the prior of each coefficient, or −1.
func owners(given []Prior, d int) ([]int, error) {
	rest := slices.IndexFunc(given, func(p Prior) bool { return p.Coefficients == nil })
	owner := slices.Repeat([]int{rest}, d)
	for i, p := range given {
		if p.Coefficients == nil && i != rest {
			return nil, errors.New("only one prior may leave its coefficients unlisted")
		}
		for _, j := range p.Coefficients {
			if j < 0 || j >= d {
				return nil, fmt.Errorf("a prior lists coefficient %d of %d", j, d)
			}
			if owner[j] != rest {
				return nil, fmt.Errorf("coefficient %d has two priors", j)
			}
			owner[j] = i
		}
	}
	return owner, nil
}

func (s *priorSet) prepare(method Method, scaled bool) error {
	if s.Site == nil {
		return nil
	}
	scale, hasScale := s.Site.Parameter("scale")
	s.learned, s.isNormal = scale.Learned && s.size > 0, s.Site.Traits().Quadratic
	if s.learned {
		s.Floor = cmp.Or(s.Floor, scale.Value/1e3)
		if scaled {
			s.Ceiling = cmp.Or(s.Ceiling, scale.Value*1e6)
		}
		s.Ceiling = max(cmp.Or(s.Ceiling, 10*scale.Value), s.Floor)
		s.setScale(min(max(scale.Value, s.Floor), s.Ceiling))
	}
	if s.Separate {
		s.Scales = slices.Clone(s.Scales)
		if s.Scales == nil {
			s.Scales = slices.Repeat([]float64{scaleOf(s.Site)}, s.size)
		}
		if !hasScale || len(s.Scales) != s.size {
			return fmt.Errorf("a prior with separate scales needs a site with a scale, and none or %d of them", s.size)
		}
	}
	return method.Check(s.Site)
}

// scaleOf returns a site's scale, or 1 if it has none.
func scaleOf(s site.Site) float64 {
	scale, _ := s.Parameter("scale")
	return cmp.Or(scale.Value, 1)
}

func (s *priorSet) setScale(value float64) {
	s.Site = s.Site.With(site.Parameter{Name: "scale", Value: value, Learned: true})
}

func (p *priors) quadratic() bool {
	return !slices.ContainsFunc(p.sets, func(s priorSet) bool { return s.Site != nil && !s.Site.Traits().Quadratic })
}

func (s *priorSet) numFree() int {
	switch {
	case !s.learned:
		return 0
	case s.Separate:
		return s.size
	}
	return 1
}

func (p *priors) hyperparameters() (parameters []hyper.Parameter) {
	for _, s := range p.sets {
		for i := range s.numFree() {
			own := hyper.Parameter{
				Value: math.Log(scaleOf(s.Site)), Lower: math.Log(s.Floor), Upper: math.Log(s.Ceiling),
				Prior: s.Hyperprior, Information: 1 + 0.5*float64(s.size),
			}
			if s.Separate {
				own.Value, own.Information, own.Role = math.Log(s.Scales[i]), 1, hyper.Variational
			}
			parameters = append(parameters, own)
		}
	}
	for _, t := range p.terms {
		for i, own := range t.Parameters() {
			if t.learned {
				own.Value, own.Information = t.Theta[i], float64(p.outputs)*own.Information
				parameters = append(parameters, own)
			}
		}
	}
	return parameters
}

func (p *priors) setHyperparameters(theta []float64) {
	for i := range p.sets {
		s := &p.sets[i]
		if s.learned && s.Separate {
			simd.Exp(s.Scales, theta)
			simd.Clamp(s.Scales, s.Scales, s.Floor, s.Ceiling)
		} else if s.learned {
			s.setScale(min(max(math.Exp(theta[0]), s.Floor), s.Ceiling))
		}
		theta = theta[s.numFree():]
	}
	for _, t := range p.terms {
		if t.learned {
			theta = theta[copy(t.Theta, theta):]
		}
	}
	p.refresh(p.columns, p.outputs)
}

// startPrecision sets dst to the precisions of normal priors of the same scales, and 0 where flat.
func (p *priors) startPrecision(dst []float64) {
	clear(dst)
	for _, r := range p.runs {
		s, part := &p.sets[r.set], dst[r.from:r.to]
		if s.Separate {
			copy(part, s.Scales[r.before:])
		} else {
			simd.Fill(part, scaleOf(s.Site))
		}
		simd.Mul(part, part, part)
		simd.Reciprocal(part, part)
	}
	for k, j := range p.covered {
		dst[j] = p.diagonal[k]
	}
}

// apply fills out, which has an entry for each coefficient and no Gradient, from the
// coefficients' marginals in b, and returns ΣI, without the couplings. The entries of flat priors are zero.
func (p *priors) apply(ops dense.Ops, rule site.Rule, b site.Batch, out site.Terms) float64 {
	for _, j := range p.flat {
		out.Value[j], out.Slope[j], out.Curvature[j] = 0, 0, 0
	}
	const workEach = 1000
	ops.For(len(p.runs), workEach*len(b.Mean), func(_, i int) {
		r := p.runs[i]
		s, part, terms := &p.sets[r.set], b.Slice(r.from, r.to), out.Slice(r.from, r.to)
		if s.Separate {
			applyScaled(rule, s.Site, s.Scales[r.before:], part, terms)
		} else {
			rule.Apply(s.Site, part, terms)
		}
	})
	p.applyDiagonal(rule, b, out)
	return simd.Sum(out.Value) + p.constant
}

// applyScaled applies the rule to the site with each row's own scale, by a change of variable.
func applyScaled(rule site.Rule, s site.Site, scales []float64, b site.Batch, out site.Terms) {
	ratio := make([]float64, len(b.Mean))
	simd.Scale(ratio, 1/scaleOf(s), scales)
	times := func(x []float64, power int) []float64 {
		x = slices.Clone(x)
		for ; x != nil && power > 0; power-- {
			simd.Mul(x, x, ratio)
		}
		for ; x != nil && power < 0; power++ {
			simd.Div(x, x, ratio)
		}
		return x
	}
	rule.Apply(s, site.Batch{
		Mean: times(b.Mean, -1), Variance: times(b.Variance, -2), Shift: times(b.Shift, 1), Precision: times(b.Precision, 2),
	}, out)
	for i, r := range ratio {
		out.Value[i] -= math.Log(r)
		out.Slope[i] /= r
		out.Curvature[i] /= r * r
	}
}

// gradient returns the bound's gradient in the priors' hyperparameters. For
// any density g(w/scale)/scale a coefficient's share is vλ − ma − 1.
func (p *priors) gradient(at marginals) []float64 {
	mean, variance, terms := at.mean, at.variance, at.prior
	first := make([]int, len(p.sets)+1)
	for i := range p.sets {
		first[i+1] = first[i] + p.sets[i].numFree()
	}
	gradient := make([]float64, first[len(p.sets)])
	for _, r := range p.runs {
		s := &p.sets[r.set]
		for j := r.from; s.learned && j < r.to; j++ {
			k := first[r.set]
			if s.Separate {
				k += r.before + j - r.from
			}
			gradient[k] += variance[j]*terms.Curvature[j] - mean[j]*terms.Slope[j] - 1
		}
	}
	return append(gradient, p.gaussians.gradient(p.columns, p.outputs, mean, variance, at.couplings)...)
}
