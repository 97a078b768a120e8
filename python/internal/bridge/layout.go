package bridge

import (
	"fmt"
	"math"
	"strconv"
	"unsafe"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/table"
)

// layout describes a table whose cells are in a request's buffers.
type layout struct {
	Rows   int
	Matrix *matrixLayout
	Sparse *struct {
		Width                 int
		Starts, Index, Values array
	}
	Columns []struct {
		Name    string
		Kind    table.Kind
		Cells   array
		Levels  []string
		Ordered bool
		AsText  bool // its numbers or dates are labels
	}

	// These are set if the columns have no names of their own.
	Features  int
	IndexBase *int
}

// array names a buffer by its position. Its steps are in cells.
type array struct{ Buffer, RowStep, ColumnStep int }

type matrixLayout struct {
	Cells array
	Width int
	Names []string // nil for x1, x2, …
}

// cast views the memory of a slice as another type.
func cast[To, From any](from []From) []To {
	size := len(from) * int(unsafe.Sizeof(*new(From))) / int(unsafe.Sizeof(*new(To)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), size)
}

// view returns the table, without copying a cell.
func (l *layout) view(buffers [][]byte) (*table.Table, error) {
	t, base := &table.Table{Conventions: table.Conventions{Features: l.Features}}, 1
	if l.IndexBase != nil {
		base, t.Conventions.IndexBase, t.Conventions.IndexBaseGiven = *l.IndexBase, strconv.Itoa(*l.IndexBase), true
	}
	numbers := func(name string, kind table.Kind, a array, j int) table.Column {
		c := table.Column{Name: name, Kind: kind, Stride: a.RowStep}
		if l.Rows > 0 {
			c.Numbers = cast[float64](buffers[a.Buffer])[j*a.ColumnStep:][:(l.Rows-1)*a.RowStep+1]
		}
		return c
	}
	if m := l.Matrix; m != nil {
		t.Columns = make([]table.Column, m.Width, m.Width+len(l.Columns))
		for j := range t.Columns {
			t.Columns[j] = numbers(m.name(j, base), table.Number, m.Cells, j)
		}
	}
	for _, c := range l.Columns {
		if c.Kind == table.Text {
			codes := cast[int32](buffers[c.Cells.Buffer])[:l.Rows]
			t.Columns = append(t.Columns, table.Column{Name: c.Name, Kind: c.Kind, Codes: codes, Levels: c.Levels, Ordered: c.Ordered})
			continue
		}
		column := numbers(c.Name, c.Kind, c.Cells, 0)
		if c.AsText {
			var err error
			if column, err = formula.AsText(&column); err != nil {
				return nil, err
			}
		}
		t.Columns = append(t.Columns, column)
	}
	if s := l.Sparse; s != nil {
		t.Sparse = &table.Sparse{
			Cols: s.Width, Base: base, Starts: cast[int](buffers[s.Starts.Buffer])[:l.Rows+1],
			Index: cast[int32](buffers[s.Index.Buffer]), Values: cast[float64](buffers[s.Values.Buffer]),
		}
		return t, checkSparse(t.Sparse)
	}
	return t, nil
}

func (m *matrixLayout) name(j, base int) string {
	if m.Names != nil {
		return m.Names[j]
	}
	return "x" + strconv.Itoa(base+j)
}

// checkSparse checks what SciPy takes on trust, since the kernels check no bounds.
func checkSparse(s *table.Sparse) error {
	for i := range len(s.Starts) - 1 {
		from, to := s.Starts[i], s.Starts[i+1]
		valid := 0 <= from && from <= to && to <= min(len(s.Index), len(s.Values))
		if valid && from < to {
			last := int32(-1)
			for _, j := range s.Index[from:to] {
				valid, last = valid && j > last, j
			}
			valid = valid && int(last) < s.Cols
		}
		if !valid {
			return &table.Error{Row: i + 1, Cause: fmt.Sprintf("its sparse indices do not rise from 0 to under %d", s.Cols)}
		}
	}
	return nil
}

// asLabels returns a column of whole numbers as text.
func asLabels(c table.Column, first int) (table.Column, error) {
	labels := table.Column{Name: c.Name, Kind: table.Text, Codes: make([]int32, c.Len())}
	codes := map[float64]int32{}
	var small [256]int32 // the code+1 of each label under 255, from −1 up
	for i := range labels.Codes {
		value := c.At(i)
		slot := uint8(int64(value) + 1)
		isSmall := float64(slot)-1 == value
		if isSmall && small[slot] > 0 {
			labels.Codes[i] = small[slot] - 1
			continue
		}
		code, seen := codes[value]
		switch {
		case seen:
		case math.IsNaN(value):
			code = table.Missing
		case math.IsInf(value, 0):
			return c, &table.Error{Row: first + i + 1, Column: c.Name, Cause: fmt.Sprint(value, " is not finite")}
		case value != math.Trunc(value):
			return c, &table.Error{Row: first + i + 1, Column: c.Name, Cause: fmt.Sprintf("Unknown label type: %v is continuous, not a class", value)}
		default:
			code = int32(len(labels.Levels))
			codes[value], labels.Levels = code, append(labels.Levels, strconv.FormatFloat(value+0, 'f', 0, 64))
		}
		if labels.Codes[i] = code; isSmall {
			small[slot] = code + 1
		}
	}
	return labels, nil
}
