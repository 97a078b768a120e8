package solve

import (
	"context"
	"errors"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/cubature"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/posterior"
)

var errUnsuited = errors.New("quadrature does not suit the problem")

// nodesEach lists the Gauss-Hermite rules that are tried, by their nodes on each axis, for one effect in a group and for two.
// Each is checked against the next but one.
var nodesEach = [...][]int{1: {8, 16, 24, 40, 64, 96}, 2: {4, 6, 8, 12, 16, 24}}

// integrates reports whether a grouping's effects can be integrated out level by level, and are worth it beside so many sampled
// hyperparameters. The other unknowns must be few, and have many levels for each.
func (m *model) integrates(g Span, sampled int) bool {
	const levelsEach, mostLeft = 8, 60
	return m.outputs() == 1 && m.given.Split == nil && g.Levels > 0 && g.Effects < len(nodesEach) && m.d+sampled-g.Levels*g.Effects <= min(g.Levels/levelsEach, mostLeft)
}

// byQuadrature corrects the mixture by integrating out the effects of one grouping, level by level. That leaves a density
// of the other coefficients and the hyperparameters, which is nearly Gaussian if there are many levels for each of them.
func (c *corrector) byQuadrature(ctx context.Context) (*posterior.Correction, error) {
	m, g := c.model, c.Grouping
	dimensions := m.d - g.Levels*g.Effects + len(c.sampled)
	if c.sampled == nil || !m.integrates(g, len(c.sampled)) || m.terms[0].Site.Traits().Hazard { // whose risk sets link the levels
		return nil, errUnsuited
	}
	if !c.affordsRule(nodesEach[g.Effects][1], dimensions) {
		return nil, posterior.ErrTooLong
	}
	marginal := c.newMarginal(parallel.Threads(ctx))
	near, density, err := marginal.approach(ctx)
	if err != nil {
		return nil, err
	}
	r, ok := near.Integrate(ctx, density, cubature.Plan{
		Further: marginal.width(), Skewed: len(c.sampled),
		Cheap: c.affordablePoints(marginal.nodes, dimensions, cost.Budget/40), Most: c.affordablePoints(marginal.nodes, dimensions, c.Budget/2),
		Progress: func(points int) { c.options.Notify(hyper.Progress{Stage: "quadrature", Iteration: points}) },
	})
	if !ok {
		return nil, errUnsuited
	}
	if err := c.solveMode(ctx); err != nil {
		return nil, err
	}
	correction := &posterior.Correction{Method: "quadrature", Draws: r.Points.Rows, EffectiveDraws: r.EffectiveDraws, Nodes: marginal.nodes}
	return correction, c.match(ctx, marginal.sample(r))
}

// affordablePoints returns how many evaluations of the marginal fit some work and the memory, given the nodes of a level.
func (c *corrector) affordablePoints(nodes, dimensions int, work float64) int {
	const copies = 3 // of the rows at their nodes, and of a point's effects
	n, each := float64(c.size.Rows), float64(nodes)
	evaluation := n*(each*cost.Density/2+cost.Fetch*float64(dimensions)) + 20*cost.Lookup*float64(c.model.d)
	return int(min(work/evaluation, (memory.Limit()/2/8/copies-n*each)/float64(c.model.d)))
}

func (c *corrector) affordsRule(nodes, dimensions int) bool {
	return c.affordablePoints(nodes, dimensions, c.Budget/2) >= cubature.FewestPoints(dimensions)
}

// approach finds the coarsest rule whose error is small and linear in x. It returns the marginal under that rule with the
// error taken out, and a Gaussian close to it.
func (m *marginal) approach(ctx context.Context) (near cubature.Gaussian, _ cubature.Density, _ error) {
	rules, failures := nodesEach[m.Grouping.Effects], 0
	near = m.guess()
	for k, each := range rules[:len(rules)-2] {
		m.setRule(each)
		if !m.affordsRule(m.nodes, len(near.Mean)) {
			return near, nil, posterior.ErrTooLong
		}
		found := near
		if !found.Approach(ctx, m.logDensity, m.adapt) { // too few nodes can hide the mode
			failures++
			if failures > 1 {
				break
			}
			m.startAdapting()
			continue
		}
		near = found
		rough := near.Profile(ctx, m.logDensity)
		m.setRule(rules[k+2])
		accurate := near.Profile(ctx, m.logDensity)
		if density, ok := near.Tilt(m.logDensity, rough, accurate); ok {
			m.setRule(each)
			return near.Follow(accurate), density, nil
		}
		m.adapt(near.Mean)
	}
	return near, nil, errUnsuited
}

// guess returns the Gaussian fit's marginal.
func (m *marginal) guess() cubature.Gaussian {
	mean, covariance := m.marginalOf(m.mixture.Mode)
	q, p := len(m.sampled), len(mean)
	g := cubature.Gaussian{Mean: slices.Concat(m.first, mean), Root: dense.New(q+p, q+p)}
	for k, deviation := range m.deviations {
		g.Root.Set(k, k, deviation)
	}
	dense.Serial.Cholesky(covariance)
	g.Root.View(q, q, p, p).CopyFrom(covariance)
	return g
}

// marginalOf returns a fit's mean of the other coefficients, and the lower triangle of their covariance.
func (m *marginal) marginalOf(q *Posterior) (mean []float64, covariance dense.Matrix) {
	covariance = dense.New(len(m.others), len(m.others))
	unit, column := make([]float64, len(q.Mean)), make([]float64, len(q.Mean))
	for a, j := range m.others {
		mean, unit[j] = append(mean, q.Mean[j]), 1
		q.Covariance.Mul(column, unit)
		unit[j] = 0
		for b, i := range m.others[:a+1] {
			covariance.Set(a, b, column[i])
		}
	}
	return mean, covariance
}

// sample lays out a rule's points, and the effects' moments at each, as [corrector.match] takes them.
func (m *marginal) sample(r cubature.Rule) *sample {
	n, d, q, g := r.Points.Rows, m.model.d, len(m.sampled), m.Grouping
	s := &sample{draws: r.Further.View(0, 0, n, d+q), weights: r.Weights, candidates: m.others, within: r.Further.View(0, d+q, n, m.width()-d-q)}
	for i := range n {
		row, point := s.draws.Row(i), r.Points.Row(i)
		copy(row[d:], point)
		for a, j := range m.others {
			row[j] = point[q+a]
		}
	}
	for first := g.First; first < g.First+g.Levels*g.Effects; first += g.Effects {
		for _, pair := range lowerPairs(g.Effects, false) {
			s.pairs = append(s.pairs, [2]int{first + pair.K, first + pair.L})
		}
	}
	return s
}
