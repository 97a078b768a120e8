package read

import (
	"errors"
	"strconv"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/vgauss/vgauss/table"
)

const first = "Sheet1"

func savedWorkbook(t *testing.T, edit func(*excelize.File) error) string {
	t.Helper()
	file := excelize.NewFile()
	err := edit(file)
	out, saveErr := file.WriteToBuffer()
	if err != nil || saveErr != nil {
		t.Fatal(err, saveErr)
	}
	return out.String()
}

// streamed returns a workbook of the rows, whose cells may be excelize.Cell.
func streamed(t *testing.T, recalculate bool, rows ...[]any) string {
	return savedWorkbook(t, func(f *excelize.File) error {
		stream, err := f.NewStreamWriter(first)
		for i, row := range rows {
			err = errors.Join(err, stream.SetRow("A"+strconv.Itoa(i+1), row))
		}
		return errors.Join(err, stream.Flush(), f.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: &recalculate}))
	})
}

func TestFormulasWithoutResults(t *testing.T) {
	saved := func(result any) excelize.Cell { return excelize.Cell{Formula: "A2*2", Value: result} }
	header := []any{"x", "y"}
	zeros := streamed(t, true, header, []any{0, saved(0)}, []any{2, saved(0)})
	check(t, []example{
		{name: "zeros, to be recalculated", input: zeros, fail: `row 1, column "y": the formula in cell B2 was never calculated`},
		{name: "in a column that is not read", input: zeros, options: Options{Use: []string{"x"}}, want: "x: 0 2 | y: NA NA"},
		{name: "zeros that are results", input: streamed(t, false, header, []any{0, saved(0)}), want: "x: 0 | y: 0"},
		{name: "results that the writer gave", input: streamed(t, true, header, []any{0, saved(0)}, []any{2, saved(4)}), want: "x: 0 2 | y: 0 4"},
		{name: "totals", input: streamed(t, true, header, []any{1, 2}, []any{3, 4}, []any{"Total", saved(0)}), want: "x: 1 3 | y: 2 4", note: "totals"},
	})
}

func TestDurationsInAWorkbook(t *testing.T) {
	for _, style := range []excelize.Style{{NumFmt: 46}, {CustomNumFmt: new("[hh]:mm")}, {NumFmt: 21}} {
		file := savedWorkbook(t, func(f *excelize.File) error {
			id, err := f.NewStyle(&style)
			return errors.Join(err, f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}),
				f.SetSheetCol(first, "A1", &[]any{"wait", 1.5, -0.25, 0}), f.SetCellStyle(first, "A2", "A4", id))
		})
		if got := mustRead(t, file, Options{}).Columns; show(got) != "wait: 1.5 -0.25 0" || got[0].Kind != table.Duration {
			t.Errorf("%+v: got %s", style, show(got))
		}
	}
}

func TestRowsAndLabelsInAWorkbook(t *testing.T) {
	ids := Options{Kinds: map[string]table.Kind{"id": table.Factor}}
	check(t, []example{
		{name: "empty rows", input: streamed(t, false, []any{"x", "y"}, nil, []any{1, 2}, nil, []any{3, 5}), want: "x: NA 1 NA 3 | y: NA 2 NA 5"},
		{name: "long identifiers", input: streamed(t, false, []any{"id"}, []any{1<<60 + 1}, []any{5}), options: ids, want: "id: '1152921504606846977' '5'"},
	})
}
