package read

import (
	"slices"
	"strings"
	"testing"

	"github.com/vgauss/vgauss/table"
)

func kindOfX(kind table.Kind) Options { return Options{Kinds: map[string]table.Kind{"x": kind}} }

func TestTrailingMinus(t *testing.T) {
	check(t, []example{
		{name: "bands", input: lines("50-", "55–", "NA", "1935-"), want: "x: '50-' '55–' NA '1935-'"},
		{name: "bands and a last one", input: lines("50-", "55-", "60+"), want: "x: '50-' '55-' '60+'"},
		{name: "debits", input: lines("50-", "55"), want: "x: -50 55"},
		{name: "debits for a model of numbers", input: lines("50-"), options: kindOfX(table.Number), want: "x: -50"},
	})
}

func TestFactors(t *testing.T) {
	factor := kindOfX(table.Factor)
	check(t, []example{
		{name: "numbers", input: lines("1.0", "1", "."), options: factor, want: "x: 1 1 NA"},
		{name: "long identifiers", input: lines("9007199254740993", "9007199254740992", "."), options: factor, want: "x: '9007199254740993' '9007199254740992' NA"},
		{name: "a word", input: lines("4", "6", "6", "rotary"), options: factor, want: "x: '4' '6' '6' 'rotary'"},
		{name: "dates", input: lines("3/4/2021", "2021-03-05"), options: factor, want: "x: '3/4/2021' '2021-03-05'"},
		{name: "by the option", input: lines("007", "1.0"), options: Options{Text: []string{"X"}}, want: "x: '007' '1.0'"},
		{name: "a name that is not there", input: lines("1"), options: Options{Text: []string{"z"}}, fail: "--text"},
	})
	if got := mustRead(t, lines("Apr 2021", "Mar 2021", "NA"), factor).Columns[0]; !got.Ordered || !slices.Equal(got.Levels, []string{"Mar 2021", "Apr 2021"}) {
		t.Errorf("got %+v", got)
	}
}

func TestFilesOfOtherPrograms(t *testing.T) {
	check(t, []example{
		{name: "Stata's missing", input: "x,y\n.,1\n.5,.a\n2,._\n", want: "x: NA 0.5 2 | y: 1 NA NA"},
		{name: "a full stop among words", input: lines("+", ".", "-"), want: "x: '+' '.' '-'"},
		{name: "a full stop among codes", input: lines("01", "."), options: kindOfX(table.Text), want: "x: '01' NA"},
		{
			name: "SAS's dates", input: lines("04MAR2021:12:30:00", "04MAR21:01:05:09.25", "05MAR2021", "05mar2021 06:00:00", "."),
			want: "x: @2021-03-04 12:30:00 @2021-03-04 01:05:09.25 @2021-03-05 @2021-03-05 06:00:00 NA",
		},
		{name: "write.table, sorted", input: "\"x\" \"g\"\n\"3\" 1.5 \"a\"\n\"1\" 2 \"b\"\n\"1.1\" 4 \"c d\"\n", want: "x: 1.5 2 4 | g: 'a' 'b' 'c d'", note: "column 1"},
		{name: "write.table, with tabs", input: "x\ty\n3\t1\t5\n1\t2\t7\n", want: "x: 1 2 | y: 5 7", note: "column 1"},
		{name: "write.table, with commas", input: "\"x\",\"y\"\n\"3\",1,5\n\"1\",2,7\n", want: "x: 1 2 | y: 5 7", note: "column 1"},
		{name: "decimal commas are no row names", input: "x,y\n3,1,5\n1,2,7\n", fail: "more cells"},
		{name: "truth values for numbers", input: lines("True", "FALSE", ""), options: kindOfX(table.Number), want: "x: 1 0 NA"},
		{name: "a truth value among numbers", input: lines("2", "True"), options: kindOfX(table.Number), fail: "row 2"},
		{name: "pandas' durations", input: lines("1 days 12:00:00", "-1 days +18:00:00", "1 day, 6:00:00", "3 days", "NaT"), want: "x: 1.5 -0.25 1.25 3 NA"},
		{name: "times for durations", input: lines("36:00:00", "-6:00"), options: kindOfX(table.Duration), want: "x: 1.5 -0.25"},
		{name: "numbers for durations", input: lines("2"), options: kindOfX(table.Duration), want: "x: 2", note: "as days"},
	})
}

func TestHeadersOfNumbers(t *testing.T) {
	const years = "country,2000,2005\nChad,7,1999\nPeru,3,4\n"
	check(t, []example{
		{name: "years", input: years, want: "country: 'Chad' 'Peru' | 2000: 7 3 | 2005: 1999 4", note: "--header no"},
		{name: "rows of years", input: "Ann,1900,1985\nBo,1920,1950\n", want: "V1: 'Ann' 'Bo' | V2: 1900 1920 | V3: 1985 1950", note: "--header yes"},
		{name: "no", input: years, options: Options{Header: "no"}, want: "V1: 'country' 'Chad' 'Peru' | V2: 2000 7 3 | V3: 2005 1999 4"},
		{name: "no, over text", input: "a,b\nc,d\n", options: Options{Header: "no"}, want: "V1: 'a' 'c' | V2: 'b' 'd'"},
		{name: "yes", input: "Doses\n50\t10\n1\t2\n3\t4\n", options: Options{Header: "yes"}, want: "50: 1 3 | 10: 2 4", note: "above the header"},
		{name: "the model's names", input: "50,10\n1,2\n", options: Options{Kinds: map[string]table.Kind{"10": table.Number}}, want: "50: 1 | 10: 2", note: "column names"},
	})
}

func TestRowsOfMissingValues(t *testing.T) {
	check(t, []example{
		{name: "first, among and last", input: "x,g\n,\n1,a\n,\n,\n2,b\n,\n", want: "x: NA 1 NA NA 2 NA | g: NA 'a' NA NA 'b' NA"},
		{name: "a spreadsheet's unused rows", input: "x,g\n1,a\n,\n,\n", want: "x: 1 | g: 'a'", note: "2 empty rows"},
		{name: "around totals", input: "g,x\na,1\nb,2\n,\nTotal,3\n,\n", want: "g: 'a' 'b' | x: 1 2", note: "totals"},
	})
	const rows = 30_000 // chunks end in the runs of empty rows
	long := "x,y\n" + strings.Repeat("1,2\n,\n,\n", rows) + strings.Repeat(",\n", 3*rows) + "1,2\n" + strings.Repeat(",\n", 3*rows)
	if got := mustRead(t, long, Options{}).Len(); got != 6*rows+1 {
		t.Errorf("got %d rows, want %d", got, 6*rows+1)
	}
}
