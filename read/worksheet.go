package read

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"strconv"

	"github.com/xuri/excelize/v2"
)

// A grid is what a worksheet stores. Nearly all of a workbook is cells like <c r="B7"><v>1.5</v></c>,
// which are cut out here many times faster than an XML decoder would; it gets only the other kinds.
type grid struct {
	rows   [][]storedCell
	width  int
	last   int      // the column of the latest cell, from 1
	merged []string // ranges, such as "A2:A5"
}

type storedCell struct {
	text  string
	style int32
	kind  byte // 'n' for a number, 'b' for a truth value, and otherwise 0
}

var (
	errBadCell      = errors.New("a cell is cut short or out of place")
	errTooManyCells = errors.New("too many cells")
)

func scanWorksheet(ctx context.Context, text []byte, shared []richText) (g grid, err error) {
	for inData := false; err == nil && ctx.Err() == nil; {
		var t tag
		if t, text = nextTag(text); t.name == nil {
			if inData {
				err = errBadCell
			}
			break
		}
		switch name := string(t.local()); {
		case name == "sheetData":
			inData = !t.closes && !t.empty
		case t.closes:
		case name == "mergeCell":
			g.merged = append(g.merged, string(t.attribute("ref")))
		case name == "row" && inData:
			err = g.addRow(t)
		case name == "c" && inData:
			text, err = g.addCell(t, text, shared)
		}
	}
	return g, cmp.Or(ctx.Err(), err)
}

func (g *grid) addRow(t tag) error {
	number, _ := strconv.Atoi(string(t.attribute("r")))
	if number > excelize.TotalRows || len(g.rows) == excelize.TotalRows {
		return excelize.ErrMaxRows
	}
	g.rows, g.last = append(g.rows, make([][]storedCell, max(number-len(g.rows), 1))...), 0
	return nil
}

// addCell adds the cell that t opens, and returns the text after it.
func (g *grid) addCell(t tag, text []byte, shared []richText) (rest []byte, err error) {
	var body []byte
	if found := t.empty; !found {
		if body, text, found = bytes.Cut(text, []byte("</"+string(t.name)+">")); !found {
			return nil, errBadCell
		}
	}
	if len(g.rows) == 0 {
		return nil, errBadCell
	}
	kind, row := t.attribute("t"), &g.rows[len(g.rows)-1]
	style, _ := strconv.Atoi(string(t.attribute("s")))
	cell := storedCell{style: int32(style)}
	if cell.text, err = cellText(body); err != nil {
		return nil, err
	}
	switch string(kind) {
	case "", "n":
		cell.kind = 'n'
	case "b":
		cell.kind = 'b'
	case "s":
		if cell.text, err = sharedText(cell.text, shared); err != nil {
			return nil, err
		}
	}
	column := cmp.Or(columnOf(t.attribute("r")), g.last+1)
	if g.last = column; column > excelize.MaxColumns {
		return nil, errBadCell
	}
	if cell.text == "" {
		return text, nil
	}
	if g.width = max(g.width, column); len(g.rows)*g.width > maxWorkbookCells {
		return nil, errTooManyCells
	}
	if *row == nil {
		*row = make([]storedCell, 0, g.width)
	}
	*row = append(*row, make([]storedCell, max(column-len(*row), 0))...)
	(*row)[column-1] = cell
	return text, nil
}

// columnOf returns the column, from 1, of a place such as "AB12", or 0 if it names none.
func columnOf(place []byte) (column int) {
	for _, c := range place {
		if letter := c | ' '; letter >= 'a' && letter <= 'z' && column <= excelize.MaxColumns {
			column = 26*column + int(letter-'a') + 1
		}
	}
	return column
}

// cellText returns the value, or the inline string, in the XML between a cell's tags.
func cellText(body []byte) (string, error) {
	if len(body) == 0 {
		return "", nil
	}
	if _, value, found := bytes.Cut(body, []byte("<v>")); found {
		if end := bytes.IndexAny(value, "<&"); end >= 0 && bytes.HasPrefix(value[end:], []byte("</v>")) {
			return string(value[:end]), nil
		}
	}
	var cell struct {
		Value  string    `xml:"v"`
		Inline *richText `xml:"is"`
	}
	err := xml.Unmarshal([]byte("<c>"+string(body)+"</c>"), &cell)
	if cell.Inline != nil {
		return cell.Inline.String(), err
	}
	return cell.Value, err
}

// A tag is the text between < and >.
type tag struct {
	name, attributes []byte
	closes, empty    bool // as in </a>, and in <a/>
}

// nextTag returns the first tag in text, and what follows it. Its name is nil if there is none.
func nextTag(text []byte) (t tag, rest []byte) {
	_, text, _ = bytes.Cut(text, []byte("<"))
	for bytes.HasPrefix(text, []byte("!--")) {
		_, text, _ = bytes.Cut(text, []byte("-->"))
		_, text, _ = bytes.Cut(text, []byte("<"))
	}
	inside, rest, found := bytes.Cut(text, []byte(">"))
	if !found {
		return t, nil
	}
	inside, t.closes = bytes.CutPrefix(inside, []byte("/"))
	inside, t.empty = bytes.CutSuffix(inside, []byte("/"))
	end := 0
	for end < len(inside) && inside[end] > ' ' {
		end++
	}
	t.name, t.attributes = inside[:end], inside[end:]
	return t, rest
}

// local returns the name without its namespace.
func (t tag) local() []byte { return t.name[bytes.IndexByte(t.name, ':')+1:] }

// attribute returns the value of the named attribute as it is written, or nil.
func (t tag) attribute(name string) []byte {
	for rest := t.attributes; ; {
		key, quoted, _ := bytes.Cut(rest, []byte("="))
		if quoted = bytes.TrimSpace(quoted); len(quoted) == 0 {
			return nil
		}
		var value []byte
		if value, rest, _ = bytes.Cut(quoted[1:], quoted[:1]); string(bytes.TrimSpace(key)) == name {
			return value
		}
	}
}
