package vgauss

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/diagnose"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/linear"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Assessment sets a model's predictions beside known targets. It holds the numbers that a report draws.
type Assessment struct {
	// Training says that the rows are those that the model was fitted to. LeaveOneOut says that each
	// was then predicted from all the others, which not every model allows.
	Training, LeaveOneOut bool

	Rows       int               // that could be used
	LogDensity diagnose.Estimate // added over those rows
	Findings   formula.Findings  // why others could not

	// Sample holds every row or, of more than 20,000, that many spread evenly, in the table's order.
	// Surprising holds those of lowest density among all rows, the lowest first.
	Sample, Surprising []CheckedRow

	// Effects holds those of the dozen inputs that move the prediction most, the greatest first.
	Effects []Effect

	// Spreads holds, by a coefficient's name, the scale of its column: what makes coefficients
	// comparable. An intercept or a cut point has none.
	Spreads map[string]float64

	// Exact says that nothing was approximated. If not, Importance is the check of the approximation,
	// unless the model allows none.
	Exact      bool
	Importance *Importance
}

// CheckedRow is one row's prediction beside its target.
type CheckedRow struct {
	Row            int // counted from 1
	Weight, Trials float64

	// Observed is the target: for classes an index of [Model.Classes], and with trials the share of
	// successes. Predicted is its expected value or, under an identity link, its centre or quantile.
	// For a softmax or an ordinal target it is the likeliest class, and Probabilities holds each one's.
	Observed, Predicted float64
	Probabilities       []float64

	LogDensity float64
	// PIT is the randomised probability integral transform: uniform if predictions are calibrated.
	PIT float64
	// Tail is the probability of a target at least as far out on either side; for a class, of that class.
	Tail float64
}

const sampleRows = 20_000

// Assess checks the model against the rows of t, with bands of the probability level. It tells by
// itself whether they are the training rows.
func (m *Model) Assess(ctx context.Context, t *table.Table, level float64) (*Assessment, error) {
	if err := CheckLevel(level); err != nil {
		return nil, err
	}
	observed, err := m.observe(ctx, t)
	if err != nil {
		return nil, err
	}
	if observed.Len() == 0 {
		return nil, noRows(observed.Findings, "rows to report on")
	}
	a := &Assessment{Rows: observed.Len(), Findings: observed.Findings, Spreads: map[string]float64{}}
	for c, column := range m.coefficientColumns() {
		a.Spreads[c.Name] = column.Scale
	}
	densities, err := m.densities(ctx, a, observed)
	if err != nil {
		return nil, err
	}
	var sum diagnose.LeaveOneOut
	for i, density := range densities {
		sum.Add(observed.TableRow(i), density, valueOr(observed.Weight, i, 1))
	}
	a.LogDensity = sum.ELPD()
	var surprising []int
	for _, s := range sum.Surprises() {
		surprising = append(surprising, s.Row)
	}
	if a.Surprising, err = m.checkRows(ctx, t, surprising, a.LeaveOneOut); err != nil {
		return nil, err
	}
	if a.Sample, err = m.checkRows(ctx, t, spreadRows(observed), a.LeaveOneOut); err != nil {
		return nil, err
	}
	if a.Effects, err = m.effects(ctx, t, a.Sample, level); err != nil {
		return nil, err
	}
	for k := range a.Effects {
		a.Effects[k].Misfit = a.Effects[k].Misfit && (a.LeaveOneOut || !a.Training) // fitted rows prove nothing
	}
	return a, m.assessApproximation(ctx, a, observed.Source)
}

// densities returns the log predictive density of every row, and notes in a which rows they are.
func (m *Model) densities(ctx context.Context, a *Assessment, observed *formula.Encoded) ([]float64, error) {
	err := m.recognizeRows(ctx, observed)
	if err != nil && !errors.Is(err, errOtherRows) {
		return nil, err
	}
	a.Training = err == nil
	if a.Training {
		held, err := m.holdOut(ctx, trainingOf(observed))
		a.LeaveOneOut = held.total() != nil
		if a.LeaveOneOut || err != nil {
			return held.logDensity, err
		}
	}
	densities := make([]float64, observed.Len())
	return densities, m.posterior.Each(ctx, observed.Source, func(f *posterior.Predictor, first int, b *rows.Block, scratch *rows.Scratch) {
		f.Load(b, scratch)
		for i, density := range f.LogDensities(b, scratch) {
			densities[first+i] = userDensity(density, 1, m.recipe)
		}
	})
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
func (m *Model) checkRows(ctx context.Context, t *table.Table, chosen []int, leaveOut bool) ([]CheckedRow, error) {
	observed, err := m.recipe.Observations(ctx, t.Select(chosen))
	if err != nil {
		return nil, err
	}
	checked := make([]CheckedRow, len(chosen))
	check := func(f *posterior.Predictor, first int, b *rows.Block, densities []float64) {
		for i, density := range densities {
			if !math.IsNaN(density) {
				checked[first+i] = m.check(f, b, i, chosen[first+i])
			}
		}
	}
	if leaveOut {
		_, err = m.posterior.LeaveOneOut(ctx, observed.Source, check)
	} else {
		err = m.posterior.Each(ctx, observed.Source, func(f *posterior.Predictor, first int, b *rows.Block, scratch *rows.Scratch) {
			f.Load(b, scratch)
			check(f, first, b, f.LogDensities(b, scratch))
		})
	}
	return slices.DeleteFunc(checked, func(c CheckedRow) bool { return c.Row == 0 }), err
}

// check compares loaded row i of b with its predictive distribution.
func (m *Model) check(f *posterior.Predictor, b *rows.Block, i, tableRow int) CheckedRow {
	y := b.Y[i]
	c := CheckedRow{Row: tableRow + 1, Weight: valueOr(b.Weight, i, 1), Trials: valueOr(b.Trials, i, 1)}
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
		c.Predicted, c.LogDensity = m.userValue(m.pointPrediction(dist)), userDensity(dist.LogDensity(y), 1, m.recipe)
		below, atMost = dist.CDFRange(y)
		if c.Tail = min(2*atMost, 2*(1-below), 1); m.traits.Target == site.Binary && c.Trials == 1 {
			c.Tail = math.Exp(c.LogDensity)
		}
	}
	c.PIT = diagnose.PIT(below, atMost, 0, tableRow)
	return c
}

// assessApproximation runs the importance check on the training rows, with fewer draws the more
// there are. Given other rows it can only repeat what the fit found.
func (m *Model) assessApproximation(ctx context.Context, a *Assessment, source *rows.Local) (err error) {
	a.Importance = m.record.Checks.Importance
	p, ok := m.posterior.Mode.(*linear.Conditional)
	if !ok {
		a.Exact = m.record.Model == "gp" && m.traits.Quadratic && m.posterior.Mode.Report().Inducing == 0
		return nil
	}
	if a.Exact = p.IsExact(); a.Training && !a.Exact {
		const budget = 5e9
		draws := min(max(budget/drawCost(a.Rows, p.Dimension()), 100), 4000)
		a.Importance, err = m.importance(ctx, source, int(draws), 0)
	}
	return err
}
