package solve

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/mcmc"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/sparse"
	"github.com/vgauss/vgauss/site"
)

// match replaces the mixture with a few Gaussians that have the moments of the draws, which it overwrites. So all that
// follows a fit works as it does on any other, and no draws are stored.
func (f *frame) match(ctx context.Context, mixture *Mixture, draws dense.Matrix, monitored []int) bool {
	const mostComponents, mostFloats, leadingParameters = 6, 1 << 19, 3
	d, n := f.model.d, draws.Rows
	thetas := draws.View(0, d, n, len(f.sampled)).Clone()
	widest := f.widestFirst(thetas)
	var first []int
	for _, k := range widest[:min(leadingParameters, len(widest))] {
		first = append(first, d+k)
	}
	k := min(max(mostFloats/f.size(), 2), mostComponents)
	dimensions := float64(k * len(f.matchedWhole(n)))
	shares := mcmc.Share(draws, first, monitored, k, max(0.01, dimensions/(dimensions+float64(n))))

	cuts := f.replaceWithCuts(draws)
	origin := make([]float64, draws.Cols)
	dense.On(ctx).Gemv(1/float64(n), draws.T(), slices.Repeat([]float64{1}, n), 0, origin)
	for i := range n {
		simd.Sub(draws.Row(i), draws.Row(i), origin)
	}
	var nodes []Node
	var settings [][]float64
	for c := range k {
		weights, theta := shares.Row(c), make([]float64, thetas.Cols)
		total := simd.Sum(weights)
		simd.Scale(weights, 1/total, weights)
		dense.Serial.Gemv(1, thetas.T(), weights, 0, theta)
		node, ok := f.component(ctx, draws.View(0, 0, n, d+cuts), origin, weights, theta)
		if !ok {
			return false
		}
		node.Weight, node.Report.Covariance, node.Report.Converged = total/float64(n), mixture.Mode.Report.Covariance, true
		nodes, settings = append(nodes, node), append(settings, theta)
	}
	mixture.Nodes = nodes
	if readouts := hyper.Renumber(f.model.readouts(), f.sampled); readouts != nil {
		mixture.Hyperparameters = hyper.FromDraws(thetas, readouts, widest[0], settings)
	}
	return true
}

// widestFirst orders the sampled parameters by how far their uncertainty moves the fit.
func (f *frame) widestFirst(thetas dense.Matrix) (order []int) {
	widths := make([]float64, thetas.Cols)
	for k := range widths {
		widths[k] = cmp.Or(f.parameters[f.sampled[k]].Influence, 1) * stat.StdDev(thetas.View(0, k, thetas.Rows, 1).Clone().Data, nil)
		order = append(order, k)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(widths[b], widths[a]) })
	return order
}

// replaceWithCuts puts the learned cut points of an ordinal likelihood in place of their parameters, and counts them.
func (f *frame) replaceWithCuts(draws dense.Matrix) int {
	likelihood := f.model.terms[0].Site
	if likelihood.Traits().Target != site.Ordered {
		return 0
	}
	for i := range draws.Rows {
		free := draws.Row(i)[f.model.d:][:likelihood.NumFree()]
		cuts := likelihood.WithFree(free).Parameters()
		for k, cut := range cuts[len(cuts)-len(free):] {
			free[k] = cut.Value
		}
	}
	return likelihood.NumFree()
}

// matchedWhole lists the coefficients whose covariances with all others are taken from so many draws. The rest get
// their variances from the draws, and their correlations from the whitening.
func (f *frame) matchedWhole(draws int) (coefficients []int) {
	l, isSparse := f.layout.(*sparseLayout)
	switch {
	case isSparse && f.model.outputs() == 1:
		for _, j := range l.Pattern.Border {
			coefficients = append(coefficients, int(j))
		}
	case 4*f.model.d <= draws:
		coefficients = f.model.monitored(0)
	}
	return coefficients
}

// component returns the Gaussian with the weighted moments of the draws, which are measured from the origin. Their columns
// are the coefficients, and then any learned cut points.
func (f *frame) component(ctx context.Context, draws dense.Matrix, origin, weights, theta []float64) (node Node, ok bool) {
	ops, d, whole := dense.On(ctx), f.model.d, f.matchedWhole(draws.Rows)
	cuts, listed := draws.Cols-d, slices.Clone(whole)
	for k := range cuts {
		listed = append(listed, d+k)
	}
	mean, variance, cross := weightedMoments(ops, draws, weights, listed)
	simd.Add(mean, mean, origin)
	if !f.Move(ctx, theta) {
		return node, false
	}
	node.Posterior = &Posterior{Mean: mean[:d], Exact: true}
	f.model.describe(node.Posterior)
	if cuts > 0 {
		if node.CutSpread, ok = removeCuts(ops, variance, cross, whole, len(node.Site.Parameters())); !ok {
			return node, false
		}
		all := node.Site.Parameters()
		for k, cut := range all[len(all)-cuts:] {
			cut.Value = mean[d+k]
			node.Site = node.Site.With(cut)
		}
	}
	node.Report.Method = node.Method.String()
	node.Covariance, ok = f.matchedCovariance(ops, variance[:d], cross.View(0, 0, len(whole), d))
	return node, ok
}

// weightedMoments returns each column's mean and variance, and a row of covariances for each that is listed.
func weightedMoments(ops dense.Ops, draws dense.Matrix, weights []float64, listed []int) (mean, variance []float64, cross dense.Matrix) {
	mean, variance, cross = make([]float64, draws.Cols), make([]float64, draws.Cols), dense.New(len(listed), draws.Cols)
	weighed, line := dense.New(draws.Rows, len(listed)), make([]float64, draws.Cols)
	ops.Gemv(1, draws.T(), weights, 0, mean)
	for i, weight := range weights {
		simd.Sub(line, draws.Row(i), mean)
		for a, j := range listed {
			weighed.Row(i)[a] = weight * line[j]
		}
		simd.Mul(line, line, line)
		simd.Axpy(variance, weight, line)
	}
	ops.Gemm(1, weighed.T(), draws, 0, cross)
	return mean, variance, cross
}

// removeCuts takes out of the moments what the cut points explain, whose rows are the last of cross, and returns that
// as a [Node.CutSpread] over so many cut points in all.
func removeCuts(ops dense.Ops, variance []float64, cross dense.Matrix, whole []int, all int) (spread dense.Matrix, ok bool) {
	cuts := cross.Rows - len(whole)
	d, explained := cross.Cols-cuts, cross.View(len(whole), 0, cuts, cross.Cols)
	own := explained.View(0, d, cuts, cuts).Clone()
	if !ops.Cholesky(own) {
		return spread, false
	}
	ops.SolveLeft(dense.Lower(own), explained)
	spread = dense.New(cuts, d+all)
	for k := range cuts {
		row := explained.Row(k)
		copy(spread.Row(k), row[:d])
		copy(spread.Row(k)[d+all-cuts:], row[d:])
		for a, j := range whole {
			simd.Axpy(cross.Row(a), -row[j], row)
		}
		for j, v := range row {
			variance[j] -= v * v
		}
	}
	return spread, true
}

// matchedCovariance returns one with the given variances, and the given covariances of the coefficients matched whole.
func (f *frame) matchedCovariance(ops dense.Ops, variance []float64, cross dense.Matrix) (covar.Covariance, bool) {
	d := len(variance)
	if cross.Rows == d {
		precision := cross.Clone()
		if !ops.Cholesky(precision) {
			return nil, false
		}
		ops.CholeskyInverse(precision)
		return covar.Full{}.Best(ops, covar.Dense{Matrix: precision}, nil)
	}
	base, ok := f.invert(ops, slices.Clone(f.precision), make([]float64, d), nil)
	switch base := base.(type) {
	case *sparse.Inverse:
		if f.model.outputs() == 1 {
			return base.Matched(ops, variance, cross)
		}
		return base.Rescaled(ops, variance)
	case *covar.Cholesky:
		stretch := make([]float64, d)
		base.Diagonal(stretch)
		simd.Div(stretch, variance, stretch)
		simd.Sqrt(stretch, stretch)
		base.Root.T().ScaleRows(stretch)
	}
	return base, ok
}
