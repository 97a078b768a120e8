package assess

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// SurvivalCurve is the Kaplan-Meier estimate for some rows, beside the mean of their predicted curves.
type SurvivalCurve struct {
	Times, KaplanMeier, Predicted []float64
}

type lifetime struct {
	row                        int
	entry, time, weight, score float64
	failed                     bool
}

// SurvivalCurves returns one for each third of a sample of the rows, from those predicted to fail first. It returns nil
// unless the target is censored on the right.
func (m *Model) SurvivalCurves(ctx context.Context, t *table.Table, observed *formula.Encoded) (curves []SurvivalCurve, err error) {
	const thirds, fewest = 3, 15
	if m.Recipe.Design.Censoring() != formula.Right || observed.Len() < fewest {
		return nil, nil
	}
	t = t.Select(spreadRows(observed))
	if observed, err = m.Recipe.Observations(ctx, t); err != nil {
		return nil, err
	}
	all := make([]lifetime, observed.Len())
	err = observed.Source.Each(ctx, func(first int, b *rows.Block, scratch *rows.Scratch) {
		for i, latent := range m.Posterior.LatentMeans(b, scratch) {
			if m.traits.Hazard {
				latent = -latent
			}
			all[first+i] = lifetime{observed.TableRow(first + i), valueOr(b.Entry, i, math.Inf(-1)), b.Y[i], valueOr(b.Weight, i, 1), latent, b.Seen(i)}
		}
	})
	slices.SortStableFunc(all, func(a, b lifetime) int { return cmp.Compare(a.score, b.score) })
	for k := 0; k < thirds && err == nil; k++ {
		var curve SurvivalCurve
		curve, err = m.survivalCurve(ctx, t, all[k*len(all)/thirds:(k+1)*len(all)/thirds])
		curves = append(curves, curve)
	}
	return curves, err
}

// survivalCurve takes rows in the order of their scores. Both curves are given survival to the first entry.
func (m *Model) survivalCurve(ctx context.Context, t *table.Table, part []lifetime) (c SurvivalCurve, err error) {
	const points, mostRows = 60, 100
	var chosen []int
	var weights []float64
	for k := range min(len(part), mostRows) {
		row := part[(2*k+1)*len(part)/(2*min(len(part), mostRows))]
		chosen, weights = append(chosen, row.row), append(weights, row.weight)
	}
	entries := slices.SortedStableFunc(slices.Values(part), func(a, b lifetime) int { return cmp.Compare(a.entry, b.entry) })
	slices.SortStableFunc(part, func(a, b lifetime) int { return cmp.Compare(a.time, b.time) })
	start, end := max(entries[0].entry, part[0].time-(part[len(part)-1].time-part[0].time)/points), part[len(part)-1].time
	if m.traits.Indirect {
		start = max(entries[0].entry, 0)
	}
	alive, atRisk := 1.0, 0.0
	for k := range points + 1 {
		time := start + (end-start)*float64(k)/points
		for len(part) > 0 && part[0].time <= time {
			now, failed, left := part[0].time, 0.0, 0.0
			for ; len(entries) > 0 && entries[0].entry < now; entries = entries[1:] {
				atRisk += entries[0].weight
			}
			for ; len(part) > 0 && part[0].time == now; part = part[1:] {
				failed, left = failed+part[0].weight*indicator(part[0].failed), left+part[0].weight
			}
			alive, atRisk = alive*max(1-failed/atRisk, 0), atRisk-left
		}
		c.Times, c.KaplanMeier = append(c.Times, time), append(c.KaplanMeier, alive)
	}
	queries, err := m.Recipe.Queries(ctx, t.Select(chosen))
	if err != nil {
		return c, err
	}
	c.Predicted = make([]float64, len(c.Times))
	err = m.Posterior.Each(ctx, queries.Source, func(f *posterior.Predictor, _ int, b *rows.Block, scratch *rows.Scratch) { // one block
		f.Load(b, scratch)
		for i, weight := range weights {
			dist := f.Predictive(i, 1)
			for k, time := range c.Times {
				c.Predicted[k] += weight * (1 - dist.CDF(time))
			}
		}
	})
	for k := len(c.Times) - 1; k >= 0; k-- {
		c.Times[k], c.Predicted[k] = m.Recipe.Observed(c.Times[k]), c.Predicted[k]/c.Predicted[0]
	}
	return c, err
}

// moveBaselines adds to the latent values of each stratum one draw of the error in its baseline.
func moveBaselines(latent, strata []float64, sites []site.Site, random *rand.Rand) {
	moves := map[float64]float64{}
	for i, stratum := range strata {
		if _, isDrawn := moves[stratum]; !isDrawn {
			moves[stratum] = random.NormFloat64() * site.BaselineDeviation(sites[i])
		}
		latent[i] += moves[stratum]
	}
}
