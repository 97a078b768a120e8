package process

import (
	"bytes"
	"context"
	"encoding/gob"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// simulate draws n rows of d standard normal inputs, whose target is given one more such number e.
func simulate(seed uint64, n, d int, target func(x []float64, e float64) float64) *rows.Block {
	r, x, y := rand.New(rand.NewPCG(seed, 0)), dense.New(n, d), make([]float64, n)
	for i := range y {
		for j := range d {
			x.Set(i, j, r.NormFloat64())
		}
		y[i] = target(x.Row(i), r.NormFloat64())
	}
	return &rows.Block{X: rows.Dense{Matrix: x}, Y: y}
}

func sine(x []float64, e float64) float64 { return math.Sin(x[0]) + 0.1*e }

// observed returns rows whose target suits the likelihood, with offsets and weights.
func observed(seed uint64, n int, s site.Site) *rows.Block {
	r := rand.New(rand.NewPCG(seed, 1))
	b := simulate(seed, n, 2, func(x []float64, e float64) float64 {
		f := math.Sin(2*x[0]) + x[1]/2
		switch s.Traits().Target {
		case site.Real:
			return f + 0.3*e
		case site.Categorical:
			return math.Floor(min(max(f+e/2+1.5, 0), 2))
		}
		return site.Draw(r, s, 1, 2*f)
	})
	b.Weight = make([]float64, n)
	for i := range n {
		b.Weight[i] = 0.5 + r.Float64()
		if outputs(s) == 1 {
			b.Offset = append(b.Offset, 0.2*r.NormFloat64())
		}
	}
	return b
}

func likelihood(text string) site.Site { return must(site.Parse(text)).WithClasses(3) }

// fitted fits with a learned mean, and Gaussian noise unless the options say otherwise.
func fitted(tb testing.TB, b *rows.Block, o Options) *Posterior {
	tb.Helper()
	if o.Units.Standardized = true; o.Site == nil {
		o.Site = likelihood("gaussian")
	}
	return raw(tb, b, o)
}

func raw(tb testing.TB, b *rows.Block, o Options) *Posterior {
	tb.Helper()
	p, err := Fit(tb.Context(), rows.NewLocal(b), o)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func predict(p *Posterior, x rows.Matrix) (mean, variance []float64) {
	n, _ := x.Dims()
	k := p.function.Outputs()
	mean, variance = make([]float64, n*k), make([]float64, n*k*k)
	p.function.Marginals(x, mean, variance, new(rows.Scratch))
	return mean, variance
}

// errorAgainst is the root mean square distance of the fitted function from the targets of b.
func errorAgainst(p *Posterior, b *rows.Block) float64 {
	mean, _ := predict(p, b.X)
	sum := 0.0
	for i, m := range mean {
		sum += (m - b.Y[i]) * (m - b.Y[i])
	}
	return math.Sqrt(sum / float64(len(mean)))
}

func noted(r posterior.Report, text string) bool {
	return slices.ContainsFunc(r.Notes, func(note string) bool { return strings.Contains(note, text) })
}

func stored(p *Posterior) []byte {
	b, file := modelfile.New(), new(bytes.Buffer)
	p.Store(b, true)
	if err := b.Write(file); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func opened(file []byte) *modelfile.Bundle {
	return must(modelfile.Read(bytes.NewReader(file), int64(len(file))))
}

// distant is a source that receives each pass through gob, as another process would.
type distant struct{ rows.Source }

func (d distant) Sum(ctx context.Context, pass rows.Pass) ([]float64, error) {
	var wire bytes.Buffer
	var received rows.Pass
	if err := gob.NewEncoder(&wire).Encode(&pass); err != nil {
		return nil, err
	}
	if err := gob.NewDecoder(&wire).Decode(&received); err != nil {
		return nil, err
	}
	return d.Source.Sum(ctx, received)
}

func update(t *testing.T, p *Posterior, added, previous *rows.Local) (*Posterior, error) {
	c, err := p.Update(t.Context(), posterior.Addition{Added: added, Previous: previous})
	updated, _ := c.(*Posterior)
	return updated, err
}
