package bridge

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/report"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

const usualLevel = 0.95

// description is what an estimator must know of its model.
type description struct {
	Model         string   `json:"model"`
	Likelihood    string   `json:"likelihood"`
	Response      string   `json:"response"`       // the target's column
	TargetColumns []string `json:"target_columns"` // those of Observed that the target reads
	Classes       []string `json:"classes"`
	Inputs        []string `json:"inputs"`
	Trials        []string `json:"trials"`   // those of Observed that give the trials
	Observed      []string `json:"observed"` // the columns that only fitting and scoring read
	Text          []string `json:"text"`     // those of both lists that hold labels
	Features      int      `json:"features"`
	IndexBase     string   `json:"index_base"`
	Missing       string   `json:"missing"`
	Directions    int      `json:"directions"`
	LogEvidence   float64  `json:"log_evidence"`
	Converged     bool     `json:"converged"`
	Censored      bool     `json:"censored"`
}

// keep holds a new model, and describes it.
func (r *request) keep(m *vgauss.Model) (result, error) {
	s, err := m.Summary(usualLevel)
	if err != nil {
		return result{}, err
	}
	d := description{
		Model: s.Model, Likelihood: s.Likelihood.Name, Response: s.Target, Classes: m.Classes(), Text: []string{},
		IndexBase: m.Conventions().IndexBase, Missing: m.Missing(), TargetColumns: []string{s.Target},
		Features: m.Features(), Directions: len(s.Directions), LogEvidence: s.LogEvidence, Converged: s.Converged, Censored: m.Traits().Censored,
	}
	names := []string{}
	for _, input := range m.Inputs(true) {
		if names = append(names, input.Name); input.Kind == table.Text {
			d.Text = append(d.Text, input.Name)
		}
	}
	d.Trials = append([]string{}, m.TrialColumns()...)
	predictors := len(m.Inputs(false))
	d.Inputs, d.Observed = names[:predictors], names[predictors:]
	if !slices.Contains(names, d.Response) { // it is a function of the last column
		d.Response = names[len(names)-1]
		d.TargetColumns = slices.DeleteFunc(columnsOf(s.Target), func(name string) bool { return !slices.Contains(d.Observed, name) })
	}
	held.Store(r.Into, m)
	return result{value: d}, nil
}

func (r *request) decode(context.Context) (result, error) {
	m, err := vgauss.Decode(r.buffers[0])
	if err != nil {
		return result{}, err
	}
	return r.keep(m)
}

func (r *request) encode(context.Context) (result, error) {
	var content bytes.Buffer
	err := r.model().Write(&content)
	return result{body: [][]byte{content.Bytes()}}, err
}

func (r *request) save(context.Context) (result, error) {
	if err := r.model().Save(r.Path); err != nil {
		return result{}, systemError{err}
	}
	return result{}, nil
}

func (r *request) summary(context.Context) (result, error) {
	s, err := r.model().Summary(r.Level)
	if err == nil && r.Exponentiate {
		err = s.Exponentiate()
	}
	if err != nil {
		return result{}, err
	}
	text := strings.ReplaceAll(report.Summary(s), "--json lists all", "as_dict() lists all")
	for i, note := range s.Notes {
		s.Notes[i] = inPython(note)
	}
	return described(text, s, s.Notes), nil
}

// coefficients gives a linear model's intercepts or cut points, and the names of the rest. The
// body has their means and then their deviations, a softmax's class after class.
func (r *request) coefficients(context.Context) (result, error) {
	m := r.model()
	s, err := m.Summary(usualLevel)
	if err != nil {
		return result{}, err
	}
	prefixes := []string{""}
	if m.Traits().Target == site.Categorical {
		prefixes = slices.Clone(m.Classes())
		for k := range prefixes {
			prefixes[k] += ":"
		}
	}
	cuts := 0
	if m.Traits().Target == site.Ordered {
		cuts = len(m.Classes()) - 1
	}
	names, intercepts, means, deviations := []string{}, []float64{}, []float64{}, []float64{}
	for i, c := range s.Coefficients {
		class := i * len(prefixes) / len(s.Coefficients)
		name := strings.TrimPrefix(c.Name, prefixes[class])
		if i < cuts || name == "(intercept)" {
			intercepts = append(intercepts, c.Mean)
			continue
		}
		if means, deviations = append(means, c.Mean), append(deviations, c.SD); class == 0 {
			names = append(names, name)
		}
	}
	value := map[string]any{"names": names, "intercepts": intercepts, "outputs": len(prefixes)}
	return result{value, [][]byte{cast[byte](means), cast[byte](deviations)}}, nil
}
