package assess

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/linear"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/table"
)

// axis is an input along which an effect is traced.
type axis struct {
	name    string
	column  *table.Column // of the sample; nil for a sparse feature
	input   int           // among the model's inputs, or among the sparse features
	values  []float64     // of each row; for a category, its place among members, or NaN
	members []float64     // the commonest values of a category, as Column.Values gives them
}

const (
	mostAxes   = 3 * mostEffects
	mostLevels = 16
)

// axes returns the inputs that have an effect or, of many, those that the fit makes most of.
func (m *Model) axes(sample *table.Table) []axis {
	var axes []axis
	roles, columns := m.Recipe.Roles(), m.inputColumns(sample)
	for i, role := range roles {
		if role.Effect {
			axes = append(axes, axis{name: m.inputs[i].Name, column: columns[i], input: i})
		}
	}
	if sample.Sparse != nil {
		for _, j := range slices.Compact(slices.Sorted(slices.Values(sample.Sparse.Index))) {
			if count, _ := m.Recipe.Features(); int(j) < count {
				axes = append(axes, axis{name: m.Recipe.FeatureName(int(j)), input: int(j)})
			}
		}
	}
	if len(axes) > mostAxes {
		keep := mostAxes
		if len(axes) > 10*mostAxes { // every row of a grid is then costly
			keep = mostEffects
		}
		merit := m.inputMerits()
		slices.SortStableFunc(axes, func(a, b axis) int { return cmp.Compare(merit[b.name], merit[a.name]) })
		axes = axes[:keep]
	}
	for k := range axes {
		if a := &axes[k]; a.column == nil {
			a.values = featureValues(sample.Sparse, a.input)
		} else {
			a.read(roles[a.input])
		}
	}
	return axes
}

// inputColumns returns the column of t that holds each input.
func (m *Model) inputColumns(t *table.Table) []*table.Column {
	exact, folded := map[string]*table.Column{}, map[string]*table.Column{}
	for i := range t.Columns {
		c := &t.Columns[i]
		exact[c.Name], folded[table.Fold(c.Name)] = c, c
	}
	columns := make([]*table.Column, len(m.inputs))
	for i, in := range m.inputs {
		columns[i] = cmp.Or(exact[in.Name], folded[table.Fold(in.Name)])
	}
	return columns
}

// inputMerits gives inputs their relevance, or their clearest coefficient's distance from zero.
func (m *Model) inputMerits() map[string]float64 {
	merits := map[string]float64{}
	for _, in := range m.Posterior.Mode.Report().Inputs {
		merits[in.Name] = in.Relevance
	}
	for c, column := range m.coefficientColumns() {
		merits[column.Input] = max(merits[column.Input], math.Abs(c.Mean/c.SD))
	}
	return merits
}

// coefficientColumns yields the coefficients of a linear model that multiply inputs, each with its column.
func (m *Model) coefficientColumns() iter.Seq2[linear.Coefficient, rows.Column] {
	return func(yield func(linear.Coefficient, rows.Column) bool) {
		if m.Coefficients() == nil {
			return
		}
		layout, list, outputs := m.Recipe.Layout(), m.Coefficients().Coefficients(0.5), m.Posterior.Mode.Outputs()
		columns := slices.Clone(layout.Fixed)
		for j := range layout.Features {
			columns = append(columns, rows.Column{Input: m.Recipe.FeatureName(j), Scale: 1})
		}
		// Each class of a softmax lists every column, and cut points take the place of an intercept.
		for k, c := range list {
			j := k % max(len(columns), 1)
			if outputs == 1 {
				j = k + len(columns) - len(list)
			}
			if (j > 0 || j == 0 && !layout.HasIntercept()) && !yield(c, columns[j]) {
				return
			}
		}
	}
}

func featureValues(s *table.Sparse, feature int) []float64 {
	values := make([]float64, len(s.Starts)-1)
	for i := range values {
		if k, found := slices.BinarySearch(s.Index[s.Starts[i]:s.Starts[i+1]], int32(feature)); found {
			values[i] = s.Values[s.Starts[i]+k]
		}
	}
	return values
}

// columnLike is the inverse of Column.Values.
func columnLike(c *table.Column, values []float64) table.Column {
	like := table.Column{Name: c.Name, Kind: c.Kind, Levels: c.Levels}
	if c.Kind != table.Text {
		like.Numbers = values
		return like
	}
	for _, code := range values {
		like.Codes = append(like.Codes, int32(code))
	}
	return like
}

// commonest returns the distinct values but NaN, the commonest first.
func commonest(values []float64) []float64 {
	counts := map[float64]int{}
	for _, v := range values {
		counts[v]++
	}
	distinct := slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(values)), math.IsNaN))
	slices.SortStableFunc(distinct, func(a, b float64) int { return counts[b] - counts[a] })
	return distinct
}

// read fills in the values of an axis that is a column. A number with two values is a category too.
func (a *axis) read(role formula.Role) {
	a.values = a.column.Values()
	distinct := commonest(a.values)
	if !role.Category && a.column.Kind != table.Text && (len(distinct) > 2 || a.column.Kind == table.Time) {
		return
	}
	a.members = distinct[:min(len(distinct), mostLevels)]
	slices.Sort(a.members)
	if a.column.Kind == table.Text {
		slices.SortStableFunc(a.members, func(u, v float64) int { return strings.Compare(a.label(u), a.label(v)) })
	}
	for i, v := range a.values {
		if a.values[i] = float64(slices.Index(a.members, v)); a.values[i] < 0 {
			a.values[i] = math.NaN()
		}
	}
}

func (a *axis) label(member float64) string {
	switch {
	case a.column.Kind != table.Text:
		return strconv.FormatFloat(member, 'g', -1, 64)
	case member == table.Missing:
		return "(missing)"
	}
	return a.column.Levels[int(member)]
}

// grid returns an effect with its X and no curves. The fewer the axes, the finer the grid.
func (a *axis) grid(axes int) Effect {
	e := Effect{Input: a.name, Time: a.column != nil && a.column.Kind == table.Time}
	for i, member := range a.members {
		e.X, e.Levels = append(e.X, float64(i)), append(e.Levels, a.label(member))
	}
	if a.members == nil {
		e.X = slices.Compact(floats.Span(make([]float64, max(60, 600/axes)), floats.Min(a.values), floats.Max(a.values)))
	}
	return e
}

// vary returns the typical row once for each x.
func (a *axis) vary(typical *table.Table, x []float64) *table.Table {
	grid := typical.Select(make([]int, len(x)))
	switch {
	case a.members != nil:
		grid.Columns[a.input] = columnLike(a.column, a.members)
	case a.column != nil:
		grid.Columns[a.input] = columnLike(a.column, slices.Clone(x))
	default:
		k, _ := slices.BinarySearch(typical.Sparse.Index, int32(a.input))
		for i, value := range x {
			grid.Sparse.Values[grid.Sparse.Starts[i]+k] = value
		}
	}
	return grid
}

// typicalRow returns a table of one row, with a column for each input.
func (m *Model) typicalRow(sample *table.Table) *table.Table {
	typical, roles := new(table.Table), m.Recipe.Roles()
	for i, column := range m.inputColumns(sample) {
		values := column.Values()
		slices.Sort(values)
		value := values[len(values)/2]
		if roles[i].Category || column.Kind == table.Text {
			value = commonest(values)[0]
		}
		typical.Columns = append(typical.Columns, columnLike(column, []float64{value}))
	}
	if s := sample.Sparse; s != nil {
		index := slices.Compact(slices.Sorted(slices.Values(s.Index)))
		means := make([]float64, len(index))
		for k, j := range s.Index {
			at, _ := slices.BinarySearch(index, j)
			means[at] += s.Values[k] / float64(sample.Len())
		}
		typical.Sparse = &table.Sparse{Cols: s.Cols, Base: s.Base, Starts: []int{0, len(index)}, Index: index, Values: means}
	}
	return typical
}
