package spec

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseExpression(t *testing.T) {
	got, err := ParseExpression("SE(`the year`, lengthscale=[1, 2e-1]) + (rq * white()) * banded(k=-3, reorder=False)")
	want := Call{Name: Sum, Operands: []Call{
		{Name: "se", Columns: []string{"the year"}, Args: []Arg{{"lengthscale", []float64{1, 0.2}}}},
		{Name: Product, Operands: []Call{
			{Name: Product, Operands: []Call{{Name: "rq"}, {Name: "white"}}},
			{Name: "banded", Args: []Arg{{"k", []float64{-3}}, {"reorder", []float64{0}}}},
		}},
	}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v, difference %s", err, diff)
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                       "a name",
		"normal(2.5)":            "name=value",
		"normal(scale=wide)":     "a number",
		"normal(scale=nan)":      "a number",
		"normal(scale=1e999)":    "a number",
		"normal(scale=1":         `")"`,
		"normal(a=1, a=2)":       "only one",
		"normal + flat":          "only kernels",
		strings.Repeat("(", 999): "fewer nested",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.30q) = %v, want %s", text, err, want)
		}
	}
}

func TestArguments(t *testing.T) {
	c, _ := Parse("chevron(k=2.5, reorder=true, scale=-1)")
	if _, err := c.Count("k", 1); err == nil {
		t.Error("k=2.5 passed as a count")
	}
	if _, _, err := c.Positive("scale"); err == nil {
		t.Error("scale=-1 passed as positive")
	}
	if on, err := c.Bool("reorder", false); !on || err != nil {
		t.Errorf("reorder = %v, %v", on, err)
	}
	if err := c.Allow("k", "reorder", "scales"); err == nil || !strings.Contains(err.Error(), `did you mean "scales"`) {
		t.Errorf("Allow = %v", err)
	}
}

func TestDidYouMean(t *testing.T) {
	choices := []string{"gaussian", "student_t", "poisson", "y"}
	for typed, want := range map[string]string{"Gausian": "gaussian", "student": "student_t", "poison": "poisson", "beta": "", "x": ""} {
		if got := DidYouMean(typed, choices); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("DidYouMean(%q) = %q, want %q", typed, got, want)
		}
	}
}

func FuzzParseExpression(f *testing.F) {
	f.Add("se(`a b`, lengthscale=[1,2]) + (rq*white) * banded(k=3, reorder=false)")
	f.Fuzz(func(t *testing.T, text string) {
		_, err := ParseExpression(text)
		if usage := new(Error); err != nil && (!errors.As(err, &usage) || strings.ContainsAny(err.Error(), "\n\x1b")) {
			t.Errorf("%q: %v is not a one-line usage error", text, err)
		}
	})
}
