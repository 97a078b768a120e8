package site

import (
	"fmt"
	"math"
	"slices"
)

// Parameter is one named number of a site.
type Parameter struct {
	Name    string  `json:"name"`
	Value   float64 `json:"value"`
	Learned bool    `json:"learned"`
	// Lower and Upper bound a learned value; for an ordinal cut point after the
	// first, they bound its distance from the one before.
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
	// TargetUnits says that the value is in the target's units.
	TargetUnits bool `json:"-"`

	// Varies says that it has a predictor of its own, and so no one value; see [Vary].
	Varies bool `json:"varies,omitempty"`

	domain  domain
	origin  float64 // of a fraction
	passing bool    // see member
}

// domain is the set of a parameter's values, and so its unconstrained form.
type domain int

const (
	positive    domain = iota // optimised as its logarithm
	anyReal                   // as it is
	ascending                 // as the logarithm of its gap from the one before
	fraction                  // within 1 above its origin, as log odds
	probability               // never learned
	freedom                   // never learned
)

// scaleRange bounds a learned scale to within this factor of the target's
// spread, so that noise-free data leave a finite precision.
const scaleRange = 1e6

// scaleParameter is a learned scale for a target of spread 1.
var scaleParameter = Parameter{
	Name: "scale", Value: 1, Learned: true, Lower: 1 / scaleRange, Upper: scaleRange, TargetUnits: true,
}

// maxMagnitude keeps a parameter's square, and that square's inverse, finite.
const maxMagnitude = 1e150

func (p Parameter) check() error {
	switch {
	case p.domain == probability && !(p.Value > 0 && p.Value < 1):
		return fmt.Errorf("%s must lie between 0 and 1, not %v", p.Name, p.Value)
	case p.domain == fraction && !(p.Value > p.origin && p.Value < p.origin+1):
		return fmt.Errorf("%s must lie between %v and %v, not %v", p.Name, p.origin, p.origin+1, p.Value)
	case p.domain == freedom && !(p.Value >= 0.1 && p.Value <= 1e12):
		return fmt.Errorf("%s must lie between 0.1 and 1e12, not %v", p.Name, p.Value)
	case p.domain == positive && !(p.Value > 0):
		return fmt.Errorf("%s must be above 0, not %v", p.Name, p.Value)
	case !(math.Abs(p.Value) <= maxMagnitude) || p.domain == positive && p.Value < 1/maxMagnitude:
		return fmt.Errorf("%s is out of range: %v", p.Name, p.Value)
	}
	return nil
}

func indexOf(parameters []Parameter, name string) int {
	return slices.IndexFunc(parameters, func(p Parameter) bool { return p.Name == name })
}

func (m *member) Parameters() []Parameter { return slices.Clone(m.parameters) }

func (m *member) Parameter(name string) (Parameter, bool) {
	if i := indexOf(m.parameters, name); i >= 0 {
		return m.parameters[i], true
	}
	return Parameter{}, false
}

// edit is m after a change to a copy of its parameters.
func (m *member) edit(change func(p []Parameter)) *member {
	if len(m.parameters) == 0 {
		return m
	}
	parameters := m.Parameters()
	change(parameters)
	edited := m.family.member(parameters, m.classes)
	edited.censored = m.censored
	return edited
}

// assign copies what a caller may change; bounds left at zero stay as they were.
func (p *Parameter) assign(from Parameter) {
	p.Value, p.Learned = from.Value, from.Learned && p.domain < probability
	if from.Lower != 0 {
		p.Lower = from.Lower
	}
	if from.Upper != 0 {
		p.Upper = from.Upper
	}
}

func (m *member) With(replacement Parameter) Site {
	i := indexOf(m.parameters, replacement.Name)
	if i < 0 {
		panic(misuse("%s has no parameter %q", m.Name(), replacement.Name))
	}
	return m.edit(func(p []Parameter) {
		p[i].assign(replacement)
		for j := i + 1; j < len(p) && p[j].domain == ascending; j++ {
			p[j].Value += p[i].Value - m.parameters[i].Value
		}
	})
}

func (m *member) Fixed() Site {
	return m.edit(func(p []Parameter) {
		for i := range p {
			p[i].Learned = false
		}
	})
}

func (m *member) Rescale(factor float64) Site {
	return m.edit(func(p []Parameter) {
		for i := range p {
			if p[i].TargetUnits && !p[i].Varies {
				p[i].Value *= factor
				p[i].Lower *= factor
				p[i].Upper *= factor
			}
		}
	})
}

func (m *member) NumFree() int {
	n := 0
	for _, p := range m.parameters {
		if p.Learned {
			n++
		}
	}
	return n
}

func (m *member) Free() (theta, lower, upper []float64) {
	for i, p := range m.parameters {
		if !p.Learned {
			continue
		}
		if p.domain == ascending {
			p.Value -= m.parameters[i-1].Value
		}
		if p.domain == fraction {
			p.Value, p.Lower, p.Upper = logit(p.Value-p.origin), logit(p.Lower-p.origin), logit(p.Upper-p.origin)
		} else if p.domain != anyReal {
			p.Value, p.Lower, p.Upper = math.Log(p.Value), math.Log(p.Lower), math.Log(p.Upper)
		}
		theta, lower, upper = append(theta, p.Value), append(lower, p.Lower), append(upper, p.Upper)
	}
	return theta, lower, upper
}

func (m *member) WithFree(theta []float64) Site {
	if len(theta) != m.NumFree() {
		panic(misuse("%s has %d free parameters, not %d", m.Name(), m.NumFree(), len(theta)))
	}
	if len(theta) == 0 {
		return m
	}
	return m.edit(func(p []Parameter) {
		for i := range p {
			if !p[i].Learned {
				continue
			}
			switch p[i].domain {
			case anyReal:
				p[i].Value = theta[0]
			case fraction:
				p[i].Value = p[i].origin + sigmoid(theta[0])
			case ascending:
				p[i].Value = p[i-1].Value + math.Exp(theta[0])
			default:
				p[i].Value = math.Exp(theta[0])
			}
			theta = theta[1:]
		}
	})
}

// Fraction reports whether p lies between origin and origin + 1, and is optimised as log odds.
func (p Parameter) Fraction() (origin float64, ok bool) { return p.origin, p.domain == fraction }
