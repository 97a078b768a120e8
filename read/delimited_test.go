package read

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestSpellingsOfOneTable(t *testing.T) {
	const plain = "x,town,y\n1.5,Zürich,10\n-2,Bern,20\n0.25,Bern,35\n"
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(swap(",", "\t"))
	examples := []example{
		{name: "plain", input: plain},
		{name: "CRLF", input: swap("\n", "\r\n")},
		{name: "CR", input: swap("\n", "\r")},
		{name: "no last line end", input: strings.TrimSpace(plain)},
		{name: "byte-order mark", input: "\ufeff" + plain},
		{name: "UTF-16", input: utf16},
		{name: "UTF-16 without a mark", input: utf16[2:], options: Options{Encoding: "utf-16le"}},
		{name: "Windows-1252", input: swap("ü", "\xfc"), options: Options{Encoding: "latin1"}},
		{name: "decomposed accent", input: swap("ü", "u\u0308")},
		{name: "tabs", input: swap(",", "\t")},
		{name: "bars", input: swap(",", "|")},
		{name: "spaces", input: swap(",", "   ", "\n", " \n ")},
		{name: "semicolons", input: swap(",", ";")},
		{name: "decimal commas", input: swap(",", ";", ".", ",")},
		{name: "quoted decimal commas", input: swap("1.5", `"1,5"`, "0.25", `"0,25"`), note: "decimal marks"},
		{name: "sep line", input: "sep=:\n" + swap(",", ":")},
		{name: "padding", input: swap(",", " , ", "Bern", "\u00a0Bern")},
		{name: "comma and tab", input: swap(",", ",\t")},
		{name: "quotes", input: strings.TrimSuffix(`"`+swap(",", `", "`, "\n", "\"\n\""), `"`)},
		{name: "trailing separators", input: swap("\n", ",\n")},
		{name: "trailing separators below the header", input: swap("0\n", "0,\n", "5\n", "5,\n")},
		{name: "blank lines", input: "\n" + swap("\n", "\n  \n\n") + ",,\n,,\n", note: "2 empty rows"},
		{name: "empty row", input: swap("10\n", "10\n,\n"), note: "1 empty row"},
		{name: "title", input: "Sales, 2020\n\n" + plain, note: "1 line above the header"},
		{name: "title in a spreadsheet", input: "Sales,,\n,,\n" + plain, note: "above the header"},
		{name: "details", input: "Rows,3\nSource,shop\n" + plain, note: "2 lines above"},
		{name: "comments", input: "# made by a, b, c\n# today\n" + swap("10\n", "10\n# gap\n"), note: "1 comment line"},
		{name: "NumPy's header", input: "# " + plain},
		{name: "NumPy's header with spaces", input: "# " + swap(",", " ")},
		{name: "code fence", input: "```csv\n" + plain + "```\n", note: "above the header"},
		{name: "groups above the names", input: "in,in,out\n" + plain, note: "above the header"},
		{name: "units", input: swap("y\n", "y\n[m],,kg\n"), note: "units"},
		{name: "totals", input: plain + "Total,,65\n", note: "totals"},
		{name: "joined files", input: swap("10\n", "10\nx,town,y\n"), note: "1 repeat of the header"},
		{name: "index column", input: "," + swap("y\n", "y\n0,", "10\n", "10\n1,", "20\n", "20\n2,"), note: "column 1: left out"},
		{name: "R's row names", input: swap("y\n", "y\n1,", "10\n", "10\n2,", "20\n", "20\n3,"), note: "column 1: left out"},
		{name: "empty first column", input: "," + swap("\n", "\n,")},
	}
	for i := range examples {
		examples[i].want = "x: 1.5 -2 0.25 | town: 'Zürich' 'Bern' 'Bern' | y: 10 20 35"
	}
	check(t, examples)
}

func TestHeaders(t *testing.T) {
	check(t, []example{
		{name: "none", input: "1.5,2,a\n3,4,b\n", want: "V1: 1.5 3 | V2: 2 4 | V3: 'a' 'b'", note: "V1 to V3"},
		{name: "numbered", input: "0,1,2\n3.5,1,5\n", want: "0: 3.5 | 1: 1 | 2: 5", note: "as column names"},
		{name: "years", input: "land,2019,2020\na,7,5\n", want: "land: 'a' | 2019: 7 | 2020: 5", note: "as column names"},
		{name: "wavelengths", input: "class,400.5\n" + strings.Repeat("a,1\n", 10), want: "class:" + strings.Repeat(" 'a'", 10) + " | 400.5:" + strings.Repeat(" 1", 10), note: "as column names"},
		{name: "alone", input: "a,b\n", want: "a:  | b: "},
		{name: "over text", input: "Title,,\n,a,b\nr,s,t\n", want: "a: 's' | b: 't'", note: "above the header"},
		{name: "commas in names", input: "a, cm;b, cm\n1,5;2,5\n", want: "a, cm: 1.5 | b, cm: 2.5"},
		{name: "a line break in a name", input: "\"a\nb\",# of c\n1,2\n", want: "a b: 1 | # of c: 2"},
		{name: "missing numbers in the first row", input: "x,y,g\nNA,NA,a\n1,2,b\n", want: "x: NA 1 | y: NA 2 | g: 'a' 'b'"},
		{name: "one column", input: "full name\nAnn Lee\nBo Ek\n", want: "full name: 'Ann Lee' 'Bo Ek'"},
		{name: "one column with decimal commas", input: "x\n1,5\n2,25\n", want: "x: 1.5 2.25"},
		{name: "one column with gaps", input: "x\n1\n\"\"\n\n2\n", want: "x: 1 NA 2", note: "1 empty row"},
		{name: "empty", input: " \n\n", fail: "the file is empty"},
		{name: "nothing", input: "", fail: "the file is empty"},
	})
}

func TestBrokenRows(t *testing.T) {
	check(t, []example{
		{name: "short", input: "a,b,c\n1,2,3\n4,5\n", fail: "row 2: has 2 cells, but the header has 3"},
		{name: "long", input: "a,b\n1,2\n3,4,5\n", fail: "row 2: has more cells than the header's 2"},
		{name: "all long", input: "a,b\n1,5,2\n1,7,3\n", fail: "row 1: has more cells"},
		{name: "open quote", input: "a,b\n1,x\n2,\"y\n3,z\n", fail: "row 2: a quote is opened"},
		{name: "a quote that swallows rows", input: "a,b\n1,\"x\n2,\"y\"\n", fail: "row 1: a quote is opened"},
		{name: "quotes within text", input: "a,b\n5'10\",\"x\" y\n\"\"\"\",z\n", want: `a: '5'10"' '"' | b: '"x" y' 'z'`},
		{name: "bad bytes", input: "a,b\n1,x\n2,caf\xe9\n", fail: `row 2, column "b": "caf\xe9" is not valid UTF-8: give the file's --encoding`},
		{name: "bad bytes in a name", input: "caf\xe9\n1\n", fail: "--encoding"},
		{name: "the wrong encoding", input: "a\n\x81\x20x\n", options: Options{Encoding: "shift_jis"}, fail: "not valid in --encoding"},
		{name: "UTF-16 without a mark", input: "a\x00,\x00b\x00\n\x00", fail: "--encoding utf-16le"},
		{name: "escape codes", input: "a\n1\n2\n\x1b[31m\n", fail: `"\x1b[31m"`},
	})
}

func TestTotals(t *testing.T) {
	rows := strings.Repeat("1,2.5\n", 6)
	check(t, []example{
		{name: "without a label", input: "a,b\n" + rows + "6,15\n", want: "a: 1 1 1 1 1 1 | b: 2.5 2.5 2.5 2.5 2.5 2.5", note: "totals"},
		{name: "one sum by chance", input: "a,b\n" + rows + "6,3\n", want: "a: 1 1 1 1 1 1 6 | b: 2.5 2.5 2.5 2.5 2.5 2.5 3"},
		{name: "a firm called Total", input: "firm,b\nShell,1\nBP,2\nTotal,7\n", want: "firm: 'Shell' 'BP' 'Total' | b: 1 2 7"},
	})
}
