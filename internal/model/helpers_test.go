package model

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.9g, want %.9g ± %.2g", what, got, want, tolerance)
	}
}

// fitted is a posterior with what it was fitted to.
type fitted struct {
	*Conditional
	*Table
	mixture *posterior.Posterior
	tb      testing.TB
	recipe  *formula.Recipe
	rows    *rows.Local
}

func tryFit(tb testing.TB, data *table.Table, r formula.Request, likelihood string, o Options) (*fitted, error) {
	s := must(site.Parse(likelihood))
	coding := map[site.Target]formula.Coding{
		site.Real: formula.Measurement, site.Positive: formula.Raw, site.Count: formula.Raw,
		site.Binary: formula.Binary, site.Ordered: formula.Ordered, site.Categorical: formula.Unordered,
	}[s.Traits().Target]
	m := &fitted{tb: tb, recipe: must(must(formula.Examine(tb.Context(), r, data)).Recipe(coding))}
	m.rows = m.observe(data)
	o.Site, o.Layout = s.WithClasses(len(m.recipe.Classes())).Rescale(1/m.recipe.TargetScale), m.recipe.Layout()
	p, err := Fit(tb.Context(), m.rows, o)
	return m.with(p), err
}

// with returns the model with another posterior, unless that is nil.
func (m fitted) with(p *posterior.Posterior) *fitted {
	if p != nil {
		m.mixture, m.Conditional, m.Table = p, p.Mode.(*Conditional), NewTable(p)
	}
	return &m
}

func (m *fitted) update(added, previous *rows.Local) (*fitted, error) {
	p, err := m.mixture.Update(m.tb.Context(), posterior.Addition{Recipe: m.recipe, Added: added, Previous: previous})
	return m.with(p), err
}

func fitTo(tb testing.TB, data *table.Table, text, likelihood string, o Options) *fitted {
	tb.Helper()
	text, raw := strings.CutPrefix(text, "raw ")
	m, err := tryFit(tb, data, formula.Request{Formula: text, NoStandardize: raw}, likelihood, o)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func (m *fitted) observe(data *table.Table) *rows.Local {
	return must(m.recipe.Observations(m.tb.Context(), data)).Source
}

// predictive returns the distribution of row i of b, in the solver's units.
func (m *fitted) predictive(b *rows.Block, i int) (p site.Predictive) {
	for _, c := range m.mixture.Components() {
		one, mean, variance := b.Slice(i, i+1), []float64{0}, []float64{0}
		c.Marginals(one.X, mean, variance, new(rows.Scratch))
		one.Shift(mean, variance)
		p.Components = append(p.Components, site.Component{Weight: c.Weight, Site: c.Site(), Mean: mean[0], Variance: variance[0]})
	}
	return p
}

func (m *fitted) notes(part string) bool {
	return slices.ContainsFunc(m.Report().Notes, func(note string) bool { return strings.Contains(note, part) })
}

// optimized asks for the one fit that has the most evidence.
var optimized = Options{Control: hyper.Control{Optimize: true}}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 7)) }

func normals(random *rand.Rand, n int, scale float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = scale * random.NormFloat64()
	}
	return values
}

// simulate draws y from s, given an intercept w[0] and standard normal inputs x1, x2, … with the other coefficients.
func simulate(random *rand.Rand, n int, w []float64, s site.Site) (data *table.Table, f []float64) {
	data, f = new(table.Table), slices.Repeat(w[:1], n)
	for j, coefficient := range w[1:] {
		x := normals(random, n, 1)
		data.Columns = append(data.Columns, table.Numbers("x"+strconv.Itoa(j+1), x))
		for i := range f {
			f[i] += coefficient * x[i]
		}
	}
	y := make([]float64, n)
	for i := range y {
		y[i] = site.Draw(random, s, 1, f[i])
	}
	data.Columns = append(data.Columns, table.Numbers("y", y))
	return data, f
}

// simulateGroups draws y from s with f = 0.5·x and an effect of the given scale for each level of g.
func simulateGroups(random *rand.Rand, n, levels int, scale float64, s site.Site) *table.Table {
	effects, x, g, y := normals(random, levels, scale), normals(random, n, 1), make([]float64, n), make([]float64, n)
	for i := range y {
		g[i] = float64(i % levels)
		y[i] = site.Draw(random, s, 1, 0.5*x[i]+effects[i%levels])
	}
	return must(table.New(table.Numbers("x", x), table.Numbers("g", g), table.Numbers("y", y)))
}
