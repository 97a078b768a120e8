package process

import (
	"bytes"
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

// model is a mixture beside its mode.
type model struct {
	*Conditional
	mixture *posterior.Posterior
}

func modelOf(p *posterior.Posterior) model { return model{p.Mode.(*Conditional), p} }

// alone is the model of one function.
func alone(h setting, f function) model {
	return modelOf(posterior.New(&Conditional{setting: h, function: f}, nil, nil))
}

// fitted fits with a learned mean, and Gaussian noise unless the options say otherwise.
func fitted(tb testing.TB, b *rows.Block, o Options) model {
	tb.Helper()
	if o.Units.Standardized = true; o.Site == nil {
		o.Site = likelihood("gaussian")
	}
	return raw(tb, b, o)
}

func raw(tb testing.TB, b *rows.Block, o Options) model {
	tb.Helper()
	p, err := Fit(tb.Context(), rows.NewLocal(b), o)
	if err != nil {
		tb.Fatal(err)
	}
	return modelOf(p)
}

// predict returns the moments of the mixture.
func predict(p model, x rows.Matrix) (mean, variance []float64) {
	n, _ := x.Dims()
	k, f := p.Outputs(), p.mixture.NewPredictor()
	mean, variance = make([]float64, n*k), make([]float64, n*k*k)
	f.Load(&rows.Block{X: x}, new(rows.Scratch))
	for i := range n {
		f.Moments(i, mean[i*k:][:k], variance[i*k*k:][:k*k])
	}
	return mean, variance
}

// errorAgainst is the root mean square distance of the fitted function from the targets of b.
func errorAgainst(p model, b *rows.Block) float64 {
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

func stored(p model) []byte {
	b, file := modelfile.New(), new(bytes.Buffer)
	p.mixture.Store(b)
	if err := b.Write(file); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func restored(file []byte, units rows.Units, columns int) (model, error) {
	p, err := posterior.Restore(must(modelfile.Read(bytes.NewReader(file), int64(len(file)))), Restorer(units, columns))
	if err != nil {
		return model{}, err
	}
	return modelOf(p), nil
}

func update(t *testing.T, p model, added, previous *rows.Local) (model, error) {
	updated, err := p.mixture.Update(t.Context(), posterior.Addition{Added: added, Previous: previous})
	if err != nil {
		return model{}, err
	}
	return modelOf(updated), nil
}
