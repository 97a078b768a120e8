package read

import (
	"bytes"
	"errors"
	"slices"
)

// separatorLine reads the line "sep=;" by which a file tells Excel its separator, and returns its length.
func separatorLine(head []byte) (separator byte, length int) {
	if len(head) == 0 {
		return 0, 0
	}
	end := lineEnd(head, 0)
	line := bytes.Trim(head[:end], `"`)
	if len(line) < 5 || !bytes.EqualFold(line[:4], []byte("sep=")) || len(bytes.Trim(line[5:], ",;\t ")) > 0 || line[4] == '"' {
		return 0, 0
	}
	return line[4], pastLineEnd(head, end)
}

// A splitting is the start of a file as one separator cuts it.
type splitting struct {
	separator byte
	records   []record
	err       error // what ended the sample early
	width     int   // the most common number of cells
	agreeing  int   // records of that width
}

func splitBy(separator byte, head []byte) splitting {
	s := splitting{separator: separator}
	s.records, s.err = (&splitter{separator: separator}).sample(head)
	s.width, s.agreeing = commonWidth(s.records)
	return s
}

// commonWidth returns the most common number of cells outside comments, the earliest in a tie.
func commonWidth(records []record) (width, count int) {
	counts := map[int]int{}
	for i := range records {
		if !records[i].isComment() {
			counts[len(records[i].cells)]++
		}
	}
	for i := range records {
		if n := len(records[i].cells); counts[n] > count || width <= 1 && counts[n] == count {
			width, count = n, counts[n]
		}
	}
	return width, count
}

// findSeparator picks the separator under which the most records are equally wide, and in a tie
// the one that leaves more of the cells as numbers.
func findSeparator(head []byte) splitting {
	var best splitting
	for _, separator := range []byte("\t;|,") {
		if bytes.IndexByte(head, separator) < 0 {
			continue
		}
		s := splitBy(separator, head)
		if s.err != nil && !errors.Is(s.err, errOpenQuote) {
			return s
		}
		if s.width > 1 && (s.agreeing > best.agreeing || s.agreeing == best.agreeing && s.numberShare() > best.numberShare()) {
			best = s
		}
	}
	if best.separator == ',' && len(best.records[0].cells) == 1 {
		// One column of numbers with decimal commas looks like two columns under a title.
		if whole := splitBy(noSeparator, head); !whole.records[0].isComment() && whole.allNumbersBelowHeader() {
			return whole
		}
	}
	if best.width > 1 {
		return best
	}
	if spaced := splitBy(' ', head); spaced.isSpacedTable() {
		return spaced
	}
	return splitBy(',', head)
}

func (s *splitting) numberShare() float64 {
	numbers, filled := 0, 0
	for i := range s.records {
		for _, cell := range s.records[i].cells {
			if cell != "" {
				filled++
			}
			if shapeOf(cell) == valueShape {
				numbers++
			}
		}
	}
	return float64(numbers) / float64(max(filled, 1))
}

func (s *splitting) allNumbersBelowHeader() bool {
	return !slices.ContainsFunc(s.records[1:], func(r record) bool { return shapeOf(r.cells[0]) == wordShape })
}

// isSpacedTable tells a table from one column of text with spaces in it. R leaves the row names' column out of the header.
func (s *splitting) isSpacedTable() bool {
	if s.width < 2 || s.numberShare() == 0 {
		return false
	}
	first := s.records[0]
	return first.isComment() || len(first.cells) == s.width || len(first.cells) == s.width-1 && (first.quoted || s.width > 2 && s.numberShare() > 0.5)
}
