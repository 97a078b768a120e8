package site

import (
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// acrossLanes gives rows one Gauss-Hermite rule, that of the widest for which one serves, so that each node is a vector
// over the rows. The caller must then serve singly those that are too wide. It may overwrite f.
func acrossLanes(mean, variance []float64, width float64, visit func(f []float64, weight float64)) {
	var space [2][chunk]float64
	f, s, needed := space[0][:len(mean)], space[1][:len(mean)], 0.0
	for _, v := range variance[:len(mean)] {
		if v > needed && !isWide(v, width) {
			needed = v
		}
	}
	rule := noNode
	if needed > 0 {
		rule = hermiteFor(min(math.Sqrt(needed)/width, widestRatio))
	}
	simd.Sqrt(s, variance)
	for _, node := range rule {
		copy(f, mean)
		simd.Axpy(f, node.x, s)
		visit(f, node.w)
	}
}

func isWide(variance, width float64) bool { return variance > widestRatio*widestRatio*width*width }

// clearAll zeroes the rows' terms.
func (t *Terms) clearAll() {
	clear(t.Value)
	clear(t.Slope)
	clear(t.Curvature)
}

// addAll adds a multiple of other terms.
func (t *Terms) addAll(weight float64, other Terms) {
	simd.Axpy(t.Value, weight, other.Value)
	simd.Axpy(t.Slope, weight, other.Slope)
	simd.Axpy(t.Curvature, weight, other.Curvature)
}

func (w *workspace) someTerms(first, n int) Terms {
	return Terms{Value: w.column(first, n), Slope: w.column(first+1, n), Curvature: w.column(first+2, n)}
}
