package vgauss

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/fit"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/linear"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/rows"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Sampling says how to draw. The same seed gives the same draws.
type Sampling struct {
	Draws int
	Seed  uint64
	// Latent asks for the latent function at new rows, not for new observations.
	Latent bool
}

// fill returns a matrix with one draw of so many values in each row. Each has its own random stream.
func (s Sampling) fill(ctx context.Context, values int, draw func(dst []float64, random *rand.Rand)) (dense.Matrix, error) {
	if s.Draws < 1 {
		return dense.Matrix{}, spec.Errorf("-n must be at least 1")
	}
	if need := 8 * float64(s.Draws) * float64(values); need > memory.Limit()/2 {
		return dense.Matrix{}, fmt.Errorf("%d draws of %d values need %s of memory", s.Draws, values, memory.Format(need))
	}
	draws := dense.New(s.Draws, values)
	parallel.For(parallel.Threads(ctx), s.Draws, func(_, i int) {
		if ctx.Err() == nil {
			var key [32]byte
			binary.LittleEndian.PutUint64(key[:], s.Seed)
			binary.LittleEndian.PutUint64(key[8:], uint64(i))
			draw(draws.Row(i), rand.New(rand.NewChaCha8(key)))
		}
	})
	return draws, ctx.Err()
}

func columnOf(draws dense.Matrix, j int, name string) table.Column {
	return table.Column{Name: name, Numbers: draws.Data[j : j+(draws.Rows-1)*draws.Cols+1], Stride: draws.Cols}
}

// SampleCoefficients draws the coefficients and group effects of a linear model from their joint
// posterior. The table has a column for each, and a row for each draw.
func (m *Model) SampleCoefficients(ctx context.Context, s Sampling) (*table.Table, error) {
	p, ok := m.posterior.(*linear.Posterior)
	if !ok {
		return nil, spec.Errorf("a %s model has no coefficients: give the rows at which to draw predictions", m.record.Model)
	}
	coefficients := slices.Concat(p.Coefficients(0.5), p.GroupEffects(0.5))
	draws, err := s.fill(ctx, len(coefficients), p.Draw)
	if err != nil {
		return nil, err
	}
	out := new(table.Table)
	for j, c := range coefficients {
		out.Columns = append(out.Columns, columnOf(draws, j, c.Name))
	}
	return out, nil
}

// Sample draws predictions for all rows of t jointly. The result has a column for each row of t, named
// row1, row2, …, and a row for each draw. The column of a row that cannot be used is missing, and the
// findings say why.
func (m *Model) Sample(ctx context.Context, t *table.Table, s Sampling) (*table.Table, formula.Findings, error) {
	if s.Latent && m.traits.Target == site.Categorical {
		return nil, nil, spec.Errorf("--latent needs a model with one latent value a row, which a softmax is not")
	}
	queries, err := m.recipe.Queries(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	if queries.Len() == 0 {
		return nil, nil, noRows(queries.Findings, "rows to draw predictions for")
	}
	b := queries.Source.Whole()
	drawLatent, err := m.latentSampler(ctx, b)
	if err != nil {
		return nil, nil, err
	}
	k := m.components[0].Function.Outputs()
	draws, err := s.fill(ctx, t.Len(), func(dst []float64, random *rand.Rand) {
		f, c := make([]float64, b.Len()*k), fit.DrawComponent(m.components, random)
		drawLatent(f, c, random)
		simd.Fill(dst, math.NaN())
		for i := range b.Len() {
			value := f[i*k] + valueOr(b.Offset, i, 0)
			if k > 1 {
				value = float64(drawClass(random, f[i*k:][:k]))
			} else if !s.Latent {
				value = site.Draw(random, m.components[c].Site, 1, value)
			}
			dst[queries.TableRow(i)] = m.userValue(value)
		}
	})
	if err != nil {
		return nil, nil, err
	}
	out := &table.Table{Columns: make([]table.Column, t.Len())}
	for j := range out.Columns {
		if out.Columns[j] = columnOf(draws, j, "row"+strconv.Itoa(t.First+j+1)); m.classes != nil && !s.Latent {
			out.Columns[j] = m.labelled(out.Columns[j])
		}
	}
	return out, queries.Findings, nil
}

// drawClass draws from the softmax of f, which it overwrites.
func drawClass(random *rand.Rand, f []float64) int {
	simd.ExpAffine(f, 1, f, -floats.LogSumExp(f))
	return site.DrawClass(random, f)
}

// labelled turns a column of class numbers into one of labels.
func (m *Model) labelled(numbers table.Column) table.Column {
	c := table.Column{Name: numbers.Name, Kind: table.Text, Levels: m.classes, Codes: make([]int32, numbers.Len())}
	for i := range c.Codes {
		if c.Codes[i] = table.Missing; !numbers.IsMissing(i) {
			c.Codes[i] = int32(numbers.At(i))
		}
	}
	return c
}

// latentSampler returns a function that draws the latent values of b from a component, without offsets.
func (m *Model) latentSampler(ctx context.Context, b *rows.Block) (func(dst []float64, component int, random *rand.Rand), error) {
	if p, ok := m.posterior.(*linear.Posterior); ok {
		return func(dst []float64, c int, random *rand.Rand) { p.DrawLatent(dst, b.X, c, random) }, nil
	}
	mean, covariance, err := m.joint(ctx, b) // a GP has one component
	if err != nil {
		return nil, err
	}
	root, err := semidefiniteRoot(ctx, dense.ByColumn(len(mean), len(mean), covariance.RawSymmetric().Data))
	return func(dst []float64, _ int, random *rand.Rand) {
		for i := range dst {
			dst[i] = random.NormFloat64()
		}
		dense.Serial.MulVec(dense.Lower(root), dst)
		floats.Add(dst, mean)
	}, err
}

// semidefiniteRoot returns a Cholesky factor of s, with as little added to the diagonal as rounding demands.
func semidefiniteRoot(ctx context.Context, s dense.Matrix) (dense.Matrix, error) {
	largest, root := 1e-300, dense.New(s.Rows, s.Cols)
	for i := range s.Rows {
		largest = max(largest, s.At(i, i))
	}
	for share := 1e-10; share < 1 && ctx.Err() == nil; share *= 100 {
		root.CopyFrom(s)
		if root.AddDiagonal(share * largest); dense.On(ctx).Cholesky(root) {
			return root, nil
		}
	}
	return root, cmp.Or(ctx.Err(), errors.New("the covariance of these rows cannot be factorised"))
}
