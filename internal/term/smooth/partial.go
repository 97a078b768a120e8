package smooth

import "github.com/vgauss/vgauss/internal/rows"

// Partial is a process whose coefficients are its values at the places of the training rows. At any other place its
// mean depends on θ and it has a variance of its own, so a row there carries the place itself. Its prior is a [Process].
type Partial interface {
	Penalized
	// Reaches reports whether the columns give the term at each point. At others Fill may write any valid entries.
	Reaches(dst []bool, at Points, scratch *rows.Scratch)
	// Extend adds columns, after those that it has, to reach further points. It is then prepared again.
	Extend(points []Point) error
}

// Process is the prior of a [Partial] term. That of an extended term must agree with it on the earlier columns.
type Process interface {
	Prior
	Given(theta []float64) Conditional
}

// Conditional gives a process beyond the reach of its columns, given the coefficients: the rows that make its means,
// and the covariance of two points of the same level. Levels are independent.
type Conditional func(at Points) (means *rows.Sparse, covariance func(i, j int) float64)

// weights builds the rows of a [Conditional], whose columns may come in any order.
type weights struct{ rows.Sparse }

func newWeights() *weights { return &weights{rows.Sparse{Starts: []int{0}}} }

// add ignores a column below 0.
func (w *weights) add(column int32, weight float64) {
	if column >= 0 {
		w.Index, w.Values = append(w.Index, column), append(w.Values, weight)
	}
}

func (w *weights) endRow() { w.Starts = append(w.Starts, len(w.Index)) }
