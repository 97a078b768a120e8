package table

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
	"gonum.org/v1/gonum/mat"
)

// Table is a set of columns of equal length, and perhaps a block of sparse features.
type Table struct {
	Columns []Column

	// Sparse holds unnamed numeric features, as from a LIBSVM file. It may be nil.
	Sparse *Sparse

	// First is the number of rows that came before this table in its file, so that
	// messages about one batch of a stream count rows from the file's start.
	First int

	// Kept holds the columns that a reader was asked to keep as their original text. Their levels may repeat.
	Kept []Column

	// Conventions is what a reader settled about the file, and Notes is what it has to tell the user.
	Conventions Conventions
	Notes       []string
}

// Conventions are the choices that a file's own content may leave open. A model stores those of
// its training data, and they decide where new data is ambiguous.
type Conventions struct {
	Decimal   string `json:"decimal,omitempty"`    // "point" or "comma"; empty if no cell showed it
	DateOrder string `json:"date_order,omitempty"` // "dmy", "mdy" or "ymd"; empty if no cell showed it
	IndexBase string `json:"index_base,omitempty"` // "0" or "1"; empty unless the file is LIBSVM

	// IndexBaseGiven says that the user stated IndexBase. Otherwise "1" only means that no index was 0.
	IndexBaseGiven bool `json:"index_base_given,omitempty"`
	// Features counts the columns that a LIBSVM file's indices would stand for.
	Features int `json:"features,omitempty"`
}

// Sparse is a matrix in compressed rows: row i has Values[k] in column Index[k], for k in
// [Starts[i], Starts[i+1]), with indices rising from zero.
type Sparse struct {
	Cols   int
	Starts []int
	Index  []int32
	Values []float64

	// Base is the number by which the user knows the first feature.
	Base int
}

// New returns a table of the columns, which must be equally long.
func New(columns ...Column) (*Table, error) {
	t := &Table{Columns: columns}
	for i := range columns {
		if n := columns[i].Len(); n != t.Len() {
			return nil, &Error{Column: columns[i].Name, Cause: fmt.Sprintf("has %d rows, but %q has %d", n, columns[0].Name, t.Len())}
		}
	}
	return t, nil
}

// FromMatrix views the columns of x, named x1, x2, …, followed by any further columns.
func FromMatrix(x *mat.Dense, more ...Column) (*Table, error) {
	raw := x.RawMatrix()
	columns := make([]Column, raw.Cols, raw.Cols+len(more))
	for j := range columns {
		columns[j] = Column{Name: "x" + strconv.Itoa(j+1), Numbers: raw.Data[j : j+(raw.Rows-1)*raw.Stride+1], Stride: raw.Stride}
	}
	return New(append(columns, more...)...)
}

// Len returns the number of rows.
func (t *Table) Len() int {
	switch {
	case t.Sparse != nil:
		return len(t.Sparse.Starts) - 1
	case len(t.Columns) > 0:
		return t.Columns[0].Len()
	}
	return 0
}

// Slice views rows [from, to).
func (t *Table) Slice(from, to int) *Table {
	part := &Table{Columns: make([]Column, len(t.Columns)), First: t.First + from, Conventions: t.Conventions}
	for j, c := range t.Columns {
		part.Columns[j] = c.slice(from, to)
	}
	for _, c := range t.Kept {
		part.Kept = append(part.Kept, c.slice(from, to))
	}
	if t.Sparse != nil {
		sparse := *t.Sparse
		sparse.Starts = sparse.Starts[from : to+1]
		part.Sparse = &sparse
	}
	return part
}

// Fold returns the form in which names and labels are compared: letter case, padding, full-width
// letters, the way in which accents are stored and one closing full stop do not count.
func Fold(name string) string {
	if strings.ContainsFunc(name, func(c rune) bool { return c > unicode.MaxASCII }) {
		name = norm.NFC.String(width.Fold.String(name))
	}
	name = strings.ToLower(strings.TrimSpace(name))
	if stem, found := strings.CutSuffix(name, "."); found && stem != "" && !strings.HasSuffix(stem, ".") {
		return stem
	}
	return name
}
