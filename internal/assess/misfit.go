package assess

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Misfit is a way in which the rows contradict the model. The root package's type of the same name describes the fields.
type Misfit struct {
	Kind, Input, Class string
	From, To           string
	Observed, Expected float64
	Formula, Flags     string
}

// The kinds of misfit.
const (
	meanMisfit   = "mean"
	spreadMisfit = "spread"
	serialMisfit = "serial"
	zerosMisfit  = "zeros"
)

// falseAlarms is the chance that a right model is blamed for one kind of misfit, along any of its inputs.
const falseAlarms = 0.005

// What is less than these does not matter, however many rows prove it.
const (
	leastShift       = 0.1 // standard deviations of a prediction
	leastSpreadRatio = 1.5
	leastCorrelation = 0.15
	leastZeroShare   = 0.1 // of those expected
)

// axis is an order of the checked rows.
type axis struct {
	*input           // nil for the predictions
	rows   []int     // in the order of their values; those of a sparse feature leave out its zeros
	x      []float64 // beside rows
}

// bins returns the places in an axis of the rows of each level, or of each of some runs of about equal length.
func (a *axis) bins() [][]int {
	if a.input != nil && a.levels != nil {
		return runs(sequence(len(a.x)), a.x, len(a.x))
	}
	return runs(sequence(len(a.x)), a.x, min(max(int(math.Sqrt(float64(len(a.x))/6)), 3), 24))
}

func newAxis(in *input, rows []int, x []float64) axis {
	order := sortedBy(x)
	return axis{in, pick(rows, order), pick(x, order)}
}

// inspector tests the residuals of checked rows.
type inspector struct {
	*Model
	checked   []Row
	residuals []residual
	formula   string
	chance    float64 // of a false alarm along one axis
}

// found is a misfit with the strength of its evidence.
type found struct {
	Misfit
	strength float64
}

// misfits tests the mean, the spread and the correlation of the residuals along every input, and the count of zeros.
func (m *Model) misfits(ctx context.Context, t *table.Table, inputs []*input, s *inspector) ([]Misfit, error) {
	all := sequence(t.Len())
	featureRows, featureValues := map[int][]int{}, map[int][]float64{}
	for i := 0; t.Sparse != nil && i < t.Len(); i++ {
		for k := t.Sparse.Starts[i]; k < t.Sparse.Starts[i+1]; k++ {
			j := int(t.Sparse.Index[k])
			featureRows[j], featureValues[j] = append(featureRows[j], i), append(featureValues[j], t.Sparse.Values[k])
		}
	}
	s.chance = falseAlarms / float64(len(inputs)+1)
	byInput, rises := make([][3]found, len(inputs)), make([]bool, len(inputs))
	parallel.For(parallel.Threads(ctx), len(inputs), func(_, k int) {
		in := inputs[k]
		a := newAxis(in, featureRows[in.index], featureValues[in.index])
		if !in.feature {
			a = newAxis(in, all, in.values(t))
		}
		if ctx.Err() != nil {
			return
		}
		byInput[k] = [3]found{s.mean(a), s.spread(a)}
		// An input is an order of the rows if few of them share a value.
		if in.levels == nil && 2*len(slices.Compact(slices.Clone(a.x))) > len(all) {
			byInput[k][2], rises[k] = s.serial(a), slices.IsSorted(a.rows)
		}
	})
	fitted, err := m.predict(ctx, t, true)
	if err != nil {
		return nil, err
	}
	list := [][]found{nil, {s.spread(newAxis(nil, all, fitted[:len(all)]))}, nil, {s.zeros()}}
	if !slices.Contains(rises, true) && !s.sortedByTarget() {
		list[2] = []found{s.serial(axis{rows: all})}
	}
	for _, f := range byInput {
		// A missed curve also makes neighbours alike.
		if f[0].Kind != "" && f[0].Formula != "" && f[2].strength < f[0].strength {
			f[2] = found{}
		}
		list[0], list[1], list[2] = append(list[0], f[0]), append(list[1], f[1]), append(list[2], f[2])
	}
	var misfits []Misfit
	for _, kind := range list {
		slices.SortStableFunc(kind, func(a, b found) int { return cmp.Compare(b.strength, a.strength) })
		for _, f := range kind {
			if f.Kind != "" {
				misfits = append(misfits, f.Misfit)
			}
		}
	}
	return misfits, nil
}

// describe starts a misfit that is worst in one bin of an axis.
func (a *axis) describe(kind string, bin []int) Misfit {
	if a.input == nil {
		return Misfit{Kind: kind}
	}
	return Misfit{Kind: kind, Input: a.name, From: a.rounded(a.x[bin[0]]), To: a.rounded(a.x[bin[len(bin)-1]])}
}

// rounded labels a value to two digits of the width of the middle half of the axis.
func (a *axis) rounded(value float64) string {
	if n := len(a.x); a.kind == table.Number && a.levels == nil {
		width := cmp.Or(a.x[3*n/4]-a.x[n/4], a.x[n-1]-a.x[0], math.Abs(value), 1)
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'f', max(1-int(math.Floor(math.Log10(width))), 0), 64), 64)
	}
	return a.label(value)
}

// mean is the score test for a shift in each bin.
func (s *inspector) mean(a axis) (worst found) {
	bins, channels := a.bins(), len(s.residuals[0].scores)
	for k := range channels {
		var statistic, tested, largest float64
		var where []int
		for _, bin := range bins {
			var sum, information, variance, common float64
			for _, at := range bin {
				w, r := s.checked[a.rows[at]].Weight, s.residuals[a.rows[at]]
				sum, information = sum+w*r.scores[k].value, information+w*r.scores[k].information
				variance, common = variance+w*w*r.scores[k].information, common+w*r.scores[k].information*math.Sqrt(r.shared)
			}
			// One row is an outlier, not a pattern; and with little information the sum is far from normal.
			if information*information/variance < 5 {
				continue
			}
			variance += common * common
			statistic, tested = statistic+sum*sum/variance, tested+1
			if shift := (math.Abs(sum) - 2*math.Sqrt(variance)) / information; shift > largest {
				largest, where = shift, bin
			}
		}
		if largest < leastShift || statistic < worst.strength || (distuv.ChiSquared{K: tested}).Survival(statistic) > s.chance/float64(channels) {
			continue
		}
		worst = found{a.describe(meanMisfit, where), statistic}
		var observed, expected, weight []float64
		for _, at := range where {
			c := s.checked[a.rows[at]]
			if channels > 1 {
				c.Observed, c.Predicted, worst.Class = indicator(c.Observed == float64(k)), c.Probabilities[k], s.Recipe.Classes()[k]
			} else if c.Probabilities != nil {
				c.Observed, c.Predicted = c.Observed+1, 1+floats.Dot(c.Probabilities, floats.Span(make([]float64, s.traits.Classes), 0, float64(s.traits.Classes-1)))
			}
			observed, expected, weight = append(observed, c.Observed), append(expected, c.Predicted), append(weight, c.Weight*c.Trials)
		}
		worst.Observed, worst.Expected = stat.Mean(observed, weight), stat.Mean(expected, weight)
		worst.Formula, worst.Flags = s.mendMean(a)
	}
	return worst
}

// spread is Levene's test: an analysis of variance of the scores' distances from their bin's median.
func (s *inspector) spread(a axis) found {
	if s.traits.Classes > 0 && s.checked[0].Trials == 1 {
		return found{}
	}
	var sizes, counts []float64
	var within float64
	bins := slices.DeleteFunc(a.bins(), func(bin []int) bool { return len(bin) < 15 })
	for _, bin := range bins {
		z := make([]float64, len(bin))
		for i, at := range bin {
			z[i] = s.checked[a.rows[at]].NormalScore()
		}
		_, median, _ := interval(z, 0)
		floats.AddConst(-median, z)
		simd.Abs(z, z)
		size, variance := stat.MeanVariance(z, nil)
		sizes, counts, within = append(sizes, size), append(counts, float64(len(z))), within+variance*float64(len(z)-1)
	}
	if len(bins) < 2 {
		return found{}
	}
	n, k := floats.Sum(counts), float64(len(bins))
	between := n * stat.PopVariance(sizes, counts)
	ratio := floats.Max(sizes) / max(floats.Min(sizes), 1e-3)
	if !(ratio > leastSpreadRatio) || !((distuv.Beta{Alpha: (k - 1) / 2, Beta: (n - k) / 2}).Survival(between/(between+within)) < s.chance) {
		return found{}
	}
	f := found{a.describe(spreadMisfit, bins[floats.MaxIdx(sizes)]), n * between / within}
	f.Observed, f.Expected = ratio, 1
	f.Formula, f.Flags = s.mendSpread(a)
	return f
}

// serial tests the correlation of each residual with the next along an axis, or in the table.
func (s *inspector) serial(a axis) found {
	var mean, shared float64
	for _, i := range a.rows {
		mean, shared = mean+s.residuals[i].scores[0].value/float64(len(a.rows)), shared+s.residuals[i].shared/float64(len(a.rows))
	}
	var sum, variance, squares float64
	for k := 1; k < len(a.rows); k++ {
		i, j := a.rows[k-1], a.rows[k]
		if a.input == nil && s.checked[j].Row-s.checked[i].Row > sampleRun {
			continue
		}
		u, v := s.residuals[i].scores[0].value-mean, s.residuals[j].scores[0].value-mean
		sum, variance, squares = sum+u*v, variance+u*u*v*v, squares+(u*u+v*v)/2
	}
	excess := sum - shared*squares
	if !(excess > leastCorrelation*squares) || distuv.UnitNormal.Survival(excess/math.Sqrt(variance)) > s.chance {
		return found{}
	}
	f := found{Misfit{Kind: serialMisfit, Observed: sum / squares}, sum * sum / variance}
	if a.input != nil {
		f.Input = a.name
		f.Formula, f.Flags = s.mendSerial(a)
	}
	return f
}

// sortedByTarget reports whether the rows stand in the order of their targets, or class by class.
func (s *inspector) sortedByTarget() bool {
	var rises, falls int
	for i := 1; i < len(s.checked); i++ {
		switch cmp.Compare(s.checked[i].Observed, s.checked[i-1].Observed) {
		case 1:
			rises++
		case -1:
			falls++
		}
	}
	return min(rises, falls) == 0 || rises+falls < s.traits.Classes
}

func (s *inspector) zeros() found {
	if s.traits.Target != site.Count {
		return found{}
	}
	f := found{Misfit: Misfit{Kind: zerosMisfit}}
	var variance, common float64
	for i, c := range s.checked {
		p, w := s.residuals[i].zero, c.Weight
		f.Observed, f.Expected = f.Observed+w*indicator(c.Observed == 0), f.Expected+w*p
		variance, common = variance+w*w*p*(1-p), common+w*distuv.UnitNormal.Prob(probit(p))*math.Sqrt(s.residuals[i].shared)
	}
	gap := math.Abs(f.Observed - f.Expected)
	// Adding a row's worth of variance keeps the test right when very few zeros are expected.
	variance += common*common + s.checked[0].Weight*s.checked[0].Weight
	if gap < leastZeroShare*f.Expected || 2*distuv.UnitNormal.Survival(gap/math.Sqrt(variance)) > falseAlarms {
		return found{}
	}
	f.Formula, f.Flags = s.mendZeros(f.Observed > f.Expected)
	return f
}
