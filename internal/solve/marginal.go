package solve

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// marginal is the posterior of x, which is the sampled hyperparameters and then the coefficients outside one grouping,
// with each level's one or two effects u integrated out by adaptive Gauss-Hermite quadrature.
//
// A level's nodes follow a Gaussian with the exact moments of its effects at one x (Rabe-Hesketh, Skrondal and Pickles 2005).
// Elsewhere that changes as it would if the rows' sites were Gaussian.
type marginal struct {
	*corrector
	others []int

	// The rows are in the order of their levels.
	order   []int
	block   *rows.Block  // without the columns
	columns dense.Matrix // of the other coefficients
	z       []vector2    // the rows' entries for their level's effects
	starts  []int        // of each level's rows

	// These are the sites at the x to which the nodes are adapted.
	predictor, curvature []float64 // of each row; the first without the effects
	levels               []levelSite

	nodes    int
	features dense.Matrix // the monomials 1, t₀, t₀², t₁, t₀t₁, t₁² of the standard nodes t, after their log weights
	repeated *rows.Block  // with each row once for every node
	workers  []*marginalWorker
}

// vector2 and symmetric2 are of order 2. With one effect, the second is a standard normal that nothing depends on.
type (
	vector2    [2]float64
	symmetric2 [3]float64 // the lower triangle, by rows
)

func (a symmetric2) plus(b symmetric2) symmetric2 {
	return symmetric2{a[0] + b[0], a[1] + b[1], a[2] + b[2]}
}

func (a symmetric2) times(v vector2) vector2 {
	return vector2{a[0]*v[0] + a[1]*v[1], a[1]*v[0] + a[2]*v[1]}
}

func (a symmetric2) inverse() symmetric2 {
	r := 1 / (a[0]*a[2] - a[1]*a[1])
	return symmetric2{a[2] * r, -a[1] * r, a[0] * r}
}

func (v vector2) dot(w vector2) float64 { return v[0]*w[0] + v[1]*w[1] }

// levelSite is exp(hᵀu − uᵀPu/2), which stands for a level's rows.
type levelSite struct {
	shift     vector2
	precision symmetric2
}

// placement puts a level's nodes at centre + t₀·first + t₁·(0, second).
type placement struct {
	centre, first vector2
	second        float64
}

// marginalWorker is one goroutine's state.
type marginalWorker struct {
	model   *model
	scratch rows.Scratch
	places  []placement
}

func (c *corrector) newMarginal(threads int) *marginal {
	g, whole := c.Grouping, c.model.terms[0].Source.(*rows.Local).Whole()
	h, n, end := rows.AsSparse(whole.X), whole.Len(), g.First+g.Levels*g.Effects
	m := &marginal{corrector: c, starts: make([]int, g.Levels+1), z: make([]vector2, n), workers: make([]*marginalWorker, threads)}
	for j := range c.model.d {
		if j < g.First || j >= end {
			m.others = append(m.others, j)
		}
	}
	levelOf := make([]int, n) // a row with no entry for the grouping may as well be in the first
	for i := range n {
		index, _ := h.Row(i)
		if at, _ := slices.BinarySearch(index, int32(g.First)); at < len(index) && int(index[at]) < end {
			levelOf[i] = g.levelOf(index)
		}
		m.starts[levelOf[i]+1]++
	}
	for level := range g.Levels {
		m.starts[level+1] += m.starts[level]
	}
	next, order := slices.Clone(m.starts), make([]int, n)
	m.columns = dense.ByColumn(n, len(m.others), make([]float64, n*len(m.others)))
	for i, level := range levelOf {
		to := next[level]
		next[level], order[to] = to+1, i
		index, values := h.Row(i)
		for k, j := range index {
			switch j := int(j); {
			case j < g.First:
				m.columns.Set(to, j, values[k])
			case j < end:
				m.z[to][(j-g.First)%g.Effects] = values[k]
			default:
				m.columns.Set(to, j-end+g.First, values[k])
			}
		}
	}
	m.order, m.block = order, whole.Targets(order, 1)
	m.predictor, m.curvature, m.levels = make([]float64, n), make([]float64, n), make([]levelSite, g.Levels)

	mode, mean, variance := c.mixture.Mode, make([]float64, n), make([]float64, n)
	rows.Mul(mean, h, mode.Mean)
	mode.Covariance.Variances(variance, h, new(rows.Scratch))
	whole.Shift(mean, variance)
	terms := site.NewTerms(n)
	mode.Site.Expect(observe(whole, mean, variance), terms)
	for to, i := range order {
		m.curvature[to] = max(terms.Curvature[i], 0)
	}
	m.startAdapting()
	return m
}

// startAdapting sets the sites from the Gaussian fit.
func (m *marginal) startAdapting() {
	mean, prior := m.mixture.Mode.Mean, m.levelPrior(m.model)
	m.predict(m.predictor, chosen(dense.ByRow(1, len(mean), mean), m.others).Data)
	for level := range m.levels {
		var own symmetric2
		var centre vector2
		for i := m.starts[level]; i < m.starts[level+1]; i++ {
			z, lambda := m.z[i], m.curvature[i]
			own = own.plus(symmetric2{lambda * z[0] * z[0], lambda * z[0] * z[1], lambda * z[1] * z[1]})
		}
		copy(centre[:m.Grouping.Effects], mean[m.Grouping.First+level*m.Grouping.Effects:])
		m.levels[level] = levelSite{own.plus(prior).times(centre), own}
	}
}

// predict sets each row's predictor without the grouping's effects.
func (m *marginal) predict(dst, others []float64) {
	clear(dst)
	copy(dst, m.block.Offset)
	dense.Serial.Gemv(1, m.columns, others, 1, dst)
}

// levelPrior returns the precision of each level's effects.
func (m *marginal) levelPrior(at *model) symmetric2 {
	prior, first := symmetric2{2: 1}, int32(m.Grouping.First)
	for _, t := range at.priors.terms {
		for e := 0; e < len(t.i) && t.i[0] == first && int(t.i[e]-first) < m.Grouping.Effects; e++ {
			prior[t.i[e]+t.j[e]-2*first] = t.values[e]
		}
	}
	return prior
}

// setRule takes the Gauss-Hermite rule of so many nodes on each axis.
func (m *marginal) setRule(each int) {
	t, logWeights := make([]float64, each), make([]float64, each)
	quad.Hermite{}.FixedLocations(t, logWeights, math.Inf(-1), math.Inf(1))
	for k, x := range t {
		t[k], logWeights[k] = math.Sqrt2*x, math.Log(logWeights[k])+x*x
	}
	m.setNodes(t, logWeights)
}

// setNodes takes a product of rules, whose weights are for a plain integral up to a constant factor.
func (m *marginal) setNodes(t, logWeights []float64) {
	k := m.Grouping.Effects
	m.nodes = len(t)
	if k > 1 {
		m.nodes *= len(t)
	}
	m.features = dense.New(1+3*k, m.nodes)
	for node := range m.nodes {
		a, b := node%len(t), node/len(t)
		for row, v := range []float64{logWeights[a] + logWeights[b], 1, t[a], t[a] * t[a], t[b], t[a] * t[b], t[b] * t[b]}[:m.features.Rows] {
			m.features.Set(row, node, v)
		}
	}
	m.repeated = m.block.Targets(nil, m.nodes)
}

// eachRun visits runs of levels whose rows, at all their nodes, fit the cache.
func (m *marginal) eachRun(visit func(from, to int)) {
	const nodesAtOnce = 1024
	for from, to := 0, 0; from < len(m.levels); from = to {
		for to++; to < len(m.levels) && (m.starts[to+1]-m.starts[from])*m.nodes <= nodesAtOnce; {
			to++
		}
		visit(from, to)
	}
}

// width is the number of further values that logDensity gives: room for a draw, which gets the effects' means, and then
// each level's covariance.
func (m *marginal) width() int {
	return m.model.d + len(m.sampled) + m.Grouping.Levels*(2*m.Grouping.Effects-1)
}

// adapt moves the nodes to the effects' moments at x. No rule can show a deviation far below its own, nor should rounding.
func (m *marginal) adapt(x []float64) {
	g, further := m.Grouping, make([]float64, m.width())
	if math.IsInf(m.logDensity(0, x, nil, further), 0) {
		return
	}
	prior, covariances := m.levelPrior(m.workers[0].model), further[m.model.d+len(m.sampled):]
	m.predict(m.predictor, x[len(m.sampled):])
	for level := range m.levels {
		var mean vector2
		covariance, before := symmetric2{2: 1}, m.levels[level].precision.plus(prior).inverse()
		copy(mean[:g.Effects], further[g.First+level*g.Effects:])
		copy(covariance[:2*g.Effects-1], covariances[level*(2*g.Effects-1):])
		const kept = 0.05
		for e := range covariance {
			covariance[e] += kept * (before[e] - covariance[e])
		}
		own := covariance.inverse()
		own[0], own[2] = max(own[0]-prior[0], 0), max(own[2]-prior[2], 0)
		most := math.Sqrt(own[0] * own[2])
		own[1] = min(max(own[1]-prior[1], -most), most)
		m.levels[level] = levelSite{own.plus(prior).times(mean), own}
	}
}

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
	site.AtPoints(e.site, batch, terms)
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
	site.AtPoints(e.site, batch, terms)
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
