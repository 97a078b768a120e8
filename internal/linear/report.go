package linear

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
)

const mostListedScales = 1000 // of automatic relevance determination

// describe makes the report from the fit at the best hyperparameters.
func (p *Conditional) describe() {
	p.report = p.q.Report
	p.report.Notes = slices.Clone(p.report.Notes)
	p.report.Hyperparameters = []posterior.Hyperparameter{}
	add := func(name string, value float64, learned bool) {
		p.report.Hyperparameters = append(p.report.Hyperparameters, posterior.Hyperparameter{Name: name, Value: value, Learned: learned})
	}
	switch prior := p.q.Priors[0]; {
	case prior.Separate:
		outputs := p.q.Function().Outputs()
		each := len(prior.Scales) / outputs
		for k := 0; k < len(prior.Scales) && len(prior.Scales) <= mostListedScales; k++ {
			add("prior.scale."+nameOf(p.layout, firstOrdinary(p.q)+k%each, k/each, outputs), prior.Scales[k], true)
		}
	case prior.Site != nil:
		for _, parameter := range prior.Site.Parameters() {
			add("prior."+parameter.Name, parameter.Value, parameter.Learned)
		}
	}
	p.eachEffect(func(name string, effect rows.Column, prior solve.Prior) {
		add("group."+name+".scale", scaleOf(prior.Site).Value*p.layout.Scale/effect.Scale, true)
	})
	p.noteSeparation()
	if _, ok := p.q.Covariance.(*covar.Woodbury); ok {
		p.report.Notef("with so few rows the covariance is held in terms of their inputs, in the model file too")
	}
}

func (p *Conditional) eachEffect(visit func(name string, effect rows.Column, prior solve.Prior)) {
	priors := p.q.Priors[firstEffectPrior:]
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

func (p *Conditional) noteConstraint(chosen bool) {
	reason := ""
	if chosen {
		reason = " to suit the size of the problem"
	}
	p.report.Notef("the covariance is constrained to %s%s, which understates uncertainty", p.report.Covariance, reason)
}

func atFloor(prior solve.Prior) bool {
	scale := scaleOf(prior.Site)
	return scale.Learned && !prior.Separate && scale.Value <= 1.01*prior.Floor
}

// noteFloors tells of scales that the data would take to zero. The default prior's floor is
// part of its design, and worth a note only if no coefficient stands out.
func (p *Conditional) noteFloors(priorWasChosen, integrated bool) {
	variance := make([]float64, len(p.q.Mean))
	p.q.Covariance.Diagonal(variance)
	// largest returns the greatest |mean|/sd among some columns.
	largest := func(from, to int) (z float64) {
		for j, mean := range p.q.Mean {
			if column := j % p.layout.Columns; column >= from && column < to {
				z = max(z, math.Abs(mean)/math.Sqrt(variance[j]))
			}
		}
		return z
	}
	const standsOut = 3
	if prior := p.q.Priors[0]; atFloor(prior) && ordinary(p.layout) > 0 &&
		(priorWasChosen || largest(firstOrdinary(p.q), len(p.layout.Fixed)+p.layout.Features) < standsOut) {
		p.report.Notef("the prior's learned scale is at its floor: most inputs show little or no effect")
	}
	if noise := scaleOf(p.q.Site); noise.Learned && noise.Value <= 2*noise.Lower && !integrated && p.layout.Target.Deviation > 0 {
		p.report.Notef("the noise is at its floor: the inputs give the target almost exactly")
	}
	p.eachEffect(func(name string, _ rows.Column, prior solve.Prior) {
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
func (p *Conditional) noteSeparation() {
	const large, mostNamed = 2, 6
	l, traits := p.layout, p.q.Site.Traits()
	if !traits.Target.Discrete() || !p.q.Exact || len(l.Fixed) == 0 {
		return
	}
	variance, prior := priorTerms(p.q, l.Columns)
	var names []string
	for column, c := range l.Fixed {
		for j := column; j < len(variance) && c.Name != formula.Intercept; j += l.Columns {
			mean := p.q.Mean[j]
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
