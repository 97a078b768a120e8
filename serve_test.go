package vgauss_test

import (
	"errors"
	"math"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

var closely = cmp.Options{cmpopts.EquateApprox(1e-7, 1e-9), cmpopts.EquateNaNs()}

func rowOf(data *table.Table, i int) vgauss.Row {
	kind := column(data, "kind")
	return vgauss.Row{"a": column(data, "a").At(i), "B": column(data, "b").At(i), "c": column(data, "c").At(i), "kind": kind.Levels[kind.Codes[i]]}
}

func TestOneRowFromManyGoroutines(t *testing.T) {
	eachModel(t, func(t *testing.T, c modelCase) {
		m, fresh := must(vgauss.Fit(t.Context(), simulate(51, 50), c.options)), simulate(52, 8)
		var group sync.WaitGroup
		for i, want := range must(m.Predict(t.Context(), fresh, 0.9)).Rows {
			group.Go(func() {
				if got, err := m.PredictRow(rowOf(fresh, i), 0.9); err != nil || !cmp.Equal(got, want, closely) {
					t.Errorf("row %d: %+v, %v; want %+v", i, got, err, want)
				}
			})
		}
		group.Wait()
	})
}

func TestProbabilitiesAloneAreThoseOfPredict(t *testing.T) {
	eachModel(t, func(t *testing.T, c modelCase) {
		m, fresh := must(vgauss.Fit(t.Context(), simulate(51, 50), c.options)), simulate(52, 300)
		column(fresh, "a").Numbers[3] = math.NaN()
		columns, _, err := m.PredictProbabilities(t.Context(), fresh)
		if (err == nil) != (m.Classes() != nil) {
			t.Fatalf("with the classes %v the error is %v", m.Classes(), err)
		}
		predictions := must(m.Predict(t.Context(), fresh, 0))
		for k, got := range columns {
			for i, p := range predictions.Rows {
				want := [2]float64{1 - p.Mean, p.Mean}[k%2]
				if p.Probabilities != nil {
					want = p.Probabilities[k]
				}
				if !cmp.Equal(got.At(i), want, closely) {
					t.Fatalf("class %s, row %d: got %v, want %v", got.Name, i, got.At(i), want)
				}
			}
		}
	})
}

func TestARowThatCannotBeUsedIsATypedError(t *testing.T) {
	m := must(vgauss.Fit(t.Context(), simulate(53, 50), of("class", vgauss.Options{})))
	for name, value := range map[string]any{"a": "high", "c": math.NaN(), "kind": "unseen"} {
		row := rowOf(simulate(54, 1), 0)
		row[name] = value
		_, err := m.PredictRow(row, 0.9)
		if fault, ok := errors.AsType[*vgauss.DataError](err); !ok || fault.Column != name {
			t.Errorf("%s = %v: %v", name, value, err)
		}
	}
}

func TestVectorsAndSparseRows(t *testing.T) {
	data := simulate(55, 50)
	m := must(vgauss.Fit(t.Context(), data, vgauss.Options{Formula: "real ~ a + log(c)"}))
	want := must(m.Predict(t.Context(), data, 0.9)).Rows[7]
	if got := must(m.PredictVector([]float64{column(data, "a").At(7), column(data, "c").At(7)}, 0.9)); !cmp.Equal(got, want, closely) {
		t.Errorf("vector: %+v, want %+v", got, want)
	}

	sparse := &table.Table{
		Columns: []table.Column{table.Numbers("label", []float64{1, 0, 1})},
		Sparse:  &table.Sparse{Cols: 4, Starts: []int{0, 2, 3, 4}, Index: []int32{0, 3, 1, 3}, Values: []float64{1, 2, 3, 4}},
	}
	m = must(vgauss.Fit(t.Context(), sparse, vgauss.Options{}))
	want = must(m.Predict(t.Context(), sparse, 0.9)).Rows[0]
	if got := must(m.PredictSparse([]int32{0, 3, 9}, []float64{1, 2, 5}, 0.9)); !cmp.Equal(got, want, closely) {
		t.Errorf("sparse: %+v, want %+v", got, want)
	}
	if _, err := m.PredictSparse([]int32{3, 0}, []float64{1, 2}, 0.9); err == nil {
		t.Error("falling indices were accepted")
	}
}

func BenchmarkPredictRow(b *testing.B) {
	row := vgauss.Row{"a": 1, "b": 2.5, "c": 0.3, "kind": "k1"}
	for _, target := range []string{"real", "class", "count", "grade", "species"} {
		for _, correct := range []string{"never", "always"} {
			m := must(vgauss.Fit(b.Context(), simulate(56, 200), of(target, vgauss.Options{Correct: correct})))
			b.Run(target+"/correct="+correct, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					must(m.PredictRow(row, 0.95))
				}
			})
		}
	}
}
