package solve

import (
	"fmt"

	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
)

// Method is a way to approximate the posterior. The zero value is G-KL.
type Method struct {
	site.Rule
	// Lanczos, if above zero, makes the local bound take its variances from so many Lanczos
	// vectors. The result is then no bound.
	Lanczos int
}

var methodNames = []string{"gkl", "laplace", "vb", "ep"}

// ParseMethod reads "gkl", "laplace", "vb(k)" or "ep(power)". The empty text is "gkl".
func ParseMethod(text string) (Method, error) {
	var m Method
	if text == "" {
		return m, nil
	}
	call, err := spec.Parse(text)
	if err != nil {
		return m, err
	}
	var arguments []string
	switch call.Name {
	case "gkl":
	case "laplace":
		m.Method = site.LaplaceMethod
	case "vb":
		m.Method, arguments = site.LocalBound, []string{"k"}
		m.Lanczos, err = call.Count("k", 0)
	case "ep":
		m.Method, arguments = site.EP, []string{"power"}
		m.Power, _, err = call.Number("power", "above 0 and at most 1", func(v float64) bool { return v > 0 && v <= 1 })
	default:
		err = spec.Unknown("method", call.Name, methodNames)
	}
	if err != nil {
		return m, err
	}
	return m, call.Allow(arguments...)
}

// String spells the method as ParseMethod reads it.
func (m Method) String() string {
	switch {
	case m.Lanczos > 0:
		return fmt.Sprintf("vb(k=%d)", m.Lanczos)
	case m.Method == site.EP && m.Power != 0:
		return fmt.Sprintf("ep(power=%v)", m.Power)
	}
	return m.Method.String()
}

// IsBound reports whether the method's evidence is a lower bound.
func (m Method) IsBound() bool { return m.Rule.IsBound() && m.Lanczos == 0 }

// learns reports whether the evidence's gradient in the hyperparameters is its partial derivative.
func (m Method) learns() bool { return m.Method != site.LaplaceMethod && m.Lanczos == 0 }

// Check says why the method has no meaning for s, or returns nil.
func (m Method) Check(s site.Site) error {
	if err := m.Rule.Check(s); err != nil {
		return spec.Errorf("%v", err)
	}
	return nil
}
