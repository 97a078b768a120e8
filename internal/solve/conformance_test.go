package solve

import (
	"errors"
	"slices"
	"strings"
	"testing"

	public "github.com/vgauss/vgauss/covar"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
)

// conformingSites gives each site, and the methods other than gkl that it takes.
var conformingSites = [][2]string{
	{"gaussian", "laplace vb ep"},
	{"logistic", "laplace vb ep"},
	{"probit", "laplace ep"},
	{"student_t", "laplace vb ep"},
	{"cauchy", "laplace vb ep"},
	{"laplace", "vb ep"},
	{"quantile(q=0.3)", "vb ep"},
	{"poisson", "laplace ep"},
	{"negative_binomial", "laplace ep"},
	{"gamma", "laplace ep"},
	{"cloglog", "laplace ep"},
	{"beta_binomial", "laplace ep"},
	{"beta", "laplace ep"},
	{"lognormal", "laplace ep"},
	{"weibull", "laplace ep"},
	{"loglogistic", "laplace ep"},
	{"tweedie", "laplace ep"},
	{"zero_inflated_poisson", "laplace ep"},
	{"zero_inflated_negative_binomial", "laplace ep"},
	{"hurdle_poisson", "laplace ep"},
	{"hurdle_negative_binomial", "laplace ep"},
	{"hurdle_gamma", "laplace ep"},
	{"hurdle_lognormal", "laplace ep"},
	{"ordinal", "laplace vb ep"},
	{"softmax", ""},
}

var (
	conformingForms   = []string{"full", "auto", "diagonal", "banded(k=2,reorder=false)", "chevron(k=2,reorder=false)", "sparse(k=2)", "subspace(k=2)", "factor(k=2)"}
	conformingMethods = []string{"gkl", "laplace", "vb", "ep"}
)

func nameOf(text string) string { return strings.Split(text, "(")[0] }

func TestConformanceTableLacksNoMember(t *testing.T) {
	sites := []string{"cox"} // which has one form and one method
	for _, s := range conformingSites {
		sites = append(sites, s[0])
	}
	for _, axis := range [][2][]string{{site.Names(), sites}, {public.Names(), conformingForms}, {methodNames, conformingMethods}} {
		for _, name := range axis[0] {
			if !slices.ContainsFunc(axis[1], func(text string) bool { return nameOf(text) == name }) {
				t.Errorf("%s is missing from the conformance table", name)
			}
		}
	}
}

// Every pairing is refused as wrong usage, or converges near the full G-KL fit with a bound that
// never falls, by each system that can take it.
func TestConformance(t *testing.T) {
	for _, entry := range conformingSites {
		b := decorate(simulate(1, 100, 5, entry[0], 1))
		b.Extra = nil
		problem := problemOf(b, entry[0], "gaussian(scale=1)")
		best := converged(t, problem, Options{})
		problem = best.Refit(problem, false)
		for _, form := range conformingForms {
			for _, method := range conformingMethods {
				t.Run(entry[0]+" "+form+" "+method, func(t *testing.T) {
					options := by(method)
					options.Form = must(covar.Parse(form))
					isFull := form == "full" || form == "auto"
					if method != "gkl" && !strings.Contains(entry[1], method) || method == "ep" && !isFull && entry[0] != "gaussian" {
						if _, err := Fit(t.Context(), problem, options); !errors.As(err, new(*spec.Error)) {
							t.Fatalf("got the error %v, want a refusal", err)
						}
						return
					}
					p := conforms(t, problem, options, best)
					if options.matrixFree = true; !isFull {
						near(t, "the matrix-free evidence", conforms(t, problem, options, best).Report.LogEvidence, p.Report.LogEvidence, 0.05)
					}
				})
			}
		}
	}
}

func conforms(t *testing.T, problem Problem, options Options, best *Posterior) *Posterior {
	t.Helper()
	var bounds []float64
	options.Progress = func(p hyper.Progress) { bounds = append(bounds, p.Bound) }
	p := converged(t, problem, options)
	isBound := options.Method.Method == site.GKL || options.Method.Method == site.LocalBound
	if p.Report.IsLowerBound != isBound || isBound && (p.Report.LogEvidence > best.Report.LogEvidence+1e-4 || !slices.IsSorted(bounds)) {
		t.Errorf("the report %+v, after %v, against the best bound %v", p.Report, bounds, best.Report.LogEvidence)
	}
	near(t, "the evidence", p.Report.LogEvidence, best.Report.LogEvidence, 3+5*float64(site.Predictors(p.Site)-1))
	allNear(t, "the mean", p.Mean, best.Mean, 0.1)
	return p
}

func TestParseMethod(t *testing.T) {
	for _, text := range []string{"gkl", "laplace", "vb", "vb(k=50)", "ep", "ep(power=0.9)"} {
		if m, err := ParseMethod(text); err != nil || m.String() != text || m.IsBound() != (text == "gkl" || text == "vb") {
			t.Errorf("%s gives %v, %v", text, m, err)
		}
	}
	for _, text := range []string{"gk", "gkl(k=2)", "vb(k=0)", "ep(power=2)", "ep(0.5", "vb + ep"} {
		if _, err := ParseMethod(text); !errors.As(err, new(*spec.Error)) {
			t.Errorf("%s gives the error %v", text, err)
		}
	}
}
