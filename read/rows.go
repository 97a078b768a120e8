package read

import (
	"bytes"
	"math"
	"slices"
	"unsafe"

	"github.com/vgauss/vgauss/table"
)

// A rowParser is one worker's state for parsing chunks of delimited text.
type rowParser struct {
	*delimited
	splitter splitter
	worker   uint64
	mark     byte         // of plain numbers
	quick    []int32      // for each field, the slot if a plain number is all that is needed of it
	words    []dictionary // for each slot
	scratch  []float64    // the chunk's cells, row by row
	skipped  skipped
}

func (d *delimited) newParser(worker int) *rowParser {
	p := &rowParser{
		delimited: d, splitter: splitter{separator: d.separator}, worker: uint64(worker), mark: markOf(d.settled.Decimal),
		quick: make([]int32, len(d.fields)), words: make([]dictionary, d.slots),
	}
	for _, j := range d.kept {
		p.words[d.fields[j].keptSlot].loose = true
	}
	if d.settled.Decimal == "" && d.pointInDoubt {
		p.mark = noMark
	}
	for j := range d.fields {
		p.quick[j] = noSlot
		if f := &d.fields[j]; d.modes[j] == numberMode && f.keptSlot == noSlot && p.mark != d.separator {
			p.quick[j] = int32(f.slot)
		}
	}
	return p
}

// parse puts the rows of a chunk on the stage.
func (p *rowParser) parse(text []byte, s *stage) parsed[block] {
	rows, blank := 0, 0
	empty := 0 // the last rows so far that are only separators
	if room := min((bytes.Count(text, []byte{'\n'})+1)*p.slots, len(text)); room > cap(p.scratch) {
		p.scratch = make([]float64, room+room/8)
	}
	p.scratch = p.scratch[:0]
	for i := 0; i < len(text); {
		line := text[i:]
		if len(p.header) > 0 && bytes.HasPrefix(line, p.header) && isLineEnd(line[len(p.header)]) {
			p.skipped.headers++
			i = pastLineEnd(text, i+len(p.header))
			continue
		}
		used := len(p.scratch)
		p.scratch = slices.Grow(p.scratch, p.slots)
		count, filled, end, err := p.row(p.scratch[used:used+p.slots], line)
		switch {
		case count != len(p.fields) && isCommentLine(line, count):
			p.skipped.comments++
			end = lineEnd(line, 0)
		case err != nil:
			err.Row = rows + 1
			return parsed[block]{err: err}
		case !filled && (count < len(p.fields) || count == 1 && line[0] != '"'): // "" is how a lone missing value is written
			if count > 1 || len(p.fields) == 1 {
				blank++
			}
		case count < len(p.fields):
			return parsed[block]{err: faultAt(rows, "", "has %s, but the header has %d: %s",
				counted(count, "cell"), len(p.fields), quote(string(line[:end])))}
		default:
			p.scratch = p.scratch[:used+p.slots]
			p.skipped.empty += blank
			if rows, blank, empty = rows+1, 0, empty+1; filled || line[0] == '"' {
				empty = 0
			}
		}
		i = pastLineEnd(text, i+end)
	}
	if empty > 1 { // a spreadsheet's unused rows; only the file's last chunk can end in any
		rows, p.skipped.empty = rows-empty, p.skipped.empty+empty
	}
	b, err := s.add(p.scratch, rows)
	return parsed[block]{block: b, rows: rows, err: err}
}

func isCommentLine(line []byte, cells int) bool {
	return bytes.HasPrefix(line, []byte("# ")) || cells <= 1 && (line[0] == '#' || bytes.HasPrefix(line, []byte("```")))
}

// row parses the record that starts text. It returns its number of cells, not counting empty ones
// beyond the header, whether any has content, and the position of its line end.
func (p *rowParser) row(row []float64, text []byte) (count int, filled bool, end int, err *table.Error) {
	separator, mark, quick := p.separator, p.mark, p.quick
	for j, i := 0, 0; ; j, i = j+1, end+1 {
		if j < len(quick) && quick[j] != noSlot {
			if d := text[i] - '0'; i+1 < len(text) && text[i+1] == separator && d < 10 { // flags and counts are mostly one digit
				row[quick[j]], filled, end = float64(d), true, i+1
				continue
			}
			var v float64
			if v, end = scanNumber(text, i, mark); end > 0 {
				if row[quick[j]] = v; text[end] == separator {
					filled = true
					continue
				}
				if isLineEnd(text[end]) {
					return j + 1, true, end, nil
				}
			}
		}
		var cell []byte
		if cell, end, err = p.anyCell(row, text, i, j); err != nil {
			return j + 1, true, 0, err
		}
		filled = filled || len(cell) > 0
		if isLineEnd(text[end]) {
			return min(j+1, len(quick)), filled, end, nil
		}
	}
}

// anyCell parses field j, of whatever form, at text[i].
func (p *rowParser) anyCell(row []float64, text []byte, i, j int) (cell []byte, end int, _ *table.Error) {
	cell, end, err := p.splitter.cell(text, i)
	switch {
	case err != nil:
		return nil, 0, fault("%v", err)
	case j >= len(p.fields) && len(cell) > 0:
		return nil, 0, fault("has more cells than the header's %d, such as %s: text that holds the separator needs quotes",
			len(p.fields), quote(string(cell)))
	case j >= len(p.fields):
		return cell, end, nil
	case p.modes[j] == emptyMode && len(cell) > 0:
		return nil, 0, fault("has %s in column %d, which has no name", quote(string(cell)), j+1)
	}
	f := &p.fields[j]
	if f.keptSlot != noSlot {
		row[f.keptSlot] = p.word(f.keptSlot, cell)
	}
	if f.slot == noSlot {
		return cell, end, nil
	}
	v, ok := 0.0, false
	switch p.modes[j] {
	case numberMode:
		v, ok = plainNumber(cell, p.mark)
	case factorMode:
		v, ok = plainInteger(cell)
	case dateMode:
		v, ok = certainDate(unsafe.String(unsafe.SliceData(cell), len(cell))) // it keeps no part of the string
	}
	if !ok {
		if v = p.word(f.slot, cell); len(p.words[f.slot].words) > maxLevels {
			return nil, 0, tooManyLevels(f.name)
		}
	}
	row[f.slot] = v
	return cell, end, nil
}

// plainInteger reads a few digits without a leading zero.
func plainInteger(cell []byte) (v float64, ok bool) {
	whole := 0
	for _, c := range cell {
		if c-'0' > 9 {
			return 0, false
		}
		whole = 10*whole + int(c-'0')
	}
	return float64(whole), len(cell) == 1 || len(cell) > 1 && len(cell) <= 9 && cell[0] != '0'
}

// word returns the cell for a word. Its code is in this worker's dictionary until the stage is gathered.
func (p *rowParser) word(slot int, text []byte) float64 {
	if len(text) == 0 {
		return math.NaN()
	}
	return wordCell(p.worker<<workerShift | p.words[slot].codeOfBytes(text))
}
