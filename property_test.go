package vgauss_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

func TestEveryLikelihoodAndModelHasACase(t *testing.T) {
	covered := map[string]bool{"gaussian": true, "logistic": true, "softmax": true, "linear": true} // as defaults
	for _, c := range modelCases {
		name, _, _ := strings.Cut(c.options.Likelihood, "(")
		covered[name], covered[c.options.Model] = true, true
	}
	for _, name := range append(site.Names(), vgauss.Models()...) {
		if !covered[name] {
			t.Errorf("modelCases lacks %s", name)
		}
	}
}

// disguise changes the inputs' units and origins, the order of the columns and the spelling of the labels.
func disguise(data *table.Table, seed uint64) *table.Table {
	random := rand.New(rand.NewPCG(seed, 2))
	data = data.Select(sequence(0, data.Len()))
	for _, name := range []string{"a", "b", "c"} {
		unit, origin := math.Exp(4*random.NormFloat64()), 50*random.NormFloat64()
		for i, v := range column(data, name).Numbers {
			column(data, name).Numbers[i] = unit * (v + origin)
		}
	}
	for i, label := range column(data, "class").Levels {
		column(data, "class").Levels[i] = map[string]string{"no": "-1", "yes": "+1"}[label]
	}
	random.Shuffle(len(data.Columns), func(i, j int) { data.Columns[i], data.Columns[j] = data.Columns[j], data.Columns[i] })
	return data
}

func TestUnitsOrderAndSpellingDoNotMatter(t *testing.T) {
	eachModel(t, func(t *testing.T, c modelCase) {
		for seed := range uint64(2) {
			data := simulate(seed, 80)
			other := disguise(data, seed)
			plain := must(vgauss.Fit(t.Context(), data, c.options))
			changed := must(vgauss.Fit(t.Context(), other.Select(rand.New(rand.NewPCG(seed, 3)).Perm(80)), c.options))
			near(t, "evidence", summarize(changed).LogEvidence, summarize(plain).LogEvidence, c.slack)
			allNear(t, "prediction", predicted(t, changed, other), predicted(t, plain, data), math.Sqrt(c.slack)/4)
		}
	})
}

func TestTargetUnitsScaleTheAnswer(t *testing.T) {
	data := simulate(1, 80)
	for _, model := range []string{"linear", "gp"} {
		other := data.Select(sequence(0, 80))
		for i, v := range column(other, "real").Numbers {
			column(other, "real").Numbers[i] = 1000*v - 7
		}
		plain := must(vgauss.Fit(t.Context(), data, of("real", vgauss.Options{Model: model, Likelihood: "student_t(scale=1.1)"})))
		changed := must(vgauss.Fit(t.Context(), other, of("real", vgauss.Options{Model: model, Likelihood: "student_t(scale=1100)"})))
		near(t, "evidence", summarize(changed).LogEvidence, summarize(plain).LogEvidence-80*math.Log(1000), 1e-3)
		near(t, "elpd", summarize(changed).LOO.ELPD, summarize(plain).LOO.ELPD-80*math.Log(1000), 1e-2)
		got, want := must(changed.Predict(t.Context(), data, 0.9)).Rows[0], must(plain.Predict(t.Context(), data, 0.9)).Rows[0]
		allNear(t, model, []float64{got.Mean, got.SD, got.Upper}, []float64{1000*want.Mean - 7, 1000 * want.SD, 1000*want.Upper - 7}, 1e-4)
	}
}

func TestSameBytesOnAnyThreadsAndAfterLoading(t *testing.T) {
	eachModel(t, func(t *testing.T, c modelCase) {
		n := 1100 // several blocks
		if c.options.Model == "gp" && c.options.Inducing == 0 {
			n = 150
		}
		data, one, many := simulate(4, n), c.options, c.options
		one.Threads, many.Threads = 1, 16
		m := must(vgauss.Fit(t.Context(), data, one))
		if !bytes.Equal(fileOf(m), fileOf(must(vgauss.Fit(t.Context(), data, many)))) {
			t.Error("the model file depends on the threads")
		}
		loaded := must(vgauss.Decode(fileOf(m)))
		if !bytes.Equal(fileOf(loaded), fileOf(m)) {
			t.Error("the model file changes on loading and saving")
		}
		fresh := simulate(5, 40)
		allNear(t, "prediction after loading", predicted(t, loaded, fresh), predicted(t, m, fresh), 0)
	})
}

func TestOutputIsFiniteOrTheErrorNamesItsCause(t *testing.T) {
	spoil := map[string]func(*table.Table) *table.Table{
		"one row":       func(d *table.Table) *table.Table { return d.Slice(0, 1) },
		"three rows":    func(d *table.Table) *table.Table { return d.Slice(0, 3) },
		"repeated rows": func(d *table.Table) *table.Table { return d.Select(slices.Repeat(sequence(0, 8), 5)) },
		"constant":      func(d *table.Table) *table.Table { return set(d, "a", func(int) float64 { return 0.1 }) },
		"collinear":     func(d *table.Table) *table.Table { return set(d, "a", column(d, "b").At) },
		"flat target":   func(d *table.Table) *table.Table { return set(d, "real", func(int) float64 { return 0 }) },
		"noise-free":    func(d *table.Table) *table.Table { return set(d, "real", column(d, "a").At) },
		"far row":       func(d *table.Table) *table.Table { column(d, "a").Numbers[3] = 1e12; return d },
		"outlier":       func(d *table.Table) *table.Table { column(d, "real").Numbers[3] = -1e9; return d },
		"infinite":      func(d *table.Table) *table.Table { column(d, "a").Numbers[3] = math.Inf(1); return d },
		"missing":       func(d *table.Table) *table.Table { column(d, "a").Numbers[3] = math.NaN(); return d },
	}
	eachModel(t, func(t *testing.T, c modelCase) {
		for name, change := range spoil {
			m, err := vgauss.Fit(t.Context(), change(simulate(6, 40)), c.options)
			if fault := new(vgauss.DataError); errors.As(err, &fault) && fault.Column != "" {
				continue
			} else if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			if _, err := json.Marshal(summarize(m)); err != nil {
				t.Errorf("%s: %v", name, err)
			}
			p := must(must(vgauss.Decode(fileOf(m))).Predict(t.Context(), simulate(6, 1), 0.9)).Rows[0]
			if sum := p.LatentMean + p.LatentSD; p.Probabilities == nil && (math.IsNaN(sum) || math.IsInf(sum, 0) || !(p.Lower <= p.Upper)) {
				t.Errorf("%s: %+v", name, p)
			}
		}
	})
}

func set(data *table.Table, name string, value func(i int) float64) *table.Table {
	for i := range data.Len() {
		column(data, name).Numbers[i] = value(i)
	}
	return data
}

func TestTheModelFileOwnsTheReadingOfNewData(t *testing.T) {
	eachModel(t, func(t *testing.T, c modelCase) {
		m := must(vgauss.Decode(fileOf(must(vgauss.Fit(t.Context(), simulate(7, 60), c.options)))))
		fresh := simulate(8, 20)
		// One row alone has other means, and one level; its columns are renamed, reversed and added to.
		alone := fresh.Select([]int{13})
		alone.Columns = append(alone.Columns[:4], table.Strings("remark", []string{"x"}))
		slices.Reverse(alone.Columns)
		column(alone, "kind").Levels[0] = strings.ToUpper(column(alone, "kind").Levels[0])
		column(alone, "a").Name = " A"
		all, want := predicted(t, m, fresh), []float64(nil)
		for i := 13; i < len(all); i += 20 {
			want = append(want, all[i])
		}
		allNear(t, "prediction", predicted(t, m, alone), want, 1e-7)

		_, err := m.Predict(t.Context(), &table.Table{Columns: fresh.Columns[1:]}, 0.9)
		if !errors.As(err, new(*vgauss.DataError)) || !strings.Contains(err.Error(), `"a"`) {
			t.Errorf("without column a: %v", err)
		}
	})
}

func TestWeightTwoIsARepeatedRow(t *testing.T) {
	eachModel(t, func(t *testing.T, c modelCase) {
		data, weights := simulate(9, 60), slices.Concat(slices.Repeat([]float64{2}, 20), slices.Repeat([]float64{1}, 40))
		repeated := summarize(must(vgauss.Fit(t.Context(), data.Select(append(sequence(0, 60), sequence(0, 20)...)), c.options)))
		data.Columns, c.options.Weights = append(data.Columns, table.Numbers("w", weights)), "w"
		weighted := summarize(must(vgauss.Fit(t.Context(), data, c.options)))
		near(t, "evidence", weighted.LogEvidence, repeated.LogEvidence, c.slack)
		if repeated.LOO != nil {
			near(t, "elpd", weighted.LOO.ELPD, repeated.LOO.ELPD, 10*c.slack)
		}
	})
}
