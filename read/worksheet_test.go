package read

import (
	"reflect"
	"testing"
)

const oddWorksheet = `<?xml version="1.0"?><x:worksheet xmlns:x="a"><x:cols><x:col min="1"/></x:cols><x:sheetData>
<!-- <x:row><x:c><x:v>9</x:v></x:c></x:row> -->
<x:row r="2" spans="1:3"><x:c r = 'B2' t="s"><x:v>0</x:v></x:c><x:c s="3"/><x:c s="4"><x:f>A1&gt;2</x:f><x:v>1.5</x:v></x:c></x:row>
<row><c t="str"><v>a&amp;b</v></c><c t="b"><f>1</f><v>1</v></c>
<c t="inlineStr"><is><r><t>x_x000D_</t></r><r><t><![CDATA[<y]]></t></r><rPh><t>no</t></rPh></is></c></row>
</x:sheetData><x:mergeCells><x:mergeCell ref="A2:A3"/></x:mergeCells><xdr:row>7</xdr:row></x:worksheet>`

func TestScanWorksheetReadsEverySpelling(t *testing.T) {
	shared := []richText{{Text: "name"}}
	got, err := scanWorksheet(t.Context(), []byte(oddWorksheet), shared)
	want := grid{width: 4, last: 3, merged: []string{"A2:A3"}, rows: [][]storedCell{
		nil,
		{{}, {text: "name"}, {}, {"1.5", 4, 'n'}},
		{{text: "a&b"}, {"1", 0, 'b'}, {text: "x\r<y"}},
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
	if _, err := scanWorksheet(t.Context(), []byte(oddWorksheet[:len(oddWorksheet)/2]), shared); err == nil {
		t.Error("half a worksheet was read")
	}
	if _, err := scanWorksheet(t.Context(), []byte(oddWorksheet), nil); err == nil {
		t.Error("a string that is not there was read")
	}
}

func FuzzWorksheet(f *testing.F) {
	f.Add([]byte(oddWorksheet))
	f.Fuzz(func(t *testing.T, text []byte) {
		g, err := scanWorksheet(t.Context(), text, []richText{{Text: "name"}})
		if err != nil {
			return
		}
		g.fillMergedDown()
		for _, row := range g.rows {
			if len(row) > g.width {
				t.Fatalf("a row has %d cells, and the sheet %d columns", len(row), g.width)
			}
		}
	})
}
