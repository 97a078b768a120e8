package process

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// chooseInducing picks at most m of the candidates by randomly pivoted Cholesky factorisation
// (Chen, Epperly, Tropp and Webber 2023): each is drawn in proportion to the variance that the
// earlier ones leave there. So they are distinct, and the choice ends early once no candidate has
// more left than the jitter. unexplained is the mean of what is left.
func chooseInducing(ctx context.Context, k *kernel.Kernel, candidates dense.Matrix, m int, seed uint64) (z dense.Matrix, unexplained float64) {
	n, random := candidates.Rows, rand.New(rand.NewPCG(seed, 1))
	panel, factor := k.Against(candidates, new(rows.Scratch)), dense.New(min(m, n), n)
	scratch := new(rows.Scratch)
	left, column := make([]float64, n), make([]float64, factor.Rows)
	for i := range left { // without any white term, which no inducing input explains
		point := candidates.View(i, 0, 1, candidates.Cols)
		k.Against(point, scratch).Cross(rows.Vector(left[i:i+1]), point)
		scratch.Reset()
	}
	negligible := sparseJitter * floats.Max(left)
	var chosen []float64
	for j := 0; j < factor.Rows && ctx.Err() == nil && (j == 0 || floats.Max(left) > negligible); j++ {
		pivot := draw(left, random)
		chosen = append(chosen, candidates.Row(pivot)...)
		row := factor.Row(j)
		panel.Cross(factor.View(j, 0, 1, n), candidates.View(pivot, 0, 1, candidates.Cols))
		for i := range j {
			column[i] = factor.At(i, pivot)
		}
		simd.AddRows(row, -1, factor.Data, n, column[:j])
		simd.Scale(row, 1/math.Sqrt(max(row[pivot], negligible, 1e-100)), row)
		for i, v := range row {
			if left[i] -= v * v; left[i] <= negligible {
				left[i] = 0
			}
		}
	}
	return dense.ByRow(len(chosen)/candidates.Cols, candidates.Cols, chosen), simd.Sum(left) / float64(n)
}

// draw picks an index in proportion to its weight.
func draw(weights []float64, random *rand.Rand) int {
	rest := random.Float64() * simd.Sum(weights)
	for i, w := range weights {
		if rest -= w; rest < 0 {
			return i
		}
	}
	return floats.MaxIdx(weights)
}

// withInducing returns h with at most so many inducing inputs, taken from the first rows of b, and with the variance
// that they leave out added to a learned scale.
func (s *search) withInducing(h setting, b *rows.Block, size int) setting {
	candidates := rows.AsDense(b.Slice(0, min(b.Len(), max(8*size, s.pilotRows(usualPilot)))).X)
	var left float64
	h.inducing, left = chooseInducing(s.ctx, h.kernel, candidates, size, s.Seed)
	// Where a few suffice, choose for shorter length-scales, which all rows may yet ask for. A
	// number that the user gave is met if there are that many distinct rows.
	wanted := size
	for _, factor := range []float64{0.5, 0.1, 1e-2, 1e-4} {
		if h.inducing.Rows < wanted {
			h.inducing, _ = chooseInducing(s.ctx, sharpened(h.kernel, factor), candidates, wanted, s.Seed)
		}
		if s.Inducing == 0 {
			wanted = min(size, fewestInducing)
		}
	}
	if scale, ok := h.site.Parameter("scale"); ok && scale.Learned {
		scale.Value = min(math.Sqrt(scale.Value*scale.Value+left), scale.Upper)
		h.site = h.site.With(scale)
	}
	return h
}

// sharpened returns k with every length-scale, fixed or not, multiplied by factor.
func sharpened(k *kernel.Kernel, factor float64) *kernel.Kernel {
	values := k.Values()
	for i, p := range k.Parameters {
		if p.Role == kernel.Lengthscale {
			values[i] += math.Log(factor)
		}
	}
	return k.With(values)
}

// move is a direction in which inducing inputs are learned.
type move struct {
	column int
	unit   float64 // the distance that a coordinate of 1 stands for
}

// movesOf returns the columns along which the kernel changes fastest, each with the shortest
// distance over which it does.
func (s *search) movesOf(k *kernel.Kernel) []move {
	const most, farthest = 16, 10 // columns, and deviations
	spread := spreads(s.sample.Slice(0, min(s.sample.Len(), s.pilotRows(usualPilot))))
	var moves []move
	for j, column := range s.Units.Columns {
		unit := math.Inf(1)
		for _, p := range k.Parameters {
			if p.Column == j || column.Indicator && p.Input == column.Input {
				switch p.Role {
				case kernel.Lengthscale:
					unit = min(unit, math.Exp(p.Value))
				case kernel.Period:
					unit = min(unit, math.Exp(p.Value)/(2*math.Pi))
				}
			}
		}
		if math.IsInf(unit, 1) { // a linear kernel, or the user's
			unit = spread[j]
		}
		if spread[j] > 0 {
			moves = append(moves, move{j, unit})
		}
	}
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(a.unit/spread[a.column], b.unit/spread[b.column]) })
	moves = moves[:min(len(moves), most)]
	for i := range moves {
		moves[i].unit = min(moves[i].unit, farthest*spread[moves[i].column])
	}
	return moves
}
