package smooth

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// spline is s(x) and te(x, z): a product of cubic B-splines along each input, with the penalty ∫(∂²f/∂x²)² for each
// (O'Sullivan 1986; Wood 2006). A row has only four entries for each input, however many columns there are.
type spline struct {
	Margins []margin `json:"margins"` // the last varies fastest along the columns
}

// margin is the basis along one input.
type margin struct {
	K      int     `json:"k"` // 0 until the default is settled
	Cyclic bool    `json:"cyclic,omitempty"`
	Period float64 `json:"period,omitempty"`

	Low    float64   `json:"low"`
	Width  float64   `json:"width"`
	Breaks []float64 `json:"breaks"`
	Full   bool      `json:"full,omitempty"` // K is the number of distinct values

	splines *bsplines
}

const (
	leastK = 3
	// mostDense bounds the columns of a term whose prior is a dense matrix.
	mostDense = 2000
)

// defaultK has that of each margin, by the number of inputs.
var defaultK = [...]int{1: 20, 2: 8, 3: 5}

func (s *spline) Parse(c Call) error {
	n := len(c.Inputs)
	k, errK := c.wholes("k", n, leastK, mostDense)
	names, errBS := recycle("bs", c.Arguments["bs"].Strings, n)
	periods, errNumber := c.numbers("period")
	periods, errPeriod := recycle("period", periods, n)
	if err := cmp.Or(errK, errBS, errNumber, errPeriod); err != nil {
		return err
	}
	columns := 1
	for i, name := range names {
		m := margin{K: k[i], Cyclic: name == "cc" || name == "cp" || name == "" && periods[i] > 0, Period: periods[i]}
		switch {
		case name == "re":
			return errors.New("write a random effect as (1 | g)")
		case !m.Cyclic && !slices.Contains([]string{"", "tp", "cr", "ps", "bs"}, name) || c.Arguments["bs"].Numbers != nil:
			return errors.New(`bs must be "cr" for a cubic spline, or "cc" for a cyclic one`)
		case m.Period < 0 || c.Arguments["period"].Numbers != nil && slices.Max(periods) == 0:
			return errors.New("period must be above 0")
		case !m.Cyclic && m.Period > 0 && len(c.Arguments["period"].Numbers) == n:
			return errors.New(`only a cyclic spline, bs = "cc", has a period`)
		}
		s.Margins, columns = append(s.Margins, m), columns*cmp.Or(m.K, defaultK[n])
	}
	if columns > mostDense {
		return fmt.Errorf("k gives %d coefficients, and the limit is %d", columns, mostDense)
	}
	return nil
}

func (s *spline) Learn(d *Data) error {
	for i := range s.Margins {
		if err := s.Margins[i].learn(d, i, defaultK[len(s.Margins)]); err != nil {
			return err
		}
	}
	return nil
}

func (m *margin) learn(d *Data, input, usual int) error {
	const bins = 251
	k := cmp.Or(m.K, usual)
	whole, distinct := d.Whole(input), d.Distinct(k, input)
	switch {
	case whole.Rows == 0:
		return nil
	case distinct != nil && len(distinct) < leastK:
		return fmt.Errorf("a curve needs %d distinct values of %.60q, and there are only %d", leastK, d.Inputs[input], len(distinct))
	case distinct != nil && len(distinct) < m.K:
		return fmt.Errorf("k = %d is above the %d distinct values of %.60q", m.K, len(distinct), d.Inputs[input])
	case distinct != nil:
		k, m.Full = len(distinct), true
	}
	m.K, m.Low, m.Width = k, whole.Low, whole.High-whole.Low
	if m.Cyclic {
		m.Width, m.Breaks = cmp.Or(m.Period, m.Width), spread([]float64{1}, k)
		return nil
	}
	// Knots as dense as the root of the rows' density serve a skewed input, and still leave none of its range bare.
	var density []float64
	for _, b := range d.Histogram(input, whole.Low, whole.High, bins) {
		density = append(density, math.Sqrt(b.Weight))
	}
	if density != nil {
		simd.Affine(density, 1, density, simd.Sum(density)/(4*bins))
		m.Breaks = spread(density, k+1-m.order())
	}
	return nil
}

// spread divides [0, 1] into so many intervals of equal mass, under a density given in equal bins.
func spread(density []float64, intervals int) []float64 {
	breaks, total, bin, passed := []float64{0}, simd.Sum(density), 0, 0.0
	for i := 1; i < intervals; i++ {
		mass := total * float64(i) / float64(intervals)
		for ; passed+density[bin] < mass; bin++ {
			passed += density[bin]
		}
		breaks = append(breaks, (float64(bin)+(mass-passed)/density[bin])/float64(len(density)))
	}
	return append(breaks, 1)
}

// order is 4, but three values can only be a parabola.
func (m *margin) order() int { return min(m.K, 4) }

func (s *spline) Prepare(inputs int) bool {
	columns := 1
	for i := range s.Margins {
		m := &s.Margins[i]
		if columns *= m.K; m.K < leastK || m.K > mostDense || len(m.Breaks) > m.K+1 || !rising(m.Breaks) || !isScale(m.Width) {
			return false
		}
		if m.splines = newBSplines(m.Breaks, m.order(), 2, m.Cyclic); m.splines.count != m.K {
			return false
		}
	}
	return len(s.Margins) == inputs && columns <= mostDense
}

// isScale reports whether x is positive, and may be multiplied and divided by.
func isScale(x float64) bool { return x > 1e-300 && x < 1e300 }

func (s *spline) Size() (columns, entries int) {
	columns, entries = 1, 1
	for _, m := range s.Margins {
		columns, entries = columns*m.K, entries*m.order()
	}
	return columns, entries
}

func (s *spline) Fill(index []int32, values []float64, at Points, scratch *rows.Scratch) {
	m := &s.Margins[0]
	m.splines.fill(index, values, at.X[0], m.Low, m.Width, scratch)
	for input, entries := 1, m.order(); input < len(s.Margins); input++ {
		m = &s.Margins[input]
		n := m.order()
		columns, factors := scratch.Index(at.Len*n), scratch.Floats(at.Len*n)
		m.splines.fill(columns, factors, at.X[input], m.Low, m.Width, scratch)
		for e := at.Len*entries - 1; e >= 0; e-- { // backwards, since each entry becomes n in place
			column, value, own := index[e]*int32(m.K), values[e], e/entries*n
			for j := range n {
				index[e*n+j], values[e*n+j] = column+columns[own+j], value*factors[own+j]
			}
		}
		entries *= n
	}
}

func (s *spline) Traits() Traits {
	return Traits{Centred: true, Truncated: slices.ContainsFunc(s.Margins, func(m margin) bool { return !m.Full })}
}

// integrals are those of a margin's splines. Means are taken with equal mass in each interval.
type integrals struct {
	products  dense.Matrix // the mean of Bᵢ·Bⱼ
	roughness dense.Matrix // ∫Bᵢ″·Bⱼ″, scaled so that the curve less its line has a prior variance of about 1
	smooth    dense.Matrix // what the roughness leaves free, as rows: the mean, and the slope per deviation of the input
}

func (m *margin) integrate() integrals {
	const points = 4 // exact for these polynomials
	pieces := len(m.Breaks) - 1
	u, du := make([]float64, points*pieces), make([]float64, points*pieces)
	mass, values, bends := make([]float64, len(u)), dense.New(len(u), m.K), dense.New(len(u), m.K)
	for p := range pieces {
		quad.Legendre{}.FixedLocations(u[p*points:][:points], du[p*points:][:points], m.Breaks[p], m.Breaks[p+1])
		for i := p * points; i < (p+1)*points; i++ {
			mass[i] = du[i] / (m.Breaks[p+1] - m.Breaks[p]) / float64(pieces)
			copy(values.Row(i), m.splines.derivatives(0, p+1, u[i]))
			copy(bends.Row(i), m.splines.derivatives(2, p+1, u[i]))
		}
	}
	simd.Affine(u, 1, u, -simd.Dot(mass, u))
	deviation := math.Sqrt(simd.Dot3(mass, u, u))
	// Twice-integrated white noise on a length L has the variance L³/420 about its line, and L³/720 on a circle.
	free, variance := 2, 1.0/420
	if m.Cyclic {
		free, variance = 1, 1.0/720
	}
	in := integrals{dense.New(m.K, m.K), dense.New(m.K, m.K), dense.New(2, m.K)}
	dense.Serial.SyrkWeighted(1, values.T(), mass, 0, in.products)
	dense.Serial.SyrkWeighted(variance*math.Pow(math.Sqrt(12)*deviation, 3), bends.T(), du, 0, in.roughness)
	in.products.MirrorLower()
	in.roughness.MirrorLower()
	dense.Serial.Gemv(1, values.T(), mass, 0, in.smooth.Row(0))
	simd.Mul(u, u, mass)
	dense.Serial.Gemv(1/deviation, values.T(), u, 0, in.smooth.Row(1))
	in.smooth = in.smooth.View(0, 0, free, m.K)
	return in
}

// Prior gives what no penalty touches, such as a straight line, the weak prior of an ordinary coefficient.
func (s *spline) Prior(setting Setting) Prior {
	p := &penalties{Setting: setting}
	products, smooth := dense.Identity(1), dense.Identity(1)
	for i := range s.Margins {
		in := s.Margins[i].integrate()
		for k := range p.parts {
			p.parts[k] = kronecker(p.parts[k], in.products)
		}
		p.parts = append(p.parts, kronecker(products, in.roughness))
		products, smooth = kronecker(products, in.products), kronecker(smooth, in.smooth)
	}
	smooth.Scale(1 / (WeakScale * setting.Unit))
	simd.Scale(smooth.Row(0), 1/setting.Level, setting.Means)
	p.fixed = products
	dense.Serial.Gemm(1, smooth.T(), smooth, 0, p.fixed)
	return p
}

func kronecker(a, b dense.Matrix) dense.Matrix {
	c := dense.New(a.Rows*b.Rows, a.Cols*b.Cols)
	for i := range c.Rows {
		for j := range a.Cols {
			simd.Scale(c.Row(i)[j*b.Cols:][:b.Cols], a.At(i/b.Rows, j), b.Row(i%b.Rows))
		}
	}
	return c
}
