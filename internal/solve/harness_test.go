package solve

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dataset"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/read"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func near(tb testing.TB, what string, got, want, tolerance float64) {
	tb.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		tb.Errorf("%s is %.10g, want %.10g within %g", what, got, want, tolerance)
	}
}

func allNear(tb testing.TB, what string, got, want []float64, tolerance float64) {
	tb.Helper()
	if len(got) != len(want) || !(floats.Distance(got, want, math.Inf(1)) <= tolerance) || floats.HasNaN(got) {
		tb.Errorf("%s is\n%.8g, want\n%.8g within %g", what, got, want, tolerance)
	}
}

// siteOf reads a site, and gives three classes to one that has classes.
func siteOf(text string) site.Site { return must(site.Parse(text)).WithClasses(3) }

func problemOf(b *rows.Block, likelihood, prior string) Problem {
	p := Problem{Source: rows.NewLocal(b), Site: siteOf(likelihood)}
	if prior != "flat" {
		p.Priors = []Prior{{Site: siteOf(prior)}}
	}
	return p
}

// converged fits, and fails the test unless that converges.
func converged(tb testing.TB, problem Problem, options Options) *Posterior {
	tb.Helper()
	p, err := Fit(tb.Context(), problem, options)
	if err != nil {
		tb.Fatal(err)
	}
	if !p.Report.Converged {
		tb.Errorf("not converged after %d evaluations", p.Report.Evaluations)
	}
	return p
}

func by(method string) Options { return Options{Method: must(ParseMethod(method))} }

func formed(form string) Options { return Options{Form: must(covar.Parse(form))} }

func variancesOf(p *Posterior) []float64 {
	v := make([]float64, len(p.Mean))
	p.Covariance.Diagonal(v)
	return v
}

// remote hides that a source is in this process, which leaves only the primal system.
type remote struct{ rows.Source }

func primalOnly(p Problem) Problem {
	p.Source = remote{p.Source}
	return p
}

// simulate draws n rows of d columns, the first of them ones, whose latent values have about the given spread.
func simulate(seed uint64, n, d int, likelihood string, spread float64) *rows.Block {
	random, s := rand.New(rand.NewPCG(seed, 1)), siteOf(likelihood)
	x, w, y := dense.New(n, d), dense.New(site.Predictors(s), d), make([]float64, n)
	for i := range w.Data {
		w.Data[i] = spread * random.NormFloat64() / math.Sqrt(float64(d))
	}
	f := make([]float64, w.Rows)
	for i := range n {
		for j := range d {
			x.Set(i, j, random.NormFloat64())
		}
		x.Set(i, 0, 1)
		for k := range f {
			f[k] = floats.Dot(x.Row(i), w.Row(k))
		}
		if len(f) == 1 {
			y[i] = site.Draw(random, s, 1, f[0])
			continue
		}
		for k := range f {
			f[k] -= math.Log(random.ExpFloat64())
		}
		y[i] = float64(floats.MaxIdx(f))
	}
	return &rows.Block{X: rows.Dense{Matrix: x}, Y: y}
}

// pick returns the listed rows of b.
func pick(b *rows.Block, list []int) *rows.Block {
	var parts []*rows.Block
	for _, i := range list {
		parts = append(parts, b.Slice(i, i+1))
	}
	return rows.Concat(parts...)
}

func without(b *rows.Block, i int) *rows.Block {
	return rows.Concat(b.Slice(0, i), b.Slice(i+1, b.Len()))
}

func sparseOf(b *rows.Block) *rows.Block {
	x := rows.AsDense(b.X)
	h := &rows.Sparse{Cols: x.Cols, Starts: []int{0}}
	for i := range x.Rows {
		for j := range x.Cols {
			if v := x.At(i, j); v != 0 {
				h.Index, h.Values = append(h.Index, int32(j)), append(h.Values, v)
			}
		}
		h.Starts = append(h.Starts, len(h.Index))
	}
	copied := *b
	copied.X = h
	return &copied
}

// load reads a public data set. The target is a table's last column, and an exposure's is named so.
func load(tb testing.TB, name string, intercept bool) *rows.Block {
	t := must(read.File(tb.Context(), dataset.Path(tb, name), read.Options{}))
	b, columns := new(rows.Block), t.Columns[:len(t.Columns)-1]
	for i, target := 0, t.Columns[len(columns)]; i < t.Len(); i++ {
		if target.Kind == table.Text {
			b.Y = append(b.Y, float64(target.Codes[i]))
		} else {
			b.Y = append(b.Y, target.At(i))
		}
	}
	if s := t.Sparse; s != nil {
		for i, y := range b.Y {
			b.Y[i] = max(y, 0)
		}
		b.X = &rows.Sparse{Cols: s.Cols, Starts: s.Starts, Index: s.Index, Values: s.Values}
		return b
	}
	var data []float64
	if intercept {
		data = slices.Repeat([]float64{1}, t.Len())
	}
	for _, c := range columns {
		for i := range t.Len() {
			if c.Name == "exposure2" {
				b.Offset = append(b.Offset, math.Log(c.At(i)))
			} else {
				data = append(data, c.At(i))
			}
		}
	}
	b.X = rows.Dense{Matrix: dense.ByColumn(t.Len(), len(data)/t.Len(), data)}
	return b
}

func squaredExponential(h rows.Matrix, length, amplitude float64) dense.Matrix {
	x := rows.AsDense(h).Clone()
	k := dense.New(x.Rows, x.Rows)
	for i := range x.Rows {
		for j := range x.Rows {
			r := floats.Distance(x.Row(i), x.Row(j), 2) / length
			k.Set(i, j, amplitude*amplitude*math.Exp(-r*r/2))
		}
	}
	return k
}
