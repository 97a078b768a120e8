package rows

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/parallel"
)

func normalPanel(random *rand.Rand, n, k int) dense.Matrix {
	m := dense.New(n, k)
	for i := range m.Data {
		m.Data[i] = random.NormFloat64()
	}
	return m
}

func scatteredRows(random *rand.Rand, n, d, perRow int) *Sparse {
	h := &Sparse{Cols: d, Starts: []int{0}}
	for range n {
		for j := random.IntN(2 * d / perRow); j < d; j += 1 + random.IntN(2*d/perRow) {
			h.Index, h.Values = append(h.Index, int32(j)), append(h.Values, random.NormFloat64())
		}
		h.Starts = append(h.Starts, len(h.Index))
	}
	return h
}

// checkOperator compares the four products with gonum's, on the entries h.
func checkOperator(t *testing.T, op Operator, h dense.Matrix) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	check := func(name string, a mat.Matrix, k int, add func(dst, x dense.Matrix)) {
		n, d := a.Dims()
		x, got := normalPanel(random, d, k), normalPanel(random, n, k)
		if k > 1 {
			x = normalPanel(random, d, k+2).View(0, 1, d, k)
		}
		var want mat.Dense
		want.Mul(a, x.Gonum())
		want.Add(&want, got.Gonum())
		if add(got, x); !mat.EqualApprox(got.Gonum(), &want, 1e-11) {
			t.Errorf("%s is wrong for %d columns", name, k)
		}
	}
	for _, k := range []int{1, 3, 8, 21} {
		check("AddProduct", h.Gonum(), k, func(dst, x dense.Matrix) { op.AddProduct(dense.Serial, dst, x) })
		check("AddTransposed", h.Gonum().T(), k, func(dst, x dense.Matrix) { op.AddTransposed(dense.Serial, dst, x) })
	}
	var squares mat.Dense
	squares.MulElem(h.Gonum(), h.Gonum())
	check("AddSquares", &squares, 1, func(dst, x dense.Matrix) { op.AddSquares(dense.Serial, dst.Data, x.Data) })
	check("AddSquaresTransposed", squares.T(), 1, func(dst, x dense.Matrix) { op.AddSquaresTransposed(dense.Serial, dst.Data, x.Data) })
}

func TestOperatorsMatchTheirEntries(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name, h := range map[string]Matrix{
		"by row":    Dense{normalPanel(random, 30, 17)},
		"by column": Dense{normalPanel(random, 7, 1100).T()},
		"sparse":    scatteredRows(random, 310, 270, 6).Slice(10, 300),
	} {
		t.Run(name, func(t *testing.T) {
			op := NewOperator(dense.Serial, h)
			checkOperator(t, op, AsDense(h))
			if !mat.Equal(AsDense(op.Columns()).Gonum(), AsDense(h).Gonum().T()) {
				t.Error("Columns is not the transpose")
			}
		})
	}
}

func TestALazySourceBecomesAnOperator(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	b := &Block{X: scatteredRows(random, 700, 20, 3), Offset: normalPanel(random, 1, 700).Data}
	op, rest := NewLazy(700, 20, func(from, to int, _ *Scratch) *Block { return b.Slice(from, to) }).Operator(dense.Serial)
	if checkOperator(t, op, AsDense(b.X)); !slices.Equal(rest.Offset, b.Offset) || rest.Y != nil || rest.Len() != 700 {
		t.Error("the observations were not kept")
	}
}

func TestSparseProductsIgnoreTheThreadCount(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	h, y := scatteredRows(random, 5000, 3000, 40), normalPanel(random, 5000, 3)
	product := func(threads int) []float64 {
		ops, dst := dense.On(parallel.WithThreads(t.Context(), threads)), dense.New(3000, 3)
		NewOperator(ops, h).AddTransposed(ops, dst, y)
		return dst.Data
	}
	if !slices.Equal(product(1), product(5)) {
		t.Error("the bits differ")
	}
}

func TestDifferences(t *testing.T) {
	got := make([]float64, 7)
	Differences(2, 3).AddProduct(dense.Serial, Vector(got), Vector([]float64{1, 2, 4, 8, 16, 32}))
	if want := []float64{1, 2, 8, 16, 7, 14, 28}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDaubechies4IsOrthonormal(t *testing.T) {
	for _, shape := range [][2]int{{8, 8}, {1, 32}, {12, 5}, {4, 16}} {
		op, err := Daubechies4(shape[0], shape[1])
		if err != nil {
			t.Fatal(err)
		}
		d := shape[0] * shape[1]
		h, gram := dense.New(d, d), dense.New(d, d)
		op.AddProduct(dense.Serial, h, dense.Identity(d))
		dense.Serial.Gemm(1, h, h.T(), 0, gram)
		if !floats.EqualApprox(gram.Data, dense.Identity(d).Data, 1e-12) {
			t.Errorf("%v: H·Hᵀ is not I", shape)
		}
		checkOperator(t, op, h)
	}
	if _, err := Daubechies4(5, 7); err == nil {
		t.Error("an image with no side to halve was accepted")
	}
}

func TestDaubechies4HasTwoVanishingMoments(t *testing.T) {
	op, _ := Daubechies4(1, 16)
	ramp, got := floats.Span(make([]float64, 16), 3, 18), make([]float64, 16)
	op.AddProduct(dense.Serial, Vector(got), Vector(ramp))
	if finest := got[8:15]; floats.Norm(finest, math.Inf(1)) > 1e-12 { // the last wraps round
		t.Errorf("a ramp has the details %v", finest)
	}
}

func BenchmarkSparseProduct(b *testing.B) {
	random := rand.New(rand.NewPCG(7, 8))
	op := NewOperator(dense.Serial, scatteredRows(random, 10_000, 30_000, 100))
	for name, k := range map[string]int{"vector": 1, "panel": 50} {
		x, y := normalPanel(random, 30_000, k), dense.New(10_000, k)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				op.AddProduct(dense.Serial, y, x)
			}
		})
		b.Run(name+" transposed", func(b *testing.B) {
			for b.Loop() {
				op.AddTransposed(dense.Serial, x, y)
			}
		})
	}
}

func TestStackedFunctionsMatchTheirEntries(t *testing.T) {
	h := normalPanel(rand.New(rand.NewPCG(9, 9)), 12, 7)
	product := func(m dense.Matrix) func(dst, x []float64) {
		return func(dst, x []float64) { dense.Serial.Gemv(1, m, x, 0, dst) }
	}
	top, middle, squares := h.View(0, 0, 3, 7), h.View(3, 0, 4, 7), h.View(3, 0, 4, 7).Clone()
	floats.Mul(squares.Data, squares.Data)
	checkOperator(t, Stack(
		&Functions{Rows: 3, Cols: 7, Mul: product(top), MulT: product(top.T())},
		&Functions{4, 7, product(middle), product(middle.T()), product(squares), product(squares.T())},
		NewOperator(dense.Serial, Dense{h.View(7, 0, 5, 7)}),
	), h)
}
