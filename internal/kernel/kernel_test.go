package kernel

import (
	"bytes"
	"encoding/gob"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	public "github.com/vgauss/vgauss/kernel"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/spec"
)

func cauchy(p, a, b []float64) float64 { return 1 / (1 + math.Pow(floats.Distance(a, b, 2)/p[0], 2)) }

func cauchyGradient(dp, da, p, a, b []float64) {
	k := cauchy(p, a, b)
	dp[0] = 2 * k * (1 - k) / p[0]
	floats.Scale(-2*k*k/(p[0]*p[0]), floats.SubTo(da, a, b))
}

var domain = Domain{
	Units: rows.Units{TargetScale: 5, Columns: []rows.Column{
		{Name: "u", Input: "u", Centre: 7, Scale: 2},
		{Name: "v", Input: "v", Scale: 10},
		{Name: "g[a]", Input: "g", Indicator: true, Scale: 1},
		{Name: "g[b]", Input: "g", Indicator: true, Scale: 1},
	}},
	Custom: []Custom{
		{Name: "cauchy", Parameters: []public.CustomParameter{{Name: "width", Start: 3}}, Correlation: cauchy},
		{Name: "derived", Parameters: []public.CustomParameter{{Name: "width", Start: 3}}, Correlation: cauchy, Gradient: cauchyGradient},
	},
}

func parse(t *testing.T, text string) *Kernel {
	t.Helper()
	k, err := Parse(text, domain)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func random(r *rand.Rand, n, d int) dense.Matrix {
	m := dense.New(n, d)
	for i := range m.Data {
		m.Data[i] = r.NormFloat64()
	}
	return m
}

func cross(k *Kernel, a, b dense.Matrix) dense.Matrix {
	out := dense.New(a.Rows, b.Rows)
	k.Against(b, new(rows.Scratch)).Cross(out, a)
	return out
}

// Points that differ by 1 in u and by 20 in v, in the data's units.
func TestValuesInTheDatasUnits(t *testing.T) {
	a, b := dense.ByRow(1, 4, []float64{1, 3, 1, 0}), dense.ByRow(1, 4, []float64{0.5, 1, 0, 1})
	r := math.Hypot(1.0/2, 20.0/40)
	const args = "(u, v, lengthscale=[2, 40], amplitude=3)"
	for text, want := range map[string]float64{
		"se" + args:       9 * math.Exp(-r*r/2),
		"matern12" + args: 9 * math.Exp(-r),
		"matern32" + args: 9 * (1 + math.Sqrt(3)*r) * math.Exp(-math.Sqrt(3)*r),
		"matern52" + args: 9 * (1 + math.Sqrt(5)*r + 5*r*r/3) * math.Exp(-math.Sqrt(5)*r),

		"se(v, u, lengthscale=[40, 2], amplitude=3)":                     9 * math.Exp(-r*r/2),
		"rq(u, lengthscale=2, shape=3, amplitude=1)":                     math.Pow(1+0.25/6, -3),
		"periodic(u, period=3, lengthscale=2, amplitude=1)":              math.Exp(-2 * 0.75 / 4),
		"seasonal(u, period=6, lengthscale=3, harmonics=2, amplitude=1)": (0.5/16 - 0.5/169) / (1.0/16 + 1.0/169),
		"linear(v, amplitude=0.1)":                                       0.01 * 30 * 10,
		"se(g, lengthscale=2, amplitude=1)":                              math.Exp(-0.25),
		"constant(amplitude=2) + white(amplitude=1)":                     4,
		"constant(amplitude=2) * constant(amplitude=3)":                  36,
		"cauchy(u, width=2, amplitude=2)":                                4 / 1.25,
		"(white + constant(amplitude=3)) * se(u,lengthscale=1)":          9 * math.Exp(-0.5),
	} {
		if got := 25 * cross(parse(t, text), a, b).At(0, 0); !scalar.EqualWithinRel(got, want, 1e-12) {
			t.Errorf("%s = %v, want %v", text, got, want)
		}
	}
}

func TestGradients(t *testing.T) {
	texts := []string{"cauchy(u, v)", "derived", "se(u) * periodic(u) * linear(v) + white", "(rq(g) + white) * (matern32 + constant)"}
	for _, f := range families {
		texts = append(texts, f.name)
	}
	r := rand.New(rand.NewPCG(1, 2))
	for _, text := range texts {
		t.Run(text, func(t *testing.T) {
			k := parse(t, text)
			values := k.Values()
			floats.AddScaled(values, 0.3, random(r, 1, len(values)).Data)
			k = k.With(values)
			checkCross(t, k, random(r, 3, 4), random(r, 21, 4), random(r, 3, 21))
			n := 19
			if text == "se" {
				n = tileSize + 9
			}
			checkGram(t, k, random(r, n, 4), random(r, n, n), random(r, 1, n).Data)
		})
	}
}

func checkGradient(t *testing.T, what string, got, at []float64, f func([]float64) float64) {
	t.Helper()
	want := fd.Gradient(nil, f, at, &fd.Settings{Formula: fd.Central})
	if !floats.EqualApprox(got, want, 1e-5) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func checkCross(t *testing.T, k *Kernel, a, b, q dense.Matrix) {
	dθ, da := make([]float64, len(k.Parameters)), dense.New(a.Rows, a.Cols)
	k.Against(b, new(rows.Scratch)).CrossGradient(dθ, da, q, a)
	checkGradient(t, "parameters", dθ, k.Values(), func(v []float64) float64 { return floats.Dot(q.Data, cross(k.With(v), a, b).Data) })
	checkGradient(t, "inputs", da.Data, a.Data, func(v []float64) float64 {
		return floats.Dot(q.Data, cross(k, dense.ByRow(a.Rows, a.Cols, v), b).Data)
	})
}

func checkGram(t *testing.T, k *Kernel, x, r dense.Matrix, alpha []float64) {
	r.MirrorLower()
	n, gram := x.Rows, Gram{Kernel: k, X: x, Jitter: 0.01}
	times := func(values []float64) (full dense.Matrix, product []float64) {
		full, product = dense.New(n, n), make([]float64, n)
		Gram{Kernel: k.With(values), X: x, Jitter: gram.Jitter}.Fill(t.Context(), full)
		full.MirrorLower()
		dense.Serial.Gemv(1, full, alpha, 0, product)
		return full, product
	}
	checkGradient(t, "trace", gram.Gradient(t.Context(), alpha, r), k.Values(), func(v []float64) float64 {
		full, product := times(v)
		return (floats.Dot(alpha, product) - floats.Dot(r.Data, full.Data)) / 2
	})
	checkGradient(t, "tangents", gram.Tangents(t.Context(), alpha).Row(n-2), k.Values(), func(v []float64) float64 {
		_, product := times(v)
		return product[n-2]
	})
	if full, _ := times(k.Values()); !dense.Serial.Cholesky(full) {
		t.Error("not positive definite")
	}
}

func TestNearlyEqualPointsHaveFiniteGradients(t *testing.T) {
	x := dense.ByRow(3, 4, []float64{30, 30, 30, 0, 30, 30, 30, 0, 30 + 1e-8, 30, 30, 0})
	for _, f := range families {
		k := parse(t, f.name)
		dθ, dx := make([]float64, len(k.Parameters)), dense.New(3, 4)
		k.Against(x, new(rows.Scratch)).CrossGradient(dθ, dx, dense.ByRow(3, 3, slices.Repeat([]float64{1}, 9)), x)
		if size := floats.Norm(dθ, 1) + floats.Norm(dx.Data, 1); !(size < 1e5) {
			t.Errorf("%s: %v, %v", f.name, dθ, dx.Data)
		}
	}
}

func TestWhatIsLearned(t *testing.T) {
	var got []string
	k := parse(t, "se(g) + se(u) * periodic(u, period=1)")
	for _, i := range k.Free() {
		got = append(got, strings.TrimPrefix(k.Parameters[i].Name, "kernel."))
	}
	want := []string{"se_1.amplitude", "se_1.lengthscale[g]", "se_2.amplitude", "se_2.lengthscale[u]", "periodic.lengthscale[u]"}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestUsageErrors(t *testing.T) {
	for text, want := range map[string]string{
		"matern":                 "matern",
		"se(w)":                  `no input "w"`,
		"se(u, u)":               "twice",
		"se(lenghtscale=1)":      `"lengthscale"`,
		"se(amplitude=-1)":       "between",
		"se(amplitude=[1, 2])":   "one number",
		"se(lengthscale=[1, 2])": "2 values for 3 inputs",
	} {
		var usage *spec.Error
		if _, err := Parse(text, domain); !errors.As(err, &usage) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestKernelTravelsThroughGob(t *testing.T) {
	sent, received := parse(t, "se(u) * periodic(v) + linear"), new(Kernel)
	var wire bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&wire).Encode(sent), gob.NewDecoder(&wire).Decode(received)); err != nil {
		t.Fatal(err)
	}
	x := random(rand.New(rand.NewPCG(3, 4)), 5, 4)
	if !slices.Equal(cross(sent, x, x).Data, cross(received, x, x).Data) {
		t.Error("the kernel changed on the way")
	}
}
