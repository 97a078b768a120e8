package solve

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// HeldOut returns the log density of each row given the others, under a corrected mixture with one effect for each level of
// a grouping. A Gaussian cavity would be far off, so the effect is integrated out with the row and without it. That gives
// ℓ(x) at any x of the other coefficients and the grouping's log scale, and the result is −log E exp(−ℓ), to second order.
//
// The problem is at the hyperparameters of the centre, a Gaussian fit to it. The result is nil if quadrature does not suit it, or
// if some row counts as less than one observation.
func HeldOut(ctx context.Context, problem Problem, centre *Posterior, nodes []Node, g Span, scale LogScale) ([]float64, error) {
	at, err := newModel(dense.On(ctx), problem, Method{})
	if err != nil || g.Effects != 1 || !at.integrates(g, 0) {
		return nil, err
	}
	if b := problem.Source.(*rows.Local).Whole(); b.Weight != nil && (b.Weighting != rows.Repeats || slices.Min(b.Weight) < 1) {
		return nil, nil
	}
	m := (&corrector{Request: Request{Grouping: g}, model: at, mixture: &Mixture{Mode: centre}}).newMarginal(0)
	m.setWideRule()
	mean, axes := m.spreadOf(nodes, scale)
	logs := dense.New(1+2*axes.Rows, len(m.z))
	parallel.For(parallel.Threads(ctx), logs.Rows, func(_, k int) {
		x := slices.Clone(mean)
		if k > 0 {
			simd.Axpy(x, float64(2*(k%2)-1), axes.Row((k-1)/2))
		}
		m.leaveOut(logs.Row(k), math.Exp(-2*x[0]), x[1:])
	})
	densities := make([]float64, logs.Cols)
	for i, row := range m.order {
		densities[row] = logs.At(0, i)
		for k := 1; k < logs.Rows; k += 2 {
			up, down := logs.At(k, i), logs.At(k+1, i)
			densities[row] += (up+down)/2 - logs.At(0, i) - (up-down)*(up-down)/8
		}
	}
	return densities, ctx.Err()
}

// LogScale is that of a grouping: its value in each component of a mixture, and its standard deviation.
type LogScale struct {
	Values    []float64
	Deviation float64
}

// spreadOf returns the mean of the log scale and the other coefficients, and a row for each independent deviation of them.
// Within the components, the coefficients are taken to follow the scale as they do from one to another.
func (m *marginal) spreadOf(nodes []Node, scale LogScale) (mean []float64, axes dense.Matrix) {
	p, weights := len(m.others), make([]float64, len(nodes))
	means, within, root := dense.New(len(nodes), 1+p), dense.New(p, p), dense.New(1+p, 1+p)
	for k, node := range nodes {
		own, covariance := m.marginalOf(node.Posterior)
		copy(means.Row(k), append([]float64{scale.Values[k]}, own...))
		weights[k] = node.Weight
		simd.Axpy(within.Data, node.Weight, covariance.Data)
	}
	mean = centreDraws(means, weights)
	dense.Serial.SyrkWeighted(1, means.T(), weights, 0, root)
	variance := max(scale.Deviation*scale.Deviation, root.At(0, 0), 1e-12)
	for a := range p {
		simd.Add(root.Row(1 + a)[1:], root.Row(1 + a)[1:], within.Row(a))
	}
	root.Set(0, 0, variance)
	whole := root.Clone()
	whole.View(1, 0, p, 1).Scale(variance / max(stat.PopVariance(scale.Values, weights), 1e-12))
	if dense.Serial.Cholesky(whole) {
		return mean, whole.T().Clone()
	}
	dense.Serial.Cholesky(root)
	return mean, root.T().Clone()
}

// setWideRule takes the trapezoid rule in asinh t, which resolves an effect's posterior and reaches as far as its prior.
func (m *marginal) setWideRule() {
	const nodes, step = 40, 0.3
	t, logWeights := make([]float64, nodes), make([]float64, nodes)
	for k := range t {
		s := step * (float64(k) - (nodes-1)/2.0)
		t[k], logWeights[k] = math.Sinh(s), math.Log(math.Cosh(s))
	}
	m.setNodes(t, logWeights)
}

// leaveOut fills each row's log density given the rest of its level, the effects' prior precision and the other coefficients.
// A row loses one of its copies.
func (m *marginal) leaveOut(dst []float64, precision float64, others []float64) {
	const lowest = -1e8 // which can be added and taken away again
	e := &evaluation{
		marginal: m, marginalWorker: &marginalWorker{places: make([]placement, len(m.levels))},
		site: m.model.terms[0].Site, prior: symmetric2{precision, 0, 1}, predictor: make([]float64, len(dst)),
	}
	m.predict(e.predictor, others)
	k, line := m.nodes, make([]float64, m.nodes)
	logSum := func() float64 {
		top := floats.Max(line)
		simd.ExpAffine(line, 1, line, -top)
		return top + math.Log(simd.Sum(line))
	}
	m.eachRun(func(from, to int) {
		defer e.scratch.Reset()
		_, terms, logWeights := e.atNodes(from, to)
		simd.Clamp(terms.Value, terms.Value, lowest, math.Inf(1))
		valuesOf := func(i int) []float64 { return terms.Value[(i-m.starts[from])*k:][:k] }
		for level := from; level < to; level++ {
			joint := logWeights[(level-from)*k:][:k]
			for i := m.starts[level]; i < m.starts[level+1]; i++ {
				simd.Add(joint, joint, valuesOf(i))
			}
			copy(line, joint)
			whole := logSum()
			for i := m.starts[level]; i < m.starts[level+1]; i++ {
				copy(line, joint)
				simd.Axpy(line, -1/entry(m.block.Weight, i, 1), valuesOf(i))
				dst[i] = whole - logSum()
			}
		}
	})
}
