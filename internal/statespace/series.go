package statespace

import (
	"cmp"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
)

// Series is a set of inputs in order of time. All vectors that this package takes and returns are in the order in which
// the rows were given.
type Series struct {
	Time int // the column

	x     dense.Matrix // sorted
	order []int        // the given row at each place
}

// NewSeries sorts the rows of x by a column. Ties keep their order.
func NewSeries(x dense.Matrix, time int) *Series {
	type keyed struct {
		time float64
		row  int
	}
	keys := make([]keyed, x.Rows)
	for i := range keys {
		keys[i] = keyed{x.At(i, time), i}
	}
	slices.SortFunc(keys, func(a, b keyed) int {
		if a.time == b.time {
			return a.row - b.row
		}
		return cmp.Compare(a.time, b.time)
	})
	s := &Series{Time: time, x: dense.New(x.Rows, x.Cols), order: make([]int, x.Rows)}
	for i, key := range keys {
		s.order[i] = key.row
		for j := range x.Cols {
			s.row(i)[j] = x.At(key.row, j)
		}
	}
	return s
}

func (s *Series) len() int { return s.x.Rows }

func (s *Series) row(i int) []float64 { return s.x.Data[i*s.x.Cols:][:s.x.Cols] }

// time is that of place i. It is infinite beyond either end.
func (s *Series) time(i int) float64 {
	switch {
	case i < 0:
		return math.Inf(-1)
	case i >= s.x.Rows:
		return math.Inf(1)
	}
	return s.x.Data[i*s.x.Cols+s.Time]
}

// sorted puts the values of the given rows into dst, in order of time.
func (s *Series) sorted(dst, values []float64) []float64 {
	dst = resized(dst, len(s.order))
	for i, row := range s.order {
		dst[i] = values[row]
	}
	return dst
}

// unsort undoes sorted.
func (s *Series) unsort(dst, values []float64) {
	for i, row := range s.order {
		dst[row] = values[i]
	}
}

// resized returns n numbers of any value, in the memory of v if that has room.
func resized(v []float64, n int) []float64 { return slices.Grow(v[:0], n)[:n] }
