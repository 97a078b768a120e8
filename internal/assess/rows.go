package assess

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/diagnose"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Row is one row's prediction beside its target. The root package's CheckedRow describes the fields.
type Row struct {
	Row                 int
	Weight, Trials      float64
	Observed, Predicted float64
	Probabilities       []float64
	LogDensity          float64
	PIT                 float64
	Tail                float64
}

// Data is a table with known targets, and the log predictive density of each of its usable rows.
type Data struct {
	Table                 *table.Table
	Observed              *formula.Encoded
	LogDensity            []float64
	Training, LeaveOneOut bool
}

// Result is what [Model.Check] finds.
type Result struct {
	LogDensity         diagnose.Estimate
	Sample, Surprising []Row
	Effects            []Effect
}

const sampleRows = 20_000

// Check sets the model's predictions beside the data, with bands of the probability level.
func (m *Model) Check(ctx context.Context, d Data, level float64) (r Result, err error) {
	var sum diagnose.LeaveOneOut
	for i, density := range d.LogDensity {
		sum.Add(d.Observed.TableRow(i), density, valueOr(d.Observed.Weight, i, 1))
	}
	r.LogDensity = sum.ELPD()
	var surprising []int
	for _, s := range sum.Surprises() {
		surprising = append(surprising, s.Row)
	}
	if r.Surprising, err = m.checkRows(ctx, d.Table, surprising, d.LeaveOneOut); err != nil {
		return r, err
	}
	if r.Sample, err = m.checkRows(ctx, d.Table, spreadRows(d.Observed), d.LeaveOneOut); err != nil {
		return r, err
	}
	r.Effects, err = m.effects(ctx, d.Table, r.Sample, level)
	for k := range r.Effects {
		r.Effects[k].Misfit = r.Effects[k].Misfit && (d.LeaveOneOut || !d.Training) // fitted rows prove nothing
	}
	return r, err
}

// spreadRows returns the table's usable rows or, of many, one at random from each of equal runs.
func spreadRows(observed *formula.Encoded) []int {
	n, random := observed.Len(), rand.New(rand.NewPCG(0, 0))
	chosen := make([]int, min(n, sampleRows))
	for i := range chosen {
		from, to := i*n/len(chosen), (i+1)*n/len(chosen)
		chosen[i] = observed.TableRow(from + random.IntN(to-from))
	}
	return chosen
}

// checkRows checks the chosen rows of t, all of them usable. It drops any that cannot be left out.
func (m *Model) checkRows(ctx context.Context, t *table.Table, chosen []int, leaveOut bool) ([]Row, error) {
	observed, err := m.Recipe.Observations(ctx, t.Select(chosen))
	if err != nil {
		return nil, err
	}
	checked := make([]Row, len(chosen))
	check := func(f *posterior.Predictor, first int, b *rows.Block, densities []float64) {
		for i, density := range densities {
			if !math.IsNaN(density) {
				checked[first+i] = m.check(f, b, i, chosen[first+i])
			}
		}
	}
	if leaveOut {
		_, err = m.Posterior.LeaveOneOut(ctx, observed.Source, check)
	} else {
		err = m.Posterior.Each(ctx, observed.Source, func(f *posterior.Predictor, first int, b *rows.Block, scratch *rows.Scratch) {
			f.Load(b, scratch)
			check(f, first, b, f.LogDensities(b, scratch))
		})
	}
	return slices.DeleteFunc(checked, func(c Row) bool { return c.Row == 0 }), err
}

// check compares loaded row i of b with its predictive distribution.
func (m *Model) check(f *posterior.Predictor, b *rows.Block, i, tableRow int) Row {
	y := b.Y[i]
	c := Row{Row: tableRow + 1, Weight: valueOr(b.Weight, i, 1), Trials: valueOr(b.Trials, i, 1)}
	c.Observed = m.userValue(y) / c.Trials
	var below, atMost float64
	if m.manyClasses() {
		c.Probabilities = slices.Clone(f.ClassProbabilities(i))
		c.Predicted, c.Tail = float64(floats.MaxIdx(c.Probabilities)), c.Probabilities[int(y)]
		c.LogDensity = math.Log(c.Tail)
		below = floats.Sum(c.Probabilities[:int(y)])
		atMost = below + c.Tail
	} else {
		dist := f.Predictive(i, c.Trials)
		c.Predicted, c.LogDensity = m.userValue(Point(m.traits, dist)), dist.LogDensity(y)-math.Log(m.Recipe.TargetScale)
		below, atMost = dist.CDFRange(y)
		if c.Tail = min(2*atMost, 2*(1-below), 1); m.traits.Target == site.Binary && c.Trials == 1 {
			c.Tail = math.Exp(c.LogDensity)
		}
	}
	c.PIT = diagnose.PIT(below, atMost, 0, tableRow)
	return c
}
