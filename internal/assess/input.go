package assess

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/table"
)

// input is a column or a sparse feature of a table that [formula.Recipe.InputTable] made. Its values are numbers:
// for text, the place of a label among the model's levels.
type input struct {
	name     string
	index    int // among the columns, or among the features
	feature  bool
	kind     table.Kind
	labels   []string  // of text
	levels   []float64 // nil unless it is a factor; the baseline comes first
	isEffect bool      // it is more than an offset or a group's name
}

func (m *Model) columnInputs() []*input {
	inputs := make([]*input, len(m.inputs))
	for i, role := range m.Recipe.Roles() {
		in := m.inputs[i]
		inputs[i] = &input{name: in.Name, index: i, kind: in.Kind, labels: in.Levels, levels: m.Recipe.FactorValues(i), isEffect: role.Effect}
		for level := range in.Levels {
			inputs[i].levels = append(inputs[i].levels, float64(level))
		}
	}
	return inputs
}

func (m *Model) featureInput(j int) *input {
	return &input{name: m.Recipe.FeatureName(j), index: j, feature: true, isEffect: true}
}

// findInput returns the input of the given name, or failing that the one whose name differs only in its spelling.
func (m *Model) findInput(flag, name string) (*input, error) {
	inputs := m.columnInputs()
	names := make([]string, len(inputs))
	for i, in := range inputs {
		names[i] = in.name
	}
	if i := findLabel(names, name); i >= 0 {
		return inputs[i], nil
	}
	count, base := m.Recipe.Features()
	j, err := strconv.Atoi(strings.TrimPrefix(name, "x"))
	if err == nil && j >= base && j < base+count {
		return m.featureInput(j - base), nil
	}
	return nil, spec.Errorf("%s: the model has no input %.60q%s", flag, name, spec.DidYouMean(name, names))
}

func findLabel(labels []string, label string) int {
	if i := slices.Index(labels, label); i >= 0 {
		return i
	}
	return slices.IndexFunc(labels, func(other string) bool { return table.Fold(other) == table.Fold(label) })
}

// values returns the input's value in each row of t, or NaN for a label that the model lacks.
func (in *input) values(t *table.Table) []float64 {
	if in.feature {
		s, values := t.Sparse, make([]float64, t.Len())
		for i := range values {
			if k, found := slices.BinarySearch(s.Index[s.Starts[i]:s.Starts[i+1]], int32(in.index)); found {
				values[i] = s.Values[s.Starts[i]+k]
			}
		}
		return values
	}
	c := &t.Columns[in.index]
	values := c.Values()
	if in.kind == table.Text {
		places := map[string]int{}
		for _, spell := range []func(string) string{table.Fold, strings.Clone} { // the exact spelling wins
			for level, label := range in.labels {
				places[spell(label)] = level + 1
			}
		}
		for i, code := range c.Codes {
			label := ""
			if code != table.Missing {
				label = c.Levels[code]
			}
			place := places[label]
			if place == 0 {
				place = places[table.Fold(label)]
			}
			if values[i] = float64(place - 1); place == 0 {
				values[i] = math.NaN()
			}
		}
	}
	return values
}

// with views t with other values of the input.
func (in *input) with(t *table.Table, values []float64) *table.Table {
	changed := &table.Table{Columns: slices.Clone(t.Columns), Sparse: t.Sparse}
	switch {
	case in.feature:
		changed.Sparse = withFeature(t.Sparse, int32(in.index), values)
	case in.kind == table.Text:
		codes := make([]int32, len(values))
		for i, level := range values {
			if codes[i] = table.Missing; !math.IsNaN(level) && in.labels[int(level)] != "" {
				codes[i] = int32(level)
			}
		}
		changed.Columns[in.index] = table.Column{Name: in.name, Kind: table.Text, Codes: codes, Levels: in.labels}
	default:
		changed.Columns[in.index] = table.Column{Name: in.name, Kind: in.kind, Numbers: values}
	}
	return changed
}

// at views t with one value of the input in every row.
func (in *input) at(t *table.Table, value float64) *table.Table {
	return in.with(t, slices.Repeat([]float64{value}, t.Len()))
}

func withFeature(s *table.Sparse, feature int32, values []float64) *table.Sparse {
	out := &table.Sparse{Cols: max(s.Cols, int(feature)+1), Base: s.Base, Starts: []int{0}}
	for i, value := range values {
		from, to := s.Starts[i], s.Starts[i+1]
		k, found := slices.BinarySearch(s.Index[from:to], feature)
		after := from + k
		if found {
			after++
		}
		out.Index = append(append(append(out.Index, s.Index[from:from+k]...), feature), s.Index[after:to]...)
		out.Values = append(append(append(out.Values, s.Values[from:from+k]...), value), s.Values[after:to]...)
		out.Starts = append(out.Starts, len(out.Index))
	}
	return out
}

const secondsInDay = 24 * 60 * 60

var dateLayouts = []string{time.DateOnly, time.DateTime, time.RFC3339, "2006-01-02T15:04:05"}

func (in *input) label(value float64) string {
	switch in.kind {
	case table.Text:
		return formula.ShowLabel(in.labels[int(value)])
	case table.Time:
		return strings.TrimSuffix(time.Unix(int64(math.Round(value*secondsInDay)), 0).UTC().Format(time.DateTime), " 00:00:00")
	}
	return formula.ShowNumber(value)
}

// parse is the inverse of label.
func (in *input) parse(text string) (float64, error) {
	text, want := strings.TrimSpace(text), "a number"
	switch in.kind {
	case table.Text:
		shown := make([]string, len(in.labels))
		for i, label := range in.labels {
			shown[i] = formula.ShowLabel(label)
		}
		if level := findLabel(shown, text); level >= 0 {
			return float64(level), nil
		}
		want = "one of its levels" + spec.DidYouMean(text, shown)
	case table.Time:
		for _, layout := range dateLayouts {
			if t, err := time.Parse(layout, text); err == nil {
				return float64(t.Unix()) / secondsInDay, nil
			}
		}
		want = "a date such as 2024-12-31"
	default:
		if value, err := strconv.ParseFloat(text, 64); err == nil && isFinite(value) {
			return value, nil
		}
	}
	return 0, spec.Errorf("--at %s: %.60q is not %s", in.name, text, want)
}

// distinct returns the values but NaN, once each and rising.
func distinct(values []float64) []float64 {
	return slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(values)), math.IsNaN))
}

// pick returns the values in the given places.
func pick[T any](values []T, places []int) []T {
	picked := make([]T, len(places))
	for k, i := range places {
		picked[k] = values[i]
	}
	return picked
}
