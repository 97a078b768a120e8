package vgauss_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

func TestLeaveOneOutAgainstRefits(t *testing.T) {
	const n = 50
	for name, c := range map[string]struct {
		options vgauss.Options
		exact   bool
	}{
		"gaussian":  {of("real", vgauss.Options{Likelihood: "gaussian(scale=1)", Prior: "normal(scale=9)"}), true},
		"gp":        {of("real", vgauss.Options{Likelihood: "gaussian(scale=1)", Model: "gp", Kernel: "se(lengthscale=9, amplitude=20)"}), true},
		"logistic":  {of("class", vgauss.Options{Prior: "normal(scale=1)"}), false},
		"student_t": {of("real", vgauss.Options{Likelihood: "student_t(scale=0.8)", Prior: "normal(scale=9)"}), false},
		"poisson":   {of("count", vgauss.Options{Likelihood: "poisson", Prior: "normal(scale=1)"}), false},
	} {
		c.options.NoStandardize = true // so that every refit has the same prior
		data, refits := simulate(11, n), 0.0
		for i := range n {
			m := must(vgauss.Fit(t.Context(), data.Select(slices.Delete(sequence(0, n), i, i+1)), c.options))
			refits -= must(m.Score(t.Context(), data.Slice(i, i+1), 0.9)).NLPD
		}
		loo := summarize(must(vgauss.Fit(t.Context(), data, c.options))).LOO
		near(t, name, loo.ELPD, refits, map[bool]float64{true: 1e-5, false: loo.SE / 4}[c.exact])
	}
}

func TestAnOutlierIsTheMostSurprisingRow(t *testing.T) {
	data := simulate(12, 80)
	column(data, "a").Numbers[2] = math.NaN() // rows keep their numbers when one is left out
	column(data, "real").Numbers[41] += 30
	if got := summarize(must(vgauss.Fit(t.Context(), data, of("real", vgauss.Options{})))).LOO.Surprising[0].Row; got != 42 {
		t.Errorf("the most surprising row is %d, want 42", got)
	}
}

func TestImportanceSampling(t *testing.T) {
	data := simulate(13, 100)
	s := summarize(must(vgauss.Fit(t.Context(), data, of("class", vgauss.Options{}))))
	if gap := s.Importance.LogEvidence - s.LogEvidence; s.Importance.Poor || gap < -0.02 || gap > 0.2 {
		t.Errorf("a good fit: %+v for a bound of %v", s.Importance, s.LogEvidence)
	}
	// A diagonal covariance cannot describe nearly equal columns.
	set(data, "c", func(i int) float64 { return column(data, "a").At(i) + 0.01*math.Sin(float64(i)) })
	m := must(vgauss.Fit(t.Context(), data, of("real", vgauss.Options{Covariance: "diagonal"})))
	if check := must(m.CheckApproximation(t.Context(), data, 4000, 0)); !check.Poor {
		t.Errorf("a poor fit: %+v", check)
	}
	// The mode of a skewed posterior is not its mean, though the ratios have no heavy tail.
	s = summarize(must(vgauss.Fit(t.Context(), simulate(13, 40), of("class", vgauss.Options{Method: "laplace"}))))
	if c := s.Importance; !c.Poor || c.MeanError < 0.1 || !slices.Contains(s.Notes, c.Advice()) {
		t.Errorf("a shifted fit: %+v, with the notes %q", c, s.Notes)
	}
}

func TestCompare(t *testing.T) {
	data := simulate(14, 100)
	fit := func(data *table.Table, o vgauss.Options) *vgauss.Model { return must(vgauss.Fit(t.Context(), data, o)) }
	small, full := fit(data, vgauss.Options{Formula: "count ~ c"}), fit(data, vgauss.Options{Formula: "count ~ a + b", Prior: "flat"})
	c := must(vgauss.Compare(t.Context(), data, []string{"small", "full"}, []*vgauss.Model{small, full}))
	if best, worst := c.Models[0], c.Models[1]; best.Name != "full" || *best.Difference != 0 || *worst.DifferenceSE <= 0 || c.EvidenceComparable {
		t.Errorf("%+v", c)
	}
	near(t, "difference", *c.Models[1].Difference, summarize(small).LOO.ELPD-summarize(full).LOO.ELPD, 1e-9)

	for want, other := range map[string]*vgauss.Model{
		"its target is":       fit(data, vgauss.Options{Formula: "real ~ c"}),
		"a probability":       fit(data, vgauss.Options{Formula: "count ~ c", Likelihood: "poisson"}),
		"different rows":      fit(data.Slice(0, 90), vgauss.Options{Formula: "count ~ c"}),
		"not fitted to these": fit(simulate(15, 100), vgauss.Options{Formula: "count ~ c"}),
	} {
		if _, err := vgauss.Compare(t.Context(), data, []string{"a", "b"}, []*vgauss.Model{small, other}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNotesNameABetterLikelihood(t *testing.T) {
	data := simulate(16, 300)
	for _, c := range []struct {
		options vgauss.Options
		want    string
	}{
		{vgauss.Options{Formula: "count ~ a + b"}, "looks like counts"},
		{vgauss.Options{Formula: "count ~ c", Likelihood: "poisson"}, "overdispersed"},
		{vgauss.Options{Formula: "count ~ a + b + kind", Likelihood: "poisson"}, ""},
		{vgauss.Options{Formula: "grade ~ a + b"}, ""},
	} {
		notes := strings.Join(summarize(must(vgauss.Fit(t.Context(), data, c.options))).Notes, "; ")
		if !strings.Contains(notes, c.want) || c.want == "" && notes != "" {
			t.Errorf("%s: notes %q, want %q", c.options.Formula, notes, c.want)
		}
	}
}
