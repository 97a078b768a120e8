package read

import (
	"context"
	"io"
	"slices"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/vgauss/vgauss/table"
)

// workbook is the source for xlsx. A sheet is small enough to be one batch.
type workbook struct {
	*reader
	file         *excelize.File
	recalculates bool          // it asks for that on opening
	epoch        float64       // the serial number of 1970-01-01
	formats      map[int]clock // by style
	sheet        *sheet
	body         []record
	top          int // the sheet's row of the first data
}

func (r *reader) openWorkbook(ctx context.Context, in io.Reader) (source, error) {
	// The library unpacks a workbook in one long call, so a cancelled read does not wait for it.
	w, loaded := &workbook{reader: r, epoch: epoch1900, formats: map[int]clock{}}, make(chan error, 1)
	go func() { loaded <- w.loadSheet(ctx, in) }()
	select {
	case err := <-loaded:
		if err != nil {
			return nil, err
		}
		return w, w.findTable()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (w *workbook) loadSheet(ctx context.Context, in io.Reader) (err error) {
	defer recovered("xlsx", &err)
	file, err := excelize.OpenReader(in, excelize.Options{RawCellValue: true, UnzipSizeLimit: maxWorkbookBytes, UnzipXMLSizeLimit: maxWorkbookBytes})
	if err != nil {
		return fault("this is not an xlsx workbook of at most %d MiB unzipped (%.200q)", maxWorkbookBytes>>20, err.Error())
	}
	defer file.Close()
	if len(file.GetSheetList()) == 0 {
		return fault("this zip file is not an xlsx workbook: unpack it, or save the table as xlsx or CSV")
	}
	if properties, err := file.GetCalcProps(); err == nil && properties.FullCalcOnLoad != nil {
		w.recalculates = *properties.FullCalcOnLoad
	}
	if properties, err := file.GetWorkbookProps(); err == nil && properties.Date1904 != nil && *properties.Date1904 {
		w.epoch = epoch1904
	}
	w.file = file
	w.sheet, err = w.chooseSheet(ctx)
	return err
}

func (w *workbook) findTable() error {
	records := w.sheet.records
	if len(records) == 0 {
		return fault("the sheet %s is empty", quote(w.sheet.name))
	}
	sampled := 1
	for sampled < len(records) && !enoughSampled(sampled, sampled*len(records[0].cells)) {
		sampled++
	}
	l := w.findLayout(records[:sampled])
	w.body, w.mayHaveTotal = records[l.first:], true
	if w.top = records[0].start; l.first > 0 {
		w.top = records[l.first-1].start + 1
	}
	// Every row is as wide as the sheet, so whatever lies beyond the header has no name.
	names := append(l.names, make([]string, max(len(records[0].cells)-len(l.names), 0))...)
	if err := w.plan(names, func(j int) bool { return anyFilled(w.body, j) }); err != nil {
		return err
	}
	return w.checkCalculated()
}

// chooseSheet loads the sheet that was asked for, or else the first visible one that holds a table.
func (w *workbook) chooseSheet(ctx context.Context) (*sheet, error) {
	names := w.file.GetSheetList()
	if asked := w.options.Sheet; asked != "" {
		k := slices.IndexFunc(names, func(name string) bool { return table.Fold(name) == table.Fold(asked) })
		if number, err := strconv.Atoi(asked); k < 0 && err == nil {
			k = number - 1
		}
		if k < 0 || k >= len(names) {
			return nil, fault("there is no --sheet %s: the workbook has %.40q", quote(asked), names)
		}
		return w.load(ctx, names[k])
	}
	visible := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		shown, _ := w.file.GetSheetVisible(name) // the name is the workbook's own
		return !shown
	})
	if len(visible) == 0 {
		visible = names
	}
	var chosen *sheet
	for _, name := range visible {
		s, err := w.load(ctx, name)
		if err != nil {
			return nil, err
		}
		if chosen == nil || len(chosen.records) == 0 || s.isTable() {
			chosen = s
		}
		if s.isTable() {
			break
		}
	}
	if len(visible) > 1 {
		w.note("read the sheet %s, one of %d: --sheet picks another", quote(chosen.name), len(visible))
	}
	return chosen, nil
}

// checkCalculated refuses a formula without a result among the cells that are read. A last row of
// such totals is left out instead.
func (w *workbook) checkCalculated() error {
	last := len(w.body) - 1
	for j := range w.fields {
		f, rows := &w.fields[j], w.sheet.uncalculated[j]
		k, _ := slices.BinarySearch(rows, w.top)
		switch {
		case k == len(rows) || f.slot == noSlot && f.keptSlot == noSlot:
		case last >= 0 && rows[k] == w.sheet.records[len(w.sheet.records)-1].start && slices.ContainsFunc(w.body[last].cells, namesTotal):
			w.note("skipped the last row, which holds the totals of the rows above")
			w.mayHaveTotal = false
		default:
			return faultAt(rows[k]-w.top, f.name, "the formula in cell %s was never calculated: "+
				"recalculate the workbook in a spreadsheet program and save it, or write values", cellName(rows[k], j))
		}
	}
	if !w.mayHaveTotal {
		w.body = w.body[:last]
	}
	return nil
}

func (w *workbook) next(context.Context) (*batch, error) {
	b := &batch{slots: make([]cells, w.slots), last: true}
	for i := range w.body {
		rec := &w.body[i]
		for ; b.rows < rec.start-w.top; b.rows++ { // an empty row among the data has missing values
			for k := range b.slots {
				b.slots[k].addText("")
			}
		}
		for j := range w.fields {
			f := &w.fields[j]
			if f.slot != noSlot {
				b.slots[f.slot].addStored(rec.cells[j], w.sheet.forms[rec.start][j], f.wantsSpelling())
			}
			if f.keptSlot != noSlot {
				b.slots[f.keptSlot].addStored(rec.cells[j], w.sheet.forms[rec.start][j], true)
			}
		}
		b.rows++
	}
	return b, nil
}
