package model

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/sparse"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// simulateSlopes draws y from s. The levels of g have intercepts and slopes on x of deviations 1 and 0.5, correlated at
// 0.6. The factor h is crossed with g, outer holds three of its levels each, and f has no effect.
func simulateSlopes(random *rand.Rand, n, levels int, s site.Site) *table.Table {
	first, second, crossed, x := normals(random, levels, 1), normals(random, levels, 1), normals(random, 12, 0.5), normals(random, n, 1)
	g, h, outer, y, f := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n), make([]string, n)
	for i := range y {
		level, other := i%levels, random.IntN(len(crossed))
		g[i], h[i], outer[i], f[i] = float64(level), float64(other), float64(level/3), "abc"[i/levels%3:][:1]
		latent := 0.5*x[i] + first[level] + (0.3*first[level]+0.4*second[level])*x[i] + crossed[other]
		if site.Predictors(s) > 1 {
			y[i] = site.Draw(random, site.Ordinal(3), 1, latent)
		} else {
			y[i] = site.Draw(random, s, 1, latent)
		}
	}
	return must(table.New(table.Numbers("x", x), table.Numbers("g", g), table.Numbers("h", h), table.Numbers("outer", outer),
		table.Strings("f", f), table.Numbers("y", y)))
}

func sameMoments(t *testing.T, what string, got, want *solve.Posterior, tolerance float64) {
	t.Helper()
	a, b := make([]float64, len(want.Mean)), make([]float64, len(want.Mean))
	got.Covariance.Diagonal(a)
	want.Covariance.Diagonal(b)
	near(t, what+": evidence", got.Report.LogEvidence, want.Report.LogEvidence, tolerance)
	for j := 0; j < len(a) && !t.Failed(); j++ {
		near(t, what+": mean", got.Mean[j], want.Mean[j], 10*tolerance*math.Sqrt(b[j]))
		near(t, what+": variance", a[j], b[j], 10*tolerance*b[j])
	}
}

func TestSparsePrecisionIsTheDenseOne(t *testing.T) {
	for _, likelihood := range []string{"gaussian(scale=1)", "logistic", "student_t(scale=1)", "softmax"} {
		data := simulateSlopes(seeded(1), 400, 60, must(site.Parse(likelihood)).WithClasses(3))
		for _, terms := range []string{"(x | g) + (1 | h)", "(1 | g) + (1 | outer)", "factor(g)"} {
			m := fitTo(t, data, "y ~ x + "+terms, likelihood, optimized)
			if _, ok := m.q.Covariance.(*sparse.Inverse); !ok || !m.q.Exact {
				t.Errorf("%s, %s: the covariance is a %T", likelihood, terms, m.q.Covariance)
			}
			sameMoments(t, likelihood+", "+terms, m.q, must(solve.Fit(t.Context(), m.held(m.rows, m.q), solve.Options{Start: m.q, Tolerance: 1e-8})), 2e-3)
		}
	}
}

// Whatever holds the precision, and whatever the method, the learned covariance has more evidence than those around it.
func TestCorrelatedEffectsMaximiseTheEvidence(t *testing.T) {
	for _, c := range []struct {
		likelihood, terms, covariance, method string
		levels                                int
	}{
		{"gaussian", "(x | g)", "full", "gkl", 30},
		{"poisson", "(0 + f | g)", "full", "gkl", 30},
		{"logistic", "(1 + f + x | g)", "full", "vb", 20},
		{"logistic", "(x | g)", "full", "ep", 20},
		{"softmax", "(x | g)", "full", "gkl", 20},
		{"softmax", "(x | g)", "diagonal", "gkl", 20},
		{"gaussian", "(x | g)", "banded(k=3)", "gkl", 20},
		{"poisson", "(x | g)", "chevron(k=2)", "gkl", 400}, // matrix-free
	} {
		o := optimized
		o.Covariance, o.Method = c.covariance, must(solve.ParseMethod(c.method))
		data := simulateSlopes(seeded(2), 12*c.levels, c.levels, must(site.Parse(c.likelihood)).WithClasses(3))
		m := fitTo(t, data, "y ~ x + "+c.terms, c.likelihood, o)
		options := m.options(must(covar.Parse(c.covariance)), o.Method)
		options.Start = m.q
		group := len(m.q.Theta) - 1
		for p := range m.q.Theta[group] {
			for _, side := range []float64{-0.1, 0.1} {
				moved := m.held(m.rows, m.q)
				moved.Gaussians[group].Theta = slices.Clone(m.q.Theta[group])
				moved.Gaussians[group].Theta[p] += side
				if other := must(solve.Fit(t.Context(), moved, options)).Report.LogEvidence; other > m.Report().LogEvidence+0.01 {
					t.Errorf("%+v: parameter %d moved by %v gives %v, above %v", c, p, side, other, m.Report().LogEvidence)
				}
			}
		}
	}
}

func (m *fitted) interval(name string, level float64) hyper.Interval {
	d := m.mixture.Hyperparameters
	return d.Intervals(level)[slices.IndexFunc(d.Readouts, func(r hyper.Readout) bool { return r.Name == name })]
}

// samePredictions compares the latent distribution of the first rows of two tables, in standard deviations.
func samePredictions(t *testing.T, what string, a, b *fitted, rowsOfA, rowsOfB *table.Table, tolerance float64) {
	t.Helper()
	first, second := must(a.recipe.Queries(t.Context(), rowsOfA)).Source.Whole(), must(b.recipe.Queries(t.Context(), rowsOfB)).Source.Whole()
	for i := range min(first.Len(), 20) {
		mean, sd := a.predictive(first, i).LatentMoments()
		otherMean, otherSD := b.predictive(second, i).LatentMoments()
		near(t, what+": mean", otherMean, mean, tolerance*sd)
		near(t, what+": sd", otherSD, sd, tolerance*sd)
	}
}

func withColumn(data *table.Table, c table.Column) *table.Table {
	changed := &table.Table{Columns: slices.Clone(data.Columns)}
	changed.Columns[slices.IndexFunc(data.Columns, func(old table.Column) bool { return old.Name == c.Name })] = c
	return changed
}

func TestCorrelatedEffectsIgnoreTheOrigin(t *testing.T) {
	data := simulateSlopes(seeded(3), 200, 20, site.Gaussian(1))
	years := make([]float64, 200)
	for i := range years {
		years[i] = 2015 + 3*data.Columns[0].At(i)
	}
	moved := withColumn(data, table.Numbers("x", years))
	for _, terms := range []string{"x + (x | g)", "x + I(x^2) + (x + I(x^2) | g)"} {
		a, b := fitTo(t, data, "y ~ "+terms, "gaussian", Options{}), fitTo(t, moved, "y ~ "+terms, "gaussian", Options{})
		near(t, "evidence", b.Report().LogEvidence, a.Report().LogEvidence, 1e-5)
		samePredictions(t, terms, a, b, data, moved, 1e-4)
	}
	a, b := fitTo(t, data, "y ~ x + (x | g)", "gaussian", Options{}), fitTo(t, moved, "y ~ x + (x | g)", "gaussian", Options{})
	near(t, "the slopes' scale", 3*b.interval("group.g.x.scale", 0.9).Upper, a.interval("group.g.x.scale", 0.9).Upper, 1e-4)
	if correlation := b.interval("group.g.correlation[(intercept),x]", 0.9); correlation.Upper > -0.999 {
		t.Errorf("the intercept in the year zero has the correlation %+v with the slope", correlation)
	}
	for terms, want := range map[string]bool{"(x || g)": true, "(1 | g) + (0 + x | g)": true, "(0 + x | g)": false, "(x | g)": false} {
		isFar := func(note string) bool { return strings.Contains(note, "far from the data") }
		if got := slices.ContainsFunc(fitTo(t, moved, "y ~ x + "+terms, "gaussian", optimized).recipe.Notes(), isFar); got != want {
			t.Errorf("%s: the note on zero is there: %v", terms, got)
		}
	}
}

func TestCorrelatedCellsIgnoreTheirCoding(t *testing.T) {
	data, labels := simulateSlopes(seeded(4), 270, 15, site.Gaussian(1)), make([]string, 270)
	for i := range labels {
		labels[i] = "zbc"[data.Columns[4].Codes[i]:][:1]
	}
	renamed, cells := withColumn(data, table.Strings("f", labels)), fitTo(t, data, "y ~ x + (0 + f | g)", "gaussian", Options{})
	samePredictions(t, "with a baseline", cells, fitTo(t, data, "y ~ x + (f | g)", "gaussian", Options{}), data, data, 1e-4)
	samePredictions(t, "with another", cells, fitTo(t, renamed, "y ~ x + (f | g)", "gaussian", Options{}), data, renamed, 0.1)
}

func TestNewGroupsHaveTheLearnedCovariance(t *testing.T) {
	m := fitTo(t, simulateSlopes(seeded(5), 600, 40, site.Gaussian(1)), "raw y ~ 0 + (x | g)", "gaussian", optimized)
	x := must(m.recipe.Queries(t.Context(), must(table.New(table.Numbers("x", []float64{0, 2}), table.Numbers("g", []float64{-1, -1}))))).Source.Whole().X
	h, joint := m.Report().Hyperparameters, m.Covariance(t.Context(), x, nil)
	intercept, slope, correlation := h[len(h)-3].Value, h[len(h)-2].Value, h[len(h)-1].Value
	near(t, "the variance at zero", joint.At(0, 0), intercept*intercept, 1e-9)
	near(t, "the covariance", joint.At(0, 1), intercept*intercept+2*correlation*intercept*slope, 1e-9)
	near(t, "the variance at two", joint.At(1, 1), intercept*intercept+4*correlation*intercept*slope+4*slope*slope, 1e-9)
}

func TestIntervalsOfACovarianceCover(t *testing.T) {
	truths := map[string]float64{"group.g.scale": 1, "group.g.x.scale": 0.5, "group.g.correlation[(intercept),x]": 0.6, "group.h.scale": 0.5, "likelihood.scale": 1}
	trials, held := 200, map[string]*tally{}
	if testing.Short() {
		trials = 30
	}
	for trial := range trials {
		m := fitTo(t, simulateSlopes(seeded(100+trial), 150, 15, site.Gaussian(1)), "y ~ x + (x | g) + (1 | h)", "gaussian", Options{})
		for name, truth := range truths {
			if held[name] == nil {
				held[name] = new(tally)
			}
			interval := m.interval(name, 0.9)
			held[name].add(interval.Lower, truth, interval.Upper)
		}
	}
	for name, c := range held {
		near(t, "coverage of "+name, c.share(), 0.9, 3*math.Sqrt(0.09/float64(trials)))
	}
}

func TestUpdateTakesNewGroups(t *testing.T) {
	for _, c := range []struct {
		likelihood, terms, covariance string
		levels                        int
		previous                      bool
	}{
		{"gaussian", "(x | g) + (1 | h)", "", 60, false},
		{"gaussian", "(1 | outer/g)", "", 9, false},
		{"gaussian", "(x | g)", "diagonal", 9, true},
		{"logistic", "(x | g) + (1 | outer:h)", "", 30, true},
		{"softmax", "(1 | g)", "", 30, true},
	} {
		data, o := simulateSlopes(seeded(6), 10*c.levels, c.levels, must(site.Parse(c.likelihood)).WithClasses(3)), optimized
		var early, late []int
		for i := range data.Len() {
			if i%c.levels < 4 || i%7 == 0 {
				late = append(late, i)
			} else {
				early = append(early, i)
			}
		}
		o.Covariance = c.covariance
		old := fitTo(t, data.Select(early), "y ~ x + "+c.terms, c.likelihood, o)
		next := *old
		next.recipe = must(old.recipe.WithGroups(t.Context(), data.Select(late)))
		more := posterior.Addition{Recipe: next.recipe, Added: next.observe(data.Select(late))}
		if c.previous {
			more.Previous = next.observe(data.Select(early))
		}
		updated := next.with(must(old.mixture.Update(t.Context(), more)))
		if levels := updated.Conditional.Groupings[0].Levels; !slices.Contains(levels, strconv.Itoa(0)) {
			t.Errorf("%+v: the levels are %q", c, levels)
		}
		all := next.observe(data)
		fresh := must(solve.Fit(t.Context(), updated.held(all, old.q), solve.Options{Form: must(covar.Parse(c.covariance))}))
		sameMoments(t, c.likelihood+" "+c.terms, updated.q, fresh, 1e-3)

		// The earlier rows keep their groups, and so their checksum.
		before := must(old.recipe.Checksum(t.Context(), old.rows))
		if after := must(next.recipe.Checksum(t.Context(), rows.Source(next.observe(data.Select(early))))); !after.Matches(before, len(early)) {
			t.Errorf("%+v: the checksum went from %v to %v", c, before, after)
		}
	}
}
