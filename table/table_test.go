package table

import (
	"slices"
	"testing"
)

func TestFold(t *testing.T) {
	for _, name := range []string{" Zürich ", "ZU\u0308RICH", "Ｚüｒｉｃｈ"} {
		if got := Fold(name); got != "zürich" {
			t.Errorf("Fold(%q) = %q", name, got)
		}
	}
}

func TestSliceViewsEveryPart(t *testing.T) {
	whole := &Table{
		Columns: []Column{{Name: "x", Numbers: []float64{1, 0, 2, 0, 3}, Stride: 2}},
		Kept:    []Column{Strings("id", []string{"a", "", "b"})},
		Sparse:  &Sparse{Starts: []int{0, 1, 1, 3}},
		First:   10,
	}
	part := whole.Slice(1, 3)
	if part.Len() != 2 || part.First != 11 || part.Columns[0].Len() != 2 || part.Columns[0].At(1) != 3 ||
		!slices.Equal(part.Kept[0].Codes, []int32{Missing, 1}) || !slices.Equal(part.Sparse.Starts, []int{1, 1, 3}) {
		t.Errorf("got %+v", part)
	}
}

func TestFoldDropsOneClosingFullStop(t *testing.T) {
	for label, want := range map[string]string{">50K.": ">50k", ".": ".", "wait...": "wait...", "1.5": "1.5"} {
		if got := Fold(label); got != want {
			t.Errorf("Fold(%q) = %q, want %q", label, got, want)
		}
	}
}
