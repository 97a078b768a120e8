package assess

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/design"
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
	Limit, Entry        float64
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
	Formula               string // as it was given to the fit
}

// Result is what [Model.Check] finds.
type Result struct {
	LogDensity         diagnose.Estimate
	Sample, Surprising []Row
	Effects            []Effect
	Inputs             int // that have an effect
	Misfits            []Misfit
}

const (
	sampleRows = 20_000
	sampleRun  = 4 // neighbouring rows are taken together, so that their correlation shows
)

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
	if r.Surprising, _, err = m.checkRows(ctx, d, surprising); err != nil {
		return r, err
	}
	var residuals []residual
	if r.Sample, residuals, err = m.checkRows(ctx, d, spreadRows(d.Observed)); err != nil || len(r.Sample) == 0 {
		return r, err
	}
	chosen := make([]int, len(r.Sample))
	for i, c := range r.Sample {
		chosen[i] = c.Row - 1
	}
	sample, err := m.Recipe.InputTable(d.Table.Select(chosen))
	if err != nil {
		return r, err
	}
	inputs := m.effectInputs(sample)
	r.Inputs = len(inputs)
	// Rows as they were fitted prove nothing, and a quantile's working likelihood does not claim to describe the noise.
	if (d.LeaveOneOut || !d.Training) && !m.traits.Quantile && !math.IsNaN(r.Sample[0].PIT) {
		r.Misfits, err = m.misfits(ctx, sample, inputs, &inspector{Model: m, checked: r.Sample, residuals: residuals, formula: d.Formula})
		if err != nil {
			return r, err
		}
	}
	r.Effects, err = m.effects(ctx, sample, inputs, r.Sample, level)
	for k, e := range r.Effects {
		r.Effects[k].Misfit = slices.ContainsFunc(r.Misfits, func(f Misfit) bool { return f.Kind == meanMisfit && f.Input == e.Input })
	}
	return r, err
}

// spreadRows returns the table's usable rows or, of many, a short run at random from each of equal parts.
func spreadRows(observed *formula.Encoded) []int {
	n, random := observed.Len(), rand.New(rand.NewPCG(0, 0))
	chosen, start := sequence(min(n, sampleRows)), 0
	for i := range chosen {
		if n > sampleRows && i%sampleRun == 0 {
			from, to := i*n/sampleRows, (i+sampleRun)*n/sampleRows
			start = from + random.IntN(to-from-sampleRun+1) - i
		}
		chosen[i] = observed.TableRow(start + i)
	}
	return chosen
}

// checkRows checks the chosen rows of the table, all of them usable. It drops any that cannot be left out.
func (m *Model) checkRows(ctx context.Context, d Data, chosen []int) ([]Row, []residual, error) {
	observed, err := m.Recipe.Observations(ctx, d.Table.Select(chosen))
	if err != nil {
		return nil, nil, err
	}
	checked, residuals := make([]Row, len(chosen)), make([]residual, len(chosen))
	check := func(f *posterior.Predictor, first int, b *rows.Block, densities []float64) {
		for i, density := range densities {
			if math.IsNaN(density) {
				continue
			}
			checked[first+i], residuals[first+i] = m.check(f, b, i, chosen[first+i])
			if !d.Training {
				residuals[first+i].shared = m.sharedVariance(f, i, checked[first+i])
			}
		}
	}
	if d.LeaveOneOut {
		_, err = m.Posterior.LeaveOneOut(ctx, observed.Source, check)
	} else {
		err = m.Posterior.Each(ctx, observed.Source, func(f *posterior.Predictor, first int, b *rows.Block, scratch *rows.Scratch) {
			f.Load(b, scratch)
			check(f, first, b, f.LogDensities(b, scratch))
		})
	}
	kept := slices.DeleteFunc(sequence(len(chosen)), func(i int) bool { return checked[i].Row == 0 })
	return pick(checked, kept), pick(residuals, kept), err
}

// sharedVariance returns the share of the variance of loaded row i that is the latent function's.
func (m *Model) sharedVariance(f *posterior.Predictor, i int, c Row) float64 {
	if m.traits.Target != site.Categorical {
		dist := f.Predictive(i, c.Trials)
		_, sd := dist.LatentMoments()
		return sd * sd / (sd*sd + design.WorkingNoise(dist))
	}
	// The information is tr((diag p − ppᵀ)·V).
	k, information := m.traits.Classes, 0.0
	mean, covariance := make([]float64, k), make([]float64, k*k)
	f.Moments(i, mean, covariance)
	for j, p := range c.Probabilities {
		information += p * (covariance[j*k+j] - floats.Dot(covariance[j*k:][:k], c.Probabilities))
	}
	return max(information, 0) / (1 + information)
}

// check compares loaded row i of b with its predictive distribution.
func (m *Model) check(f *posterior.Predictor, b *rows.Block, i, tableRow int) (Row, residual) {
	y := b.Y[i]
	c := Row{Row: tableRow + 1, Weight: valueOr(b.Weight, i, 1), Trials: valueOr(b.Trials, i, 1)}
	c.Observed = m.Recipe.Observed(y) / c.Trials
	c.Limit, c.Entry = c.Observed, math.Inf(-1)
	if m.traits.Censored {
		c.Limit, c.Entry = m.Recipe.Observed(b.Limit[i]), m.Recipe.Observed(valueOr(b.Entry, i, c.Entry))
	}
	var below, atMost float64
	var r residual
	if m.manyClasses() {
		c.Probabilities = slices.Clone(f.ClassProbabilities(i))
		c.Predicted, c.Tail = float64(floats.MaxIdx(c.Probabilities)), c.Probabilities[int(y)]
		c.LogDensity = math.Log(c.Tail)
		below = floats.Sum(c.Probabilities[:int(y)])
		atMost = below + c.Tail
	} else {
		dist := f.Predictive(i, c.Trials)
		c.Predicted, c.LogDensity = Point(m.Recipe, m.traits, dist), dist.LogDensity(y)-math.Log(m.Recipe.UserSlope(y))
		if below, atMost = dist.CDFRange(y); m.traits.Censored {
			c.LogDensity, below, atMost = m.censoredRange(dist, b, i)
		}
		if m.traits.Target == site.Count {
			r.zero = dist.CDF(0)
		}
		if c.Tail = min(2*atMost, 2*(1-below), 1); m.traits.Target == site.Binary && c.Trials == 1 {
			c.Tail = math.Exp(c.LogDensity)
		}
	}
	c.PIT = diagnose.PIT(below, atMost, 0, tableRow)
	if m.traits.Target != site.Categorical {
		r.scores = []score{scoreOf(below, atMost)}
		return c, r
	}
	for class, p := range c.Probabilities { // each against the rest
		if class == int(y) {
			r.scores = append(r.scores, scoreOf(1-p, 1))
		} else {
			r.scores = append(r.scores, scoreOf(0, 1-p))
		}
	}
	return c, r
}

// censoredRange returns the log likelihood of row i, and the distribution function at each end of what is known of its
// target, given that the row survived to its entry.
func (m *Model) censoredRange(dist site.Predictive, b *rows.Block, i int) (logDensity, below, atMost float64) {
	y, limit, entry := b.Y[i], b.Limit[i], valueOr(b.Entry, i, math.Inf(-1))
	if logDensity = dist.LogLikelihood(y, limit, entry); b.Seen(i) {
		logDensity -= math.Log(m.Recipe.UserSlope(y))
	}
	cdf := func(x float64) float64 {
		if math.IsInf(x, 0) {
			return (1 + math.Copysign(1, x)) / 2
		}
		return dist.CDF(x)
	}
	gone := min(cdf(entry), 1-1e-12)
	return logDensity, max(cdf(min(y, limit))-gone, 0) / (1 - gone), max(cdf(max(y, limit))-gone, 0) / (1 - gone)
}
