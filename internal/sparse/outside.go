package sparse

import (
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
)

// rowWork is the memory of solveRow.
type rowWork struct {
	x, along      dense.Matrix
	path, support []int32
}

func (s *Inverse) newWork(outputs int, scratch *rows.Scratch) rowWork {
	f := s.factor
	return rowWork{scratch.Matrix(f.inner, outputs), scratch.Matrix(outputs, s.panel.Cols), scratch.Index(len(f.supernodes)), scratch.Index(f.inner)}
}

// solveRow sets the lower triangle of dst to the covariance of the outputs at any row, such as one that joins two groups
// for the first time. It solves with the factor along the row's paths in the elimination tree. At a root, which may be
// wide, it uses the inverse there and the few entries that have reached it.
func (s *Inverse) solveRow(dst dense.Matrix, index []int32, values []float64, work rowWork) {
	f, x, q := s.factor, work.x, dst.Rows
	path := work.path[:0]
	work.along.Zero()
	for k, j := range index {
		for output := range q {
			i := int(f.unknown[output*f.Columns()+int(j)])
			axpy(work.along.Row(output), values[k], s.panel.Row(i))
			if i < f.inner {
				path = f.extend(path, f.owner[i], x)
				x.Data[i*q+output] += values[k]
			}
		}
	}
	for k := range q {
		for l := range k + 1 {
			dst.Set(k, l, dot(work.along.Row(k), work.along.Row(l)))
		}
	}
	addOuter := func(weight float64, i, j int) {
		for k := range q {
			axpy(dst.Row(k)[:k+1], weight*x.Data[i*q+k], x.Data[j*q:])
		}
	}
	for _, at := range path {
		node := &f.supernodes[at]
		if len(node.below) > 0 {
			f.forward(dense.Serial, node, x)
			for c := range node.width {
				addOuter(1, node.first+c, node.first+c)
			}
			continue
		}
		support := work.support[:0]
		for n, v := range x.Data[node.first*q:][:node.width*q] {
			if v != 0 && (len(support) == 0 || support[len(support)-1] != int32(n/q)) {
				support = append(support, int32(n/q))
			}
		}
		for n, c := range support {
			column, j := node.column(s.selected, int(c)), node.first+int(c)
			addOuter(column[c], j, j)
			for _, r := range support[n+1:] {
				addOuter(column[r], node.first+int(r), j)
				addOuter(column[r], j, node.first+int(r))
			}
		}
	}
}

// extend adds a supernode and its ancestors to a rising list, and clears the rows of x of those that are new to it.
func (f factor) extend(path []int32, s int32, x dense.Matrix) []int32 {
	for {
		at, found := slices.BinarySearch(path, s)
		if found {
			return path
		}
		node := &f.supernodes[s]
		path = slices.Insert(path, at, s)
		clear(x.Data[node.first*x.Cols:][:node.width*x.Cols])
		if len(node.below) == 0 {
			return path
		}
		s = f.owner[node.below[0]]
	}
}
