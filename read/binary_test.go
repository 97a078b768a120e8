package read

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/vgauss/vgauss/table"
)

func parquetOf[Row any](t *testing.T, rows ...Row) string {
	t.Helper()
	return parquetWith(t, rows, parquet.MaxRowsPerRowGroup(100_000))
}

func TestParquet(t *testing.T) {
	type row struct {
		X     *float64  `parquet:"x,optional"`
		N     uint32    `parquet:"n"`
		ID    int64     `parquet:"id"`
		Price int64     `parquet:"price,decimal(2:18)"`
		Town  string    `parquet:"town,dict"`
		OK    bool      `parquet:"ok"`
		Day   int32     `parquet:"day,date"`
		At    time.Time `parquet:"at,timestamp(microsecond)"`
		Tags  []string  `parquet:"tags,list"`
		Index int64     `parquet:"__index_level_0__"`
	}
	noon := time.Date(2021, 3, 4, 12, 0, 0, 0, time.UTC)
	file := parquetOf(t, row{new(1.5), 4e9, 1<<60 + 1, -1999, "Bern", true, 1, noon, nil, 0}, row{nil, 2, 3, 5, "", false, -1, noon, []string{"a"}, 1})
	o := Options{Ignore: []string{"tags"}, Kinds: map[string]table.Kind{"id": table.Text}}
	const want = "x: 1.5 NA | n: 4e+09 2 | id: '1152921504606846977' '3' | price: -19.99 0.05 | town: 'Bern' NA | ok: 'true' 'false' | " +
		"day: @1970-01-02 @1969-12-31 | at: @2021-03-04 12:00:00 @2021-03-04 12:00:00 | tags: NA NA"
	type single struct{ X float64 }
	check(t, []example{
		{name: "types", input: file, options: o, want: want, note: "no name"},
		{name: "gzipped", input: gzipped(file), options: o, want: want, note: "no name"},
		{name: "lists", input: file, fail: `column "tags": holds lists`},
		{name: "infinity", input: parquetOf(t, single{1}, single{math.NaN()}, single{math.Inf(1)}), fail: "row 3"},
		{name: "cut", input: file[:len(file)/2], fail: "damaged or cut short"},
	})
	if kept := show(mustRead(t, file, Options{Use: []string{"x"}, Keep: []string{"x", "day"}}).Kept); kept != "x: '1.5' NA | day: '1970-01-02' '1969-12-31'" {
		t.Errorf("kept %s", kept)
	}
}

func TestParquetBatchesCrossRowGroups(t *testing.T) {
	rows := make([]struct{ X int32 }, parquetBatchCells+1000)
	for i := range rows {
		rows[i].X = int32(i)
	}
	count := 0
	for batch, err := range Batches(t.Context(), strings.NewReader(parquetOf(t, rows...)), Options{}) {
		if err != nil || batch.Len() > parquetBatchCells {
			t.Fatal(err)
		}
		for _, v := range batch.Columns[0].Numbers {
			if count++; v != float64(count-1) {
				t.Fatalf("row %d is %v", count, v)
			}
		}
	}
	if count != len(rows) {
		t.Errorf("got %d rows", count)
	}
}

func TestFloat16(t *testing.T) {
	for raw, want := range map[uint16]float64{0x3c00: 1, 0xc100: -2.5, 0x0001: 0x1p-24, 0x7bff: 65504, 0x7c00: math.Inf(1)} {
		if got := float16(raw); got != want {
			t.Errorf("%#x: got %v, want %v", raw, got, want)
		}
	}
}

// workbookOf returns a workbook whose rows start at B2 of the sheet Data, after a sheet of notes.
func workbookOf(t *testing.T, from1904 bool, rows ...[]any) string {
	t.Helper()
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	file := excelize.NewFile()
	must(nil, file.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
	must(nil, file.SetCellValue("Sheet1", "A1", "Read me"))
	must(file.NewSheet("Data"))
	for i, row := range rows {
		place, _ := excelize.CoordinatesToCellName(2, i+2)
		must(nil, file.SetSheetRow("Data", place, &row))
	}
	rounded, err := file.NewStyle(&excelize.Style{CustomNumFmt: new(`[Red]0.0 "days"`)})
	must(nil, err)
	must(nil, file.SetCellStyle("Data", "B1", "B9", rounded))
	out, err := file.WriteToBuffer()
	must(nil, err)
	return out.String()
}

func TestWorkbookShapes(t *testing.T) {
	save := func(edit func(*excelize.File) error) string { return savedWorkbook(t, edit) }
	merged := save(func(f *excelize.File) error {
		return errors.Join(f.SetSheetCol("Sheet1", "A1", &[]any{"x", 1, 2, 4}), f.SetSheetCol("Sheet1", "B1", &[]any{"g", "a", nil, "b"}), f.MergeCell("Sheet1", "B2", "B3"))
	})
	farCells := func(text string) string {
		return save(func(f *excelize.File) error {
			stream, err := f.NewStreamWriter("Sheet1")
			for i := 1; i < 1000 && err == nil; i++ {
				err = stream.SetRow("XFD"+strconv.Itoa(i), []any{text})
			}
			return errors.Join(err, stream.Flush())
		})
	}
	check(t, []example{
		{name: "merged down", input: merged, want: "x: 1 2 4 | g: 'a' 'a' 'b'"},
		{name: "empty cells far to the right", input: farCells(""), fail: "is empty"},
		{name: "cells far to the right", input: farCells("x"), fail: "spans more than the limit"},
		{name: "empty", input: save(func(*excelize.File) error { return nil }), fail: "is empty"},
	})
}

func TestWorkbook(t *testing.T) {
	at := time.Date(2021, 3, 4, 6, 30, 0, 0, time.UTC)
	rows := [][]any{{"Survey"}, {"x", "town", "ok", "at"}, {1.234, "Bern", true, at}, {"2,5", "Chur", false, "2021-03-05"}, {nil, 12, true}}
	const want = "x: 1.234 2.5 NA | town: 'Bern' 'Chur' '12' | ok: 'TRUE' 'FALSE' 'TRUE' | at: @2021-03-04 06:30:00 @2021-03-05 NA"
	file := workbookOf(t, false, rows...)
	check(t, []example{
		{name: "the sheet with a table", input: file, want: want, note: `the sheet "Data"`},
		{name: "dates from 1904", input: workbookOf(t, true, rows...), want: want, note: "above the header"},
		{name: "by name", input: file, options: Options{Sheet: "data"}, want: want, note: "above the header"},
		{name: "by number", input: file, options: Options{Sheet: "1"}, want: "Read me: "},
		{name: "no such sheet", input: file, options: Options{Sheet: "z"}, fail: `["Sheet1" "Data"]`},
		{name: "cut", input: file[:len(file)/2], fail: "not an xlsx workbook"},
	})
}
