package vgauss_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// targetOf names a simulated target that suits each likelihood.
var targetOf = map[string]string{
	"gaussian": "real", "student_t": "real", "cauchy": "real", "laplace": "real", "quantile": "real", "gamma": "positive",
	"poisson": "count", "negative_binomial": "count", "logistic": "class", "probit": "class", "ordinal": "grade", "softmax": "species",
	"cox": "positive", "cloglog": "class", "beta_binomial": "class", "beta": "share", "lognormal": "positive", "weibull": "positive", "loglogistic": "positive",
	"tweedie": "amount", "hurdle_gamma": "amount", "hurdle_lognormal": "amount", "hurdle_poisson": "count", "hurdle_negative_binomial": "count",
	"zero_inflated_poisson": "count", "zero_inflated_negative_binomial": "count",
}

// pairTerms has the right side of a formula for each kind of term.
var pairTerms = map[string]vgauss.Options{
	"fixed":       {Formula: "a + b + kind"},
	"group":       {Formula: "a + (1 | kind)"},
	"independent": {Formula: "b + (1 + a || kind)"},
	"correlated":  {Formula: "b + (a | kind)"},
	"crossed":     {Formula: "a + (1 | kind) + (1 | I(c > 0.5))"},
	"smooth":      {Formula: "s(a, k = 6) + ns(b, 2) + (1 | kind)"},
	"series":      {Formula: "b + ar1(a, by = kind) + rw1(c)"},
	"field":       {Formula: "rw2(b, k = 6) + gp(a, c, k = 8) + mrf(kind)", Neighbours: [][2]string{{"k0", "k1"}}},
	"process":     {Formula: "a + b", Model: "gp"},
}

// Predictions, draws, scores and the reloaded file all come from one posterior, and so must agree.
func TestEveryLikelihoodWithEveryTerm(t *testing.T) {
	for _, likelihood := range site.Names() {
		for term, o := range pairTerms {
			if likelihood == "cox" && o.Model != "" || testing.Short() && !slices.Contains([]string{"gaussian", "softmax"}, likelihood) {
				continue
			}
			t.Run(likelihood+"/"+term, func(t *testing.T) {
				t.Parallel()
				o.Formula, o.Likelihood = targetOf[likelihood]+" ~ "+o.Formula, likelihood
				if slices.Contains(furtherOutcomes, likelihood) || term == "series" && likelihood != "poisson" { // which are slow to sample
					o.Correct = "never"
				}
				if likelihood == "cox" {
					o.Formula = strings.Replace(o.Formula, "positive", "Surv(positive)", 1)
				}
				if likelihood == "quantile" {
					o.Likelihood = "quantile(q=0.7)"
				}
				m, fresh := must(vgauss.Fit(t.Context(), simulate(71, 48), o)), simulate(72, 4)
				kinds := column(fresh, "kind")
				if o.Model == "" && term != "fixed" { // the last row is in a new group
					kinds.Levels, kinds.Codes[3] = append(kinds.Levels, "new"), int32(len(kinds.Levels))
				}
				if !slices.Equal(bitsOf(predicted(t, m, fresh)), bitsOf(predicted(t, must(vgauss.Decode(fileOf(m))), fresh))) {
					t.Error("the reloaded model predicts something else")
				}
				checkAgreement(t, m, fresh, targetOf[likelihood])
			})
		}
	}
}

func bitsOf(values []float64) (bits []uint64) {
	for _, v := range values {
		bits = append(bits, math.Float64bits(v))
	}
	return bits
}

const pairDraws = 6000

// nearShare checks that the share of draws for which holds is true is want, to four standard errors.
func nearShare(t *testing.T, what string, want float64, holds func(draw int) bool) {
	t.Helper()
	share := 0.0
	for d := range pairDraws {
		if holds(d) {
			share += 1.0 / pairDraws
		}
	}
	near(t, what, share, want, 4*math.Sqrt(want*(1-want)/pairDraws)+0.003)
}

func checkAgreement(t *testing.T, m *vgauss.Model, fresh *table.Table, target string) {
	const level = 0.8
	predictions, traits := must(m.Predict(t.Context(), fresh, level)).Rows, m.Traits()
	sample := func(latent bool) []table.Column {
		draws, _, err := m.Sample(t.Context(), fresh, vgauss.Sampling{Draws: pairDraws, Latent: latent})
		return must(draws, err).Columns
	}
	draws, latents := sample(false), []table.Column(nil)
	if traits.Target != site.Categorical {
		latents = sample(true)
	}
	for i, p := range predictions {
		row, drawn, truth := "row "+strconv.Itoa(i), &draws[i], column(fresh, target)
		chance := math.Exp(-must(m.Score(t.Context(), fresh.Slice(i, i+1), level)).NLPD)
		if latents != nil {
			values := make([]float64, pairDraws)
			for d := range values {
				values[d] = latents[i].At(d)
			}
			mean, sd := stat.MeanStdDev(values, nil)
			near(t, row+" latent mean", mean, p.LatentMean, 0.06*p.LatentSD)
			near(t, row+" latent sd", sd, p.LatentSD, 0.15*p.LatentSD)
		}
		switch {
		case m.Classes() != nil:
			if p.Probabilities == nil {
				p.Probabilities = []float64{1 - p.Mean, p.Mean}
			}
			for k, class := range m.Classes() {
				nearShare(t, row+" "+class, p.Probabilities[k], func(d int) bool { return int(drawn.Codes[d]) == k })
				if truth.Kind == table.Text && truth.Levels[truth.Codes[i]] == class || truth.Kind != table.Text && truth.At(i) == float64(k+1) {
					near(t, row+" score", chance, p.Probabilities[k], 1e-6)
				}
			}
		case traits.Target == site.Count || truth.At(i) == 0:
			nearShare(t, row+" score", chance, func(d int) bool { return drawn.At(d) == truth.At(i) })
		default:
			if traits.Quantile {
				drawn = &latents[i]
			}
			if p.Lower != 0 {
				nearShare(t, row+" lower", (1-level)/2, func(d int) bool { return drawn.At(d) < p.Lower })
			}
			nearShare(t, row+" upper", (1-level)/2, func(d int) bool { return drawn.At(d) > p.Upper })
			if traits.Hazard {
				continue // its density has steps, so a window does not measure it
			}
			width := min((p.Upper-p.Lower)/20, truth.At(i)/10)
			nearShare(t, row+" score", 2*width*chance, func(d int) bool { return math.Abs(draws[i].At(d)-truth.At(i)) < width })
		}
	}
}
