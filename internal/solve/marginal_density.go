package solve

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// evaluation is the state of one call of logDensity.
type evaluation struct {
	*marginal
	*marginalWorker
	site      site.Site
	prior     symmetric2
	predictor []float64

	totals, logs       []float64 // of each level: its integral is total·e^log
	means, covariances []float64
	slopes, scores     []float64 // the expected slope of each row, and the gradient in the site's parameters; nil if not wanted
}

// logDensity is a [cubature.Density].
func (m *marginal) logDensity(worker int, x, gradient, further []float64) float64 {
	q, d, g := len(m.sampled), m.model.d, m.Grouping
	clear(gradient)
	value := m.logHyperprior(x[:q], gradient)
	if math.IsInf(value, -1) {
		return value
	}
	if m.workers[worker] == nil {
		m.workers[worker] = &marginalWorker{model: m.ownModel(), places: make([]placement, g.Levels)}
	}
	own, scratch := m.workers[worker], rows.BorrowScratch()
	defer scratch.Release()
	own.model.setHyperparameters(m.theta(x[:q]))
	if further == nil {
		further = scratch.Floats(m.width())
	}
	w, slope, diagonal, priors := further[:d], scratch.Floats(d), scratch.Floats(d), &own.model.priors
	clear(w)
	for a, j := range m.others {
		w[j] = x[q+a]
	}
	priors.startPrecision(diagonal)
	value += priors.atPoint(slope, w, diagonal, scratch) + priors.addCouplings(slope, w)

	e := &evaluation{
		marginal: m, marginalWorker: own, site: own.model.terms[0].Site, prior: m.levelPrior(own.model), predictor: scratch.Floats(len(m.z)),
		totals: scratch.Floats(g.Levels), logs: scratch.Floats(g.Levels), means: w[g.First:], covariances: further[d+q:],
	}
	if gradient != nil {
		e.slopes, e.scores = scratch.Floats(len(m.z)), make([]float64, e.site.NumFree())
	}
	m.predict(e.predictor, x[q:])
	m.eachRun(e.integrate)
	if gradient != nil {
		e.addGradient(gradient, w, slope)
	}
	simd.Log(e.totals, e.totals)
	return value + simd.Sum(e.totals) + simd.Sum(e.logs)
}

// atNodes places those of the levels [from, to). It returns the rows' sites there, and each level's log weights.
func (e *evaluation) atNodes(from, to int) (batch site.Batch, terms site.Terms, logWeights []float64) {
	k, first, end := e.nodes, e.starts[from], e.starts[to]
	f, logWeights := e.scratch.Floats((end-first)*k), e.scratch.Floats((to-from)*k)
	clear(logWeights)
	for level := from; level < to; level++ {
		e.place(level, f[(e.starts[level]-first)*k:], logWeights[(level-from)*k:][:k])
	}
	batch, terms = observe(e.repeated.Slice(first*k, end*k), f, nil), scratchTerms(&e.scratch, len(f))
	site.AtPoints(e.site, &batch, &terms)
	return batch, terms, logWeights
}

// integrate does so for the levels [from, to).
func (e *evaluation) integrate(from, to int) {
	defer e.scratch.Reset()
	batch, terms, weights := e.atNodes(from, to)
	k, first, size := e.nodes, e.starts[from], len(batch.Mean)
	own := func(x []float64, level int) []float64 {
		return x[(e.starts[level]-first)*k : (e.starts[level+1]-first)*k]
	}
	ones := e.scratch.Floats(size / k)
	simd.Fill(ones, 1)
	middle := k / 2
	if e.Grouping.Effects > 1 {
		middle += int(math.Sqrt(float64(k))) / 2
	}
	for level := from; level < to; level++ {
		line := weights[(level-from)*k:][:k]
		simd.AddRows(line, 1, own(terms.Value, level), k, ones[:e.starts[level+1]-e.starts[level]])
		e.logs[level] = line[middle]
		simd.Affine(line, 1, line, -line[middle])
	}
	simd.Exp(weights, weights)
	for level := from; level < to; level++ {
		e.summarize(level, weights[(level-from)*k:][:k], own(terms.Slope, level))
	}
	if len(e.scores) == 0 {
		return
	}
	given := batch.Weight
	batch.Weight, terms.Gradient = e.scratch.Floats(size), e.scores
	for level := from; level < to; level++ {
		for line := range slices.Chunk(own(batch.Weight, level), k) {
			copy(line, weights[(level-from)*k:])
		}
	}
	if given != nil {
		simd.Mul(batch.Weight, batch.Weight, given)
	}
	site.AtPoints(e.site, &batch, &terms)
}

// place puts a level's nodes. It fills f for each of its rows at each node, and adds the log of each node's weight times
// the prior's density, less that at zero.
func (e *evaluation) place(level int, f, logWeights []float64) {
	s, from, to := &e.levels[level], e.starts[level], e.starts[level+1]
	shift, z, predictor := s.shift, e.z[from:to], e.predictor[from:to]
	for i, now := range predictor {
		pull := e.curvature[from+i] * (now - e.marginal.predictor[from+i])
		shift = vector2{shift[0] - pull*z[i][0], shift[1] - pull*z[i][1]}
	}
	covariance, p := s.precision.plus(e.prior).inverse(), &e.places[level]
	*p = placement{covariance.times(shift), vector2{math.Sqrt(covariance[0]), 0}, 1}
	isPair := e.Grouping.Effects > 1
	if isPair {
		p.first[1] = covariance[1] / p.first[0]
		p.second = math.Sqrt(covariance[2] - p.first[1]*p.first[1])
	}
	pull, bend := e.prior.times(p.centre), e.prior.times(p.first)
	polynomial := [...]float64{
		1, -pull.dot(p.centre) / 2, -pull.dot(p.first), -bend.dot(p.first) / 2,
		-pull[1] * p.second, -bend[1] * p.second, -e.prior[2] * p.second * p.second / 2,
	}
	k, features := e.nodes, e.features.Data
	simd.AddRows(logWeights, 1, features, k, polynomial[:e.features.Rows])
	for i, now := range predictor {
		line := f[i*k:][:k]
		simd.Affine(line, z[i].dot(p.first), features[2*k:], now+z[i].dot(p.centre))
		if isPair {
			simd.Axpy(line, z[i][1]*p.second, features[4*k:])
		}
	}
}

// summarize sets a level's integral and its effects' moments, given the nodes' weights. If slopes are wanted it averages
// the rows', and leaves the weights adding up to 1.
func (e *evaluation) summarize(level int, weights, slopes []float64) {
	var sums [6]float64
	k, p := e.nodes, &e.places[level]
	simd.DotRows(sums[:e.features.Rows-1], 1, e.features.Data[k:], k, weights)
	e.totals[level] = sums[0] * p.first[0] * p.second
	share := 1 / sums[0]
	t0, t1 := sums[1]*share, sums[3]*share
	v00, v01, v11 := sums[2]*share-t0*t0, sums[4]*share-t0*t1, sums[5]*share-t1*t1
	if a := p.first[0]; e.Grouping.Effects == 1 {
		e.means[level], e.covariances[level] = p.centre[0]+a*t0, a*a*v00
	} else {
		b, c := p.first[1], p.second
		e.means[2*level], e.means[2*level+1] = p.centre[0]+a*t0, p.centre[1]+b*t0+c*t1
		*(*symmetric2)(e.covariances[3*level:]) = symmetric2{a * a * v00, a * (b*v00 + c*v01), b*b*v00 + 2*b*c*v01 + c*c*v11}
	}
	if e.slopes != nil {
		own := e.slopes[e.starts[level]:e.starts[level+1]]
		clear(own)
		simd.Scale(weights, share, weights)
		simd.DotRows(own, 1, slopes, k, weights)
	}
}

// addGradient uses Fisher's identity: the marginal's gradient is the joint's, averaged over the effects. It takes the
// coefficients with the effects' means, and the priors' slope.
func (e *evaluation) addGradient(gradient, w, slope []float64) {
	q, g, priors := len(e.sampled), e.Grouping, &e.model.priors
	for a, j := range e.others {
		gradient[q+a] = slope[j]
	}
	dense.Serial.Gemv(1, e.columns.T(), e.slopes, 1, gradient[q:])

	at := marginals{mean: w, variance: make([]float64, len(w)), couplings: make([]float64, len(priors.left))}
	at.prior = site.Terms{Slope: slope, Curvature: make([]float64, len(w))}
	for j := range g.Levels * g.Effects {
		at.variance[g.First+j] = e.covariances[j/g.Effects*(2*g.Effects-1)+2*(j%g.Effects)]
	}
	for c, i := range priors.left {
		if j := int(i) - g.First; j >= 0 && j < g.Levels*g.Effects {
			at.couplings[c] = e.covariances[j/2*3+1]
		}
	}
	all := append(e.scores, priors.gradient(at)...)
	for k, i := range e.sampled {
		gradient[k] += all[i]
	}
}
