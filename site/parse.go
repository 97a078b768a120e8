package site

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/spec"
)

// Parse reads a site such as "student_t(df=4, scale=0.1)". A parameter that is
// given is fixed, and one left out is learned, except that df defaults to 4 and
// q is required. "normal" is another name for "gaussian". Errors are *spec.Error.
func Parse(text string) (Site, error) {
	call, err := spec.Parse(text)
	if err != nil {
		return nil, err
	}
	f := familyNamed(call.Name)
	if call.Name == "normal" {
		f = gaussianFamily
	}
	if f == nil {
		return nil, spec.Unknown("likelihood", call.Name, Names())
	}
	parameters := slices.Clone(f.parameters)
	names := make([]string, len(parameters))
	for i, p := range parameters {
		names[i] = p.Name
	}
	if err := call.Allow(names...); err != nil {
		return nil, err
	}
	for i := range parameters {
		if err := parameters[i].read(call); err != nil {
			return nil, err
		}
	}
	if f.classParameters != nil {
		return f.member(f.classParameters(f.traits.Classes), f.traits.Classes), nil
	}
	return f.member(parameters, f.traits.Classes), nil
}

// read fixes p at the value that call gives it, if any.
func (p *Parameter) read(call spec.Call) error {
	value, given, err := call.Number(p.Name, "a number", func(float64) bool { return true })
	switch {
	case err != nil:
		return err
	case given:
		p.Value, p.Learned = value, false
	case math.IsNaN(p.Value):
		return spec.Errorf("%s needs %s, as in %[1]s(%[2]s=0.9)", call.Name, p.Name)
	}
	if err := p.check(); err != nil {
		return spec.Errorf("%s: %v", call.Name, err)
	}
	return nil
}
