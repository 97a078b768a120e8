package table

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSelectAndConcat(t *testing.T) {
	a := &Table{
		Columns: []Column{{Name: "x", Numbers: []float64{1, 0, 2, 0, 3}, Stride: 2}, Strings("t", []string{"p", "", "q"})},
		Sparse:  &Sparse{Cols: 2, Starts: []int{0, 1, 1, 3}, Index: []int32{0, 0, 1}, Values: []float64{7, 8, 9}},
	}
	want := &Table{
		Columns: []Column{Numbers("x", []float64{3, 1, 2, 3}), Strings("t", []string{"q", "p", "", "q"})},
		Sparse:  &Sparse{Cols: 2, Starts: []int{0, 2, 3, 3, 5}, Index: []int32{0, 1, 0, 0, 1}, Values: []float64{8, 9, 7, 8, 9}},
	}
	if diff := cmp.Diff(want, Concat(a.Select([]int{2, 0}), a.Slice(1, 3))); diff != "" {
		t.Error(diff)
	}
}
