package linear

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/covar"
	"github.com/vgauss/vgauss/infer"
	"github.com/vgauss/vgauss/internal/fit"
	"github.com/vgauss/vgauss/internal/formula"
)

const mostListedScales = 1000 // of automatic relevance determination

// describe makes the report from the fit at the best hyperparameters.
func (p *Posterior) describe() {
	p.report = p.mode.Report
	p.report.Notes = slices.Clone(p.report.Notes)
	p.report.Hyperparameters = []fit.Hyperparameter{}
	add := func(name string, value float64, learned bool) {
		p.report.Hyperparameters = append(p.report.Hyperparameters, fit.Hyperparameter{Name: name, Value: value, Learned: learned})
	}
	switch prior := p.mode.Priors[0]; {
	case prior.Separate:
		outputs := p.mode.Function().Outputs()
		each := len(prior.Scales) / outputs
		for k := 0; k < len(prior.Scales) && len(prior.Scales) <= mostListedScales; k++ {
			add("prior.scale."+nameOf(p.layout, firstOrdinary(p.mode)+k%each, k/each, outputs), prior.Scales[k], true)
		}
	case prior.Site != nil:
		for _, parameter := range prior.Site.Parameters() {
			add("prior."+parameter.Name, parameter.Value, parameter.Learned)
		}
	}
	p.eachEffect(func(name string, effect fit.Column, prior infer.Prior) {
		add("group."+name+".scale", scaleOf(prior.Site).Value*p.layout.Scale/effect.Scale, true)
	})
	p.noteSeparation()
	if _, ok := p.mode.Covariance.(*covar.Woodbury); ok {
		p.report.Notef("with so few rows the covariance is held in terms of their inputs, in the model file too")
	}
}

func (p *Posterior) eachEffect(visit func(name string, effect fit.Column, prior infer.Prior)) {
	priors := p.mode.Priors[firstEffectPrior:]
	for _, g := range p.layout.Groupings {
		for _, effect := range g.Effects {
			name := g.Name
			if effect.Name != formula.Intercept {
				name += "." + effect.Name
			}
			visit(name, effect, priors[0])
			priors = priors[1:]
		}
	}
}

func (p *Posterior) noteConstraint(chosen bool) {
	reason := ""
	if chosen {
		reason = " to suit the size of the problem"
	}
	p.report.Notef("the covariance is constrained to %s%s, which understates uncertainty", p.report.Covariance, reason)
}

func atFloor(prior infer.Prior) bool {
	scale := scaleOf(prior.Site)
	return scale.Learned && !prior.Separate && scale.Value <= 1.01*prior.Floor
}

// noteFloors tells of scales that the data would take to zero. The default prior's floor is
// part of its design, and worth a note only if no coefficient stands out.
func (p *Posterior) noteFloors(priorWasChosen bool) {
	variance := make([]float64, len(p.mode.Mean))
	p.mode.Covariance.Diagonal(variance)
	// largest returns the greatest |mean|/sd among some columns.
	largest := func(from, to int) (z float64) {
		for j, mean := range p.mode.Mean {
			if column := j % p.layout.Columns; column >= from && column < to {
				z = max(z, math.Abs(mean)/math.Sqrt(variance[j]))
			}
		}
		return z
	}
	const standsOut = 3
	if prior := p.mode.Priors[0]; atFloor(prior) && ordinary(p.layout) > 0 &&
		(priorWasChosen || largest(firstOrdinary(p.mode), len(p.layout.Fixed)+p.layout.Features) < standsOut) {
		p.report.Notef("the prior's learned scale is at its floor: most inputs show little or no effect")
	}
	if noise := scaleOf(p.mode.Site); noise.Learned && noise.Value <= 2*noise.Lower && p.nodes == nil && p.layout.Target.Deviation > 0 {
		p.report.Notef("the noise is at its floor: the inputs give the target almost exactly")
	}
	p.eachEffect(func(name string, _ fit.Column, prior infer.Prior) {
		scale, kept := scaleOf(prior.Site).Value, 0.0
		for _, j := range prior.Coefficients {
			kept += variance[j] / (scale * scale) / float64(len(prior.Coefficients))
		}
		if atFloor(prior) || kept > 0.995 { // the data hardly change the effects' prior
			p.report.Notef("the scale of the group effect %.60q is learned as about zero: the groups differ no more than by chance", name)
		}
	})
}

// noteSeparation names the large coefficients that the data bound on one side only. The likelihood
// of such a one flattens like e^−|w|, so the prior supplies about 1/(1+|w|) of its precision.
func (p *Posterior) noteSeparation() {
	const large, mostNamed = 2, 6
	l, traits := p.layout, p.mode.Site.Traits()
	if !traits.Target.Discrete() || !p.mode.Exact || len(l.Fixed) == 0 {
		return
	}
	variance, prior := priorTerms(p.mode, l.Columns)
	var names []string
	for column, c := range l.Fixed {
		for j := column; j < len(variance) && c.Name != formula.Intercept; j += l.Columns {
			mean := p.mode.Mean[j]
			share := -variance[j] * prior.Slope[j] / mean
			if classes := float64(len(variance) / l.Columns); classes > 1 {
				share = (classes*share - 1) / (classes - 1) // without the part that all classes have in common
			}
			if math.Abs(mean) > large && share*(1+math.Abs(mean)) > 0.6 {
				names = append(names, fmt.Sprintf("%.60q", c.Name))
				break
			}
		}
	}
	if len(names) > mostNamed {
		names = append(names[:mostNamed], fmt.Sprintf("and %d more", len(names)-mostNamed))
	}
	if names != nil {
		p.report.Notef("the outcomes are separated, or nearly so: the prior sets the size of %s", strings.Join(names, ", "))
	}
}
