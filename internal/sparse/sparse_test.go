package sparse

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/rows"
)

// structure gives the columns of a row, beyond a border of the first two.
type structure struct {
	columns int
	row     func(random *rand.Rand) []int
}

func crossed(first, second int) structure {
	return structure{first + second, func(r *rand.Rand) []int { return []int{r.IntN(first), first + r.IntN(second)} }}
}

func grid(side int) structure {
	return structure{side * side, func(r *rand.Rand) []int {
		at := r.IntN(side-1)*side + r.IntN(side-1)
		return []int{at, at + 1, at + side, at + side + 1}
	}}
}

var structures = map[string]structure{
	"one factor": {30, func(r *rand.Rand) []int { return []int{r.IntN(30)} }},
	"slopes":     {60, func(r *rand.Rand) []int { g := r.IntN(20); return []int{3 * g, 3*g + 1, 3*g + 2} }},
	"nested":     {70, func(r *rand.Rand) []int { g := r.IntN(60); return []int{g / 6, 10 + g} }},
	"crossed":    crossed(150, 12),
	"grid":       grid(14),
}

func (s structure) draw(random *rand.Rand, n int) *rows.Sparse {
	h := &rows.Sparse{Cols: s.columns + 2, Starts: []int{0}}
	for range n {
		h.Index, h.Values = append(h.Index, 0, 1), append(h.Values, 1, random.NormFloat64())
		for _, j := range s.row(random) {
			h.Index, h.Values = append(h.Index, int32(j+2)), append(h.Values, random.NormFloat64())
		}
		h.Starts = append(h.Starts, len(h.Index))
	}
	return h
}

func patternOf(h *rows.Sparse, outputs int, border []int32) *Pattern {
	return NewPattern(h.Cols, outputs, border, Pairs(nil, h, slices.Repeat([]int32{-1}, h.Cols)))
}

// precision returns I + Σ Λ ⊗ hhᵀ, packed and in full, for a random positive semidefinite Λ in each row.
func precision(random *rand.Rand, p *Pattern, h *rows.Sparse) ([]float64, *mat.SymDense) {
	n, d := h.Dims()
	packed, whole, loadings := make([]float64, p.Size()), mat.NewSymDense(d*p.Outputs, nil), dense.New(p.Outputs, n)
	for i := range loadings.Data {
		loadings.Data[i] = random.NormFloat64()
	}
	located := p.Locate(h, new(rows.Scratch))
	for k := range p.Outputs {
		for l := range k + 1 {
			located.AddGram(p.Plane(packed, k, l), floats.MulTo(make([]float64, n), loadings.Row(k), loadings.Row(l)), new(rows.Scratch))
		}
	}
	stacked := mat.NewDense(n, d*p.Outputs, nil)
	for i := range n {
		for k := range p.Outputs {
			h.AddRow(stacked.RawRowView(i)[k*d:], i, loadings.At(k, i))
		}
	}
	whole.SymOuterK(1, stacked.T())
	for j := range d * p.Outputs {
		packed[p.Index(j, j)]++
		whole.SetSym(j, j, whole.At(j, j)+1)
	}
	return packed, whole
}

func TestInverseEqualsTheDenseOne(t *testing.T) {
	for name, s := range structures {
		for _, c := range []struct {
			outputs int
			border  []int32
		}{{1, []int32{0, 1}}, {1, nil}, {1, []int32{1, 5}}, {3, []int32{0, 1}}} {
			if testing.Short() && c.outputs > 1 && s.columns > 100 {
				continue
			}
			random := rand.New(rand.NewPCG(1, 2))
			h := s.draw(random, 400)
			p := patternOf(h, c.outputs, c.border)
			packed, whole := precision(random, p, h)
			a, _ := Analyze(t.Context(), p, math.Inf(1))
			got, ok := a.Invert(dense.On(t.Context()), packed)
			var factor mat.Cholesky
			var want mat.SymDense
			if !ok || !factor.Factorize(whole) || factor.InverseTo(&want) != nil {
				t.Fatalf("%s %v is not positive definite", name, c)
			}
			check := func(what string, got, want []float64) {
				if !floats.EqualApprox(got, want, 1e-9) {
					t.Errorf("%s %v: %s is off by %g", name, c, what, floats.Distance(got, want, math.Inf(1)))
				}
			}
			n, d := got.Dim(), h.Cols
			check("log det and tr(A·S)", []float64{got.LogDet(), floats.Dot(got.Moments, packed)}, []float64{-factor.LogDet(), float64(n)})
			v, product, diagonal := mat.Col(nil, 3, whole), make([]float64, n), make([]float64, n)
			got.Mul(product, v)
			product[3]--
			check("S·A", product, make([]float64, n))
			got.Diagonal(diagonal)
			for j := range diagonal {
				product[j] = want.At(j, j)
			}
			check("the diagonal", diagonal, product)

			// Rows on the pattern, and rows that join columns at random.
			queries := rows.Append(h.Slice(0, 10), crossed(s.columns/2, s.columns/2).drawWide(random, d)).(*rows.Sparse)
			count, _ := queries.Dims()
			lines, located := dense.New(c.outputs*(c.outputs+1)/2, count), p.Locate(queries, new(rows.Scratch))
			got.Covariances(lines, queries, &located, new(rows.Scratch))
			var expected []float64
			for k := range c.outputs {
				for l := range k + 1 {
					for i := range count {
						left, right := mat.NewVecDense(n, nil), mat.NewVecDense(n, nil)
						queries.AddRow(left.RawVector().Data[k*d:], i, 1)
						queries.AddRow(right.RawVector().Data[l*d:], i, 1)
						expected = append(expected, mat.Inner(left, &want, right))
					}
				}
			}
			check("the rows' covariances", lines.Data, expected)

			b := modelfile.New()
			got.Store(b)
			if restored := Restore(b, n); b.Err() != nil || !slices.Equal(restored.Moments, got.Moments) {
				t.Errorf("%s %v is restored as something else: %v", name, c, b.Err())
			}
		}
	}
}

func (s structure) drawWide(random *rand.Rand, columns int) *rows.Sparse {
	h := s.draw(random, 10)
	h.Cols = columns
	return h
}

func TestDrawsAndProducts(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	h := crossed(60, 8).draw(random, 200)
	p := patternOf(h, 1, []int32{0, 1})
	packed, whole := precision(random, p, h)
	a, _ := Analyze(t.Context(), p, math.Inf(1))
	s, _ := a.Invert(dense.Serial, packed)
	x, product, squares := make([]float64, h.Cols), make([]float64, h.Cols), make([]float64, 2000)
	for i := range squares {
		s.Draw(x, random)
		clear(product)
		p.AddProduct(dense.Serial, product, 1, packed, x)
		squares[i] = floats.Dot(x, product)
	}
	v := mat.NewVecDense(h.Cols, x)
	if want := mat.Inner(v, whole, v); math.Abs(squares[len(squares)-1]-want) > 1e-9 {
		t.Errorf("xᵀAx is %v, want %v", squares[len(squares)-1], want)
	}
	// xᵀAx is χ² with one degree of freedom a column.
	if mean, variance := stat.MeanVariance(squares, nil); math.Abs(mean-70) > 1 || math.Abs(variance-140) > 20 {
		t.Errorf("xᵀAx has the mean %v and the variance %v, want 70 and 140", mean, variance)
	}
	packed[p.Index(9, 9)] = -1
	if _, ok := a.Invert(dense.Serial, packed); ok {
		t.Error("an indefinite matrix was inverted")
	}
}

func TestOrderKeepsTheFillSmall(t *testing.T) {
	const side = 100
	random := rand.New(rand.NewPCG(5, 6))
	a, _ := Analyze(t.Context(), patternOf(grid(side).draw(random, 10*side*side), 1, []int32{0, 1}), math.Inf(1))
	// Nested dissection fills 31/4·n·log₂ side entries, and a band n·side.
	if limit := 31.0 / 4 * side * side * math.Log2(side); float64(a.floats) > 1.4*limit {
		t.Errorf("the factor of a grid holds %d numbers, and nested dissection's about %.0f", a.floats, limit)
	}
	if _, ok := Analyze(t.Context(), patternOf(crossed(2000, 1000).draw(random, 40000), 1, []int32{0, 1}), 1e8); ok {
		t.Error("a factor that fills in was within a small allowance")
	}
}

func BenchmarkCrossed(b *testing.B) {
	random := rand.New(rand.NewPCG(7, 8))
	h := crossed(3000, 1100).draw(random, 73000)
	p := patternOf(h, 1, []int32{0, 1})
	packed, located := make([]float64, p.Size()), p.Locate(h, new(rows.Scratch))
	located.AddGram(packed, slices.Repeat([]float64{1}, 73000), new(rows.Scratch))
	for j := range h.Cols {
		packed[p.Index(j, j)]++
	}
	a, _ := Analyze(b.Context(), p, math.Inf(1))
	b.Run("analyze", func(b *testing.B) {
		for b.Loop() {
			Analyze(b.Context(), p, math.Inf(1))
		}
	})
	b.Run("invert", func(b *testing.B) {
		for b.Loop() {
			a.Invert(dense.On(b.Context()), packed)
		}
	})
}
