package site

import (
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// expectFurther takes the predictor u of a scale, shape or precision by quadrature. Given u, the density's own expectations
// serve f and any log odds g of a zero. They give first derivatives s in u, and with u = mean + l·ζ, Stein's identity
// E[ζ·s] = E[∂s/∂ζ] gives the second.
func (m *member) expectFurther(b JointBatch, out JointTerms) {
	w, sums := workspaces.Get().(*workspace), workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	defer workspaces.Put(sums)
	for lo := 0; lo < len(out.Value); lo += chunk {
		m.expectFurtherChunk(b, out, lo, min(lo+chunk, len(out.Value)), w, sums)
	}
}

func (m *member) expectFurtherChunk(b JointBatch, out JointTerms, lo, hi int, w, sums *workspace) {
	list, count := m.varying()
	n, hasSpread, hasZero := hi-lo, list[0] == spreadSlot, list[count-1] == fractionSlot
	covariance := func(dst []float64, k, l int) []float64 {
		clear(dst)
		copy(dst, cut(b.Covariance[k*(count+1)+l], lo, hi))
		return dst
	}
	rows, g, terms := b.slice(lo, hi, w), w.scores(n), Terms{Value: w.column(2, n), Slope: w.column(3, n), Curvature: w.column(4, n)}
	clear(g.score[spreadSlot])
	clear(g.score[fractionSlot])
	covariance(rows.Variance, 0, 0)
	if hasZero {
		g.shift[fractionSlot] = w.column(5, n)
		g.zero = &zeroSpread{covariance(w.column(6, n), count, count), covariance(w.column(7, n), count, 0), w.column(8, n), w.column(9, n)}
	}
	rule, root, toMain, toZero := noNode, w.zeros(10, n), w.zeros(11, n), w.zeros(12, n) // how far ζ moves u, f and g
	if hasSpread {
		g.shift[spreadSlot] = w.column(13, n)
	}
	if hasSpread && (b.Covariance[count+2] != nil || out.Curvature != nil) {
		simd.Clamp(root, covariance(root, 1, 1), leastSpread*leastSpread, math.Inf(1))
		simd.Sqrt(root, root)
		simd.Div(toMain, covariance(toMain, 1, 0), root)
		takeOut(rows.Variance, toMain, toMain, 0)
		if hasZero {
			simd.Div(toZero, covariance(toZero, 2, 1), root)
			takeOut(g.zero.variance, toZero, toZero, 0)
			takeOut(g.zero.covariance, toZero, toMain, math.Inf(-1))
		}
		rule = hermiteFor(max(largest(root)/spreadWidth, largest(toMain)/mainWidth, largest(toZero)/zeroWidth))
		if rule == nil {
			rule = hermiteRules()[maxPairs]
		}
	}

	value, total := sums.zeros(0, n), given{score: [slots][]float64{sums.zeros(1, n), sums.zeros(2, n)}}
	slope, ff, fg, gg := sums.zeros(3, n), sums.zeros(4, n), sums.zeros(5, n), sums.zeros(6, n)
	uf, ug, uu := sums.zeros(7, n), sums.zeros(8, n), sums.zeros(9, n) // first −E[ζ·s], and then curvatures
	moved := func(dst []float64, k int, by []float64, zeta float64) {
		if dst != nil {
			copy(dst, b.Mean[k][lo:hi])
			simd.Axpy(dst, zeta, by)
		}
	}
	for _, node := range rule {
		moved(rows.Mean, 0, toMain, node.x)
		moved(g.shift[spreadSlot], 1, root, node.x)
		moved(g.shift[fractionSlot], count, toZero, node.x)
		expectGiven(m.density, rows, g, terms)
		simd.Axpy(value, node.w, terms.Value)
		simd.Axpy(slope, node.w, terms.Slope)
		simd.Axpy(ff, node.w, terms.Curvature)
		simd.Axpy(total.score[spreadSlot], node.w, g.score[spreadSlot])
		simd.Axpy(total.score[fractionSlot], node.w, g.score[fractionSlot])
		simd.Axpy(uf, -node.w*node.x, terms.Slope)
		simd.Axpy(uu, -node.w*node.x, g.score[spreadSlot])
		if hasZero {
			simd.Axpy(ug, -node.w*node.x, g.score[fractionSlot])
			simd.Axpy(fg, node.w, g.zero.cross)
			simd.Axpy(gg, node.w, g.zero.curvature)
		}
	}
	copy(out.Value[lo:], value)
	copy(out.Slope[0][lo:], slope)
	for j := range count {
		copy(out.Slope[1+j][lo:], total.score[list[j]])
	}
	m.addScores(out.Gradient, total, cut(b.Weight, lo, hi))

	curvatures := [1 + slots][1 + slots][]float64{{ff}, {fg, gg}}
	if hasSpread && out.Curvature != nil {
		for _, line := range [][3][]float64{{uf, ff, fg}, {ug, fg, gg}, {uu, uf, ug}} {
			for i, l := range root {
				line[0][i] = (line[0][i] - toMain[i]*line[1][i] - toZero[i]*line[2][i]) / l
			}
		}
		curvatures = [1 + slots][1 + slots][]float64{{ff}, {uf, uu}, {fg, ug, gg}}
	}
	for pair, line := range out.Curvature {
		if k, l := pair/(count+1), pair%(count+1); line != nil {
			copy(line[lo:], curvatures[max(k, l)][min(k, l)])
		}
	}
}

// takeOut subtracts x·y from dst, down to least.
func takeOut(dst, x, y []float64, least float64) {
	for i := range dst {
		dst[i] -= x[i] * y[i]
	}
	simd.Clamp(dst, dst, least, math.Inf(1))
}

func largest(x []float64) (size float64) {
	for _, own := range x {
		if math.Abs(own) > size {
			size = math.Abs(own)
		}
	}
	return size
}
