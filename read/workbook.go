package read

import (
	"context"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/vgauss/vgauss/table"
)

// workbook is the source for xlsx. A sheet is small enough to be one batch.
type workbook struct {
	*reader
	file    *excelize.File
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

// A clock says what a number format shows of a moment.
type clock uint8

const (
	showsNumber clock = iota
	showsDate
	showsTime
)

func (r *reader) openWorkbook(ctx context.Context, in *io.SectionReader) (_ source, err error) {
	defer recovered("xlsx", &err)
	file, err := excelize.OpenReader(in, excelize.Options{RawCellValue: true, UnzipSizeLimit: maxWorkbookBytes, UnzipXMLSizeLimit: maxWorkbookBytes})
	if err != nil {
		return nil, fault("this is not an xlsx workbook of at most %d MiB unzipped (%.200q)", maxWorkbookBytes>>20, err.Error())
	}
	defer file.Close()
	if len(file.GetSheetList()) == 0 {
		return nil, fault("this zip file is not an xlsx workbook: unpack it, or save the table as xlsx or CSV")
	}
	w := &workbook{reader: r, file: file, epoch: 25569, formats: map[int]clock{}}
	if properties, err := file.GetWorkbookProps(); err == nil && properties.Date1904 != nil && *properties.Date1904 {
		w.epoch = 24107
	}
	if w.sheet, err = w.chooseSheet(ctx); err != nil {
		return nil, err
	}
	records := w.sheet.records
	if len(records) == 0 {
		return nil, fault("the sheet %s is empty", quote(w.sheet.name))
	}
	sampled := 1
	for sampled < len(records) && !enoughSampled(sampled, sampled*len(records[0].cells)) {
		sampled++
	}
	l := r.findLayout(records[:sampled])
	w.body, r.mayHaveTotal = records[l.first:], true
	// Every row is as wide as the sheet, so whatever lies beyond the header has no name.
	names := append(l.names, make([]string, max(len(records[0].cells)-len(l.names), 0))...)
	return w, r.plan(names, func(j int) bool { return anyFilled(w.body, j) })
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
	rows, width, err := w.rawRows(ctx, name)
	if err != nil {
		return nil, err
	}
	s := &sheet{name: name, stored: make([][]bool, len(rows))}
	gap := false
	for i, row := range rows {
		rec := record{cells: row, start: i, afterGap: gap}
		s.stored[i] = make([]bool, len(row))
		for j := range row {
			if row[j], s.stored[i][j], err = w.cell(name, i, j, tidy(row[j])); err != nil {
				return nil, damaged("xlsx", err)
			}
		}
		if gap = rec.filled() == 0; !gap {
			rec.cells = append(row, make([]string, width-len(row))...)
			s.records = append(s.records, rec)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// rawRows returns the text that each cell stores, and the length of the longest row.
func (w *workbook) rawRows(ctx context.Context, name string) (rows [][]string, width int, err error) {
	stream, err := w.file.Rows(name)
	if err != nil {
		return nil, 0, damaged("xlsx", err)
	}
	defer stream.Close()
	for stream.Next() && ctx.Err() == nil {
		row, err := stream.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, 0, damaged("xlsx", err)
		}
		rows, width = append(rows, row), max(width, len(row))
		if len(row) > 0 && len(rows)*width > maxWorkbookCells {
			return nil, 0, fault("the sheet %s spans more than the limit of %d cells: save it as CSV", quote(name), maxWorkbookCells)
		}
	}
	if err := stream.Error(); err != nil {
		return nil, 0, damaged("xlsx", err)
	}
	return rows, width, ctx.Err()
}

// cell returns the text of a cell, with a date in ISO form, and whether it is stored as a number.
func (w *workbook) cell(sheet string, i, j int, raw string) (text string, stored bool, err error) {
	v, ok := plainNumber(raw, '.')
	if !ok {
		return raw, false, nil
	}
	place, err := excelize.CoordinatesToCellName(j+1, i+1)
	if err != nil {
		return "", false, err
	}
	switch kind, err := w.file.GetCellType(sheet, place); {
	case err != nil:
		return "", false, err
	case kind == excelize.CellTypeBool:
		return strings.ToUpper(strconv.FormatBool(v != 0)), false, nil
	case kind != excelize.CellTypeNumber && kind != excelize.CellTypeUnset:
		return raw, false, nil
	}
	style, err := w.file.GetCellStyle(sheet, place)
	switch shows := w.formatOf(style); {
	case shows == showsTime && v >= 0 && v < 10_000:
		ms := int64(math.Round(v * secondsPerDay * 1000))
		return fmt.Sprintf("%02d%s", ms/3_600_000, time.UnixMilli(ms).UTC().Format(":04:05.999")), false, err
	case shows != showsNumber && math.Abs(v) < 3e6:
		if v >= 1 && v < 60 && w.epoch == 25569 {
			v++ // Excel counts a 29 February 1900
		}
		return spellDate(v - w.epoch), false, err
	}
	return raw, true, err
}

// literals matches the parts of a number format that are shown as they are, or name a colour or a locale.
var literals = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^hms][^\]]*\]|\[magenta\]|general`)
})

func (w *workbook) formatOf(style int) clock {
	shows, known := w.formats[style]
	if known {
		return shows
	}
	switch s, err := w.file.GetStyle(style); {
	case err != nil: // a workbook may have no styles
	case s.CustomNumFmt != nil:
		code := literals().ReplaceAllString(strings.ToLower(*s.CustomNumFmt), "")
		if strings.ContainsAny(code, "dy") || strings.Contains(code, "mmm") {
			shows = showsDate
		} else if strings.ContainsAny(code, "hs") {
			shows = showsTime
		}
	case s.NumFmt >= 18 && s.NumFmt <= 21, s.NumFmt >= 45 && s.NumFmt <= 47, s.NumFmt == 32, s.NumFmt == 33:
		shows = showsTime
	case s.NumFmt >= 14 && s.NumFmt <= 22, s.NumFmt >= 27 && s.NumFmt <= 36, s.NumFmt >= 50 && s.NumFmt <= 58:
		shows = showsDate
	}
	w.formats[style] = shows
	return shows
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
