package site

import (
	"math"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/internal/simd"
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
			if p[i].Varies {
				p[i].Value, p[i].Varies, p[i].passing, further = p[i].at(further[0]), false, true, further[1:]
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

// solve returns L⁻ᵀ·x.
func (c *conditioning) solve(x0, x1 float64) (y0, y1 float64) {
	y1 = x1 / c.l11
	return (x0 - c.l10*y1) / c.l00, y1
}

// needs returns how far a unit of each ζ moves the likelihood, as a share of the distance over which that changes.
func (c *conditioning) needs(list [slots]int, count int) (ratio [slots]float64) {
	width := [slots]float64{spreadSlot: 1.5, fractionSlot: 7}
	ratio[0] = max(c.l00/width[list[0]], math.Abs(c.pull[0])/3)
	if count > 1 {
		ratio[0], ratio[1] = max(ratio[0], math.Abs(c.l10)/width[list[1]]), max(c.l11/width[list[1]], math.Abs(c.pull[1])/3)
	}
	return ratio
}

var noNode = []node{{0, 1}}

// eachNode visits a product of Gauss-Hermite rules for ζ, of at most so many pairs each. With none, ζ is 0.
func eachNode(ratio [slots]float64, count, mostPairs int, visit func(zeta [slots]float64, w float64)) {
	rules := [slots][]node{noNode, noNode}
	for j := 0; j < count && mostPairs > 0; j++ {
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

func (b JointBatch) condition(count, i int) conditioning {
	return condition(count, func(k, l int) float64 { return at(b.Covariance[k*(count+1)+l], i, 0) })
}

// expectFurther takes the further predictors by quadrature, and f given them by the density's own expectations. Those
// give first derivatives s, and Stein's identity E[ζ·s] = E[∂s/∂ζ] gives the second.
func (m *member) expectFurther(b JointBatch, out JointTerms) {
	w, sums := workspaces.Get().(*workspace), workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	defer workspaces.Put(sums)
	list, count := m.varying()
	var conditions [chunk]conditioning
	mostPairs := maxPairs / count
	if b.Covariance[count+2] == nil && out.Curvature == nil {
		mostPairs = 0
	}
	for lo := 0; lo < len(out.Value); lo += chunk {
		n := min(chunk, len(out.Value)-lo)
		rows, g, terms := b.slice(lo, lo+n, w), w.scores(n), Terms{Value: w.column(2, n), Slope: w.column(3, n), Curvature: w.column(4, n)}
		var ratio [slots]float64
		for i := range n {
			conditions[i] = b.condition(count, lo+i)
			own := conditions[i].needs(list, count)
			rows.Variance[i], ratio = conditions[i].rest, [slots]float64{max(ratio[0], own[0]), max(ratio[1], own[1])}
		}
		for j := range count {
			g.shift[list[j]] = w.column(5+j, n)
		}
		for s := range g.score {
			clear(g.score[s])
		}
		value, curvature, total := sums.zeros(0, n), sums.zeros(1, n), given{score: [slots][]float64{sums.zeros(2, n), sums.zeros(3, n)}}
		firsts, slope := [][]float64{terms.Slope, g.score[list[0]], g.score[list[1]]}, sums.zeros(4, n)
		var moments [1 + slots][slots][]float64 // E[ζⱼ·sₖ]
		for k := range moments {
			moments[k] = [slots][]float64{sums.zeros(5+2*k, n), sums.zeros(6+2*k, n)}
		}
		eachNode(ratio, count, mostPairs, func(zeta [slots]float64, weight float64) {
			for i := range n {
				f, further := conditions[i].move(zeta)
				rows.Mean[i] = b.Mean[0][lo+i] + f
				for j := range count {
					g.shift[list[j]][i] = b.Mean[1+j][lo+i] + further[j]
				}
			}
			expectGiven(m.density, rows, g, terms)
			simd.Axpy(value, weight, terms.Value)
			simd.Axpy(slope, weight, terms.Slope)
			simd.Axpy(curvature, weight, terms.Curvature)
			for s := range g.score {
				simd.Axpy(total.score[s], weight, g.score[s])
			}
			for k := range 1 + count {
				for j := range count {
					simd.Axpy(moments[k][j], weight*zeta[j], firsts[k])
				}
			}
		})
		copy(out.Value[lo:], value)
		copy(out.Slope[0][lo:], slope)
		for j := range count {
			copy(out.Slope[1+j][lo:], total.score[list[j]])
		}
		m.addScores(out.Gradient, total, cut(b.Weight, lo, lo+n))
		for i := range n {
			c := &conditions[i]
			var h [1 + slots][1 + slots]float64 // second derivatives
			h[0][0] = -curvature[i]
			for k := range 1 + count {
				h[1][k], h[2][k] = c.solve(moments[k][0][i]-c.pull[0]*h[0][k], moments[k][1][i]-c.pull[1]*h[0][k])
				h[0][1], h[0][2] = h[1][0], h[2][0]
			}
			for pair, line := range out.Curvature {
				if k, l := pair/(count+1), pair%(count+1); line != nil {
					line[lo+i] = -(h[k][l] + h[l][k]) / 2
				}
			}
		}
	}
}
