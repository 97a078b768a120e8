package rows

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/dense"
)

// scattered returns sparse rows with count(i) entries in row i.
func scattered(n, d int, count func(i int) int) *Sparse {
	random := rand.New(rand.NewPCG(1, 2))
	h := &Sparse{Cols: d, Starts: []int{0}}
	for i := range n {
		for _, j := range slices.Sorted(slices.Values(random.Perm(d)[:count(i)])) {
			h.Index, h.Values = append(h.Index, int32(j)), append(h.Values, random.NormFloat64())
		}
		h.Starts = append(h.Starts, len(h.Index))
	}
	return h
}

func TestBlockProductsAgreeWithGonum(t *testing.T) {
	const n, d = 40, 19
	sparse := scattered(n, d, func(i int) int { return i % (d + 1) })
	x := AsDense(sparse)
	w, weight := x.Row(d), AsDense(scattered(1, n, func(int) int { return n })).Row(0)
	var gram, quadratic mat.Dense
	gram.Product(x.Gonum().T(), mat.NewDiagDense(n, weight), x.Gonum())
	quadratic.Product(x.Gonum(), &gram, x.Gonum().T())
	var product, transposed mat.VecDense
	product.MulVec(x.Gonum(), mat.NewVecDense(d, w))
	transposed.MulVec(x.Gonum().T(), mat.NewVecDense(n, weight))

	for name, h := range map[string]Matrix{"sparse": sparse, "by row": Dense{x}, "by column": Dense{x.T().Clone().T()}} {
		f, back, g := make([]float64, n), make([]float64, d), dense.New(d, d)
		Mul(f, h, w)
		AddMulT(back, h, weight)
		AddGram(g, h, weight)
		g.MirrorLower()
		if !floats.EqualApprox(f, product.RawVector().Data, 1e-12) || !floats.EqualApprox(back, transposed.RawVector().Data, 1e-12) ||
			!mat.EqualApprox(g.Gonum(), &gram, 1e-12) {
			t.Errorf("%s: a product differs", name)
		}
	}
	lower, got := dense.FromGonum(&gram), make([]float64, n)
	lower.ZeroUpper()
	sparse.Quadratic(got, lower)
	if !mat.EqualApprox(mat.NewDiagDense(n, got), quadratic.DiagView(), 1e-11) {
		t.Errorf("quadratic forms differ: %v", got)
	}
}

func BenchmarkSparsePairs(b *testing.B) {
	const n, d = BlockRows, 123
	h, g := scattered(n, d, func(int) int { return 14 }), dense.Identity(d)
	f, w := make([]float64, n), make([]float64, d)
	for name, run := range map[string]func(){
		"mul": func() { Mul(f, h, w) }, "transposed": func() { AddMulT(w, h, f) },
		"quadratic": func() { h.Quadratic(f, g) }, "gram": func() { AddGram(g, h, f) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				clear(f)
				run()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/row")
		})
	}
}
