package kernel

import (
	"math"
	"slices"

	public "github.com/vgauss/vgauss/kernel"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
)

// Custom is a kernel of the user's own.
type Custom = public.Custom

// IsCustom reports whether any part of k is a [Custom] kernel.
func (k *Kernel) IsCustom() bool { return k.Root.isCustom() }

func (t Term) isCustom() bool {
	return t.custom != nil || slices.ContainsFunc(t.Operands, Term.isCustom)
}

func customArguments(c *Custom) []argument {
	arguments := []argument{amplitude}
	for _, p := range c.Parameters {
		arguments = append(arguments, argument{name: p.Name, role: Shape, start: p.Start})
	}
	return arguments
}

// boundCustom is a custom kernel with the units of the rows that it will see.
type boundCustom struct {
	*Custom
	units []rows.Column
}

type customEvaluator struct {
	*Term
	level      level
	parameters []float64
	points     dense.Matrix // in the data's units, one row a point

	x, dParameters, dx []float64
}

func prepareCustom(s setting) evaluator {
	d, count := len(s.Columns), len(s.custom.Parameters)
	c := &customEvaluator{
		Term: s.Term, level: s.level(), parameters: s.Floats(count), points: s.Matrix(s.points.Rows, d),
		x: s.Floats(d), dParameters: s.Floats(count), dx: s.Floats(d),
	}
	for i := range c.parameters {
		c.parameters[i] = math.Exp(s.parameters[s.Slots[1+i][0]].Value)
	}
	for i := range s.points.Rows {
		for k, j := range s.Columns {
			c.points.Set(i, k, c.raw(j, s.points.At(i, j)))
		}
	}
	return c
}

func (c *customEvaluator) raw(column int, scaled float64) float64 {
	unit := c.custom.units[column]
	return unit.Centre + unit.Scale*scaled
}

func (c *customEvaluator) load(x []float64) {
	for k, j := range c.Columns {
		c.x[k] = c.raw(j, x[j])
	}
}

func (c *customEvaluator) covariance(a, b []float64) float64 {
	return c.level.variance * c.custom.Correlation(c.parameters, a, b)
}

func (c *customEvaluator) row(dst, x []float64) {
	c.load(x)
	for j := range dst {
		dst[j] = c.covariance(c.x, c.points.Row(j))
	}
}

func (c *customEvaluator) variances(dst []float64) {
	for j := range dst {
		dst[j] = c.covariance(c.points.Row(j), c.points.Row(j))
	}
}

func (c *customEvaluator) rowGradient(dθ, dx, q, x []float64) {
	c.load(x)
	for j, weight := range q {
		c.addGradient(dθ, dx, weight, c.points.Row(j))
	}
}

func (c *customEvaluator) varianceGradient(dθ, q []float64) {
	for j, weight := range q {
		copy(c.x, c.points.Row(j))
		c.addGradient(dθ, nil, weight, c.points.Row(j))
	}
}

// addGradient adds the gradient of weight·k(c.x, b).
func (c *customEvaluator) addGradient(dθ, dx []float64, weight float64, b []float64) {
	dθ[c.level.slot] += 2 * weight * c.covariance(c.x, b)
	if c.custom.Gradient != nil {
		c.custom.Gradient(c.dParameters, c.dx, c.parameters, c.x, b)
	} else {
		c.differences(b, dx != nil)
	}
	weight *= c.level.variance
	for i, slope := range c.dParameters {
		dθ[c.Slots[1+i][0]] += weight * slope * c.parameters[i]
	}
	if dx != nil {
		for k, j := range c.Columns {
			dx[j] += weight * c.dx[k] * c.custom.units[j].Scale
		}
	}
}

func (c *customEvaluator) differences(b []float64, inputs bool) {
	slope := func(v *float64, size float64) float64 {
		centre, h := *v, 1e-5*size
		*v = centre + h
		above := c.custom.Correlation(c.parameters, c.x, b)
		*v = centre - h
		below := c.custom.Correlation(c.parameters, c.x, b)
		*v = centre
		return (above - below) / (2 * h)
	}
	for i, value := range c.parameters {
		c.dParameters[i] = slope(&c.parameters[i], value)
	}
	if inputs {
		for k, j := range c.Columns {
			c.dx[k] = slope(&c.x[k], c.custom.units[j].Scale)
		}
	}
}
