package read

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/vgauss/vgauss/table"
)

// lines returns a file with the one column x.
func lines(cells ...string) string { return "x\n\"" + strings.Join(cells, "\"\n\"") + "\"\n" }

func TestNumbers(t *testing.T) {
	check(t, []example{
		{name: "forms", input: lines("+1", ".5", "5.", "1E3", "-0.0", "007"), want: "x: 1 0.5 5 1000 -0 7"},
		{name: "missing", input: lines("1", "", "NA", "NaN", "?", "nan", "#N/A", "NULL"), want: "x: 1 NA NA NA NA NA NA NA"},
		{name: "missing among text", input: lines("a", "NA", "?", "Na", "null"), want: "x: 'a' NA NA 'Na' 'null'"},
		{name: "negatives", input: lines("−1.5", "(2)", "3-", "１２"), want: "x: -1.5 -2 -3 12"},
		{name: "thousands commas", input: lines("1,234.5", "1,234", "12,34,567"), want: "x: 1234.5 1234 1.234567e+06"},
		{name: "thousands points", input: "x;y\n1.234,5;1.234\n", want: "x: 1234.5 | y: 1234"},
		{name: "thousands spaces", input: "x;y\n1\u00a0234,5;1'234\n", want: "x: 1234.5 | y: 1234"},
		{name: "currency", input: lines("$1,200.50", "-$3", "($4)", "0"), want: "x: 1200.5 -3 -4 0", note: `unit "$"`},
		{name: "units", input: lines("1.5 kg", "2kg"), want: "x: 1.5 2", note: `unit "kg"`},
		{name: "percentages", input: lines("7%", "12.5 %"), want: "x: 0.07 0.125", note: "percentages"},
		{name: "one note for many columns", input: "a,b,c,d,e,f,g\n1%,1%,1%,1%,1%,1%,1%\n", want: "a: 0.01 | b: 0.01 | c: 0.01 | d: 0.01 | e: 0.01 | f: 0.01 | g: 0.01", note: `"e" and 2 more: percentages`},
		{name: "mixed units", input: lines("1.5 kg", "2 kg", "300 g"), fail: `row 3, column "x": "300 g"`},
		{name: "a missing unit", input: lines("5%", "6%", "7"), fail: "row 3"},
		{name: "infinity", input: lines("1", "2", "-inf"), fail: "not a finite number"},
		{name: "overflow", input: lines("1", "2", "1e999"), fail: "not a finite number"},
	})
}

func TestDecimalMark(t *testing.T) {
	check(t, []example{
		{name: "ambiguous comma", input: "x,y\n5,1\n\"1,234\",2\n", fail: `row 2, column "x": "1,234" could have a decimal mark or a thousands mark: give --decimal`},
		{name: "ambiguous point", input: "x;y\n1.234;2\n", fail: "--decimal"},
		{name: "a point between commas", input: "x,y\n1.234,2\n", want: "x: 1.234 | y: 2"},
		{name: "settled by another column", input: "x,y\n\"1,234\",0.5\n", want: "x: 1234 | y: 0.5"},
		{name: "settled by the option", input: "x;y\n1,234;2\n", options: Options{Decimal: ","}, want: "x: 1.234 | y: 2"},
		{name: "settled by the model", input: "x;y\n1,234;2\n", options: Options{Defaults: table.Conventions{Decimal: comma}}, want: "x: 1.234 | y: 2", note: "as the model's"},
		{name: "the file outranks the model", input: "x;y\n1,234;2.5\n", options: Options{Defaults: table.Conventions{Decimal: comma}}, want: "x: 1234 | y: 2.5"},
		{name: "both marks", input: "x;y\n1.5;2\n2.5;3,5\n", fail: `row 2, column "y": "3,5" is not a number where the decimal mark is a point`},
		{name: "lists beside numbers", input: "x;y\n1.5;1,2\n", options: Options{Decimal: point}, want: "x: 1.5 | y: '1,2'", note: "as text"},
	})
	for _, separator := range []string{";", "\t"} {
		late := mustRead(t, strings.ReplaceAll("x;y\n"+strings.Repeat("1;2\n", 1500)+"1,234;2,5\n", ";", separator), Options{})
		if late.Conventions.Decimal != comma || late.Columns[0].At(1500) != 1.234 {
			t.Errorf("late evidence gave %v and %v", late.Conventions, late.Columns[0].At(1500))
		}
	}
}

func TestWordsAmongNumbers(t *testing.T) {
	series := func(format string, n int) (out []string) {
		for i := range n {
			out = append(out, fmt.Sprintf(format, 1000+i))
		}
		return out
	}
	grades := strings.Fields(strings.Repeat("0 1 2 ", 5))
	check(t, []example{
		{name: "a stray word", input: lines(append(series("%d.5", 2000), "abc")...), fail: `row 2001, column "x": "abc" is not a number`},
		{name: "in the first row", input: "x,y\nabc,1\n1,2\n3,4\n", fail: `row 1, column "x"`},
		{name: "in the first row of one column", input: lines("abc", "1", "2"), fail: `row 1, column "x"`},
		{name: "mostly placeholders", input: lines(append(strings.Fields(strings.Repeat("- ", 90)), series("%d", 50)...)...), fail: `row 1, column "x": "-"`},
		{name: "one among few values", input: lines(append(grades, "oops")...), fail: "row 16"},
		{name: "spreadsheet errors", input: lines(append(grades, "#REF!", "#REF!", "#REF!")...), fail: "row 16"},
		{name: "labels keep their spelling", input: lines("a", "b", "1.0", "c", "01"), want: "x: 'a' 'b' '1.0' 'c' '01'"},
		{name: "labels with digits", input: lines("9th", "10th", "1A"), want: "x: '9th' '10th' '1A'"},
	})
	for name, cells := range map[string][]string{
		"grades": append(grades, "3+", "3+", "3+"),
		"codes":  append(series("%d", 150), series("PC %d", 50)...),
	} {
		if got := mustRead(t, lines(cells...), Options{}); got.Columns[0].Kind != table.Text || len(got.Notes) != 1 {
			t.Errorf("%s: got kind %d with the notes %q", name, got.Columns[0].Kind, got.Notes)
		}
	}
}

func TestDates(t *testing.T) {
	const march = "x: @2021-03-04 @2021-03-31"
	model := Options{Defaults: table.Conventions{DateOrder: "mdy"}}
	check(t, []example{
		{name: "ISO", input: lines("2021-03-04", "2021/3/31"), want: march},
		{name: "day first", input: lines("04/03/2021", "31/03/2021"), want: march},
		{name: "month first", input: lines("3/4/21", "3/31/21"), want: march},
		{name: "dots", input: lines("04.03.2021"), want: "x: @2021-03-04"},
		{name: "names", input: lines("Thu, 4 Mar 2021", "March 31st, 2021"), want: march},
		{name: "Excel's", input: lines("04-Mar-21", "31-MAR-21"), want: march},
		{name: "months", input: lines("1969-03", "Apr 2021"), want: "x: @1969-03-01 @2021-04-01"},
		{
			name: "times", input: lines("2021-03-04T12:30:00.25Z", "2021-03-04 01:00+02:00", "4 Mar 2021 12:05 AM", "2021-03-04 1:05:00 pm -0130"),
			want: "x: @2021-03-04 12:30:00.25 @2021-03-03 23:00:00 @2021-03-04 00:05:00 @2021-03-04 14:35:00",
		},
		{name: "times of day", input: lines("6:00", "18:30:00"), want: "x: @1970-01-01 06:00:00 @1970-01-01 18:30:00"},
		{name: "ambiguous", input: lines("01/01/2021", "03/04/2021"), fail: `row 2, column "x": "03/04/2021" could be more than one date: give --date-order`},
		{name: "ambiguous year", input: lines("21-03-25"), fail: "--date-order"},
		{name: "by the option", input: lines("21-03-04", "21-03-31"), options: Options{DateOrder: "ymd"}, want: march},
		{name: "against the option", input: lines("31/03/2021"), options: Options{DateOrder: "mdy"}, fail: "not a date in the order mdy"},
		{name: "by another column", input: "x,y\n03/04/2021,31/03/2021\n", want: "x: @2021-04-03 | y: @2021-03-31"},
		{name: "by the model", input: lines("03/04/2021"), options: model, want: "x: @2021-03-04", note: "order mdy"},
		{name: "the file outranks the model", input: lines("04/03/2021", "31/03/2021"), options: model, want: march},
		{name: "both orders", input: lines("31/03/2021", "03/31/2021"), fail: "row 2"},
		{name: "no such day", input: lines("2021-02-28", "2021-02-27", "2021-02-30"), fail: `row 3, column "x": "2021-02-30" is not a date`},
		{name: "a number among dates", input: lines("2021-02-28", "2021-02-27", "44000"), fail: "row 3"},
		{name: "seasons", input: lines("2010-11", "2011-12", "2012-13"), want: "x: '2010-11' '2011-12' '2012-13'"},
		{name: "ranges and versions", input: lines("10-14", "1.2.10", "May"), want: "x: '10-14' '1.2.10' 'May'"},
	})
	got := mustRead(t, lines("13/01/1970 12:00"), Options{})
	if got.Columns[0].At(0) != 12.5 || got.Conventions.DateOrder != "dmy" {
		t.Errorf("got %v days and %v", got.Columns[0].At(0), got.Conventions)
	}
}

// checkRounding compares plainNumber with strconv, which may accept more.
func checkRounding(t *testing.T, text string, mustParse bool) {
	t.Helper()
	got, ok := plainNumber(text, '.')
	want, err := strconv.ParseFloat(text, 64)
	if ok && (err != nil || math.Float64bits(got) != math.Float64bits(want)) || !ok && mustParse && err == nil {
		t.Fatalf("%q: got %v, %v; want %v, %v", text, got, ok, want, err)
	}
}

func TestNumbersAreCorrectlyRounded(t *testing.T) {
	for _, text := range strings.Fields(`9007199254740993 9007199254740995 9007199254740992.5 1e23 8.5e22 1.7976931348623157e308 5e-324
		2.2250738585072011e-308 0.000000000000000000000123 18446744073709551616 9999999999999999999 0e99 1e-400 4503599627370497.5`) {
		checkRounding(t, text, true)
	}
	random := rand.New(rand.NewPCG(5, 6))
	for range 100_000 {
		v := random.NormFloat64() * math.Pow(10, float64(random.IntN(160)-80))
		checkRounding(t, strconv.FormatFloat(v, 'e', random.IntN(22)-1, 64), true)
		checkRounding(t, strconv.FormatFloat(random.NormFloat64(), 'f', random.IntN(25)-1, 64), true)
		tie := random.Uint64()>>10 | 1<<53 | 1 // halfway between two floats
		checkRounding(t, strconv.FormatUint(tie<<random.IntN(9)+uint64(random.IntN(3))-1, 10), true)
		checkRounding(t, strconv.FormatUint(tie*25, 10)+"e-2", true)
	}
}
