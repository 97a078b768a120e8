package smooth

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// regression is ns(x, df) and bs(x, df), with the very columns of R's: the B-splines but the first, on knots at quantiles.
// Those of a natural spline are then combined so that they do not bend at the boundary.
type regression struct {
	Natural  bool      `json:"natural,omitempty"`
	Degree   int       `json:"degree"`
	Columns  int       `json:"columns"`
	Knots    []float64 `json:"knots"`
	Boundary []float64 `json:"boundary"`

	splines *bsplines
	combine dense.Matrix // a row of the columns for each spline
}

const (
	mostRegression = 200
	mostDegree     = 7
)

// inner returns the number of knots within the boundary.
func (r *regression) inner() int {
	if r.Natural {
		return r.Columns - 1
	}
	return r.Columns - r.Degree
}

func (r *regression) Parse(c Call) error {
	degree, errDegree := c.whole("degree", 1, mostDegree)
	r.Degree = cmp.Or(degree, 3)
	least := -r.inner()
	df, errDF := c.whole("df", least, mostRegression)
	knots, errKnots := c.numbers("knots")
	boundary, errBoundary := c.numbers("Boundary.knots")
	r.Knots, r.Boundary, r.Columns = slices.Sorted(slices.Values(knots)), boundary, cmp.Or(df, least+len(knots))
	switch err := cmp.Or(errDegree, errDF, errKnots, errBoundary); {
	case err != nil:
		return err
	case df > 0 && knots != nil:
		return errors.New("give df or knots, not both")
	case r.Columns > mostRegression:
		return fmt.Errorf("it has more than the limit of %d columns", mostRegression)
	case boundary != nil && (len(boundary) != 2 || boundary[0] >= boundary[1]):
		return errors.New("its Boundary.knots must be a lower and a higher number, as in c(0, 10)")
	}
	return nil
}

func (r *regression) Learn(d *Data) error {
	whole, distinct := d.Whole(0), d.Distinct(r.Columns, 0)
	if d.Waiting() {
		return nil
	}
	if distinct != nil {
		return fmt.Errorf("its %d columns need more than the %d distinct values of %.60q", r.Columns, len(distinct), d.Inputs[0])
	}
	if r.Boundary == nil {
		r.Boundary = []float64{whole.Low, whole.High}
	}
	fault := errors.New("its knots must differ, and lie strictly within the boundary")
	if len(r.Knots) < r.inner() {
		knots := make([]float64, r.inner())
		for i := range knots {
			knots[i] = d.Quantile(0, r.Boundary[0], r.Boundary[1], float64(i+1)/float64(len(knots)+1))
		}
		if d.Waiting() {
			return nil
		}
		r.Knots, fault = knots, fmt.Errorf("so many values of %.60q are equal that knots at its quantiles coincide: give knots = c(…), or a lower df", d.Inputs[0])
	}
	if !rising(r.breaks()) {
		return fault
	}
	return nil
}

func (r *regression) width() float64 { return r.Boundary[1] - r.Boundary[0] }

func (r *regression) breaks() []float64 {
	breaks := []float64{0}
	for _, knot := range r.Knots {
		breaks = append(breaks, (knot-r.Boundary[0])/r.width())
	}
	return append(breaks, 1)
}

func (r *regression) Prepare(int) bool {
	if r.Degree < 1 || r.Degree > mostDegree || r.Natural && r.Degree != 3 || r.Columns > mostRegression || len(r.Knots) != r.inner() ||
		len(r.Boundary) != 2 || !isScale(r.width()) || !rising(r.breaks()) {
		return false
	}
	beyond := r.Degree + 1
	if r.Natural {
		beyond = 2
	}
	r.splines = newBSplines(r.breaks(), r.Degree+1, beyond, false)
	n := r.splines.count
	r.combine = dense.Identity(n)
	if r.Natural {
		// Two of Householder's reflections take the second derivatives at the ends into columns 1 and 2, which are dropped.
		ends := [][]float64{r.splines.derivatives(2, 1, 0), r.splines.derivatives(2, len(r.Knots)+1, 1)}
		ends[0][3], ends[1][n-4] = 0, 0 // exactly, or rounding would choose the sign of a reflection
		for k, v := range ends {
			clear(v[:k+1])
			v[k+1] += math.Copysign(math.Sqrt(simd.Dot(v, v)), v[k+1])
			reflect := func(x []float64) { simd.Axpy(x, -2*simd.Dot(v, x)/simd.Dot(v, v), v) }
			for i := range n {
				reflect(r.combine.Row(i))
			}
			if k == 0 {
				reflect(ends[1])
			}
		}
	}
	r.combine = r.combine.View(0, n-r.Columns, n, r.Columns)
	return true
}

func (r *regression) Size() (columns, entries int) { return r.Columns, r.Columns }

func (r *regression) Fill(index []int32, values []float64, at Points, scratch *rows.Scratch) {
	n := r.splines.order
	splines, weights := scratch.Index(at.Len*n), scratch.Floats(at.Len*n)
	r.splines.fill(splines, weights, at.X[0], r.Boundary[0], r.width(), scratch)
	for i := range at.Len {
		for j := range r.Columns {
			sum := 0.0
			for e := i * n; e < (i+1)*n; e++ {
				sum += weights[e] * r.combine.At(int(splines[e]), j)
			}
			index[i*r.Columns+j], values[i*r.Columns+j] = int32(j), sum
		}
	}
}
