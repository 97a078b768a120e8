package vgauss

import (
	"context"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Sampling says how to draw. The same seed gives the same draws of one model, and independent draws of two.
type Sampling struct {
	Draws int
	Seed  uint64
	// Latent asks for the latent function at new rows, not for new observations.
	Latent bool
}

func (m *Model) draw(ctx context.Context, s Sampling, values int, prepare func(component int) (posterior.Drawer, error)) (dense.Matrix, error) {
	if s.Draws < 1 {
		return dense.Matrix{}, spec.Errorf("-n must be at least 1")
	}
	return m.posterior.Draws(ctx, posterior.Sampling{Draws: s.Draws, Seed: s.Seed ^ m.fingerprint()}, values, prepare)
}

// fingerprint tells fits apart, by their rows and their evidence.
func (m *Model) fingerprint() uint64 {
	hash := fnv.New64a()
	fmt.Fprint(hash, m.record.Formula, m.record.Checksum, m.record.TargetMean, m.logEvidence())
	return hash.Sum64()
}

// TrialColumns names the columns that give a row's trials, if the model has them.
func (m *Model) TrialColumns() []string { return m.recipe.TrialColumns() }

func columnOf(draws dense.Matrix, j int, name string) table.Column {
	return table.Column{Name: name, Numbers: draws.Data[j : j+(draws.Rows-1)*draws.Cols+1], Stride: draws.Cols}
}

// SampleCoefficients draws the coefficients, the group effects and the learned hyperparameters from their joint
// posterior. The table has a column for each, in that order, and a row for each draw.
func (m *Model) SampleCoefficients(ctx context.Context, s Sampling) (*table.Table, error) {
	var names []string
	coefficients := m.coefficients()
	if coefficients != nil {
		names = coefficients.Names()
	}
	count := len(names)
	if d := m.posterior.Hyperparameters; d != nil {
		for _, r := range d.Readouts {
			names = append(names, r.Name)
		}
	}
	if len(names) == 0 {
		return nil, spec.Errorf("this %s model has no coefficients: give the rows at which to draw predictions", m.record.Model)
	}
	draws, err := m.draw(ctx, s, len(names), func(c int) (posterior.Drawer, error) {
		return func(dst []float64, random *rand.Rand) {
			if coefficients != nil {
				coefficients.Draw(dst[:count], c, random)
			}
			m.posterior.DrawHyperparameters(dst[count:], c, random)
		}, nil
	})
	if err != nil {
		return nil, err
	}
	out := new(table.Table)
	for j, name := range names {
		out.Columns = append(out.Columns, columnOf(draws, j, name))
	}
	return out, nil
}

// Sample draws predictions for all rows of t jointly. The result has a column for each row of t, named
// row1, row2, …, and a row for each draw. The column of a row that cannot be used is missing, and the
// findings say why. If t has the model's [Model.TrialColumns], a draw is a number of successes out of the row's trials.
func (m *Model) Sample(ctx context.Context, t *table.Table, s Sampling) (*table.Table, Findings, error) {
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
	trials, err := m.recipe.Trials(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	b := queries.Source.Whole()
	k := site.Latents(m.posterior.Mode.Site())
	draws, err := m.draw(ctx, s, t.Len(), func(c int) (posterior.Drawer, error) {
		drawLatent, err := m.posterior.LatentsSampler(ctx, b, c)
		likelihoods := m.posterior.RowSites(b, c)
		return func(dst []float64, random *rand.Rand) {
			f := make([]float64, b.Len()*k)
			drawLatent(f, random)
			simd.Fill(dst, math.NaN())
			for i := range b.Len() {
				value := f[i*k] + valueOr(b.Offset, i, 0)
				if m.traits.Target == site.Categorical {
					value = float64(drawClass(random, f[i*k:][:k]))
				} else if n := valueOr(trials, queries.TableRow(i), 1); !s.Latent && math.IsNaN(n) {
					continue
				} else if !s.Latent {
					value = site.Draw(random, site.Given(likelihoods[i], f[i*k+1:][:k-1]), n, value)
				}
				dst[queries.TableRow(i)] = m.userValue(value)
			}
		}, err
	})
	if err != nil {
		return nil, nil, err
	}
	out := &table.Table{Columns: make([]table.Column, t.Len())}
	for j := range out.Columns {
		if out.Columns[j] = columnOf(draws, j, "row"+strconv.Itoa(t.First+j+1)); m.classes != nil && !s.Latent && trials == nil {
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
