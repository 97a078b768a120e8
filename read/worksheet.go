package read

import (
	"context"
	"errors"
	"slices"

	"github.com/xuri/excelize/v2"
)

var errTooManyCells = errors.New("too many cells")

// A sheet is a worksheet's rows that are not blank.
type sheet struct {
	name    string
	records []record
	forms   [][]form // for each row of the sheet, how its cells are stored

	// uncalculated holds, by column, the rows of the formulas that were saved without a result.
	uncalculated map[int][]int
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
	s := &sheet{name: name}
	switch err := w.fill(ctx, s); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, errTooManyCells):
		return nil, fault("a sheet spans more than the limit of %d cells: save the table as CSV", maxWorkbookCells)
	case err != nil:
		return nil, damaged("xlsx", err)
	}
	return s, nil
}

func (w *workbook) fill(ctx context.Context, s *sheet) error {
	rows, width, err := w.rawRows(ctx, s.name)
	if err != nil || width == 0 {
		return err
	}
	merged, err := w.unmerge(s.name)
	if err != nil {
		return err
	}
	s.uncalculated = w.findUncalculated(s.name, rows)
	s.forms = make([][]form, len(rows))
	for i := 0; i < len(rows) && ctx.Err() == nil; i++ {
		if len(rows[i]) == 0 {
			continue
		}
		s.forms[i] = make([]form, width)
		for j, raw := range rows[i] {
			rows[i][j], s.forms[i][j] = w.cell(s.name, i, j, raw)
		}
		rows[i] = append(rows[i], make([]string, width-len(rows[i]))...)
	}
	s.fillMergedDown(rows, merged)
	gap := false
	for i, cells := range rows {
		rec := record{cells: cells, start: i, afterGap: gap}
		if gap = rec.filled() == 0; !gap {
			s.records = append(s.records, rec)
		}
	}
	return nil
}

// rawRows returns the stored text of a sheet's cells, and the length of its longest row.
func (w *workbook) rawRows(ctx context.Context, name string) (rows [][]string, width int, err error) {
	stream, err := w.file.Rows(name)
	if err != nil {
		return nil, 0, err
	}
	defer stream.Close()
	for ctx.Err() == nil && stream.Next() {
		row, err := stream.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, 0, err
		}
		rows, width = append(rows, row), max(width, len(row))
		if len(row) > 0 && len(rows)*width > maxWorkbookCells {
			return nil, 0, errTooManyCells
		}
	}
	return rows, width, stream.Error()
}

// unmerge returns the sheet's merged ranges and removes them, or the library would search them at every cell.
func (w *workbook) unmerge(name string) ([]excelize.MergeCell, error) {
	merged, err := w.file.GetMergeCells(name, true)
	if err != nil {
		return nil, err
	}
	return merged, w.file.UnmergeCell(name, "A1", cellName(excelize.TotalRows-1, excelize.MaxColumns-1))
}

// fillMergedDown copies each cell that is merged with those below it, as a group's name may be, into their rows.
func (s *sheet) fillMergedDown(rows [][]string, merged []excelize.MergeCell) {
	for _, span := range merged {
		left, top, _ := excelize.CellNameToCoordinates(span.GetStartAxis())
		right, bottom, _ := excelize.CellNameToCoordinates(span.GetEndAxis())
		if left != right || min(left, top) < 1 || top > len(rows) || left > len(rows[top-1]) {
			continue
		}
		for i := top; i < min(bottom, len(rows)); i++ {
			if len(rows[i]) > 0 {
				rows[i][left-1], s.forms[i][left-1] = rows[top-1][left-1], s.forms[top-1][left-1]
			}
		}
	}
}

// findUncalculated returns the rows, by column, of the formulas that have no result. A program that
// cannot calculate saves none, or else saves 0 for them all and asks for recalculation on opening.
func (w *workbook) findUncalculated(name string, rows [][]string) map[int][]int {
	isFormula := func(i, j int) bool {
		formula, _ := w.file.GetCellFormula(name, cellName(i, j)) // the sheet has been loaded
		return formula != ""
	}
	found := map[int][]int{}
	for i, row := range rows {
		for j, raw := range row {
			if (raw == "" || raw == "0" && w.recalculates) && isFormula(i, j) && w.typeOf(name, i, j) != excelize.CellTypeFormula {
				found[j] = append(found[j], i)
			}
		}
	}
	for j := range found {
		for i, row := range rows {
			if j < len(row) && row[j] != "" && row[j] != "0" && isFormula(i, j) { // so this column's zeros are results
				found[j] = slices.DeleteFunc(found[j], func(i int) bool { return rows[i][j] == "0" })
				break
			}
		}
	}
	return found
}
