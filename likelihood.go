package vgauss

import (
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
)

// defaultLikelihoods gives the likelihood for the coding that a target suggests.
var defaultLikelihoods = map[formula.Coding]string{
	formula.Measurement: "gaussian",
	formula.Raw:         "negative_binomial",
	formula.Binary:      "logistic",
	formula.Unordered:   "softmax",
	formula.Ordered:     "ordinal",
}

// defaultCensored gives it for each kind of Surv.
var defaultCensored = map[string]string{formula.Right: "cox", formula.Left: "gaussian", formula.Interval: "gaussian"}

// settleLikelihood returns the recipe for the likelihood, chosen from the target if nil, and the
// likelihood in that recipe's scaled units.
func settleLikelihood(likelihood site.Site, draft *formula.Draft, o *Options) (*formula.Recipe, site.Site, error) {
	if kind := draft.Censoring(); likelihood == nil && kind != "" {
		likelihood, _ = site.Parse(defaultCensored[kind])
	}
	if likelihood == nil {
		coding, err := draft.DefaultCoding()
		if err != nil {
			return nil, nil, err
		}
		if likelihood, err = site.Parse(defaultLikelihoods[coding]); err != nil {
			return nil, nil, err
		}
	}
	traits := likelihood.Traits()
	switch name := likelihood.Name(); {
	case o.Exposure != "" && traits.Link != site.LogLink:
		return nil, nil, spec.Errorf("--exposure needs a likelihood with a log link, such as poisson, not %s", name)
	case o.Trials != "" && traits.Target != site.Binary:
		return nil, nil, spec.Errorf("--trials needs the logistic, probit, cloglog or beta_binomial likelihood, not %s", name)
	case o.Offset != "" && traits.Target == site.Categorical:
		return nil, nil, spec.Errorf("--offset has no meaning for softmax: it would move every class alike")
	}
	recipe, err := draft.Recipe(codingFor(traits))
	if err != nil {
		return nil, nil, err
	}
	if traits.Scaled && !traits.Quadratic {
		draft.IgnoreWildTargets(recipe)
	}
	if traits.Hazard {
		recipe.LinkCentre = 0 // f is a log ratio
	}
	if _, hasScale := likelihood.Parameter("scale"); !hasScale && formula.ConstantScale(o.Formula) {
		_, err = site.Vary(likelihood, "scale") // which a kernel's recipe would not ask for
		return nil, nil, err
	}
	if likelihood, err = extend(likelihood, recipe); err != nil {
		return nil, nil, err
	}
	return recipe, likelihood.WithClasses(len(recipe.Classes())).Rescale(1 / recipe.TargetScale), nil
}

// extend gives the likelihood the recipe's further predictors and censoring.
func extend(likelihood site.Site, recipe *formula.Recipe) (_ site.Site, err error) {
	for _, name := range recipe.Further() {
		if likelihood, err = site.Vary(likelihood, name); err != nil {
			return nil, err
		}
	}
	switch kind := recipe.Design.Censoring(); {
	case likelihood.Traits().Hazard && kind != formula.Right:
		return nil, spec.Errorf("cox needs a target Surv(time, event) or Surv(start, stop, event); for other censoring use weibull")
	case kind != "":
		return site.Censored(likelihood)
	}
	return likelihood, nil
}

func codingFor(traits site.Traits) formula.Coding {
	switch {
	case traits.Target == site.Binary:
		return formula.Binary
	case traits.Target == site.Ordered:
		return formula.Ordered
	case traits.Target == site.Categorical:
		return formula.Unordered
	case traits.Scaled:
		return formula.Measurement
	}
	return formula.Raw
}
