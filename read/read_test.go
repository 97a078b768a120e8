package read

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/vgauss/vgauss/internal/dataset"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/table"
)

// spelt returns a column's cells: numbers as they are, dates in ISO form, text in quotes, and NA.
func spelt(c *table.Column) []string {
	out := make([]string, c.Len())
	for i := range out {
		switch {
		case c.IsMissing(i):
			out[i] = "NA"
		case c.Kind == table.Text:
			out[i] = "'" + c.Levels[c.Codes[i]] + "'"
		case c.Kind == table.Time:
			out[i] = "@" + table.FormatTime(c.At(i))
		default:
			out[i] = strconv.FormatFloat(c.At(i), 'g', -1, 64)
		}
	}
	return out
}

func show(columns []table.Column) string {
	parts := make([]string, len(columns))
	for j := range columns {
		parts[j] = columns[j].Name + ": " + strings.Join(spelt(&columns[j]), " ")
	}
	return strings.Join(parts, " | ")
}

// An example is an input with the table, or else part of the error, and part of the notes it must give.
type example struct {
	name, input      string
	options          Options
	want, fail, note string
}

func check(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			got, err := From(t.Context(), strings.NewReader(e.input), e.options)
			if e.fail != "" {
				if _, typed := errors.AsType[*table.Error](err); !typed || !strings.Contains(err.Error(), e.fail) {
					t.Fatalf("got the error %v, want a *table.Error with %q", err, e.fail)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if shown := show(got.Columns) + showSparse(got.Sparse); shown != e.want {
				t.Errorf("got  %s\nwant %s", shown, e.want)
			}
			if notes := strings.Join(got.Notes, "\n"); !strings.Contains(notes, e.note) || e.note == "" && notes != "" {
				t.Errorf("got the notes %q, want %q", notes, e.note)
			}
		})
	}
}

func mustRead(tb testing.TB, input string, o Options) *table.Table {
	tb.Helper()
	got, err := From(tb.Context(), strings.NewReader(input), o)
	if err != nil {
		tb.Fatal(err)
	}
	return got
}

func gzipped(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func TestCompression(t *testing.T) {
	const text, want = "x,y\n1,2\n", "x: 1 | y: 2"
	encoder, _ := zstd.NewWriter(nil)
	packed, long := string(encoder.EncodeAll([]byte(text), nil)), gzipped(text+strings.Repeat("3,4\n", 1e5))
	check(t, []example{
		{name: "gzip", input: gzipped(text), want: want},
		{name: "joined gzip", input: gzipped("x,y\n") + gzipped("1,2\n"), want: want},
		{name: "zstd", input: packed, want: want},
		{name: "pzstd", input: "\x50\x2a\x4d\x18\x04\x00\x00\x00size" + packed, want: want},
		{name: "bzip2 -1", input: "\x42\x5a\x68\x31\x31\x41\x59\x26\x53\x59\xdf\x0b\x50\x3f\x00\x00\x03\x58\x80\x00\x10\x00\x04\x30\x00\x00\x60\x20\x00\x30\xc0\x08\x69\xb2\x88\x23\x27\x8b\xb9\x22\x9c\x28\x48\x6f\x85\xa8\x1f\x80", want: want},
		{name: "cut gzip", input: long[:len(long)-20], fail: "gzip file is damaged or cut short"},
		{name: "gzip without its checksum", input: long[:len(long)-8], fail: "cut short"},
		{name: "cut zstd", input: packed[:len(packed)-6], fail: "zstd file is damaged"},
		{name: "xz", input: "\xfd7zXZ\x00", fail: "xzcat"},
		{name: "xls", input: "\xd0\xcf\x11\xe0\xa1", fail: ".xls"},
	})
}

func TestOptionsAreValidated(t *testing.T) {
	for flag, o := range map[string]Options{
		"--format": {Format: "json"}, "--decimal": {Decimal: "dot"}, "--date-order": {DateOrder: "ydm"}, "--encoding": {Encoding: "morse"},
		"--header": {Header: "1"}, "--index-base": {IndexBase: "2"},
	} {
		if _, err := From(t.Context(), strings.NewReader("x\n1\n"), o); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s: got %v", flag, err)
		}
	}
}

func TestColumnSelection(t *testing.T) {
	const input = "id,x,bad,Day,bad\n007,1.50,\xff,1/2/2020,1\n1e3,2,3,3/4/2020,oops\n"
	check(t, []example{
		{
			name: "unused columns cause no error", input: input,
			options: Options{Kinds: map[string]table.Kind{"ID": table.Text, "absent": table.Number}, Use: []string{"x"}},
			want:    "id: '007' '1e3' | x: 1.5 2 | bad: NA NA | Day: NA NA | bad: NA NA",
		},
		{
			name: "nor do ignored ones", input: input, options: Options{Ignore: []string{"bad", "day"}},
			want: "id: 7 1000 | x: 1.5 2 | bad: NA NA | Day: NA NA | bad: NA NA",
		},
		{name: "a repeated name that is used", input: input, fail: `"bad" is repeated, in columns 3 and 5`},
		{name: "the exact name wins", input: "a,A\n1,2\n", options: Options{Use: []string{"A"}}, want: "a: NA | A: 2"},
		{name: "text for numbers", input: "x\na\n", options: Options{Kinds: map[string]table.Kind{"x": table.Number}}, fail: `row 1, column "x": "a" is not a number`},
		{name: "serials for dates", input: "x\n44274\n", options: Options{Kinds: map[string]table.Kind{"x": table.Time}}, fail: `"44274" is not a date`},
		{name: "dates for numbers", input: "x\n2020-01-01\n", options: Options{Kinds: map[string]table.Kind{"x": table.Number}}, fail: "is not a number"},
		{name: "keeping what is not there", input: input, options: Options{Keep: []string{"z"}}, fail: `column "z"`},
	})
	got := mustRead(t, "id,x,y\n007,1.50,\n\"a,b\",NA,3\n", Options{Use: []string{"x"}, Keep: []string{"x", "ID"}})
	if shown := show(got.Kept) + " / " + show(got.Columns[1:2]); shown != "x: '1.50' 'NA' | id: '007' 'a,b' / x: 1.5 NA" {
		t.Errorf("kept %s", shown)
	}
	if shown := show(mustRead(t, ",x,\nr,1.0,\n", Options{KeepAll: true}).Kept); shown != "V1: 'r' | x: '1.0'" {
		t.Errorf("kept %s", shown)
	}
}

// longFile returns several batches of awkward text, with the cells that each column must have.
func longFile(rows int) (text string, want [3][]string) {
	random := rand.New(rand.NewPCG(1, 2))
	var out strings.Builder
	out.WriteString("x,label,code\r\n")
	for i := range rows {
		x := strconv.FormatFloat(random.NormFloat64(), 'g', -1, 64)
		label := fmt.Sprintf("a \"%d\",\r\nb", random.IntN(500))
		code := fmt.Sprintf("%03d", i%200)
		if i < 30_000 && i%2 == 0 {
			code = "A" + code
		}
		fmt.Fprintf(&out, "%s,\"%s\",%s\r\n", x, strings.ReplaceAll(label, `"`, `""`), code)
		want[0], want[1], want[2] = append(want[0], x), append(want[1], "'"+label+"'"), append(want[2], "'"+code+"'")
	}
	return out.String(), want
}

func TestBatchesAndThreadsAgree(t *testing.T) {
	text, want := longFile(60_000)
	o := Options{Kinds: map[string]table.Kind{"code": table.Text}}
	var levels []string
	for _, threads := range []int{1, 5} {
		ctx := parallel.WithThreads(t.Context(), threads)
		whole, err := From(ctx, iotest.HalfReader(strings.NewReader(text)), o)
		if err != nil {
			t.Fatal(err)
		}
		if levels != nil && !slices.Equal(levels, whole.Columns[1].Levels) {
			t.Error("the order of levels depends on the thread count")
		}
		levels = whole.Columns[1].Levels
		var joined [3][]string
		count := 0
		for batch, err := range Batches(ctx, strings.NewReader(text), Options{}) {
			if err != nil || batch.First != len(joined[0]) {
				t.Fatalf("batch %d: %v", count, err)
			}
			for j := range joined {
				joined[j] = append(joined[j], spelt(&batch.Columns[j])...)
			}
			count++
		}
		for j := range want {
			if !slices.Equal(spelt(&whole.Columns[j]), want[j]) || !slices.Equal(joined[j], want[j]) || count < 2 {
				t.Errorf("%d threads, %d batches: column %d differs", threads, count, j)
			}
		}
	}
}

func batchError(t *testing.T, input string, o Options) error {
	t.Helper()
	for _, err := range Batches(t.Context(), strings.NewReader(input), o) {
		if err != nil {
			return err
		}
	}
	return nil
}

func TestLateFaultsGiveTheirRow(t *testing.T) {
	const rows = 50_000
	start := "x,y,day\n" + strings.Repeat("1.2500000000000000000,2.500000000000000,01/02/2020\n", rows)
	o := Options{Defaults: table.Conventions{DateOrder: "dmy"}}
	for _, ending := range []string{"1,two,NA\n", "1,2\n", "1,2,NA,4\n", "1,\"2,5\",NA\n", "1,\"2\n"} {
		_, whole := From(t.Context(), strings.NewReader(start+ending), o)
		for _, err := range []error{whole, batchError(t, start+ending, o)} {
			if inData, ok := errors.AsType[*table.Error](err); !ok || inData.Row != rows+1 {
				t.Errorf("%q: got %v", ending, err)
			}
		}
	}
	if err := batchError(t, start+"1,2,12/31/2020\n", o); err == nil || !strings.Contains(err.Error(), "--date-order") {
		t.Errorf("a date against the order of earlier batches: got %v", err)
	}
}

func TestLargeTableIsStagedIntact(t *testing.T) {
	const rows, width = 20_000, 37
	var text strings.Builder
	for i := -1; i < rows; i++ {
		for j := range width {
			if i < 0 {
				text.WriteByte('c')
			}
			text.WriteString(strconv.Itoa(max(i, 0)*width+j) + ",")
		}
		text.WriteByte('\n')
	}
	got := mustRead(t, text.String(), Options{})
	if got.Len() != rows || len(got.Columns) != width {
		t.Fatalf("got %d by %d", got.Len(), len(got.Columns))
	}
	for j, c := range got.Columns {
		for i, v := range c.Numbers {
			if v != float64(i*width+j) {
				t.Fatalf("row %d, column %d is %v", i, j, v)
			}
		}
	}
}

// endless repeats its text for ever, and calls its function at each read.
type endless struct {
	text string
	then func()
}

func (e endless) Read(p []byte) (int, error) {
	e.then()
	return copy(p, strings.Repeat(e.text, max(len(p)/len(e.text), 1))), nil
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	reads := 0
	if _, err := From(ctx, endless{"1\n", func() {
		if reads++; reads == 50 {
			cancel()
		}
	}}, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("while parsing: got %v", err)
	}

	ctx, cancel = context.WithCancel(t.Context())
	if _, err := From(ctx, endless{"1\n", func() {
		cancel()
		<-t.Context().Done()
	}}, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("while the stream is blocked: got %v", err)
	}
}

func TestLimits(t *testing.T) {
	if _, err := From(t.Context(), endless{"a", func() {}}, Options{}); err == nil || !strings.Contains(err.Error(), "longer than the limit") {
		t.Errorf("an endless line: got %v", err)
	}
	check(t, []example{{name: "columns", input: strings.Repeat(",", maxColumns+5) + "\n", fail: "limit of 500000 columns"}})
}

func TestFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data.csv")
	if _, err := File(t.Context(), path, Options{}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file: got %v", err)
	}
	if _, err := File(t.Context(), filepath.Dir(path), Options{}); err == nil {
		t.Error("an empty folder was read")
	}
	if err := os.WriteFile(path, []byte("x\n1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for got, err := range FileBatches(t.Context(), path, Options{}) {
		if err != nil || show(got.Columns) != "x: 1" {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestPublicDataSets(t *testing.T) {
	for name, rows := range map[string]int{"adult_train.csv.gz": 32561, "penguins.csv": 344, "a9a_train.libsvm.gz": 32561} {
		got, err := File(t.Context(), dataset.Path(t, name), Options{})
		if err != nil || got.Len() != rows || len(got.Notes) > 0 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func numericFile(rows, width, digits int) string {
	random := rand.New(rand.NewPCG(3, 4))
	var text []byte
	for i := -1; i < rows; i++ {
		for j := range width {
			if i < 0 {
				text = fmt.Appendf(text, "x%d,", j)
			} else {
				text = append(strconv.AppendFloat(text, random.NormFloat64(), 'g', digits, 64), ',')
			}
		}
		text[len(text)-1] = '\n'
	}
	return string(text)
}

func BenchmarkRead(b *testing.B) {
	for _, c := range []struct{ name, text string }{
		{"100x10", numericFile(100, 10, 6)},
		{"8digits", numericFile(10_000, 200, 8)},
		{"17digits", numericFile(10_000, 200, -1)},
		{"libsvm", strings.Repeat("+1 3:1 11:0.5 140:0.08484 1900:1 31000:0.1474\n", 200_000)},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(c.text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := From(context.Background(), strings.NewReader(c.text), Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
