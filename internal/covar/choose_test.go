package covar

import (
	"errors"
	"strings"
	"testing"

	public "github.com/vgauss/vgauss/covar"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/spec"
)

func TestParseReadsWhatStringSpells(t *testing.T) {
	for _, form := range []Form{Auto{}, Full{}, Diagonal{}, Banded{3, true}, Banded{K: 4}, Chevron{80, true}, Sparse{2}, Subspace{7}, Factor{1}} {
		if got, err := Parse(form.String()); err != nil || got != form {
			t.Errorf("%v: got %v, %v", form, got, err)
		}
	}
	for text, cause := range map[string]string{
		"chevorn(k=3)": "chevron", "chevron(k=0)": "k", "banded(k=2.5)": "k", "diagonal(k=2)": "k", "factor(k=2,reorder=false)": "reorder",
		"banded(reorder=3)": "reorder",
	} {
		_, err := Parse(text)
		if _, ok := errors.AsType[*spec.Error](err); !ok || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestAutoTakesTheRichestFormThatSuits(t *testing.T) {
	for size, want := range map[Size]Form{
		{30, 5, 0, 0}:                         Full{},
		{10_000_000, 300, 0, 0}:               Full{},
		{200, 100_000, 0, 0}:                  Full{},
		{1_000_000, 2000, 20_000_000, 0}:      Full{},
		{10_000, 30_000, 1_000_000, 0}:        Chevron{K: 64},
		{20_000, 20_000, 0, 0}:                Chevron{K: 16},
		{1_000_000, 1_000_000, 50_000_000, 0}: Diagonal{},
	} {
		if got, err := chooseWithin(Auto{}, size, cost.Model{Memory: 16e9}); got != want || err != nil {
			t.Errorf("%+v: got %v, %v; want %v", size, got, err, want)
		}
	}
}

func TestTooLargeAProblemIsRefusedWithAdvice(t *testing.T) {
	size := Size{1_000_000, 1_000_000, 50_000_000, 0}
	for _, form := range []Form{Full{}, Chevron{K: 5000}, Banded{K: 1 << 40}, Factor{1000}} {
		if _, err := chooseWithin(form, size, cost.Model{Memory: 16e9}); err == nil || !strings.Contains(err.Error(), "16 GB: diagonal fits, in about") {
			t.Errorf("%v: got %v", form, err)
		}
	}
	if _, err := chooseWithin(nil, size, cost.Model{Memory: 1e6}); err == nil || !strings.Contains(err.Error(), "no form fits") {
		t.Errorf("got %v", err)
	}
}

func TestAFormThatCannotApplyIsRefused(t *testing.T) {
	mask := NewMask([][]int{{1}, nil})
	for _, form := range []Form{mask, Chevron{}, Subspace{-1}} {
		if _, err := Choose(form, Size{Rows: 5, Coefficients: 3}); err == nil {
			t.Errorf("%v was accepted", form)
		}
	}
	if _, err := public.NewMask([][]int{nil, {0}}); err == nil {
		t.Error("a mask with an entry below the diagonal was accepted")
	}
}
