package dense

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/simd"
)

func TestPackedProductsInBothPrecisions(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	normals := func(rows, cols int) Matrix {
		m := New(rows, cols)
		for i := range m.Data {
			m.Data[i] = source.NormFloat64()
		}
		return m
	}
	simd.EachImplementation(func(name string) {
		for cols := 1; cols < 120; cols++ {
			depth, rows := 1+source.IntN(300), []int{3, 4, 8}[cols%3]
			a, b := normals(rows, depth+2).View(0, 1, rows, depth), normals(depth, cols)
			if cols%2 == 0 && depth >= cols {
				b.View(0, 0, cols, cols).ZeroUpper()
			}
			var want mat.Dense
			want.Mul(a.Gonum(), b.Gonum())
			for tolerance, ops := range map[float64]Ops{1e-12: Serial, 1e-4: Serial.Single(), 2e-4: Ops{threads: 3}.Single()} {
				whole := New(rows, cols+1)
				ops.MulPacked(whole.View(0, 0, rows, cols), a, Pack(b))
				if got := whole.Gonum(); !mat.EqualApprox(got.Slice(0, rows, 0, cols), &want, tolerance) || mat.Norm(got.ColView(cols), 1) != 0 {
					t.Fatalf("%s, %d × %d × %d: not within %v", name, rows, depth, cols, tolerance)
				}
			}
		}
	})
}
