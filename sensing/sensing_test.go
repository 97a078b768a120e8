package sensing

import (
	"context"
	"errors"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vgauss/vgauss/covar"
	"github.com/vgauss/vgauss/infer"
	panels "github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/rows"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/site"
)

const noise = 0.07

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// scene is a bright disc on a slope.
func scene(side int) []float64 {
	pixels := make([]float64, side*side)
	for i := range pixels {
		x, y := float64(i%side)/float64(side), float64(i/side)/float64(side)
		if pixels[i] = x - 0.8; math.Hypot(x-0.4, y-0.5) < 0.3 {
			pixels[i] = 0.7
		}
	}
	return pixels
}

func imageModel(side int, form covar.Form) Model {
	return Model{Filters: must(ImageFilters(side, side, site.Laplace(0.1), site.Laplace(0.14))), Noise: noise, Form: form}
}

func measure(signal []float64, count int, seed uint64) (*mat.Dense, []float64) {
	random := rand.New(rand.NewPCG(seed, 1))
	h := RandomDesign(count, len(signal), random)
	return h, Simulate(h, signal, noise, random)
}

func fitTo(tb testing.TB, m Model, h mat.Matrix, values []float64) *Posterior {
	tb.Helper()
	p, err := m.Fit(tb.Context(), Matrix(h), values)
	if err != nil || !p.Report.Converged {
		tb.Fatalf("the fit gave %v, or did not converge", err)
	}
	return p
}

// With Gaussian sites the precision is MᵀM/ν² + Σ BᵀB/scale², so the mean, the mode and the best design are known.
func TestGaussianFiltersGiveTheClosedForm(t *testing.T) {
	const side, d = 8, 64
	h, values := measure(scene(side), 20, 1)
	differences := panels.AsDense(panels.Differences(side, side).Entries()).Gonum()
	var a, part mat.SymDense
	a.SymOuterK(1/(noise*noise), h.T())
	part.SymOuterK(1/(0.2*0.2), differences.T())
	a.AddSym(&a, &part)
	for j := range d {
		a.SetSym(j, j, a.At(j, j)+1/(0.5*0.5)+1+1)
	}
	var pull, want mat.VecDense
	pull.MulVec(h.T(), mat.NewVecDense(len(values), values))
	pull.ScaleVec(1/(noise*noise), &pull)
	var eigen mat.EigenSym
	if err := want.SolveVec(&a, &pull); err != nil || !eigen.Factorize(&a, false) {
		t.Fatal(err)
	}

	filters := append(must(ImageFilters(side, side, site.Gaussian(0.2), site.Gaussian(0.5))), Filter{Site: site.Gaussian(1)}, Filter{Site: site.Gaussian(1)})
	m := Model{Filters: filters, Noise: noise, Tolerance: 1e-9}
	if mode := must(m.MAP(t.Context(), Matrix(h), values)); !floats.EqualApprox(mode, want.RawVector().Data, 1e-4) {
		t.Error("the mode is wrong")
	}
	for _, m.Form = range []covar.Form{nil, covar.Chevron{K: 5}} {
		p := fitTo(t, m, h, values)
		design, gains, err := p.Design(t.Context(), 3)
		if err != nil || !floats.EqualApprox(p.Mean, want.RawVector().Data, 1e-6) {
			t.Fatalf("%v: the mean is wrong, or %v", m.Form, err)
		}
		for i, value := range eigen.Values(nil)[:3] {
			row := design.RowView(i)
			if math.Abs(mat.Inner(row, &a, row)-value) > 1e-6 || math.Abs(gains[i]-math.Log1p(1/(value*noise*noise))/2) > 1e-6 {
				t.Errorf("%v: row %d is not the least certain direction, or its gain %v is wrong", m.Form, i, gains[i])
			}
		}
	}
}

// With M = I, the mode under a Laplace prior is the measurement shrunk by ν²/scale.
func TestMAPIsSoftThresholding(t *testing.T) {
	values := []float64{-2, -0.3, 0.1, 0, 0.45, 0.8}
	m := Model{Filters: []Filter{{Site: site.Laplace(0.5)}}, Noise: 0.5, Tolerance: 1e-9}
	got := must(m.MAP(t.Context(), Matrix(dense.Identity(6).Gonum()), values))
	if want := []float64{-1.5, 0, 0, 0, 0, 0.3}; !floats.EqualApprox(got, want, 0.005) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestUpdateMatchesAFreshFitInFewerEvaluations(t *testing.T) {
	const side = 24
	h, values := measure(scene(side), 150, 2)
	for name, m := range map[string]Model{
		"chevron": imageModel(side, covar.Chevron{K: 8}), "coefficients": {Filters: []Filter{{Site: site.Laplace(0.5)}}, Noise: noise},
	} {
		fresh, first := fitTo(t, m, h, values), fitTo(t, m, h.Slice(0, 149, 0, side*side), values[:149])
		updated := must(first.Update(t.Context(), Matrix(h.Slice(149, 150, 0, side*side)), values[149:]))
		apart := floats.Distance(updated.Mean, fresh.Mean, 2) / floats.Norm(fresh.Deviations(), 2)
		if apart > 0.05 || updated.Measurements() != 150 || first.Measurements() != 149 {
			t.Errorf("%s: the update lies %v deviations from the fresh fit", name, apart)
		}
		if updated.Report.Evaluations > fresh.Report.Evaluations {
			t.Errorf("%s: %d evaluations from a warm start, and %d from cold", name, updated.Report.Evaluations, fresh.Report.Evaluations)
		}
	}
}

func TestDesignedMeasurementsBeatRandomOnes(t *testing.T) {
	const side, total = 24, 100
	truth := scene(side)
	h, values := measure(truth, total, 3)
	gkl, local := imageModel(side, covar.Chevron{K: 8}), imageModel(side, nil)
	local.Method = infer.Method{Rule: site.Rule{Method: site.LocalBound}, Lanczos: 40}
	baseline := floats.Distance(must(gkl.MAP(t.Context(), Matrix(h), values)), truth, 2)
	for _, m := range []Model{gkl, local} {
		m.Tolerance = 0.1
		p, random := fitTo(t, m, h.Slice(0, 20, 0, side*side), values[:20]), rand.New(rand.NewPCG(4, 4))
		for p.Measurements() < total {
			design, _, err := p.Design(t.Context(), 20)
			if err != nil {
				t.Fatal(err)
			}
			p = must(p.Update(t.Context(), Matrix(design), Simulate(design, truth, noise, random)))
		}
		if got := floats.Distance(p.Mean, truth, 2); got > 0.95*baseline {
			t.Errorf("%v: the error is %v, and %v from random rows", m.Method, got, baseline)
		}
	}
}

func TestAnOperatorGivesTheFitOfItsMatrix(t *testing.T) {
	const side = 24
	h, values := measure(scene(side), 40, 5)
	product := func(a mat.Matrix) func(dst, x []float64) {
		return func(dst, x []float64) { dense.Serial.Gemv(1, dense.FromGonum(a), x, 0, dst) }
	}
	m := imageModel(side, covar.Diagonal{})
	got := must(m.Fit(t.Context(), &rows.Functions{Rows: 40, Cols: side * side, Mul: product(h), MulT: product(mat.DenseCopyOf(h.T()))}, values))
	if want := fitTo(t, m, h, values); math.Abs(got.Report.LogEvidence-want.Report.LogEvidence) > 0.002 {
		t.Errorf("the bound is %v, not %v", got.Report.LogEvidence, want.Report.LogEvidence)
	}
}

func TestBadInputIsAnError(t *testing.T) {
	h, values := measure(scene(4), 3, 6)
	good, broken := imageModel(4, nil), mat.DenseCopyOf(h)
	broken.Set(1, 2, math.Inf(1))
	p := fitTo(t, good, h, values)
	fit := func(m Model, h mat.Matrix, values []float64) error {
		_, err := m.Fit(t.Context(), Matrix(h), values)
		return err
	}
	_, wrongWidth := p.Update(t.Context(), Matrix(h.Slice(0, 3, 0, 5)), values)
	_, _, tooMany := p.Design(t.Context(), 17)
	for cause, err := range map[string]error{
		"noise":                  fit(Model{Filters: good.Filters}, h, values),
		"no filters":             fit(Model{Noise: 1}, h, values),
		"given scale":            fit(Model{Filters: []Filter{{Site: must(site.Parse("laplace"))}}, Noise: 1}, h, values),
		"filter 1 has 64":        fit(imageModel(8, nil), h, values),
		"2 values":               fit(good, h, values[:2]),
		"value of measurement 3": fit(good, h, []float64{0, 0, math.NaN()}),
		"row of measurement 2":   fit(good, broken, values),
		"5 columns":              wrongWidth,
		"not 17":                 tooMany,
	} {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := imageModel(24, covar.Chevron{K: 4}).Fit(ctx, Matrix(RandomDesign(3, 576, rand.New(rand.NewPCG(1, 1)))), values); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled fit gave %v", err)
	}
}

func TestPicturesRoundTrip(t *testing.T) {
	picture := image.NewGray(image.Rect(0, 0, 3, 2))
	copy(picture.Pix, []uint8{0, 1, 127, 128, 200, 255})
	if pixels := Pixels(picture); pixels[0] != -1 || pixels[5] != 1 || !slices.Equal(Picture(pixels, 3, -1, 1).Pix, picture.Pix) {
		t.Errorf("the pixels are %v", pixels)
	}
}

func BenchmarkUpdate(b *testing.B) {
	truth := scene(64)
	h, values := measure(truth, 997, 7)
	p := fitTo(b, imageModel(64, nil), h, values)
	more, added := measure(truth, 3, 8)
	for b.Loop() {
		must(p.Update(b.Context(), Matrix(more), added))
	}
}
