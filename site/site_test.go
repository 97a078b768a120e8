package site

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/vgauss/vgauss/internal/spec"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]struct {
		text string
		free int
	}{
		"student_t":                  {"student_t(df=4)", 1},
		"Student_T(scale=0.1, df=3)": {"student_t(df=3, scale=0.1)", 0},
		"normal(scale=2.5)":          {"gaussian(scale=2.5)", 0},
		"quantile(q=0.9)":            {"quantile(q=0.9)", 1},
		"negative_binomial":          {"negative_binomial", 1},
		"ordinal":                    {"ordinal", 0},
	} {
		if s := must(Parse(text)); s.String() != want.text || s.NumFree() != want.free {
			t.Errorf("%s: got %v with %d free", text, s, s.NumFree())
		}
	}
	for text, want := range map[string]string{
		"poison": `"poisson"`, "gaussian(scal=1)": `"scale"`, "quantile": "needs q", "quantile(q=1)": "between 0 and 1",
		"laplace(scale=0)": "above 0", "student_t(df=-1)": "df", "gaussian(scale=1e200)": "out of range", "logistic(x)": "logistic",
	} {
		var usage *spec.Error
		if _, err := Parse(text); !errors.As(err, &usage) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a mention of %s", text, err, want)
		}
	}
}

func TestEncodingRoundTrips(t *testing.T) {
	sites := []Site{Softmax(5), learning(Ordinal(3)).WithFree([]float64{0.3, -1})}
	for _, name := range Names() {
		if e, ok := examples[name]; ok {
			sites = append(sites, e.site, learning(e.site).Rescale(1.0/3))
		}
	}
	for _, s := range sites {
		var buffer bytes.Buffer
		var viaGob struct{ Site Site }
		var viaJSON Stored
		text, err := json.Marshal(Stored{s})
		err = errors.Join(err, json.Unmarshal(text, &viaJSON),
			gob.NewEncoder(&buffer).Encode(struct{ Site Site }{s}), gob.NewDecoder(&buffer).Decode(&viaGob))
		if err != nil {
			t.Fatal(s, err)
		}
		for _, got := range []Site{viaGob.Site, viaJSON.Site} {
			if got.Name() != s.Name() || got.Traits() != s.Traits() || !slices.Equal(got.Parameters(), s.Parameters()) {
				t.Errorf("%s came back as %v", text, got.Parameters())
			}
		}
	}
	if _, err := json.Marshal(examples["custom"].site); !errors.Is(err, ErrCustom) {
		t.Errorf("a custom site gave %v", err)
	}
}

func TestDamagedSitesAreErrors(t *testing.T) {
	for _, text := range []string{
		`{"name":"nope"}`, `{"name":"gaussian"}`, `{"name":"gaussian","parameters":[{"name":"scale","value":-1}]}`,
		`{"name":"softmax","classes":1000000000}`, `{"name":"logistic","classes":3}`,
		`{"name":"ordinal","classes":3,"parameters":[{"name":"cut1","value":1},{"name":"cut2","value":0}]}`,
	} {
		if err := json.Unmarshal([]byte(text), new(Stored)); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}

func TestCheck(t *testing.T) {
	eachExample(t, func(t *testing.T, e example) {
		if err := e.site.Check(e.ys[0], e.trials); err != nil || e.site.Check(math.NaN(), e.trials) == nil {
			t.Errorf("a valid y gave %v, or NaN was accepted", err)
		}
	})
	for _, bad := range []struct {
		site      Site
		y, trials float64
	}{
		{Poisson(), -1, 1}, {NegativeBinomial(1), 0.5, 1}, {Gamma(1), 0, 1}, {Logistic(), 2, 1}, {Probit(), 1, 1.5},
		{Ordinal(3), 3, 1}, {Softmax(3), -1, 1}, {Gaussian(1), 0, 2},
		{FromLikelihood(func(f, y float64) float64 { return y * math.Log(f) }), 1, 1},
	} {
		if bad.site.Check(bad.y, bad.trials) == nil {
			t.Errorf("%v was accepted", bad)
		}
	}
}

func TestSiteWithoutFullSupportIsRefused(t *testing.T) {
	for _, logDensity := range []func(float64) float64{
		math.Log, func(f float64) float64 { return math.Log(max(0, 1-math.Abs(f)/30)) },
	} {
		if _, err := FromFunc(logDensity); err == nil {
			t.Error("accepted")
		}
	}
}

func start(s Site, y, offset []float64) (Site, float64) {
	sum := make([]float64, SummarySize(s))
	s.Summarize(sum, y, nil, nil, offset)
	return s.Start(sum)
}

func TestStartFollowsTheData(t *testing.T) {
	if _, f := start(Poisson(), []float64{30, 3000}, []float64{math.Log(10), math.Log(1000)}); !near(f, math.Log(3), 1e-12) {
		t.Errorf("Poisson starts at %v", f)
	}
	s, f := start(must(Parse("gaussian")), []float64{1000, 3000}, nil)
	if p, _ := s.Parameter("scale"); f != 2000 || p.Value != 500 || p.Lower != 1e-3 {
		t.Errorf("Gaussian starts at %v with %+v", f, p)
	}
	if s, _ := start(Gaussian(7), []float64{1, 2}, nil); s.String() != "gaussian(scale=7)" {
		t.Errorf("a fixed scale became %v", s)
	}
	s, f = start(Ordinal(3), []float64{0, 1, 1, 1, 2, 2}, nil)
	if got := math.Exp(s.LogDensity(1, 1, f)); !near(got, 3.5/7.5, 1e-12) {
		t.Errorf("the middle class starts with probability %v", got)
	}
	eachExample(t, func(t *testing.T, e example) {
		y := min(e.ys[0], 1) // a constant target
		s, f := start(learning(e.site), []float64{y, y}, nil)
		theta, lower, upper := s.Free()
		for j := range theta {
			if !(lower[j] < theta[j] && theta[j] < upper[j]) {
				t.Errorf("%v is not within %v and %v", theta, lower, upper)
			}
		}
		guess := []float64{0}
		Guess(guess, s, []float64{y}, nil)
		if value := s.LogDensity(y, 1, f) + s.LogDensity(y, 1, guess[0]); value-value != 0 {
			t.Errorf("log density %v", value)
		}
	})
}

func TestRescaleChangesOnlyTheUnits(t *testing.T) {
	eachExample(t, func(t *testing.T, e example) {
		if !e.site.Traits().Scaled {
			return
		}
		for _, k := range []float64{1e-30, 1e30} {
			scaled := example{site: e.site.Rescale(k), trials: 1}
			for _, r := range e.rules() {
				got := scaled.apply(r, 0.4*k, 0.1*k, 0.3*k*k)
				got = expectation{got.value + math.Log(k), got.slope * k, got.curvature * k * k}
				if want := e.apply(r, 0.4, 0.1, 0.3); !got.near(want, 1e-8) {
					t.Errorf("%v × %v: got %v, want %v", r, k, got, want)
				}
			}
			if got, want := scaled.predictive(0, k*k).Quantile(0.9)/k, e.predictive(0, 1).Quantile(0.9); !near(got, want, 1e-8) {
				t.Errorf("quantile × %v: got %v, want %v", k, got, want)
			}
		}
	})
}
