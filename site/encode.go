package site

import (
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// MaxClasses is the most classes that a stored site may have.
const MaxClasses = 100_000

// ErrCustom is the error from encoding a site made from a Go function.
var ErrCustom = errors.New("a site made from a Go function cannot be saved or sent to another process")

func init() { gob.RegisterName("vgauss.site", &member{}) }

// Stored holds a Site in a struct that is read from JSON, which cannot fill an
// interface. A bare Site needs no wrapper to be written as JSON, nor for gob.
type Stored struct{ Site Site }

// MarshalJSON writes the site's name and parameters.
func (s Stored) MarshalJSON() ([]byte, error) { return json.Marshal(s.Site) }

// UnmarshalJSON reads and validates what MarshalJSON wrote.
func (s *Stored) UnmarshalJSON(data []byte) error {
	var m *member
	if err := json.Unmarshal(data, &m); err != nil {
		return err
	}
	s.Site = nil
	if m != nil {
		s.Site = m
	}
	return nil
}

type record struct {
	Name       string      `json:"name"`
	Classes    int         `json:"classes,omitempty"`
	Parameters []Parameter `json:"parameters,omitempty"`
	Censored   bool        `json:"censored,omitempty"`
	Baseline   *Baseline   `json:"baseline,omitempty"`
	Strata     []Baseline  `json:"strata,omitempty"` // after the first
}

func (m *member) MarshalJSON() ([]byte, error) {
	if familyNamed(m.Name()) == nil {
		return nil, ErrCustom
	}
	baseline, strata := m.baselines()
	return json.Marshal(record{m.Name(), m.classes, m.parameters, m.censored, baseline, strata})
}

func (m *member) UnmarshalJSON(data []byte) error {
	var r record
	if err := json.Unmarshal(data, &r); err != nil {
		return err
	}
	f := familyNamed(r.Name)
	if f == nil {
		return fmt.Errorf("unknown site %q", r.Name)
	}
	parameters, err := r.parametersOf(f)
	if err != nil {
		return fmt.Errorf("site %s: %w", r.Name, err)
	}
	*m = *f.member(parameters, r.Classes)
	if r.Baseline != nil && f == coxFamily {
		fitted, err := Cox(append([]Baseline{*r.Baseline}, r.Strata...)...)
		if err != nil {
			return err
		}
		*m = *fitted.concrete()
	}
	if r.Censored && bracketOf(m.density, 0, 1) == nil {
		return fmt.Errorf("site %s cannot be censored", r.Name)
	}
	m.censored = r.Censored
	return nil
}

func (r record) parametersOf(f *family) ([]Parameter, error) {
	parameters := slices.Clone(f.parameters)
	if f.classParameters != nil && r.Classes >= 2 && r.Classes <= MaxClasses {
		parameters = f.classParameters(r.Classes)
	} else if r.Classes != f.traits.Classes {
		return nil, fmt.Errorf("it cannot have %d classes", r.Classes)
	}
	if len(r.Parameters) != len(parameters) {
		return nil, fmt.Errorf("%d parameters, want %d", len(r.Parameters), len(parameters))
	}
	for i, stored := range r.Parameters {
		p := &parameters[i]
		if stored.Name != p.Name {
			return nil, fmt.Errorf("parameter %q, want %q", stored.Name, p.Name)
		}
		p.assign(stored)
		if p.Varies = stored.Varies; p.Varies && (p.Learned || !slices.Contains(PredictorNames(), p.Name)) {
			return nil, fmt.Errorf("%s cannot have a predictor", p.Name)
		}
		if err := p.check(); err != nil {
			return nil, err
		}
		if p.domain == ascending && p.Value <= parameters[i-1].Value {
			return nil, fmt.Errorf("%s is not above %s", p.Name, parameters[i-1].Name)
		}
	}
	return parameters, nil
}

func (m *member) GobEncode() ([]byte, error) { return m.MarshalJSON() }

func (m *member) GobDecode(data []byte) error { return m.UnmarshalJSON(data) }
