package vgauss_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

// simulate returns rows with the inputs a, b, c and kind, and a target for every sort of likelihood.
func simulate(seed uint64, n int) *table.Table {
	random := rand.New(rand.NewPCG(seed, 1))
	numbers, texts := map[string][]float64{}, map[string][]string{}
	for range n {
		a, b, c, kind := random.NormFloat64(), random.NormFloat64(), random.Float64(), random.IntN(3)
		f := a - 0.7*b + 0.4*float64(kind)
		noisy := f + math.Log(random.ExpFloat64()/random.ExpFloat64())
		count := 0.0
		for wait := random.ExpFloat64(); wait < math.Exp(0.5+f/2); wait += random.ExpFloat64() {
			count++
		}
		for name, v := range map[string]float64{"a": a, "b": 3 + 10*b, "c": c, "count": count} {
			numbers[name] = append(numbers[name], v)
		}
		numbers["real"] = append(numbers["real"], 20+3*(f+0.3*random.NormFloat64()))
		numbers["positive"] = append(numbers["positive"], math.Exp(f/2)*(random.ExpFloat64()+random.ExpFloat64()))
		numbers["share"] = append(numbers["share"], 1/(1+math.Exp(-noisy/3)))
		numbers["amount"] = append(numbers["amount"], min(count, 1)*numbers["positive"][len(numbers["amount"])])
		numbers["grade"] = append(numbers["grade"], max(1, min(3, math.Round(2+noisy/2))))
		texts["kind"] = append(texts["kind"], "k"+strconv.Itoa(kind))
		texts["class"] = append(texts["class"], map[bool]string{false: "no", true: "yes"}[noisy > 0])
		texts["species"] = append(texts["species"], []string{"ash", "elm", "oak"}[int(max(1, min(3, math.Round(2+noisy/2))))-1])
	}
	t := new(table.Table)
	for _, name := range append([]string{"a", "b", "c", "kind"}, targets...) {
		if texts[name] != nil {
			t.Columns = append(t.Columns, table.Strings(name, texts[name]))
		} else {
			t.Columns = append(t.Columns, table.Numbers(name, numbers[name]))
		}
	}
	return t
}

var targets = []string{"real", "positive", "count", "class", "grade", "species", "share", "amount"}

// of returns the options with every other target ignored.
func of(target string, o vgauss.Options) vgauss.Options {
	o.Target = target
	o.Ignore = slices.DeleteFunc(slices.Clone(targets), func(name string) bool { return name == target })
	return o
}

type modelCase struct {
	name    string
	options vgauss.Options
	// slack is how far apart two fits of the same problem may stop, in nats.
	slack float64
}

var modelCases = []modelCase{
	{"gaussian", of("real", vgauss.Options{}), 1e-3},
	{"student_t", of("real", vgauss.Options{Likelihood: "student_t"}), 1e-3},
	{"cauchy", of("real", vgauss.Options{Likelihood: "cauchy"}), 1e-3},
	{"laplace", of("real", vgauss.Options{Likelihood: "laplace", Prior: "laplace"}), 1e-3},
	{"quantile", of("real", vgauss.Options{Likelihood: "quantile(q=0.8)"}), 1e-3},
	{"gamma", of("positive", vgauss.Options{Likelihood: "gamma"}), 1e-3},
	{"poisson", of("count", vgauss.Options{Likelihood: "poisson"}), 1e-3},
	{"negative_binomial", of("count", vgauss.Options{Likelihood: "negative_binomial"}), 1e-2},
	{"logistic", of("class", vgauss.Options{}), 1e-3},
	{"probit", of("class", vgauss.Options{Likelihood: "probit", Covariance: "diagonal"}), 1e-3},
	{"cloglog", of("class", vgauss.Options{Likelihood: "cloglog", Correct: "never"}), 1e-2},
	{"beta_binomial", of("class", vgauss.Options{Likelihood: "beta_binomial", Correct: "never"}), 1e-2},
	{"beta", of("share", vgauss.Options{Likelihood: "beta", Correct: "never"}), 1e-2},
	{"lognormal", of("positive", vgauss.Options{Likelihood: "lognormal"}), 1e-2},
	{"weibull", of("positive", vgauss.Options{Likelihood: "weibull"}), 1e-2},
	{"loglogistic", of("positive", vgauss.Options{Likelihood: "loglogistic", Correct: "never"}), 1e-2},
	{"tweedie", of("amount", vgauss.Options{Likelihood: "tweedie", Correct: "never"}), 1e-2},
	{"hurdle_gamma", of("amount", vgauss.Options{Likelihood: "hurdle_gamma", Correct: "never"}), 1e-2},
	{"hurdle_lognormal", of("amount", vgauss.Options{Likelihood: "hurdle_lognormal", Correct: "never"}), 1e-2},
	{"hurdle_poisson", of("count", vgauss.Options{Likelihood: "hurdle_poisson", Correct: "never"}), 1e-2},
	{"hurdle_negative_binomial", of("count", vgauss.Options{Likelihood: "hurdle_negative_binomial", Correct: "never"}), 1e-2},
	{"zero_inflated_poisson", of("count", vgauss.Options{Likelihood: "zero_inflated_poisson", Correct: "never"}), 1e-2},
	{"zero_inflated_negative_binomial", of("count", vgauss.Options{Likelihood: "zero_inflated_negative_binomial", Correct: "never"}), 1e-2},
	{"cox", vgauss.Options{Formula: "Surv(positive, count > 0) ~ a + b + c + kind", Likelihood: "cox"}, 1e-2},
	{"scale", vgauss.Options{Formula: "real ~ a + b + c + kind; scale ~ c"}, 1e-2},
	{"ordinal", of("grade", vgauss.Options{Likelihood: "ordinal"}), 1e-3},
	{"softmax", of("species", vgauss.Options{}), 1e-3},
	{"groups", vgauss.Options{Formula: "real ~ a + b + c + (1 | kind)"}, 1e-3},
	{"gp", of("real", vgauss.Options{Model: "gp"}), 0.1},
	{"gp_logistic", of("class", vgauss.Options{Model: "gp"}), 0.1},
	{"gp_sparse", of("real", vgauss.Options{Model: "gp", Inducing: 12}), 0.5},
	{"gp_nearest", of("real", vgauss.Options{Model: "gp", Nearest: 15}), 0.5},
	{"gp_nearest_logistic", of("class", vgauss.Options{Model: "gp", Nearest: 11, Hyperparameters: "optimize"}), 0.5},
	{"vdmgp", of("real", vgauss.Options{Model: "vdmgp", Inducing: 12}), 0.5},
	{"vdmgp_logistic", of("class", vgauss.Options{Model: "vdmgp", Projection: "diagonal", Inducing: 8}), 0.5},
	{"spgp-dr", of("real", vgauss.Options{Model: "spgp-dr", Dimensions: 1, Inducing: 2}), 0.5},
}

func eachModel(t *testing.T, test func(t *testing.T, c modelCase)) {
	for _, c := range modelCases {
		if testing.Short() && !slices.Contains([]string{"gaussian", "logistic", "softmax", "groups", "gp", "gp_sparse", "vdmgp"}, c.name) {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// must fails the test, through a panic, if a call that should succeed does not.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func summarize(m *vgauss.Model) *vgauss.Summary { return must(m.Summary(0.95)) }

func fileOf(m *vgauss.Model) []byte {
	var file bytes.Buffer
	if err := m.Write(&file); err != nil {
		panic(err)
	}
	return file.Bytes()
}

// predicted returns all the numbers that the command line would print.
func predicted(t *testing.T, m *vgauss.Model, data *table.Table) (all []float64) {
	for _, c := range must(m.Predict(t.Context(), data, 0.9)).Columns() {
		all = append(all, c.Numbers...)
	}
	return all
}

func column(t *table.Table, name string) *table.Column {
	return &t.Columns[slices.IndexFunc(t.Columns, func(c table.Column) bool { return c.Name == name })]
}

func sequence(from, to int) []int {
	list := make([]int, to-from)
	for i := range list {
		list[i] = from + i
	}
	return list
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= tolerance) && !(math.IsNaN(got) && math.IsNaN(want)) {
		t.Errorf("%s = %.10g, want %.10g within %g", what, got, want, tolerance)
	}
}

func allNear(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) || len(got) == 0 {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	for i := 0; i < len(got) && !t.Failed(); i++ {
		near(t, what+" "+strconv.Itoa(i), got[i], want[i], tolerance*(1+math.Abs(want[i])))
	}
}
