package model

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// Coefficient is the posterior of one coefficient, in the user's units.
type Coefficient struct {
	Name  string  `json:"name"`
	Mean  float64 `json:"mean"`
	SD    float64 `json:"sd"`
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
}

// Coefficients returns all but the group effects, with central intervals of the given probability:
// the intercept, and then the columns in order.
//
// An ordinal model starts instead with its cut points, for which P(y ≤ k) = σ(cutₖ − xᵀβ). A
// softmax lists one class after another, as "class:name"; since only differences between classes
// have a meaning, each is measured from the mean over the classes.
func (t *Table) Coefficients(level float64) []Coefficient {
	return t.summarize(0, t.population, level)
}

// GroupEffects returns the effect of every level of every grouping, named as in "school[12]" or,
// for a slope, "school[12]:age".
func (t *Table) GroupEffects(level float64) []Coefficient {
	return t.summarize(t.population, len(t.slots), level)
}

// Names returns those of the coefficients and then the group effects.
func (t *Table) Names() []string {
	names := make([]string, len(t.slots))
	for i, s := range t.slots {
		names[i] = t.name(s)
	}
	return names
}

// Draw fills dst with a draw, from one component, of the coefficients and then, as far as it has room, the group effects.
func (t *Table) Draw(dst []float64, component int, random *rand.Rand) {
	drawn := t.nodes[component]
	d, state := len(drawn.Mean), stateOf(drawn)
	noise := make([]float64, d)
	drawn.Covariance.Draw(noise, random)
	t.stretches[component].apply(noise)
	simd.Add(state[:d], state[:d], noise)
	for k, spread := 0, t.cutSpreads[component]; k < spread.Rows; k++ {
		simd.Axpy(state, random.NormFloat64(), spread.Row(k))
	}
	t.apply(dst, state, t.Centre)
	t.addScaleUnits(dst)
}

// stateOf returns the mean coefficients followed by any cut points.
func stateOf(n *solve.Posterior) []float64 { return slices.Concat(n.Mean, cutsOf(n.Site)) }

// Table maps the solver's coefficients to the reported ones, and holds their moments.
type Table struct {
	*formula.Layout
	toUser  *rows.Sparse // a row for each column
	outputs int

	slots      []slot
	population int // the slots before the group effects

	weights          []float64
	nodes            []*solve.Posterior
	stretches        []stretch
	cutSpreads       []dense.Matrix
	means, variances [][]float64 // by node and slot
	skews            skews
}

// slot is one reported coefficient: that of a column and a class, or else an ordinal cut point.
type slot struct {
	column, class int32
	isCut         bool // class is the one below it
}

// NewTable returns the table of a posterior, or nil if its model has no coefficients.
func NewTable(mixture *posterior.Posterior) *Table {
	p, ok := mixture.Mode.(*Conditional)
	if !ok {
		return nil
	}
	l := p.Layout
	t := &Table{Layout: l, toUser: toUser(l), outputs: p.q.Function().Outputs(), skews: p.skews}
	for _, c := range mixture.Components() {
		node, spread := c.Conditional.(*Conditional), p.cutSpread
		if node.cutSpread.Rows > 0 {
			spread = node.cutSpread
		}
		t.weights, t.nodes, t.cutSpreads = append(t.weights, c.Weight), append(t.nodes, node.q.Widened(p.q.Missed)), append(t.cutSpreads, spread)
		t.stretches = append(t.stretches, node.stretch)
	}
	add := func(from, to int) {
		for class := range t.outputs {
			for column := from; column < to; column++ {
				t.slots = append(t.slots, slot{column: int32(column), class: int32(class)})
			}
		}
	}
	first := 0
	for k := range cutsOf(p.q.Site) {
		t.slots = append(t.slots, slot{class: int32(k), isCut: true})
		if l.HasIntercept() {
			first = 1
		}
	}
	if p.q.Site.Traits().Hazard { // the intercept is part of the baseline
		first = 1
	}
	add(first, len(l.Fixed)+l.Features)
	eachGrouping(l, true, add)
	t.population = len(t.slots)
	eachGrouping(l, false, add)

	for c, n := range t.nodes {
		mean, variance := make([]float64, len(t.slots)), t.slotVariances(n)
		for k, factor := range t.stretches[c].factors {
			t.apply(mean, slices.Concat(t.stretches[c].spread.Row(k), make([]float64, len(cutsOf(n.Site)))), 0)
			simd.Mul(mean, mean, mean)
			simd.Axpy(variance, factor-1, mean)
		}
		for k := range t.cutSpreads[c].Rows {
			t.apply(mean, t.cutSpreads[c].Row(k), 0)
			simd.AddMul(variance, mean, mean)
		}
		t.apply(mean, stateOf(n), l.Centre)
		t.addScaleUnits(mean)
		t.means, t.variances = append(t.means, mean), append(t.variances, variance)
	}
	return t
}

// toUser extends the layout's map to every column, and to the target's units.
func toUser(l *formula.Layout) *rows.Sparse {
	m := &rows.Sparse{Cols: l.Columns, Starts: slices.Clone(l.ToUser.Starts), Index: slices.Clone(l.ToUser.Index), Values: slices.Clone(l.ToUser.Values)}
	for range l.FirstGroup() - len(l.Fixed) {
		m.Index, m.Values = append(m.Index, int32(len(m.Starts)-1)), append(m.Values, 1)
		m.Starts = append(m.Starts, len(m.Index))
	}
	for _, g := range l.Groupings {
		for first := g.First; first < g.First+len(g.Levels)*len(g.Effects); first += len(g.Effects) {
			for _, j := range g.ToUser.Index {
				m.Index = append(m.Index, int32(first)+j)
			}
			for _, end := range g.ToUser.Starts[1:] {
				m.Starts = append(m.Starts, len(m.Values)+end)
			}
			m.Values = append(m.Values, g.ToUser.Values...)
		}
	}
	simd.Scale(m.Values, l.Scale, m.Values)
	unscaleFurther(m, l)
	return m
}

// apply fills dst with the leading slots' values at a state, given the predictor's centre.
func (t *Table) apply(dst, state []float64, centre float64) {
	d, scratch := t.Columns, rows.BorrowScratch()
	defer scratch.Release()
	values, common := scratch.Floats(t.outputs*d), scratch.Floats(d)
	clear(common)
	for class := range t.outputs {
		own := values[class*d:][:d]
		rows.Mul(own, t.toUser, state[class*d:][:d])
		if t.outputs > 1 {
			simd.Axpy(common, 1/float64(t.outputs), own)
		}
	}
	for _, j := range t.Constant {
		values[j] += centre
	}
	for i, s := range t.slots[:len(dst)] {
		switch {
		case !s.isCut:
			dst[i] = values[int(s.class)*d+int(s.column)] - common[s.column]
		case t.HasIntercept():
			dst[i] = state[d+int(s.class)] - values[0]
		default:
			dst[i] = state[d+int(s.class)]
		}
	}
}

func (t *Table) slotVariances(n *solve.Posterior) []float64 {
	byColumn := t.columnVariances(n)
	variances := make([]float64, len(t.slots))
	for i, s := range t.slots {
		switch {
		case !s.isCut:
			variances[i] = byColumn[int(s.column)*t.outputs+int(s.class)]
		case t.HasIntercept():
			variances[i] = byColumn[0]
		}
	}
	return variances
}

// columnVariances returns the variance of each user's coefficient, class after class within a column.
func (t *Table) columnVariances(n *solve.Posterior) []float64 {
	k, scratch := t.outputs, rows.BorrowScratch()
	defer scratch.Release()
	variances := make([]float64, t.Columns*k)
	if k == 1 {
		n.Covariance.Diagonal(variances)
	}
	isOwn := func(j int) bool {
		index, _ := t.toUser.Row(j)
		return k == 1 && len(index) == 1 && int(index[0]) == j
	}
	for from := 0; from < t.Columns; {
		if isOwn(from) {
			_, values := t.toUser.Row(from)
			variances[from] *= values[0] * values[0]
			from++
			continue
		}
		to := from + 1
		for to < min(t.Columns, from+rows.BlockRows) && (!isOwn(to) || to >= len(t.Fixed)+t.Features) {
			to++
		}
		scratch.Reset()
		covariances := scratch.Matrix((to-from)*k, k)
		n.Function().Marginals(t.toUser.Slice(from, to), scratch.Floats((to-from)*k), covariances.Data, scratch)
		for j := from; j < to; j++ {
			common := simd.Sum(covariances.Data[(j-from)*k*k:][:k*k]) / float64(k*k)
			for class := range k {
				line := covariances.Row((j-from)*k + class)
				variances[j*k+class] = line[class]
				if k > 1 {
					variances[j*k+class] += common - 2*simd.Sum(line)/float64(k)
				}
			}
		}
		from = to
	}
	return variances
}

// mixtureOf returns a slot's marginal, as that of a latent value.
func (t *Table) mixtureOf(slot int) site.Predictive {
	mixture := site.Predictive{Components: make([]site.Component, len(t.nodes))}
	for k, n := range t.nodes {
		mixture.Components[k] = site.Component{Weight: t.weights[k], Site: n.Site, Mean: t.means[k][slot], Variance: max(t.variances[k][slot], 0)}
	}
	return mixture
}

func (t *Table) summarize(from, to int, level float64) []Coefficient {
	coefficients := make([]Coefficient, 0, to-from)
	z := distuv.UnitNormal.Quantile((1 + level) / 2)
	for i := from; i < to; i++ {
		c := Coefficient{Name: t.name(t.slots[i]), Mean: t.means[0][i], SD: math.Sqrt(max(t.variances[0][i], 0))}
		c.Lower, c.Upper = c.Mean-z*c.SD, c.Mean+z*c.SD
		if len(t.nodes) > 1 || t.skews.slots != nil {
			mixture := t.mixtureOf(i)
			c.Mean, c.SD = mixture.LatentMoments()
			c.Lower, c.Upper = t.skews.interval(i, mixture, level)
		}
		coefficients = append(coefficients, c)
	}
	return coefficients
}

func (t *Table) name(s slot) string {
	if s.isCut {
		return "(cut " + t.Classes[s.class] + "|" + t.Classes[s.class+1] + ")"
	}
	return t.OutputName(int(s.column), int(s.class), t.outputs)
}
