package read

import (
	"bytes"
	"errors"
	"slices"
	"strings"
)

// noSeparator never occurs in UTF-8, so it makes each line one cell.
const noSeparator = 0xff

var errOpenQuote = errors.New("a quote is opened and never closed")

// A splitter cuts delimited text, which ends with a line end, into cells. A quote is special only
// at the start of a cell. A space as separator stands for any run of spaces.
type splitter struct {
	separator byte
	unescaped []byte
}

func (s *splitter) isPadding(c byte) bool { return c == ' ' || c == '\t' && s.separator != '\t' }

func (s *splitter) endsCell(c byte) bool { return c == s.separator || isLineEnd(c) }

// cell returns the cell that starts at text[i], without padding or quotes, and the position of the
// separator or line end after it. The cell is valid until the next call.
func (s *splitter) cell(text []byte, i int) (cell []byte, end int, err error) {
	for s.isPadding(text[i]) {
		i++
	}
	end = i
	if text[i] == '"' {
		closing := closingQuote(text, i)
		if closing < 0 {
			return nil, 0, errOpenQuote
		}
		for end = closing + 1; !s.endsCell(text[end]) && s.isPadding(text[end]); {
			end++
		}
		if cell = text[i+1 : closing]; s.endsCell(text[end]) {
			return s.unescape(cell), end, nil
		}
		// More follows the closing quote, so the quotes are part of the text, unless they swallowed rows.
		if bytes.ContainsAny(cell, "\r\n") {
			return nil, 0, errOpenQuote
		}
	}
	for !s.endsCell(text[end]) {
		end++
	}
	last := end
	for last > i && s.isPadding(text[last-1]) {
		last--
	}
	return text[i:last], end, nil
}

func (s *splitter) unescape(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '"') < 0 {
		return quoted
	}
	s.unescaped = s.unescaped[:0]
	for i := 0; i < len(quoted); i++ {
		s.unescaped = append(s.unescaped, quoted[i])
		if quoted[i] == '"' {
			i++
		}
	}
	return s.unescaped
}

// closingQuote returns the position of the quote that closes the one at text[open], or -1.
func closingQuote(text []byte, open int) int {
	for i := open + 1; ; i++ {
		n := bytes.IndexByte(text[i:], '"')
		if n < 0 {
			return -1
		}
		if i += n + 1; i == len(text) || text[i] != '"' {
			return i - 1
		}
	}
}

// wholeRecords returns the length of the complete records that start text.
func (s *splitter) wholeRecords(text []byte) int {
	whole := 0
	for from := 0; ; {
		open := s.openingQuote(text, from)
		if n := wholeLines(text[from:open]); n > 0 {
			whole = from + n
		}
		if open == len(text) {
			return whole
		}
		if from = closingQuote(text, open) + 1; from == 0 {
			return whole
		}
	}
}

// chunkLength is wholeRecords, less any empty rows at the end. Whether those are rows depends on what follows.
func (s *splitter) chunkLength(text []byte) int {
	whole := s.wholeRecords(text)
	filled := len(bytes.TrimRight(text[:whole], " \t\r\n"+string(rune(s.separator))))
	switch {
	case filled > 0:
		return pastLineEnd(text, lineEnd(text, filled))
	case len(text) < maxLineBytes:
		return 0
	}
	return whole
}

// openingQuote returns the position of the first quote at or after from that starts a cell, or len(text).
func (s *splitter) openingQuote(text []byte, from int) int {
	for {
		n := bytes.IndexByte(text[from:], '"')
		if n < 0 {
			return len(text)
		}
		from += n
		before := from - 1
		for before >= 0 && !s.endsCell(text[before]) && s.isPadding(text[before]) {
			before--
		}
		if before < 0 || s.endsCell(text[before]) {
			return from
		}
		from++
	}
}

// A record is a row from the start of a file, where the header is sought. It is not blank.
type record struct {
	cells      []string
	start, end int  // its place in the text or sheet
	afterGap   bool // a blank row is above it
	quoted     bool // its first cell is
	bareComma  bool // its first cell has no quotes, and a comma ends it
}

func (r *record) cell(j int) string {
	if j < len(r.cells) {
		return r.cells[j]
	}
	return ""
}

func (r *record) filled() (n int) {
	for _, cell := range r.cells {
		if cell != "" {
			n++
		}
	}
	return n
}

func (r *record) isComment() bool {
	first := r.cells[0]
	return first == "#" || strings.HasPrefix(first, "# ") || strings.HasPrefix(first, "##") || strings.HasPrefix(first, "```")
}

// enoughSampled reports whether so many records and cells show what a file is like.
func enoughSampled(records, cells int) bool {
	return records >= 1000 || records >= 64 && cells >= 2000 || records >= 8 && cells >= 20_000
}

// sample splits the first records of text. It stops at a broken one, which parsing will report.
func (s *splitter) sample(text []byte) (records []record, err error) {
	var cells []string
	gap := false
	for i, count := 0, 0; i < len(text) && !enoughSampled(len(records), count); count += len(cells) {
		rec := record{start: i, afterGap: gap, quoted: text[i] == '"'}
		rec.bareComma = s.separator == ',' && !rec.quoted
		if cells, i, err = s.record(cells[:0], text, i); err != nil {
			return records, err
		}
		rec.cells, rec.end = cells, i
		if gap = rec.filled() == 0; !gap {
			rec.cells = slices.Clone(cells)
			records = append(records, rec)
		}
	}
	return records, nil
}

// record appends the cells of the record at text[i], and returns where the next one starts.
func (s *splitter) record(cells []string, text []byte, i int) ([]string, int, error) {
	for len(cells) <= maxColumns {
		cell, end, err := s.cell(text, i)
		if err != nil {
			return nil, 0, err
		}
		if trailing := s.separator == ' ' && len(cell) == 0 && len(cells) > 0 && isLineEnd(text[end]); !trailing {
			cells = append(cells, tidy(string(cell)))
		}
		if isLineEnd(text[end]) {
			return cells, pastLineEnd(text, end), nil
		}
		i = end + 1
	}
	return nil, 0, tooManyColumns()
}
