package report

import (
	"encoding/csv"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

func TestCSVKeepsNumbersExactAndTextInert(t *testing.T) {
	texts := []string{"=cmd()", "-1", "+1", "@a", "-a+1", "a,\"b\"\nc", "\x1b[2J", "", "<=50K"}
	want := []string{"'=cmd()", "-1", "+1", "'@a", "'-a+1", "a,\"b\"\nc", `\x1b[2J`, "", "<=50K"}
	numbers := []float64{0.1, 1e-300, 1e6, -1.0 / 3, 0, 1e21, math.Pi, math.NaN(), math.Inf(1)}
	var out strings.Builder
	w, columns := NewCSV(&out), []table.Column{table.Strings("=name", slices.Repeat(texts, 4000)), table.Numbers("v", slices.Repeat(numbers, 4000))}
	for range 2 {
		if err := w.Write(t.Context(), columns); err != nil {
			t.Fatal(err)
		}
	}
	lines, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	if err != nil || len(lines) != 1+2*4000*len(texts) || lines[0][0] != "'=name" {
		t.Fatalf("%d lines: %v", len(lines), err)
	}
	for i, line := range lines[1:] {
		i %= len(texts)
		if v, _ := strconv.ParseFloat(line[1], 64); line[0] != want[i] || i < 7 && v != numbers[i] || i >= 7 && line[1] != "" {
			t.Fatalf("%q, want %q and %v", line, want[i], numbers[i])
		}
	}
}

func TestASummaryIsInertAndShort(t *testing.T) {
	s := &vgauss.Summary{Model: "linear", Target: "y\x1b]0;title\a", Level: 0.95}
	for i := range 30000 {
		s.Coefficients = append(s.Coefficients, vgauss.Coefficient{Name: "\u009bx" + strconv.Itoa(i), Mean: float64(i % 20000), SD: 1})
	}
	text := Summary(s)
	if strings.ContainsAny(text, "\x1b\a\u009b") || strings.Count(text, "\n") > 50 || !strings.Contains(text, "x19999 ") {
		t.Error(text)
	}
}

func TestNumbersShowTheDigitsThatMatter(t *testing.T) {
	for want, c := range map[string][2]float64{
		"-0.00899": {-0.008991, 0.00105}, "1234568": {1234567.8, 950}, "1.2346e-08": {1.234567e-8, 1e-10}, "0": {0, 0},
	} {
		if got := rounded(c[0], c[1]); got != want {
			t.Errorf("rounded(%v) = %s, want %s", c, got, want)
		}
	}
}
