package vgauss

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/assess"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

// hints looks, among leave-one-out predictions, for what another likelihood or a further predictor would mend. It reads a
// few blocks, spread evenly: what they cannot show is too slight to matter.
type hints struct {
	*Model
	columns []rows.Column // on which the spread may depend
	stride  int
	blocks  [][]hintRow
}

// hintRow sets a row's value of some statistic beside the model's mean and variance of it.
type hintRow struct {
	observed, expected, variance float64
	inputs                       []float64
}

const (
	hintBlocks  = 4
	hintColumns = 100
	hintChance  = 1e-3 // of a false alarm
)

// newHints returns nil if there is nothing to look for.
func (m *Model) newHints(t training) *hints {
	name := m.posterior.Mode.Site().Name()
	blocks := (t.len() + rows.BlockRows - 1) / rows.BlockRows
	h := &hints{Model: m, stride: (blocks + hintBlocks - 1) / hintBlocks, blocks: make([][]hintRow, hintBlocks)}
	switch {
	case m.traits.Target == site.Count && !m.traits.Indirect:
	case m.traits.Target == site.Binary && m.recipe.Classes() == nil && name != "beta_binomial":
	case name == "gaussian" && m.traits.Quadratic && m.record.Model == "linear" && m.recipe.Columns() <= hintColumns*hintColumns && t.weight == nil:
		h.columns = m.recipe.Units().Columns
		h.columns = h.columns[:min(len(h.columns), hintColumns)]
	default:
		return nil
	}
	return h
}

// inspect takes a block whose leave-one-out predictions are loaded.
func (h *hints) inspect(f *posterior.Predictor, first int, b *rows.Block, densities []float64) {
	block := first / rows.BlockRows
	if h == nil || block%h.stride != 0 {
		return
	}
	var found []hintRow
	for i, y := range b.Y {
		trials := valueOr(b.Trials, i, 1)
		if math.IsNaN(densities[i]) || h.traits.Target == site.Binary && trials < 2 {
			continue
		}
		dist := f.Predictive(i, trials)
		if h.traits.Target == site.Count {
			p := dist.CDF(0)
			found = append(found, hintRow{observed: 1 - min(y, 1), expected: p, variance: p * (1 - p)})
			continue
		}
		mean, sd := dist.Moments()
		row := hintRow{observed: (y - mean) * (y - mean) / (sd * sd), expected: 1, variance: 2}
		if h.traits.Target == site.Binary { // a binomial's fourth moment is large where successes are rare
			row.variance += 1 / (sd * sd)
		} else {
			row.inputs = leading(b.X, i, len(h.columns))
		}
		found = append(found, row)
	}
	h.blocks[block/h.stride] = found
}

// leading returns the first so many entries of row i.
func leading(x rows.Matrix, i, count int) []float64 {
	values := make([]float64, count)
	if sparse, ok := x.(*rows.Sparse); ok {
		index, entries := sparse.Row(i)
		for k := 0; k < len(index) && int(index[k]) < count; k++ {
			values[index[k]] = entries[k]
		}
		return values
	}
	x.AddRow(values, i, 1)
	return values
}

// note adds what was found.
func (h *hints) note(c *checks) {
	const leastExcess = 1.25
	if h == nil {
		return
	}
	all := slices.Concat(h.blocks...)
	var observed, expected, variance float64
	for _, row := range all {
		observed, expected, variance = observed+row.observed, expected+row.expected, variance+row.variance
	}
	excess := observed > leastExcess*expected && distuv.UnitNormal.Survival((observed-expected)/math.Sqrt(variance+1)) < hintChance
	switch name, n := h.posterior.Mode.Site().Name(), float64(len(all)); {
	case h.traits.Target == site.Real:
		h.noteSpread(c, all)
	case excess && h.traits.Target == site.Count:
		c.notef("%.0f%% of the counts are 0, where the model expects %.0f%%: try --likelihood zero_inflated_%s or hurdle_%[3]s", 100*observed/n, 100*expected/n, name)
	case excess:
		c.notef("the successes vary %.3g times as much as a binomial allows: try --likelihood beta_binomial", observed/expected)
	}
}

// noteSpread names the input with which the sizes of the residuals are most correlated, if that is clear.
func (h *hints) noteSpread(c *checks, all []hintRow) {
	const leastCorrelation = 0.2
	sizes, values, best, input := make([]float64, len(all)), make([]float64, len(all)), leastCorrelation, ""
	for j, column := range h.columns {
		for i, row := range all {
			sizes[i], values[i] = math.Sqrt(min(row.observed, 9)), row.inputs[j]
		}
		r := math.Abs(stat.Correlation(sizes, values, nil))
		if r > best && 2*float64(len(h.columns))*distuv.UnitNormal.Survival(r*math.Sqrt(float64(len(all)))) < hintChance {
			best, input = r, column.Input
		}
	}
	if input == "" {
		return
	}
	term := input
	if slices.ContainsFunc(h.inputs, func(in formula.Input) bool { return in.Name == input }) {
		term = formula.Quote(input)
	}
	c.notef("the spread of the target changes with %.60q, so one interval's width does not suit all rows: try --formula '%s'",
		input, assess.WithPredictor(h.record.Formula, "scale", term))
}
