package formula

import (
	"strconv"

	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/table"
)

const (
	absent    = -1
	ambiguous = -2
)

// nameIndex finds a name as it is spelt, or else whatever its letter case and padding.
type nameIndex struct{ exact, folded map[string]int }

func indexNames(names []string) nameIndex {
	index := nameIndex{make(map[string]int, len(names)), make(map[string]int, len(names))}
	for i, name := range names {
		addName(index.exact, name, i)
		addName(index.folded, table.Fold(name), i)
	}
	return index
}

func addName(to map[string]int, key string, i int) {
	if _, repeated := to[key]; repeated {
		i = ambiguous
	}
	to[key] = i
}

// find returns the position of name, or absent, or ambiguous.
func (x nameIndex) find(name string) int {
	if i, found := x.exact[name]; found {
		return i
	}
	if i, found := x.folded[table.Fold(name)]; found {
		return i
	}
	return absent
}

// header finds the columns of a table by name.
type header struct {
	*table.Table
	names []string
	nameIndex
}

func newHeader(t *table.Table) header {
	names := make([]string, len(t.Columns))
	for j := range t.Columns {
		names[j] = t.Columns[j].Name
	}
	return header{t, names, indexNames(names)}
}

func (h header) column(name string) (*table.Column, error) {
	switch j := h.find(name); j {
	case absent:
		return nil, &table.Error{Column: name, Cause: "no such column" + spec.DidYouMean(name, h.names)}
	case ambiguous:
		return nil, &table.Error{Column: name, Cause: "more than one column has this name"}
	default:
		return &h.Columns[j], nil
	}
}

// featureName names the sparse feature that the user knows by this number.
func featureName(number int) string { return "x" + strconv.Itoa(number) }
