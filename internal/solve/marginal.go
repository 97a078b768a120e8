package solve

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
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
