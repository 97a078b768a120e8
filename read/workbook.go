package read

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/vgauss/vgauss/table"
)

// workbook is the source for xlsx. A sheet is small enough to be one batch.
type workbook struct {
	*reader
	file *excelize.File
	parts
	epoch   float64       // the serial number of 1970-01-01
	formats map[int]clock // by style
	sheet   *sheet
	body    []record
}

// A sheet is the rows of a worksheet that are not blank.
type sheet struct {
	name    string
	records []record
	stored  [][]bool // for each row of the sheet, the cells that are stored as numbers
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
	if w.parts, err = findParts(file); err != nil {
		return damaged("xlsx", err)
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
	// Every row is as wide as the sheet, so whatever lies beyond the header has no name.
	names := append(l.names, make([]string, max(len(records[0].cells)-len(l.names), 0))...)
	return w.plan(names, func(j int) bool { return anyFilled(w.body, j) })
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

// isTable tells data from a page of notes: it has several rows of several cells.
func (s *sheet) isTable() bool {
	wide := 0
	for i := range s.records {
		if s.records[i].filled() > 1 {
			wide++
		}
	}
	return wide > 1 && 2*wide > len(s.records)
}

func (w *workbook) load(ctx context.Context, name string) (*sheet, error) {
	g, err := scanWorksheet(ctx, w.sheets[name], w.shared)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, errTooManyCells):
		return nil, fault("a sheet spans more than the limit of %d cells: save the table as CSV", maxWorkbookCells)
	case err != nil:
		return nil, damaged("xlsx", err)
	}
	g.fillMergedDown()
	s := &sheet{name: name, stored: make([][]bool, len(g.rows))}
	gap := false
	for i, row := range g.rows {
		rec := record{start: i, afterGap: gap}
		if len(row) > 0 {
			rec.cells, s.stored[i] = make([]string, g.width), make([]bool, len(row))
		}
		for j, cell := range row {
			rec.cells[j], s.stored[i][j] = w.cell(cell)
		}
		if gap = rec.filled() == 0; !gap {
			s.records = append(s.records, rec)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// fillMergedDown copies each cell that is merged with those below it, as a group's name may be, into their rows.
func (g *grid) fillMergedDown() {
	for _, span := range g.merged {
		first, last, _ := strings.Cut(span, ":")
		left, top, _ := excelize.CellNameToCoordinates(first)
		right, bottom, _ := excelize.CellNameToCoordinates(last)
		if left != right || min(left, top) < 1 || top > len(g.rows) || left > len(g.rows[top-1]) {
			continue
		}
		for i := top; i < min(bottom, len(g.rows)); i++ {
			if row := g.rows[i]; len(row) > 0 {
				g.rows[i] = append(row, make([]storedCell, max(left-len(row), 0))...)
				g.rows[i][left-1] = g.rows[top-1][left-1]
			}
		}
	}
}

func (w *workbook) next(context.Context) (*batch, error) {
	b := &batch{slots: make([]cells, w.slots), rows: len(w.body), last: true}
	var left skipped
	for i := range w.body {
		rec := &w.body[i]
		if i > 0 {
			left.empty += rec.start - w.body[i-1].start - 1
		}
		for j := range w.fields {
			for _, slot := range [...]int{w.fields[j].slot, w.fields[j].keptSlot} {
				if slot == noSlot {
					continue
				}
				if stored := w.sheet.stored[rec.start]; j < len(stored) && stored[j] {
					v, _ := plainNumber(rec.cells[j], '.')
					b.slots[slot].addValue(v)
				} else {
					b.slots[slot].addText(rec.cell(j))
				}
			}
		}
	}
	w.noteSkipped(left)
	return b, nil
}
