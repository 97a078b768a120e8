package sensing

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/covar"
	"github.com/vgauss/vgauss/infer"
	panels "github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/rows"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/site"
)

// Model is what is known before measuring, and how to fit.
type Model struct {
	Filters []Filter
	Noise   float64 // the standard deviation of a measurement

	// Form is the covariance's. Nil takes the full one where that is quick, and else a chevron.
	Form   covar.Form
	Method infer.Method
	// Tolerance is the gain, in nats, that a fit may leave. Zero means 0.001.
	Tolerance float64
	infer.Control
}

// Filter puts one site, such as a Laplace or a Student-t with a given scale, on each row of an operator. A nil Operator
// stands for the coefficients themselves.
type Filter struct {
	Operator rows.Operator
	Site     site.Site
}

// ImageFilters returns the filters for an image stored row by row: one site on the differences between neighbouring
// pixels, and another on the Daubechies-4 wavelet coefficients.
func ImageFilters(height, width int, differences, wavelets site.Site) ([]Filter, error) {
	transform, err := rows.Daubechies4(height, width)
	if err != nil {
		return nil, err
	}
	return []Filter{{rows.Differences(height, width), differences}, {transform, wavelets}}, nil
}

// Matrix returns the operator of a's rows, which it does not copy if a is a mat.Dense. For an operator that is known only
// by its products, see [rows.Functions].
func Matrix(a mat.Matrix) rows.Operator { return operatorOf(panels.FromGonum(a)) }

func operatorOf(h panels.Matrix) rows.Operator {
	return panels.Exported{Operator: panels.NewOperator(dense.Serial, h)}
}

func (m *Model) check(d int) error {
	if !(m.Noise > 0) || math.IsInf(m.Noise, 1) {
		return fmt.Errorf("the noise must be a positive standard deviation, not %v", m.Noise)
	}
	if len(m.Filters) == 0 {
		return errors.New("the model has no filters")
	}
	for i, f := range m.Filters {
		switch {
		case f.Site == nil:
			return fmt.Errorf("filter %d has no site", i+1)
		case f.Site.NumFree() > 0:
			return fmt.Errorf("filter %d needs a given scale: the prior is not normalised, so none can be learned", i+1)
		case f.Operator == nil:
		default:
			if _, columns := f.Operator.Dims(); columns != d {
				return fmt.Errorf("filter %d has %d columns, and the measurements %d", i+1, columns, d)
			}
		}
	}
	return nil
}

func checkMeasurements(h rows.Operator, values []float64) error {
	notFinite := func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }
	if h == nil {
		return errors.New("there are no measurements")
	}
	n, d := h.Dims()
	if n != len(values) || n == 0 {
		return fmt.Errorf("there are %d measurements and %d values; both must be the same, and at least 1", n, len(values))
	}
	if i := slices.IndexFunc(values, notFinite); i >= 0 {
		return fmt.Errorf("the value of measurement %d is %v", i+1, values[i])
	}
	sums := make([]float64, n)
	h.Apply(sums, slices.Repeat([]float64{1}, d))
	if i := slices.IndexFunc(sums, notFinite); i >= 0 {
		return fmt.Errorf("the row of measurement %d is not finite", i+1)
	}
	return nil
}

// problem returns the measurements as the first term, and the filters as further terms. The first filter on the
// coefficients themselves becomes their prior, which costs no rows.
func (m *Model) problem(h rows.Operator, values []float64) infer.Problem {
	_, d := h.Dims()
	p := infer.Problem{Terms: []infer.Term{{Site: site.Gaussian(m.Noise), Operator: h, Y: values}}}
	for _, f := range m.Filters {
		if f.Operator == nil && p.Priors == nil {
			p.Priors = []infer.Prior{{Site: f.Site}}
		} else {
			p.Terms = append(p.Terms, infer.Term{Site: f.Site, Operator: f.operator(d)})
		}
	}
	return p
}

func (f Filter) operator(d int) rows.Operator {
	if f.Operator != nil {
		return f.Operator
	}
	identity := &panels.Sparse{Cols: d, Starts: make([]int, d+1), Index: make([]int32, d), Values: slices.Repeat([]float64{1}, d)}
	for j := range d {
		identity.Starts[j+1], identity.Index[j] = j+1, int32(j)
	}
	return operatorOf(identity)
}

func (m *Model) form(p infer.Problem, d int) covar.Form {
	const mostForFull, usualRows = 1024, 80
	switch {
	case m.Form != nil:
		return m.Form
	case len(p.Terms) == 1 || d <= mostForFull || m.Method.Lanczos > 0 || m.Method.Method == site.EP:
		return covar.Auto{}
	}
	return covar.Chevron{K: usualRows}
}
