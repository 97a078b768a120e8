package term

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

const mostListedScales = 1000 // of automatic relevance determination

// FirstOrdinary returns the first column under the ordinary prior: 1 if the intercept has its own.
func FirstOrdinary(priors []solve.Prior) int {
	if slices.Equal(priors[len(priors)-1].Coefficients, []int{0}) {
		return 1
	}
	return 0
}

// Describe implements [Term].
func (f fixed) Describe(r *posterior.Report, fit Fit) {
	add := func(name string, value float64, learned bool) {
		r.Hyperparameters = append(r.Hyperparameters, posterior.Hyperparameter{Name: name, Value: value, Learned: learned})
	}
	switch prior := fit.Priors[0]; {
	case prior.Separate:
		outputs := len(fit.Mean) / f.Columns
		each := len(prior.Scales) / outputs
		for k := 0; k < len(prior.Scales) && len(prior.Scales) <= mostListedScales; k++ {
			add("prior.scale."+f.OutputName(FirstOrdinary(fit.Priors)+k%each, k/each, outputs), prior.Scales[k], true)
		}
	case prior.Site != nil:
		for _, parameter := range prior.Site.Parameters() {
			add("prior."+parameter.Name, parameter.Value, parameter.Learned)
		}
	}
	if f.Joint == nil || !f.Joint.Whole {
		f.noteSeparation(r, fit)
	}
	f.noteFloor(r, fit)
	if f.Likelihood.Traits().Target == site.Categorical {
		r.Notef("each class's coefficients are differences from the mean over the classes, not from a reference class")
	}
	if isDefault := f.Prior == "" && f.PriorSite == nil; isDefault && f.IsWide() {
		r.Notef("there are fewer than two rows for each coefficient, so their intervals lean on the prior")
	} else if isDefault && ScaleOf(fit.Priors[0].Site).Learned {
		r.Notef("so many coefficients are shrunk towards zero, and their intervals lean on the prior")
	}
}

// Describe implements [Term].
func (l linked) Describe(r *posterior.Report, fit Fit) {
	if l.Rank > 0 {
		r.Hyperparameters = append(r.Hyperparameters, posterior.Hyperparameter{Name: l.Name, Value: l.scale(fit.Theta), Learned: l.isLearned()})
	}
	for _, g := range l.Given {
		r.Hyperparameters = append(r.Hyperparameters,
			posterior.Hyperparameter{Name: "prior." + g.Name + ".mean", Value: g.Mean}, posterior.Hyperparameter{Name: "prior." + g.Name + ".scale", Value: g.Scale})
	}
	l.noteAliased(r)
}

// noteFloor tells of a scale that the data would take to zero. The default prior's floor is
// part of its design, and worth a note only if no coefficient stands out.
func (f fixed) noteFloor(r *posterior.Report, fit Fit) {
	const standsOut = 3
	prior, largest := fit.Priors[0], 0.0 // the greatest |mean|/sd
	if scale := ScaleOf(prior.Site); !scale.Learned || prior.Separate || scale.Value > 1.01*prior.Floor || f.ordinary() == 0 {
		return
	}
	for j, mean := range fit.Mean {
		if column := j % f.Columns; column >= FirstOrdinary(fit.Priors) && column < len(f.Fixed)+f.Features {
			largest = max(largest, math.Abs(mean)/math.Sqrt(fit.Variance[j]))
		}
	}
	if f.Prior != "" || f.PriorSite != nil || largest < standsOut {
		r.Notef("the prior's learned scale is at its floor: most inputs show little or no effect")
	}
}

// priorSlope returns the slope of coefficient j's prior, in expectation.
func (f fixed) priorSlope(fit Fit, j int) float64 {
	prior, terms := fit.Priors[0], site.NewTerms(1)
	if prior.Separate {
		first := FirstOrdinary(fit.Priors)
		scale := prior.Scales[j/f.Columns*(len(f.Fixed)+f.Features-first)+j%f.Columns-first]
		return -fit.Mean[j] / (scale * scale)
	}
	if prior.Site != nil {
		prior.Site.Expect(site.Batch{Mean: fit.Mean[j : j+1], Variance: fit.Variance[j : j+1]}, terms)
	}
	return terms.Slope[0]
}

// noteSeparation names the large coefficients that the data bound on one side only. The likelihood
// of such a one flattens like e^−|w|, so the prior supplies about 1/(1+|w|) of its precision.
func (f fixed) noteSeparation(r *posterior.Report, fit Fit) {
	const large = 2
	if f.Likelihood.Traits().Classes == 0 || !fit.Exact {
		return
	}
	var names []string
	for column, c := range f.Fixed {
		for j := column; j < len(fit.Mean) && c.Name != formula.Intercept; j += f.Columns {
			mean := fit.Mean[j]
			if math.Abs(mean) <= large {
				continue
			}
			share := -fit.Variance[j] * f.priorSlope(fit, j) / mean
			if classes := float64(len(fit.Mean) / f.Columns); classes > 1 {
				share = (classes*share - 1) / (classes - 1) // without the part that all classes have in common
			}
			if share*(1+math.Abs(mean)) > 0.6 {
				names = append(names, c.Name)
				break
			}
		}
	}
	if names != nil {
		r.Notef("%s, or nearly so: the prior sets the size of %s", separated, listed(names))
	}
}
