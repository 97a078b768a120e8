package site

import (
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/vgauss/vgauss/internal/simd"
)

// Ordinal is the proportional-odds likelihood P(y < k) = σ(cutₖ − f) of classes
// 0 to classes−1. Its parameters are "cut1", "cut2", …. The first is fixed at 0,
// since an intercept does its work; a model without one should learn it too (see
// Site.With). The others are learned.
func Ordinal(classes int) Site { return ordinalFamily.fixed().WithClasses(classes) }

var ordinalFamily = &family{
	name:            "ordinal",
	traits:          Traits{Link: LogitLink, Target: Ordered, LogConcave: true},
	classParameters: cutPoints,
	density: func(p []Parameter) density {
		d := &ordinal{classes: make([]class, len(p)+1)}
		for k := range d.classes {
			c := class{lower: math.Inf(-1), upper: math.Inf(1)}
			if k > 0 {
				c.lower = p[k-1].Value
			}
			if k < len(p) {
				c.upper, c.learned = p[k].Value, p[k].Learned
			}
			c.constant = math.Log(-math.Expm1(c.lower - c.upper))
			d.classes[k] = c
		}
		return d
	},
	start: startCuts,
}

func cutPoints(classes int) []Parameter {
	p := make([]Parameter, max(classes-1, 0))
	for k := range p {
		p[k] = Parameter{Name: "cut" + strconv.Itoa(k+1), Value: float64(k), Learned: true, Lower: 1e-6, Upper: 1e3, domain: ascending}
	}
	if len(p) > 0 {
		p[0] = Parameter{Name: "cut1", Lower: -1e3, Upper: 1e3, domain: anyReal}
	}
	return p
}

// startCuts matches the classes' shares, each with half a row added.
func startCuts(s summary, p []Parameter) (f float64) {
	total, below := s[sumWeight]+0.5*float64(len(p)+1), 0.0
	for k := range p {
		below += s[sumClasses+k] + 0.5
		if k == 0 && p[0].Learned {
			f = s.meanOffset()
		} else if k == 0 {
			f = p[0].Value - logit(below/total)
		}
		p[k].Value = f + logit(below/total)
	}
	return f - s.meanOffset()
}

// ordinal is two logistic sites, since
// σ(upper − f) − σ(lower − f) = σ(upper − f)·σ(f − lower)·(1 − e^(lower − upper)).
type ordinal struct{ classes []class }

type class struct {
	lower, upper float64 // infinite at the ends
	constant     float64
	learned      bool // of upper
}

// sides adds up a rule's results for the class's two logistic sites.
func (d *ordinal) sides(y, m float64, rule func(m float64) expectation) expectation {
	c := d.classes[int(y)]
	e := expectation{value: c.constant}
	if y > 0 {
		e = e.plus(1, rule(m-c.lower))
	}
	if int(y) < len(d.classes)-1 {
		e = e.plus(1, rule(c.upper-m).mirrored())
	}
	return e
}

var success = logistic{}.observe(1, 1)

func (d *ordinal) observe(y, _ float64) observation {
	c := d.classes[int(y)]
	o := observation{y: y, centre: (c.lower + c.upper) / 2, width: success.width}
	if y == 0 {
		o.centre = c.upper
	} else if int(y) == len(d.classes)-1 {
		o.centre = c.lower
	}
	return o
}

func (d *ordinal) log(o observation, f float64) float64 {
	c := d.classes[int(o.y)]
	return c.constant - softplus(c.lower-f) - softplus(f-c.upper)
}

func (d *ordinal) derivatives(o observation, f float64) expectation {
	return d.sides(o.y, f, func(f float64) expectation { return logistic{}.derivatives(success, f) })
}

func (d *ordinal) localBound(o observation, m, v float64) expectation {
	return d.sides(o.y, m, func(m float64) expectation { return logistic{}.localBound(success, m, v) })
}

// expect leaves ∂I/∂upper, without the constant's part, in the workspace for addGradient.
func (d *ordinal) expect(b Batch, out Terms, w *workspace) {
	n, last := len(b.Mean), len(d.classes)-1
	above, below, byUpper := w.column(softplusColumns, n), w.column(softplusColumns+1, n), w.zeros(softplusColumns+2, n)
	for i, m := range b.Mean {
		c := &d.classes[int(b.Y[i])]
		above[i], below[i] = m-c.lower, c.upper-m
		out.set(i, expectation{value: c.constant})
	}
	s := expectSoftplus(above, b.Variance, w)
	for i, y := range b.Y[:n] {
		if y > 0 {
			out.set(i, out.row(i).plus(1, s.logSigmoid(i, above[i])))
		}
	}
	s = expectSoftplus(below, b.Variance, w)
	for i, y := range b.Y[:n] {
		if int(y) < last {
			e := s.logSigmoid(i, below[i])
			out.set(i, out.row(i).plus(1, e.mirrored()))
			byUpper[i] = e.slope
		}
	}
	if b.Weight != nil {
		simd.Mul(byUpper, byUpper, b.Weight)
	}
}

// addGradient goes from the last cut down: a free parameter moves its own cut
// and each learned cut that follows it.
func (d *ordinal) addGradient(b Batch, out Terms, w *workspace) {
	k := len(d.classes)
	w.perClass = append(w.perClass[:0], make([]float64, 2*k+1)...)
	byCut, weights := w.perClass[:k+1], w.perClass[k+1:] // byCut[y] is for class y's lower cut
	for i, byUpper := range w.column(softplusColumns+2, len(b.Mean)) {
		y := int(b.Y[i])
		byCut[y+1] += byUpper
		byCut[y] -= byUpper + out.Slope[i]
		weights[y] += at(b.Weight, i, 1)
	}
	free, carried := len(out.Gradient), 0.0
	for y := k - 2; y >= 0; y-- {
		c, next := d.classes[y], d.classes[y+1]
		if !c.learned {
			carried = 0
			continue
		}
		carried += byCut[y+1] + weights[y]/math.Expm1(c.upper-c.lower) - weights[y+1]/math.Expm1(next.upper-next.lower)
		if free--; y == 0 {
			out.Gradient[free] += carried
		} else {
			out.Gradient[free] += carried * (c.upper - c.lower)
		}
	}
}

func (d *ordinal) cdf(y, _, m, v float64) float64 {
	switch {
	case y < 0:
		return 0
	case y >= float64(len(d.classes)-1):
		return 1
	}
	return meanSigmoid(d.classes[int(y)].upper-m, v)
}

// mass is a class's probability, with a small absolute error.
func (d *ordinal) mass(y, m, v float64) float64 { return d.cdf(y, 1, m, v) - d.cdf(y-1, 1, m, v) }

// moments are those of the class's number.
func (d *ordinal) moments(_, m, v float64) (mean, variance float64) {
	var sum moments
	previous := 0.0
	for k := range d.classes {
		cdf := d.cdf(float64(k), 1, m, v)
		sum.add(float64(k), cdf-previous)
		previous = cdf
	}
	return sum.mean(), max(sum.variance(), 0)
}

func (d *ordinal) draw(rng *rand.Rand, _, f float64) float64 {
	latent, k := f+logit(rng.Float64()), 0
	for latent > d.classes[k].upper {
		k++
	}
	return float64(k)
}
