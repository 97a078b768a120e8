package read

import (
	"context"
	"encoding/csv"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/vgauss/vgauss/table"
)

// readSoundly fails unless the input gives a consistent table, or a one-line error in the data.
func readSoundly(t *testing.T, input string, o Options) *table.Table {
	t.Helper()
	got, err := From(context.Background(), strings.NewReader(input), o)
	if err != nil {
		if _, ok := errors.AsType[*table.Error](err); !ok || strings.ContainsFunc(err.Error(), unicode.IsControl) {
			t.Fatalf("bad error %q", err)
		}
		return nil
	}
	if strings.ContainsFunc(strings.Join(got.Notes, ""), unicode.IsControl) {
		t.Fatalf("bad notes %q", got.Notes)
	}
	for _, c := range slices.Concat(got.Columns, got.Kept) {
		if len(got.Columns) > 0 && c.Len() != got.Len() {
			t.Fatalf("column %q has %d of %d rows", c.Name, c.Len(), got.Len())
		}
		if slices.ContainsFunc(c.Numbers, func(v float64) bool { _, word := wordOf(v); return word || math.IsInf(v, 0) }) ||
			slices.ContainsFunc(c.Codes, func(code int32) bool { return code < table.Missing || int(code) >= len(c.Levels) }) {
			t.Fatalf("bad column %v", c)
		}
	}
	return got
}

func FuzzDelimited(f *testing.F) {
	for k, seed := range []string{
		"x,y\n1.5,a\n-2e3,\"b\"\"\n\"\n", "sep=;\r\nTitle\r\n;a;b\r\n;kg;m\r\n1;1.234,5;(3) €\r\nTotal;5%;NA", "# a b\n1 2\n 3  4 \n",
		"d\tt\n31/01/2020 1:05 PM\t2020-01-02T03:04:05.5+01:00\n4 Mar 21\t12:30\n", "\xff\xfea\x00\n\x001\x00",
	} {
		f.Add(seed, uint8(k))
	}
	f.Fuzz(func(t *testing.T, input string, choice uint8) {
		readSoundly(t, input, Options{
			Format: []string{"", "csv", "tsv", "csv"}[choice&3], Decimal: []string{"", "", point, comma}[choice>>2&3],
			DateOrder: []string{"", "", "dmy", "ymd"}[choice>>4&3], KeepAll: choice&64 != 0,
			Kinds: map[string]table.Kind{"x": table.Kind(choice % 3)},
		})
	})
}

// FuzzQuoting checks that cells written by encoding/csv come back, wherever the text is cut into chunks.
func FuzzQuoting(f *testing.F) {
	f.Add("a\"b", "c,\r\nd", uint8(9))
	f.Fuzz(func(t *testing.T, a, b string, at uint8) {
		want := []string{"<" + a + ">", "<" + b + ">"}
		var out strings.Builder
		if err := csv.NewWriter(&out).WriteAll([][]string{want, want}); err != nil {
			t.Fatal(err)
		}
		s, text := splitter{separator: ','}, []byte(out.String())
		got, end, err := s.record(nil, text, 0)
		if err != nil || end != len(text)/2 || !slices.Equal(got, []string{tidy(want[0]), tidy(want[1])}) {
			t.Fatalf("got %q, %v", got, err)
		}
		if cut := int(at) % len(text); s.wholeRecords(text[:cut]) != cut/end*end {
			t.Fatalf("%q is cut at %d", text[:cut], s.wholeRecords(text[:cut]))
		}
	})
}

func FuzzNumber(f *testing.F) {
	f.Add("-12.5e-3")
	f.Add("0.00012345678901234567890")
	f.Fuzz(func(t *testing.T, text string) { checkRounding(t, text, false) })
}

func FuzzLIBSVM(f *testing.F) {
	f.Add("+1 1:0.5 3:-2e3\n-1 qid:4 7:1 0:+2 # note\r\n2:1\n")
	f.Fuzz(func(t *testing.T, input string) {
		got := readSoundly(t, input, Options{Format: "libsvm"})
		if got == nil {
			return
		}
		s := got.Sparse
		for i := range got.Len() {
			for k := s.Starts[i]; k < s.Starts[i+1]; k++ {
				if s.Index[k] < 0 || int(s.Index[k]) >= s.Cols || k > s.Starts[i] && s.Index[k] <= s.Index[k-1] || s.Values[k]-s.Values[k] != 0 {
					t.Fatalf("bad row %d of %v", i, s)
				}
			}
		}
	})
}
