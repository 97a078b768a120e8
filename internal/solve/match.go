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
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/sparse"
	"github.com/vgauss/vgauss/site"
)

// sample is the exact posterior as weighted draws, a row each: the coefficients, and then the sampled hyperparameters.
type sample struct {
	draws      dense.Matrix
	weights    []float64 // which add up to 1
	candidates []int     // the coefficients whose shapes the mixture should follow

	// Coefficients that were integrated out have their means in the draws, and their covariances here, for each pair.
	within dense.Matrix
	pairs  [][2]int

	// better, unless nil, gives less noisy moments than the draws' own. It gets them less the origin, which is their mean.
	better func(draws dense.Matrix, origin []float64, listed []int) moments
	// base, unless nil, gives the correlations that are not matched. Otherwise they are those of the mixture's centre.
	base func(theta []float64) (covar.Covariance, bool)
}

// match replaces the mixture with a few Gaussians that have the moments of the sample, which it overwrites. So all that
// follows a fit works as it does on any other, and no draws are stored.
func (c *corrector) match(ctx context.Context, s *sample) error {
	ops, d := dense.On(ctx), c.model.d
	thetas, allWeights := s.draws.View(0, d, s.draws.Rows, len(c.sampled)).Clone(), s.weights
	centre, err := c.fitAt(ctx, meanOf(thetas, allWeights))
	if err != nil {
		return err
	}
	if s.base == nil {
		s.base = func([]float64) (covar.Covariance, bool) { return centre.Covariance, true }
	}
	listed, widest := slices.Clone(c.whole), c.widestFirst(thetas, allWeights)
	for k := range c.replaceWithCuts(s.draws) {
		listed = append(listed, d+k)
	}
	width, stride := d+len(listed)-len(c.whole), 1
	origin := centreDraws(s.draws, s.weights)[:width]
	var overall moments
	if s.better != nil {
		overall = s.better(s.draws.View(0, 0, s.draws.Rows, width), origin, listed)
		stride = c.thin(s)
	}
	if pull := c.pullAt(origin[:d]); pull.Slope != nil {
		own := *s
		if own.draws = s.draws.View(0, 0, s.draws.Rows, width); overall.mean == nil {
			overall = own.moments(ops, s.weights, listed)
		}
		pull.widen(ops, own.draws, s.weights, overall, listed, c.options.Seed)
	}
	shares, borrowed := c.shares(ops, s, widest)
	s.draws = s.draws.View(0, 0, s.draws.Rows, width)
	parts, totals := make([]moments, shares.Rows), make([]float64, shares.Rows)
	for k := range totals {
		totals[k] = simd.Sum(shares.Row(k))
		simd.Scale(shares.Row(k), 1/totals[k], shares.Row(k))
	}
	if parts[0] = overall; len(parts) > 1 || overall.mean == nil {
		ops.For(len(parts), len(shares.Data)*width*len(listed), func(_, k int) { parts[k] = s.moments(ops.OneThread(), shares.Row(k), listed) })
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	borrow(parts, totals, borrowed)
	if overall.mean != nil && len(parts) > 1 {
		steer(ops, parts, totals, listed, overall)
	}

	nodes, settings := make([]Node, len(parts)), make([][]float64, len(parts))
	for k, own := range parts {
		settings[k] = meanOf(strided(thetas, stride), shares.Row(k))
		simd.Add(own.mean, own.mean, origin)
		node, ok := c.component(ops, s, own, settings[k])
		if !ok {
			return posterior.ErrNotMixed
		}
		memory.Recycle(own.cross.Data)
		node.Weight = totals[k]
		nodes[k] = node
	}
	if risks := c.solver.system.(*primal).risks; risks != nil {
		sites, err := risks.sitesOfDraws(ops, s.draws, origin, shares)
		if err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		for k, own := range sites {
			nodes[k].Site = own
		}
	}
	if c.mixture.Nodes, c.mixture.Centre = nodes, centre; s.better != nil {
		c.mixture.Draws = s.draws
	}
	if readouts := hyper.Renumber(c.model.readouts(), c.sampled); readouts != nil {
		c.mixture.Hyperparameters = hyper.FromDraws(thetas, allWeights, readouts, widest[0], settings)
	}
	return nil
}

func (c *corrector) pullAt(mean []float64) Pull {
	if c.Pull == nil {
		return Pull{}
	}
	return c.Pull(mean)
}

func meanOf(draws dense.Matrix, weights []float64) []float64 {
	mean := make([]float64, draws.Cols)
	dense.Serial.Gemv(1, draws.T(), weights, 0, mean)
	return mean
}

// thin keeps as many equally weighted draws as the mixture's shape needs, and returns their stride. That is odd, so that
// it takes from every chain.
func (c *corrector) thin(s *sample) (stride int) {
	const fewest, cheapFloats = 1500, 1 << 17
	wanted := max(fewest, cheapFloats/s.draws.Cols, drawsEach*len(c.whole))
	stride = (max(s.draws.Rows/wanted, 1) - 1) | 1
	s.draws = strided(s.draws, stride)
	s.weights = slices.Repeat([]float64{1 / float64(s.draws.Rows)}, s.draws.Rows)
	return stride
}

func strided(m dense.Matrix, stride int) dense.Matrix {
	m.Rows, m.RowStep = m.Rows/stride, m.RowStep*stride
	return m
}

// drawsEach is the fewest draws for each coefficient from which components can have covariances of their own.
const drawsEach = 4

// shares divides the sample among the components: as many as keep the file small, and leave each enough draws for a covariance.
// It also returns how much of that each should borrow from the others.
func (c *corrector) shares(ops dense.Ops, s *sample, widest []int) (_ dense.Matrix, borrowed float64) {
	const mostComponents, mostFloats, leadingParameters = 6, 1 << 19, 3
	n, drawn := s.draws.Rows, len(c.whole)
	if s.pairs != nil {
		drawn = len(s.candidates)
	}
	if drawsEach*drawn > n {
		return dense.ByRow(1, n, slices.Clone(s.weights)), 0
	}
	var first []int
	for _, k := range widest[:min(leadingParameters, len(widest))] {
		first = append(first, c.model.d+k)
	}
	k := min(max(mostFloats/c.layout.size(), 2), mostComponents)
	return mcmc.Share(ops, s.draws, s.weights, first, s.candidates, k), float64(k*drawn) / float64(k*drawn+n)
}

// moments returns the sample's under other weights.
func (s *sample) moments(ops dense.Ops, weights []float64, listed []int) moments {
	m := weightedMoments(ops, s.draws, weights, listed)
	if s.pairs == nil {
		return m
	}
	within := make([]float64, len(s.pairs))
	ops.Gemv(1, s.within.T(), weights, 0, within)
	add := func(i, j int, v float64) {
		if a, isListed := slices.BinarySearch(listed, i); isListed {
			m.cross.Row(a)[j] += v
		}
	}
	for e, pair := range s.pairs {
		if add(pair[0], pair[1], within[e]); pair[0] == pair[1] {
			m.variance[pair[0]] += within[e]
		} else {
			add(pair[1], pair[0], within[e])
		}
	}
	return m
}

// widestFirst orders the sampled parameters by how far their uncertainty moves the fit.
func (c *corrector) widestFirst(thetas dense.Matrix, weights []float64) (order []int) {
	widths := make([]float64, thetas.Cols)
	for k := range widths {
		widths[k] = cmp.Or(c.parameters[c.sampled[k]].Influence, 1) * stat.PopStdDev(thetas.View(0, k, thetas.Rows, 1).Clone().Data, weights)
		order = append(order, k)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(widths[b], widths[a]) })
	return order
}

// replaceWithCuts puts the learned cut points of an ordinal likelihood in place of their parameters, and counts them.
func (c *corrector) replaceWithCuts(draws dense.Matrix) int {
	likelihood := c.model.terms[0].Site
	if likelihood.Traits().Target != site.Ordered {
		return 0
	}
	for i := range draws.Rows {
		free := draws.Row(i)[c.model.d:][:likelihood.NumFree()]
		cuts := likelihood.WithFree(free).Parameters()
		for k, cut := range cuts[len(cuts)-len(free):] {
			free[k] = cut.Value
		}
	}
	return likelihood.NumFree()
}

// matchedWhole lists the coefficients whose covariances with all others are matched. The rest get only their variances.
func (c *corrector) matchedWhole() (coefficients []int) {
	l, isSparse := c.layout.(*sparseLayout)
	if !isSparse {
		return c.model.monitored(Options{})
	}
	for k := 0; k < len(l.Pattern.Border) && l.Pattern.Outputs == 1; k++ {
		coefficients = append(coefficients, int(l.Pattern.Border[k]))
	}
	return coefficients
}

// component returns the Gaussian with the given moments, whose columns are the coefficients and then any learned cut points.
func (c *corrector) component(ops dense.Ops, s *sample, m moments, theta []float64) (node Node, ok bool) {
	d := c.model.d
	c.model.setHyperparameters(c.theta(theta))
	node.Posterior = &Posterior{Mean: m.mean[:d], Exact: true, Matched: true}
	c.model.describe(node.Posterior)
	if cuts := len(m.mean) - d; cuts > 0 {
		if node.CutSpread, ok = removeCuts(ops, m.variance, m.cross, c.whole, len(node.Site.Parameters())); !ok {
			return node, false
		}
		all := node.Site.Parameters()
		for k, cut := range all[len(all)-cuts:] {
			cut.Value = m.mean[d+k]
			node.Site = node.Site.With(cut)
		}
	}
	node.Report.Method, node.Report.Covariance, node.Report.Converged = node.Method.String(), c.mixture.Mode.Report.Covariance, true
	node.Covariance, ok = s.matchedCovariance(ops, theta, m.variance[:d], m.cross.View(0, 0, len(c.whole), d))
	return node, ok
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

// matchedCovariance returns one with the given variances and, if that is possible, the given covariances of the
// coefficients matched whole.
func (s *sample) matchedCovariance(ops dense.Ops, theta, variance []float64, cross dense.Matrix) (covar.Covariance, bool) {
	d := len(variance)
	if cross.Rows == d {
		if full, ok := covar.FromMatrix(ops, cross); ok {
			return full, true
		}
	}
	base, ok := s.base(theta)
	if !ok || slices.ContainsFunc(variance, func(v float64) bool { return !(v > 0) }) {
		return nil, false
	}
	switch base := base.(type) {
	case *sparse.Inverse:
		if base.Pattern.Outputs == 1 {
			return base.Matched(ops, variance, cross)
		}
		return base.Rescaled(ops, variance)
	case *covar.Cholesky:
		stretch := make([]float64, d)
		base.Diagonal(stretch)
		simd.Div(stretch, variance, stretch)
		simd.Sqrt(stretch, stretch)
		scaled := &covar.Cholesky{Root: base.Root.Clone()}
		scaled.Root.T().ScaleRows(stretch)
		return scaled, true
	}
	return nil, false
}
