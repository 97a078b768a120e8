package vdmgp

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// truth is a function of two projections of standard normal inputs.
type truth struct {
	random     *rand.Rand
	directions dense.Matrix // D × 2
	link       func(u, v float64) float64
}

func twisted(u, v float64) float64 { return math.Sin(1.5*u) * v }

func oblique(d int, link func(u, v float64) float64) truth {
	random := rand.New(rand.NewPCG(11, uint64(d)))
	return truth{random, normals(random, d, 2, 1/math.Sqrt(float64(d))), link}
}

func aligned(d int, link func(u, v float64) float64) truth {
	g := oblique(d, link)
	g.directions.Zero()
	g.directions.Set(2, 0, 1)
	g.directions.Set(0, 1, 1)
	return g
}

// draw returns rows and the true function at them.
func (g truth) draw(n int, noise site.Site) (b *rows.Block, f []float64) {
	x := normals(g.random, n, g.directions.Rows, 1)
	b, latent := &rows.Block{X: rows.Dense{Matrix: x}}, product(dense.Serial, x, g.directions)
	for i := range n {
		f = append(f, g.link(latent.At(i, 0), latent.At(i, 1)))
		b.Y = append(b.Y, site.Draw(g.random, noise, 1, f[i]))
	}
	return b, f
}

// miss is the squared error about the true function, over that of predicting zero.
func (g truth) miss(p *Conditional) float64 {
	b, f := g.draw(500, site.Gaussian(1))
	mean, _ := marginals(p.function, rows.AsDense(b.X))
	return math.Pow(floats.Distance(mean, f, 2)/floats.Norm(f, 2), 2)
}

func tryFit(ctx context.Context, b *rows.Block, o Options) (*Conditional, error) {
	if o.Site == nil {
		o.Site = must(site.Parse("gaussian"))
	}
	o.Units.TargetScale = 1
	return modeOf(Fit(ctx, rows.NewLocal(b), o))
}

func modeOf(p *posterior.Posterior, err error) (*Conditional, error) {
	if err != nil {
		return nil, err
	}
	return p.Mode.(*Conditional), nil
}

func fitted(t *testing.T, b *rows.Block, o Options) *Conditional {
	t.Helper()
	p, err := tryFit(parallel.WithThreads(t.Context(), 1), b, o)
	if err != nil {
		t.Fatal(err)
	}
	if !p.Summary.Converged {
		t.Errorf("not converged after %d evaluations", p.Summary.Evaluations)
	}
	return p
}

func hasNote(p *Conditional, text string) bool {
	return slices.ContainsFunc(p.Summary.Notes, func(note string) bool { return strings.Contains(note, text) })
}

func TestFindsHiddenDirections(t *testing.T) {
	for name, c := range map[string]struct {
		truth
		Options
	}{
		"oblique":     {oblique(20, twisted), Options{}},
		"row prior":   {oblique(10, twisted), Options{ProjectionPrior: "row", Inducing: 25}},
		"gamma prior": {oblique(10, twisted), Options{ProjectionPrior: "gamma(shape=0.01)", Inducing: 25}},
		"aligned":     {aligned(30, twisted), Options{Inducing: 25}},
		"diagonal":    {aligned(10, twisted), Options{Projection: "diagonal", Inducing: 25}},
		"spgp-dr":     {oblique(6, twisted), Options{PointEstimate: true, Dimensions: 2, Inducing: 20}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, _ := c.draw(300, site.Gaussian(0.1))
			p := fitted(t, b, c.Options)
			if miss := c.miss(p); p.ActiveDimensions() != 2 || miss > 0.05 {
				t.Errorf("%d active dimensions, relative squared error %v", p.ActiveDimensions(), miss)
			}
			if p.Summary.IsLowerBound == c.PointEstimate {
				t.Errorf("IsLowerBound is %v", p.Summary.IsLowerBound)
			}
			top := []string{p.Summary.Inputs[0].Name, p.Summary.Inputs[1].Name}
			if slices.Sort(top); c.directions.At(0, 1) == 1 && !slices.Equal(top, []string{"x1", "x3"}) {
				t.Errorf("the most relevant inputs are %v", top)
			}
		})
	}
}

func TestFindsAFastOscillation(t *testing.T) {
	t.Parallel()
	g := aligned(4, func(u, _ float64) float64 { return math.Sin(9 * u) })
	b, _ := g.draw(300, site.Gaussian(0.1))
	if p := fitted(t, b, Options{Dimensions: 1}); g.miss(p) > 0.1 {
		t.Errorf("relative squared error %v", g.miss(p))
	}
}

func TestNoiseHasNoDirections(t *testing.T) {
	t.Parallel()
	for _, d := range []int{3, 40} {
		b, _ := oblique(d, func(_, _ float64) float64 { return 0 }).draw(150, site.Gaussian(1))
		if p := fitted(t, b, Options{}); p.Dimensions() != 0 || !hasNote(p, "no signal") {
			t.Errorf("%d inputs: %d directions, notes %q", d, p.Dimensions(), p.Summary.Notes)
		}
	}
}

func TestRobustLikelihoodsIgnoreOutliers(t *testing.T) {
	for name, size := range map[string]float64{"student_t": 50, "laplace": 4} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := oblique(5, func(u, _ float64) float64 { return math.Sin(u) })
			b, _ := g.draw(150, site.Gaussian(0.05))
			for i := range 15 {
				b.Y[i] += size * float64(2*(i%2)-1)
			}
			if p := fitted(t, b, Options{Site: must(site.Parse(name)), Inducing: 12}); g.miss(p) > 0.03 {
				t.Errorf("relative squared error %v", g.miss(p))
			}
		})
	}
}

func TestClassifies(t *testing.T) {
	t.Parallel()
	g := oblique(8, func(u, _ float64) float64 { return 4 * math.Cos(1.5*u) })
	b, _ := g.draw(400, site.Logistic())
	if p := fitted(t, b, Options{Site: site.Logistic(), Inducing: 12}); p.ActiveDimensions() != 1 || g.miss(p) > 0.2 {
		t.Errorf("%d active dimensions, relative squared error %v", p.ActiveDimensions(), g.miss(p))
	}
}

func TestWeightsAndOffsets(t *testing.T) {
	for _, c := range []struct {
		site  string
		prior prior
	}{{"gaussian", rowPrior{}}, {"student_t", rowPrior{}}, {"gaussian", nil}} {
		random, s := rand.New(rand.NewPCG(1, 2)), learned(c.site, 0.4)
		b, m := randomBlock(random, 20, 3, s), randomModel(random, 2, 3, 5, s)
		simd.Fill(b.Weight, 2)
		plain := &rows.Block{X: b.X, Y: floats.SubTo(make([]float64, 20), b.Y, b.Offset)}
		var results [2][]float64
		for i, data := range []*rows.Block{b, rows.Concat(plain, plain)} {
			gradient := make([]float64, m.size())
			value := must(rawObjective(data, c.prior).evaluate(t.Context(), m, nil, 0, gradient)).value
			results[i] = append(gradient, value)
		}
		near(t, c.site, results[0], results[1], 1e-9)
	}
}

func TestAwkwardShapesFit(t *testing.T) {
	line := func(u, _ float64) float64 { return 2 * u }
	draw := func(n, d int, noise float64) *rows.Block {
		b, _ := aligned(d, line).draw(n, site.Gaussian(noise))
		return b
	}
	few, flat, dull := draw(8, 3, 1e-20), draw(20, 3, 1), draw(20, 3, 1)
	simd.Fill(flat.Y, 0)
	simd.Fill(rows.AsDense(dull.X).Data, 0.1)
	for name, c := range map[string]struct {
		*rows.Block
		Options
		directions int
		note       string
	}{
		"repeated and noise-free": {rows.Concat(few, few, few), Options{Inducing: 30}, 1, "distinct rows"},
		"no noise at all":         {draw(50, 3, 1e-20), Options{Site: must(site.Parse("laplace"))}, 1, ""},
		"more dimensions":         {draw(40, 3, 0.1), Options{Dimensions: 9}, 1, "at most 3 dimensions"},
		"more inputs than rows":   {draw(30, 60, 0.1), Options{}, 1, ""},
		"wide":                    {draw(40, wide+1, 0.1), Options{Dimensions: 1}, 1, ""},
		"one row":                 {draw(1, 3, 0.1), Options{}, 0, "no signal"},
		"constant target":         {flat, Options{}, 0, "no signal"},
		"constant inputs":         {dull, Options{}, 0, "no signal"},
		"constant inputs, point":  {dull, Options{PointEstimate: true}, 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := fitted(t, c.Block, c.Options)
			if p.ActiveDimensions() != c.directions || c.note != "" && !hasNote(p, c.note) {
				t.Errorf("%d active dimensions, notes %q", p.ActiveDimensions(), p.Summary.Notes)
			}
			mean, variance := marginals(reloaded(p).function, rows.AsDense(c.X))
			if sum := simd.Sum(mean) + simd.Sum(variance); math.IsNaN(sum-sum) || slices.Min(variance) <= 0 {
				t.Errorf("means %v, variances %v", mean, variance)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	b, _ := aligned(3, twisted).draw(5, site.Gaussian(1))
	for want, o := range map[string]Options{
		"quadratic lower bound":   {Site: must(site.Parse("poisson"))},
		"only the gaussian":       {Site: site.Logistic(), PointEstimate: true},
		`did you mean "diagonal"`: {Projection: "diagnal"},
		`did you mean "gamma"`:    {ProjectionPrior: "gama"},
		"shape":                   {ProjectionPrior: "gamma(shape=-1)"},
		"--inducing":              {Inducing: MaxInducing + 1},
		"--dimensions":            {Dimensions: MaxDimensions + 1},
	} {
		if _, err := tryFit(t.Context(), b, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestStopsWhenCancelled(t *testing.T) {
	b, _ := aligned(3, twisted).draw(100, site.Gaussian(0.1))
	for _, after := range []int{1, 30, 100} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := tryFit(ctx, b, Options{Control: hyper.Control{Progress: func(hyper.Progress) {
			if after--; after == 0 {
				cancel()
			}
		}}})
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}

func fileOf(p *Conditional) []byte {
	b, file := modelfile.New(), new(bytes.Buffer)
	p.Store(b, true)
	if err := b.Write(file); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func reloaded(p *Conditional) *Conditional {
	file := fileOf(p)
	return must(Restore(must(modelfile.Read(bytes.NewReader(file), int64(len(file)))), len(p.Units.Columns)))
}

func TestSameBytesOnAnyThreadsAndThroughGob(t *testing.T) {
	t.Parallel()
	b, _ := aligned(4, twisted).draw(rows.BlockRows+50, site.Gaussian(0.3))
	o := Options{Site: must(site.Parse("gaussian")), Units: rows.Units{TargetScale: 1}, Inducing: 10, Dimensions: 2}
	one, other := fitted(t, b, o), must(modeOf(Fit(parallel.WithThreads(t.Context(), 3), remote{rows.NewLocal(b)}, o)))
	if !bytes.Equal(fileOf(one), fileOf(other)) {
		t.Error("the model files differ")
	}
	mean, variance := marginals(one.function, rows.AsDense(b.X))
	againMean, againVariance := marginals(reloaded(one).function, rows.AsDense(b.X))
	near(t, "reloaded", append(againMean, againVariance...), append(mean, variance...), 0)
}

func TestCavitiesMatchUpdates(t *testing.T) {
	t.Parallel()
	g := oblique(6, twisted)
	b, _ := g.draw(120, site.Gaussian(0.2))
	p := fitted(t, b, Options{Inducing: 15})
	mean, variance := make([]float64, b.Len()), make([]float64, b.Len())
	if err := p.Cavities(t.Context(), b, mean, variance); err != nil {
		t.Fatal(err)
	}
	if _, err := update(t, p, rows.NewLocal(b), nil); !errors.Is(err, posterior.ErrNeedPrevious) {
		t.Errorf("without the previous rows: %v", err)
	}
	const checked = 20
	own, _ := marginals(p.function, rows.AsDense(b.X))
	refitted := make([]float64, checked)
	for i := range refitted {
		without := must(update(t, p, rows.NewLocal(b.Slice(0, i)), rows.NewLocal(b.Slice(i+1, b.Len()))))
		without.Marginals(b.X.Slice(i, i+1), refitted[i:i+1], nil, nil)
	}
	if miss, move := floats.Distance(mean[:checked], refitted, 2), floats.Distance(own[:checked], refitted, 2); miss > move/2 {
		t.Errorf("cavity means miss the refits by %v, and the fit itself by %v", miss, move)
	}
}

func TestUpdateLearnsFromNewRows(t *testing.T) {
	t.Parallel()
	g := oblique(6, twisted)
	b, _ := g.draw(400, site.Gaussian(0.2))
	first := fitted(t, b.Slice(0, 120), Options{Inducing: 25})
	second := must(update(t, first, rows.NewLocal(b.Slice(120, 400)), rows.NewLocal(b.Slice(0, 120))))
	if before, after := g.miss(first), g.miss(second); after > 0.7*before {
		t.Errorf("the relative squared error went from %v to %v", before, after)
	}
	near(t, "hyperparameters", []float64{second.Amplitude, scaleOf(second.Site())}, []float64{first.Amplitude, scaleOf(first.Site())}, 1e-12)
}

func TestLoadingsAreInTheUsersUnits(t *testing.T) {
	t.Parallel()
	b, _ := aligned(3, func(u, v float64) float64 { return math.Sin(u + v) }).draw(80, site.Gaussian(0.05))
	columns := []rows.Column{{Name: "a", Scale: 10}, {Name: "b", Scale: 1}, {Name: "c", Scale: 0.5}}
	p := fitted(t, b, Options{Units: rows.Units{Columns: columns}})
	loadings, x := p.Directions()[0].Loadings, rows.AsDense(b.X)
	near(t, "ratio of loadings", []float64{loadings[2].Mean / loadings[0].Mean}, []float64{20}, 0.05)
	z, step := make([]float64, 2*p.Dimensions()), 0.0
	p.Project(b.X.Slice(0, 2), z)
	for j, l := range loadings {
		step += l.Mean * columns[j].Scale * (x.At(1, j) - x.At(0, j))
	}
	near(t, "projection", []float64{z[p.Dimensions()] - z[0]}, []float64{step}, 1e-10)
}

func update(t *testing.T, p *Conditional, added, previous *rows.Local) (*Conditional, error) {
	c, err := p.Update(t.Context(), posterior.Addition{Added: added, Previous: previous})
	updated, _ := c.(*Conditional)
	return updated, err
}
