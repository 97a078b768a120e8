package read

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/table"
)

// A notebook collects what to tell the user. Each thing is said once, in one line for all its columns.
type notebook struct {
	said    map[[2]string]bool // by text and column
	pending []remark
}

type remark struct {
	text    string
	columns []string
}

func (n *notebook) note(format string, args ...any) { n.noteColumn("", format, args...) }

// noteColumn takes the column as it is to be printed.
func (n *notebook) noteColumn(column, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if n.said[[2]string{text, column}] {
		return
	}
	if n.said == nil {
		n.said = map[[2]string]bool{}
	}
	n.said[[2]string{text, column}] = true
	k := slices.IndexFunc(n.pending, func(r remark) bool { return r.text == text })
	if k < 0 {
		k, n.pending = len(n.pending), append(n.pending, remark{text: text})
	}
	if column != "" {
		n.pending[k].columns = append(n.pending[k].columns, column)
	}
}

// takeNotes returns the notes made since the last call.
func (n *notebook) takeNotes() (notes []string) {
	const listed = 5
	for _, r := range n.pending {
		switch count := len(r.columns); {
		case count > listed:
			r.text = fmt.Sprintf("columns %s and %d more: %s", strings.Join(r.columns[:listed], ", "), count-listed, r.text)
		case count > 1:
			r.text = fmt.Sprintf("columns %s: %s", strings.Join(r.columns, ", "), r.text)
		case count == 1:
			r.text = fmt.Sprintf("column %s: %s", r.columns[0], r.text)
		}
		notes = append(notes, r.text)
	}
	n.pending = nil
	return notes
}

// fault returns an error in the data that no one row or column is to blame for.
func fault(format string, args ...any) *table.Error {
	return &table.Error{Cause: fmt.Sprintf(format, args...)}
}

// faultAt returns an error in a row, counted from 0, and perhaps a column.
func faultAt(row int, column, format string, args ...any) *table.Error {
	return &table.Error{Row: row + 1, Column: column, Cause: fmt.Sprintf(format, args...)}
}

// quote makes a user's text short and safe to print.
func quote(text string) string {
	const longest = 40
	if len(text) > 4*longest || len([]rune(text)) > longest {
		return fmt.Sprintf("%.*q…", longest, text)
	}
	return fmt.Sprintf("%q", text)
}

// counted returns "1 row" or "2 rows".
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
