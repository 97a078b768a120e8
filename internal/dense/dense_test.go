package dense

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/simd"
)

// TestAgainstGonum runs every check on every set of kernels.
func TestAgainstGonum(t *testing.T) {
	simd.EachImplementation(func(name string) {
		t.Run(name+"/Gemm", testGemm)
		t.Run(name+"/LowerProducts", testLowerProducts)
		t.Run(name+"/TriangularProducts", testTriangularProducts)
		t.Run(name+"/CholeskyAndInverses", testCholeskyAndInverses)
		t.Run(name+"/CholeskyRefuses", testCholeskyRefuses)
		t.Run(name+"/VectorOperations", testVectorOperations)
		t.Run(name+"/ElementOperations", testElementOperations)
	})
}

func testGemm(t *testing.T) {
	d := newDraws()
	for range 200 {
		m, n, k, alpha, beta := d.order(), d.order(), d.order(), d.factor()+2, d.factor()
		a, b, c := d.matrix(m, k), d.matrix(k, n), d.matrix(m, n)
		want := combine(alpha, times(plain(a), plain(b)), beta, c)
		expect(t, "Gemm", c, full, want, func() { Serial.Gemm(alpha, a, b, beta, c) })
	}
}

func testLowerProducts(t *testing.T) {
	d := newDraws()
	for range 60 {
		n, k, alpha, beta := d.order(), d.order(), d.factor()+2, d.factor()
		a, b, c, weight := d.matrix(n, k), d.matrix(k, n), d.matrix(n, n), d.vector(k)
		want := combine(alpha, times(plain(a), plain(b)), beta, c)
		expect(t, "GemmLower", c, lower, want, func() { Serial.GemmLower(alpha, a, b, beta, c) })
		c = d.matrix(n, n)
		want = combine(alpha, times(plain(a), mat.NewDiagDense(k, weight), plain(a).T()), beta, c)
		expect(t, "SyrkWeighted", c, lower, want, func() { Serial.SyrkWeighted(alpha, a, weight, beta, c) })
	}
}

func testTriangularProducts(t *testing.T) {
	d := newDraws()
	for range 80 {
		n, m, alpha, beta := d.order(), d.order(), d.factor()+2, d.factor()
		tri, oracle := d.eitherTriangle(n)
		b, c := d.matrix(n, m), d.matrix(n, m)
		original, product := plain(b), times(oracle, plain(b))

		norms, wantNorms := d.vector(m), mat.NewVecDense(m, nil)
		for j := range m {
			wantNorms.SetVec(j, mat.Dot(product.ColView(j), product.ColView(j)))
		}
		expect(t, "SquaredRowNorms", column(norms), full, wantNorms, func() { Serial.SquaredRowNorms(norms, b.T(), tri.T()) })
		if m > 0 {
			one := b.T().View(0, 0, 1, n).Clone()
			expect(t, "SquaredRowNorms of one", column(norms[:1]), full, wantNorms.SliceVec(0, 1), func() { Serial.SquaredRowNorms(norms[:1], one, tri.T()) })
		}
		expect(t, "MulLeft", b, full, product, func() { Serial.MulLeft(tri, b) })
		expect(t, "SolveLeft", b, full, original, func() { Serial.SolveLeft(tri, b) })
		want := combine(alpha, product, beta, c)
		expect(t, "GemmRight", c, full, want, func() { Serial.GemmRight(alpha, b.T(), tri.T(), beta, c.T()) })
	}
}

func testCholeskyAndInverses(t *testing.T) {
	d := newDraws()
	for _, n := range append(orders, orders...) {
		a, l := d.triangle(n)
		square := times(l, l.T())
		for i := range n {
			for j := range i + 1 {
				a.Set(i, j, square.At(i, j))
			}
		}
		expect(t, "Cholesky", a, lower, l, func() { Serial.Cholesky(a) })
		if want, _ := mat.LogDet(square); math.Abs(CholeskyLogDet(a)-want) > 1e-10 {
			t.Errorf("order %d: log det %v, want %v", n, CholeskyLogDet(a), want)
		}
		var inverse mat.Dense
		if err := inverse.Inverse(square); err != nil {
			t.Fatal(err)
		}
		b, x := d.matrix(n, 3), d.vector(n)
		expect(t, "CholeskySolve", b, full, times(&inverse, plain(b)), func() { Serial.CholeskySolve(a, b) })
		expect(t, "CholeskySolveVec", column(x), full, times(&inverse, plain(column(x))), func() { Serial.CholeskySolveVec(a, x) })
		expect(t, "CholeskyInverse", a, lower, &inverse, func() { Serial.CholeskyInverse(a) })
	}
}

func testCholeskyRefuses(t *testing.T) {
	for _, n := range []int{1, 5, 24, 70, 150} {
		for _, bad := range []float64{-2, math.NaN(), math.Inf(1), math.Inf(-1)} {
			for _, at := range [][2]int{{0, 0}, {n - 1, 0}, {n - 1, n - 1}, {n / 2, n / 3}} {
				a := Identity(n)
				a.Set(at[0], at[1], bad)
				if Serial.Cholesky(a) {
					t.Errorf("order %d: accepted %v at %v", n, bad, at)
				}
			}
		}
		if Serial.Cholesky(New(n, n)) || !Serial.Cholesky(Identity(n)) {
			t.Errorf("order %d: wrong verdict on zero or the identity", n)
		}
	}
}

func testVectorOperations(t *testing.T) {
	d := newDraws()
	for range 150 {
		m, n, alpha, beta := d.order(), d.order(), d.factor()+2, d.factor()
		a, b, x, y := d.matrix(m, n), d.matrix(m, n), d.vector(n), d.vector(m)
		original := plain(column(x))
		want := combine(alpha, times(plain(a), original), beta, column(y))
		expect(t, "Gemv", column(y), full, want, func() { Serial.Gemv(alpha, a, x, beta, y) })

		for i := range m {
			want.Set(i, 0, mat.Dot(mat.NewVecDense(n, plain(a.View(i, 0, 1, n)).RawRowView(0)), plain(b.View(i, 0, 1, n)).RowView(0)))
		}
		expect(t, "RowDots", column(y), full, want, func() { RowDots(y, a, b) })

		tri, oracle := d.eitherTriangle(n)
		expect(t, "MulVec", column(x), full, times(oracle, original), func() { Serial.MulVec(tri, x) })
		expect(t, "SolveVec", column(x), full, original, func() { Serial.SolveVec(tri, x) })

		s, l := d.triangle(n)
		y = d.vector(n)
		want = combine(alpha, times(mat.NewSymDense(n, mat.DenseCopyOf(l.T()).RawMatrix().Data), original), beta, column(y))
		expect(t, "Symv", column(y), full, want, func() { Serial.Symv(alpha, s, x, beta, y) })
	}
}

func testElementOperations(t *testing.T) {
	d := newDraws()
	for range 60 {
		m, n := d.order(), d.order()
		a, b, scale := d.matrix(m, n), d.matrix(m, n), d.vector(m)
		expect(t, "CopyFrom", a, full, plain(b), func() { a.CopyFrom(b) })
		expect(t, "ScaleRows", a, full, times(mat.NewDiagDense(m, scale), plain(a)), func() { a.ScaleRows(scale) })
		expect(t, "Scale", a, full, combine(0, plain(a), 3, a), func() { a.Scale(3) })
		expect(t, "Zero", a, full, mat.NewDense(m, n, nil), a.Zero)
		s, l := d.triangle(n)
		expect(t, "MirrorLower", s, full, mat.NewSymDense(n, mat.DenseCopyOf(l.T()).RawMatrix().Data), s.MirrorLower)
		expect(t, "ZeroUpper", s, full, l, s.ZeroUpper)
	}
}

func TestSymmetricEigen(t *testing.T) {
	d := newDraws()
	for _, n := range []int{1, 2, 9, 40} {
		a, _ := d.triangle(n)
		values, vectors, ok := SymmetricEigen(a)
		if !ok {
			t.Fatalf("order %d failed", n)
		}
		expect(t, "SymmetricEigen", a, lower, times(plain(vectors), mat.NewDiagDense(n, values), plain(vectors).T()), func() {})
		a.Set(n-1, 0, math.NaN())
		if _, _, ok := SymmetricEigen(a); ok {
			t.Errorf("order %d: accepted NaN", n)
		}
	}
}

func TestEmptyMatrices(t *testing.T) {
	c := newDraws().matrix(3, 3)
	expect(t, "Gemm", c, full, combine(0, plain(c), 2, c), func() { Serial.Gemm(1, New(3, 0), New(0, 3), 2, c) })
	expect(t, "Syrk", c, lower, mat.NewDense(3, 3, nil), func() { Serial.Syrk(1, New(3, 0), 0, c) })
	none := New(0, 0)
	Serial.CholeskyInverse(none)
	Serial.CholeskySolve(none, New(0, 3))
	Serial.CholeskySolveVec(none, nil)
	norms := []float64{1, 1}
	expect(t, "SquaredRowNorms", column(norms), full, mat.NewDense(2, 1, nil), func() { Serial.SquaredRowNorms(norms, New(2, 0), Lower(none)) })
	if _, _, ok := SymmetricEigen(none); !ok || !Serial.Cholesky(none) {
		t.Error("an empty matrix failed")
	}
}

func TestMisusePanics(t *testing.T) {
	short := New(4, 4)
	short.Data = short.Data[:15]
	for name, misuse := range map[string]func(){
		"shape":      func() { Serial.Gemm(1, New(4, 3), New(4, 4), 0, New(4, 4)) },
		"short data": func() { Serial.Gemm(1, short, New(4, 4), 0, New(4, 4)) },
		"not square": func() { Serial.Cholesky(New(4, 3)) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			misuse()
		})
	}
}
