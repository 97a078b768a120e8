package vgauss

import (
	"math"
	"slices"
	"strconv"

	"github.com/vgauss/vgauss/internal/fit"
	"github.com/vgauss/vgauss/internal/linear"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/internal/vdmgp"
	"github.com/vgauss/vgauss/site"
)

// Summary describes a model, in the data's units. As JSON it is what the command line prints.
type Summary struct {
	Model      string     `json:"model"`
	Target     string     `json:"target"`
	Likelihood Likelihood `json:"likelihood"`
	Prior      string     `json:"prior,omitempty"`
	Classes    []string   `json:"classes,omitempty"`
	Positive   string     `json:"positive,omitempty"` // the class whose probability is modelled
	Rows       int        `json:"rows"`

	// Report holds the evidence, the hyperparameters and the notes.
	fit.Report

	// Coefficients come intercept first, then in column order. Their intervals hold the
	// probability Level. A GP has none.
	Coefficients  []Coefficient `json:"coefficients"`
	GroupEffects  []Coefficient `json:"group_effects,omitempty"`
	Level         float64       `json:"level"`
	Exponentiated bool          `json:"exponentiated,omitempty"`

	// ActiveDimensions and Directions, strongest first, are those of a VDMGP or SPGP-DR.
	ActiveDimensions *int        `json:"active_dimensions,omitempty"`
	Directions       []Direction `json:"directions,omitempty"`

	LOO        *LOO        `json:"loo"`
	Importance *Importance `json:"importance,omitempty"`
	Seconds    *Seconds    `json:"seconds,omitempty"` // nil for a loaded model
}

// Likelihood names a model's likelihood. Its parameters are among the hyperparameters.
type Likelihood struct {
	Name string    `json:"name"`
	Link site.Link `json:"link"`
}

// Coefficient is the posterior of one coefficient.
type Coefficient = linear.Coefficient

// Seconds says how long a fit took: parsing the data, all from there to the posterior, and the checks.
type Seconds struct {
	Read     float64 `json:"read"`
	Fit      float64 `json:"fit"`
	Diagnose float64 `json:"diagnose"`
}

// Summary describes the model, with intervals of the probability level, such as 0.95.
func (m *Model) Summary(level float64) (*Summary, error) {
	if err := CheckLevel(level); err != nil {
		return nil, err
	}
	checks := m.record.Checks
	s := &Summary{
		Model: m.record.Model, Target: m.recipe.Target.Name, Rows: m.record.Rows, Classes: m.recipe.Classes(),
		Likelihood: Likelihood{m.posterior.Site().Name(), m.traits.Link},
		Report:     m.posterior.Report(), Coefficients: []Coefficient{}, Level: level,
		LOO: checks.LOO, Importance: checks.Importance,
	}
	s.LogEvidence = m.logEvidence()
	s.Hyperparameters = append(m.likelihoodParameters(), s.Hyperparameters...)
	s.Notes = append([]string{}, slices.Concat(m.record.DataNotes, s.Notes, checks.Notes)...)
	if m.traits.Target == site.Binary && s.Classes != nil {
		s.Positive = s.Classes[1]
	}
	if m.seconds != nil {
		s.Seconds = new(*m.seconds)
	}
	if p, ok := m.posterior.(*linear.Posterior); ok {
		s.Prior, s.Coefficients, s.GroupEffects = p.Prior(), p.Coefficients(level), p.GroupEffects(level)
	}
	if p, ok := m.posterior.(*vdmgp.Posterior); ok {
		s.ActiveDimensions, s.Directions = new(p.ActiveDimensions()), p.Directions()
	}
	return s, nil
}

func (m *Model) logEvidence() float64 {
	return userDensity(m.posterior.Report().LogEvidence, m.record.Weight, m.recipe)
}

func (m *Model) likelihoodParameters() []fit.Hyperparameter {
	list := []fit.Hyperparameter{}
	if _, isLinear := m.posterior.(*linear.Posterior); isLinear && m.traits.Target == site.Ordered {
		return list // its cut points are among the coefficients
	}
	for _, p := range m.posterior.Site().Rescale(m.recipe.TargetScale).Parameters() {
		if p.TargetUnits && !p.Learned {
			p.Value = withoutRounding(p.Value)
		}
		list = append(list, fit.Hyperparameter{Name: "likelihood." + p.Name, Value: p.Value, Learned: p.Learned})
	}
	return list
}

// withoutRounding gives back a number as it was typed, after it was scaled and scaled back.
func withoutRounding(v float64) float64 {
	typed, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 15, 64), 64)
	return typed
}

// Exponentiate turns the coefficients into odds ratios or rate ratios. Each mean becomes the
// ratio's median, exp(mean), and each sd the ratio's by the delta method.
func (s *Summary) Exponentiate() error {
	link := s.Likelihood.Link
	if s.Model != "linear" || link != site.LogitLink && link != site.LogLink && link != site.SoftmaxLink {
		return spec.Errorf("--exponentiate needs a linear model with a logit or log link, not a %s model with the %s link", s.Model, link)
	}
	exp := func(v float64) float64 { return min(math.Exp(v), math.MaxFloat64) }
	for _, list := range [][]Coefficient{s.Coefficients, s.GroupEffects} {
		for i, c := range list {
			list[i] = Coefficient{Name: c.Name, Mean: exp(c.Mean), SD: exp(c.Mean + math.Log(c.SD)), Lower: exp(c.Lower), Upper: exp(c.Upper)}
		}
	}
	s.Exponentiated = true
	return nil
}
