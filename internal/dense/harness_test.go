package dense

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// orders straddle the tile, the grain, the leaves and the blocks.
var orders = []int{1, 2, 3, 4, 5, 7, 8, 9, 12, 13, 23, 24, 25, 31, 49, 100, 145, 193, 270}

// draws makes seeded test matrices.
type draws struct{ *rand.Rand }

func newDraws() draws { return draws{rand.New(rand.NewPCG(1, 2))} }

func (d draws) order() int { return orders[d.IntN(len(orders))] }

func (d draws) factor() float64 { return []float64{0, 1, -1, 0.7}[d.IntN(4)] }

func (d draws) vector(n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = 2*d.Float64() - 1
	}
	return x
}

// matrix has a random layout, and gaps between its lines that hold NaN.
func (d draws) matrix(rows, cols int) Matrix {
	turned := d.IntN(2) == 0
	if turned {
		rows, cols = cols, rows
	}
	step := cols + []int{0, 3, 260}[d.IntN(3)]
	m := Matrix{Rows: rows, Cols: cols, RowStep: step, ColStep: 1, Data: make([]float64, (rows-1)*step+cols)}
	for i := range m.Data {
		m.Data[i] = math.NaN()
	}
	for i := range rows {
		copy(m.Row(i), d.vector(cols))
	}
	if turned {
		return m.T()
	}
	return m
}

// triangle returns a well-conditioned lower triangle with NaN above it, and the same with zeros for gonum.
func (d draws) triangle(n int) (Matrix, *mat.Dense) {
	m, plain := d.matrix(n, n), mat.NewDense(n, n, nil)
	for i := range n {
		for j := range n {
			v := m.At(i, j) / math.Sqrt(float64(n))
			if i == j {
				v += 2
			}
			m.Set(i, j, math.NaN())
			if j <= i {
				m.Set(i, j, v)
				plain.Set(i, j, v)
			}
		}
	}
	return m, plain
}

// eitherTriangle is triangle, transposed half of the time.
func (d draws) eitherTriangle(n int) (Triangle, mat.Matrix) {
	m, plain := d.triangle(n)
	if d.IntN(2) == 0 {
		return Lower(m).T(), plain.T()
	}
	return Lower(m), plain
}

// plain copies m for gonum without the code under test.
func plain(m Matrix) *mat.Dense {
	p := mat.NewDense(m.Rows, m.Cols, nil)
	p.Apply(func(i, j int, _ float64) float64 { return m.At(i, j) }, p)
	return p
}

func times(factors ...mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Mul(factors[0], factors[1])
	if len(factors) > 2 {
		return times(&p, factors[2])
	}
	return &p
}

// combine returns alpha·a + beta·c, and fills c with NaN if it should not be read.
func combine(alpha float64, a *mat.Dense, beta float64, c Matrix) *mat.Dense {
	a.Apply(func(i, j int, v float64) float64 {
		v = alpha*v + beta*c.At(i, j)
		if beta == 0 {
			c.Set(i, j, math.NaN())
		}
		return v
	}, a)
	return a
}

// expect runs op, and checks that the part of c with shape s became want and that nothing else in c.Data changed.
func expect(t *testing.T, name string, c Matrix, s shape, want mat.Matrix, op func()) {
	t.Helper()
	before := append([]float64(nil), c.Data...)
	op()
	for i := range c.Rows {
		cols := s.cols(span{i, i + 1}, span{0, c.Cols})
		for j := cols.lo; j < cols.hi; j++ {
			if got, want := c.At(i, j), want.At(i, j); !(math.Abs(got-want) <= 1e-12*(1+math.Abs(want))) {
				t.Fatalf("%s, %d×%d with steps %d, %d: (%d, %d) is %v, want %v", name, c.Rows, c.Cols, c.RowStep, c.ColStep, i, j, got, want)
			}
			before[i*c.RowStep+j*c.ColStep] = c.At(i, j)
		}
	}
	if !sameBits(before, c.Data) {
		t.Fatalf("%s, %d×%d: wrote outside the result", name, c.Rows, c.Cols)
	}
}

func sameBits(x, y []float64) bool {
	for i := range x {
		if math.Float64bits(x[i]) != math.Float64bits(y[i]) {
			return false
		}
	}
	return true
}

func column(x []float64) Matrix { return ByColumn(len(x), 1, x) }
