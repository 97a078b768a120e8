package site

import (
	"math"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/internal/spec"
)

// PredictorNames lists the parameters that may have a predictor of their own.
func PredictorNames() []string { return []string{"scale", "shape", "precision", "zero"} }

// Vary gives a learned parameter of s a predictor of its own: its logarithm or, for zero, its log odds. The latent
// values of a row are then f and those of [Further], and the site is used through [ExpectJoint], [LogPredictive],
// [AppendComponents] and [Given]. The error is a *spec.Error.
func Vary(s Site, name string) (Site, error) {
	m := s.concrete()
	i := indexOf(m.parameters, name)
	switch {
	case i < 0 || !slices.Contains(PredictorNames(), name):
		var own []string
		for _, p := range m.parameters {
			if slices.Contains(PredictorNames(), p.Name) {
				own = append(own, p.Name)
			}
		}
		if own == nil {
			return nil, spec.Errorf("the %s likelihood has no %s to predict, nor any further predictor", m.Name(), name)
		}
		return nil, spec.Errorf("the %s likelihood has no %s to predict, only %s", m.Name(), name, strings.Join(own, " and "))
	case !m.parameters[i].Learned && !m.parameters[i].Varies:
		return nil, spec.Errorf("%s has a formula, so %s cannot also fix it", name, m)
	}
	return m.edit(func(p []Parameter) {
		if p[i].Learned, p[i].Varies, p[i].Value = false, true, 1; p[i].domain == fraction {
			p[i].Value = 0.5
		}
	}), nil
}

// Further names the parameters of s that have predictors, in the order of their latent values. It is nil for nil.
func Further(s Site) (names []string) {
	if s != nil {
		for _, p := range s.concrete().parameters {
			if p.Varies {
				names = append(names, p.Name)
			}
		}
	}
	return names
}

// Latents is the number of latent values of a row.
func Latents(s Site) int {
	if s == nil {
		return 1
	}
	_, count := s.concrete().varying()
	return Predictors(s) + count
}

// varying returns the slots of the further predictors.
func (m *member) varying() (list [slots]int, count int) {
	for i := range m.parameters {
		if p := &m.parameters[i]; p.Varies {
			list[count] = p.slot()
			count++
		}
	}
	return list, count
}

// at is the parameter's value at a value of its predictor, kept within what a density can take.
func (p Parameter) at(x float64) float64 {
	if p.domain == fraction {
		return sigmoid(min(max(x, -36), 36))
	}
	if p.Name == "scale" {
		return math.Exp(min(x, 300)) + leastScale
	}
	return min(max(math.Exp(x), p.Lower), p.Upper)
}

// Given returns the site of one predictor that s is at the given values of its further ones.
func Given(s Site, further []float64) Site {
	if len(further) == 0 {
		return s
	}
	m := s.concrete().edit(func(p []Parameter) {
		for i := range p {
			p[i].passing = true
			if p[i].Varies {
				p[i].Value, p[i].Varies, further = p[i].at(further[0]), false, further[1:]
			}
		}
	})
	m.passing = true
	return m
}

// leastSpread is the least deviation at which a further predictor's nodes are set, so that differences between them
// still give a curvature.
const leastSpread = 1e-5

// conditioning writes a row's further predictors as their means plus L·ζ, for standard normal ζ. Given ζ, f has the
// mean m + pull·ζ, and the variance rest.
type conditioning struct {
	l00, l10, l11 float64
	pull          [slots]float64
	rest          float64
}

// condition takes the row-major covariance of f and so many further predictors.
func condition(count int, covariance func(k, l int) float64) (c conditioning) {
	c.l00, c.l11 = math.Sqrt(max(covariance(1, 1), leastSpread*leastSpread)), 1
	c.pull[0] = covariance(1, 0) / c.l00
	if count > 1 {
		c.l10 = covariance(2, 1) / c.l00
		c.l11 = math.Sqrt(max(covariance(2, 2)-c.l10*c.l10, leastSpread*leastSpread))
		c.pull[1] = (covariance(2, 0) - c.l10*c.pull[0]) / c.l11
	}
	c.rest = max(covariance(0, 0)-c.pull[0]*c.pull[0]-c.pull[1]*c.pull[1], 0)
	return c
}

// move returns how far ζ moves f and the further predictors.
func (c *conditioning) move(zeta [slots]float64) (f float64, further [slots]float64) {
	return c.pull[0]*zeta[0] + c.pull[1]*zeta[1], [slots]float64{c.l00 * zeta[0], c.l10*zeta[0] + c.l11*zeta[1]}
}

// The distances over which a likelihood changes with f, with a log spread and with the log odds of a zero.
const mainWidth, spreadWidth, zeroWidth = 3, 1.5, 7

// needs returns how far a unit of each ζ moves the likelihood, as a share of the distance over which that changes.
func (c *conditioning) needs(list [slots]int, count int) (ratio [slots]float64) {
	width := [slots]float64{spreadSlot: spreadWidth, fractionSlot: zeroWidth}
	ratio[0] = max(c.l00/width[list[0]], math.Abs(c.pull[0])/mainWidth)
	if count > 1 {
		ratio[0], ratio[1] = max(ratio[0], math.Abs(c.l10)/width[list[1]]), max(c.l11/width[list[1]], math.Abs(c.pull[1])/mainWidth)
	}
	return ratio
}

var noNode = []node{{0, 1}}

// eachNode visits a product of Gauss-Hermite rules for ζ, of at most so many pairs each.
func eachNode(ratio [slots]float64, count, mostPairs int, visit func(zeta [slots]float64, w float64)) {
	rules := [slots][]node{noNode, noNode}
	for j := range count {
		if rules[j] = hermiteFor(ratio[j]); rules[j] == nil || len(rules[j]) > 2*mostPairs {
			rules[j] = hermiteRules()[mostPairs]
		}
	}
	for _, a := range rules[0] {
		for _, b := range rules[1] {
			visit([slots]float64{a.x, b.x}, a.w*b.w)
		}
	}
}

// slice is rows lo to hi−1, with the means and variances left for the caller to fill.
func (b JointBatch) slice(lo, hi int, w *workspace) Batch {
	return Batch{
		Y: cut(b.Y, lo, hi), Trials: cut(b.Trials, lo, hi), Limit: cut(b.Limit, lo, hi), Entry: cut(b.Entry, lo, hi),
		Mean: w.column(0, hi-lo), Variance: w.column(1, hi-lo),
	}
}
