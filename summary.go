package vgauss

import (
	"math"
	"slices"
	"strconv"

	"github.com/vgauss/vgauss/internal/model"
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

	Method string `json:"method"`
	// LogEvidence is the log probability of the targets, in their own units, at the mode of the hyperparameters.
	LogEvidence  float64 `json:"log_evidence"`
	IsLowerBound bool    `json:"is_lower_bound"`
	Converged    bool    `json:"converged"`
	Evaluations  int     `json:"evaluations"`
	Covariance   string  `json:"covariance,omitempty"` // a linear model's form, as its flag spells it
	Kernel       string  `json:"kernel,omitempty"`
	Inducing     int     `json:"inducing,omitempty"`
	Nearest      int     `json:"nearest,omitempty"`

	Transformations []Transformation `json:"transformations,omitempty"`
	Hyperparameters []Hyperparameter `json:"hyperparameters"`
	Inputs          []Relevance      `json:"inputs,omitempty"` // of a GP, the most relevant first
	Notes           []string         `json:"notes"`

	// Coefficients come intercept first, then in column order. Their intervals hold the
	// probability Level. A GP has none.
	Coefficients  []Coefficient `json:"coefficients"`
	GroupEffects  []Coefficient `json:"group_effects,omitempty"`
	Smooths       []Smooth      `json:"smooths,omitempty"`
	Intervals     string        `json:"intervals"` // "model", or "robust" if they come from the sandwich
	Level         float64       `json:"level"`
	Exponentiated bool          `json:"exponentiated,omitempty"`

	// ActiveDimensions and Directions, strongest first, are those of a VDMGP or SPGP-DR.
	ActiveDimensions *int        `json:"active_dimensions,omitempty"`
	Directions       []Direction `json:"directions,omitempty"`

	Correction *Correction `json:"correction"` // nil if the posterior is the Gaussian fit's
	LOO        *LOO        `json:"loo"`
	Importance *Importance `json:"importance,omitempty"`
	Seconds    *Seconds    `json:"seconds,omitempty"` // nil for a loaded model
}

// Correction says how a posterior that is far from Gaussian was corrected.
type Correction struct {
	Method string `json:"method"`          // "quadrature", "hmc", "ep" for a Gaussian process, or "variances" for those of a constrained covariance
	Draws  int    `json:"draws,omitempty"` // under "quadrature", its weighted points
	// EffectiveDraws is the least, and RHat the greatest, among the coefficients and the hyperparameters. Only "hmc" has an RHat.
	EffectiveDraws float64 `json:"effective_draws,omitempty"`
	RHat           float64 `json:"r_hat,omitempty"`
	Gradients      int     `json:"gradients,omitempty"` // how often the density was evaluated
	Nodes          int     `json:"nodes,omitempty"`     // of the quadrature over each group's effects
}

// Likelihood names a model's likelihood. Its parameters are among the hyperparameters.
type Likelihood struct {
	Name string    `json:"name"`
	Link site.Link `json:"link"`
}

// Coefficient is the posterior of one coefficient.
type Coefficient struct {
	Name  string  `json:"name"`
	Mean  float64 `json:"mean"`
	SD    float64 `json:"sd"`
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
}

func convertCoefficients(list []model.Coefficient) []Coefficient {
	converted := make([]Coefficient, len(list))
	for i, c := range list {
		converted[i] = Coefficient(c)
	}
	return converted
}

// Hyperparameter is a named value, such as "group.g.scale". If it was integrated over, the value is its posterior
// median, and Lower and Upper are the limits of its interval; otherwise they are nil.
type Hyperparameter struct {
	Name    string   `json:"name"`
	Value   float64  `json:"value"`
	Lower   *float64 `json:"lower,omitempty"`
	Upper   *float64 `json:"upper,omitempty"`
	Learned bool     `json:"learned"`
}

// Relevance says how much a GP depends on one input. It is free of units.
type Relevance struct {
	Name      string  `json:"name"`
	Relevance float64 `json:"relevance"`
}

// Smooth is a penalised term, such as s(x) or ar1(t), with its effective degrees of freedom: 1 for a straight line.
type Smooth struct {
	Name string  `json:"name"`
	EDF  float64 `json:"edf"`
}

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
	checks, r := m.record.Checks, m.posterior.Mode.Report()
	s := &Summary{
		Model: m.record.Model, Target: m.recipe.Target.Name, Rows: m.record.Rows, Classes: m.recipe.Classes(),
		Likelihood: Likelihood{m.posterior.Mode.Site().Name(), m.traits.Link},
		Method:     r.Method, LogEvidence: m.logEvidence(), IsLowerBound: r.IsLowerBound, Converged: r.Converged, Evaluations: r.Evaluations,
		Covariance: r.Covariance, Kernel: r.Kernel, Inducing: r.Inducing, Nearest: r.Nearest, Hyperparameters: m.hyperparameters(level),
		Correction: (*Correction)(m.posterior.Correction), LOO: checks.LOO, Importance: checks.Importance,
		Coefficients: []Coefficient{}, Intervals: model.ModelIntervals, Level: level, Transformations: m.Transformations(),
	}
	if s.Correction == nil && r.Probes > 0 {
		s.Correction = &Correction{Method: "variances", Draws: r.Probes}
	}
	if r.Propagated {
		s.Correction = &Correction{Method: "ep"}
	}
	for _, input := range r.Inputs {
		s.Inputs = append(s.Inputs, Relevance(input))
	}
	for _, smooth := range r.Smooths {
		s.Smooths = append(s.Smooths, Smooth(smooth))
	}
	s.Notes = append([]string{}, slices.Concat(m.record.DataNotes, r.Notes, checks.Notes)...)
	if m.traits.Target == site.Binary && s.Classes != nil {
		s.Positive = s.Classes[1]
	}
	if m.seconds != nil {
		s.Seconds = new(*m.seconds)
	}
	if p, ok := m.posterior.Mode.(*model.Conditional); ok {
		if p.IsRobust() {
			s.Intervals = model.RobustIntervals
		}
		t := m.coefficients()
		s.Prior, s.Coefficients, s.GroupEffects = p.Prior(), convertCoefficients(t.Coefficients(level)), convertCoefficients(t.GroupEffects(level))
	}
	if p, ok := m.posterior.Mode.(*vdmgp.Conditional); ok {
		s.ActiveDimensions, s.Directions = new(p.ActiveDimensions()), directionsOf(p)
	}
	return s, nil
}

func (m *Model) logEvidence() float64 {
	return m.precisionEvidence() +
		userDensity(m.posterior.Mode.Report().LogEvidence+m.recipe.Transform.LogJacobian, m.record.Weight-m.record.Censored, m.recipe)
}

// hyperparameters lists the likelihood's and then the model's, with intervals of the given probability.
func (m *Model) hyperparameters(level float64) []Hyperparameter {
	list := m.likelihoodParameters()
	for _, h := range m.posterior.Mode.Report().Hyperparameters {
		list = append(list, Hyperparameter{Name: h.Name, Value: h.Value, Learned: h.Learned})
	}
	if d := m.posterior.Hyperparameters; d != nil {
		for k, interval := range d.Intervals(level) {
			if at := slices.IndexFunc(list, func(h Hyperparameter) bool { return h.Name == d.Readouts[k].Name }); at >= 0 {
				list[at].Value, list[at].Lower, list[at].Upper = interval.Median, &interval.Lower, &interval.Upper
			}
		}
	}
	return list
}

func (m *Model) likelihoodParameters() []Hyperparameter {
	list := []Hyperparameter{}
	if _, isLinear := m.posterior.Mode.(*model.Conditional); isLinear && m.traits.Target == site.Ordered {
		return list // its cut points are among the coefficients
	}
	for _, p := range m.posterior.Mode.Site().Rescale(m.recipe.TargetScale).Parameters() {
		if p.Varies {
			continue
		}
		if p.TargetUnits && !p.Learned {
			p.Value = withoutRounding(p.Value)
		}
		list = append(list, Hyperparameter{Name: "likelihood." + p.Name, Value: p.Value, Learned: p.Learned})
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
	if s.Model != "linear" || link != site.LogitLink && link != site.LogLink && link != site.CloglogLink && link != site.SoftmaxLink {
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
