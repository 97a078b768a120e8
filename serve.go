package vgauss

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/table"
)

// Row holds one row's inputs by name, as a decoded JSON object does. A value is any number, a
// string, a bool, a time.Time, a time.Duration, or nil for a missing one.
type Row map[string]any

// PredictRow predicts one row, with an interval of the probability level or, for 0, none. A row
// that cannot be used is a [*DataError]. With a linear model it allocates nothing, unless there
// are class Probabilities to return, or further predictors.
func (m *Model) PredictRow(row Row, level float64) (Prediction, error) {
	return m.serve(level, func(r *formula.Row) error {
		for i, input := range m.inputs {
			value, found := row.lookup(input.Name)
			if !found {
				return &DataError{Column: input.Name, Cause: "the row lacks it"}
			}
			if !setInput(r, i, input.Kind, value) {
				return &DataError{Column: input.Name, Cause: fmt.Sprintf("%#v is not of the column's kind", value)}
			}
		}
		r.SetFeatures(nil, nil)
		return nil
	})
}

// PredictVector is [Model.PredictRow] for a model whose inputs are all numbers, given in the order
// of [Model.Inputs].
func (m *Model) PredictVector(x []float64, level float64) (Prediction, error) {
	return m.serve(level, func(r *formula.Row) error {
		if len(x) != len(m.inputs) || m.Features() > 0 {
			return &DataError{Cause: fmt.Sprintf("%d values, for a model of %d inputs and %d sparse features", len(x), len(m.inputs), m.Features())}
		}
		for i, value := range x {
			if m.inputs[i].Kind == table.Text {
				return &DataError{Column: m.inputs[i].Name, Cause: "it holds text, so use PredictRow"}
			}
			r.SetNumber(i, value)
		}
		return nil
	})
}

// PredictSparse is [Model.PredictRow] for a model of sparse features alone. The indices rise from 0,
// whatever the base of the training file; those beyond the model's features are ignored.
func (m *Model) PredictSparse(index []int32, values []float64, level float64) (Prediction, error) {
	return m.serve(level, func(r *formula.Row) error {
		if len(m.inputs) > 0 || len(index) != len(values) {
			return &DataError{Cause: fmt.Sprintf("%d indices and %d values, for a model of %d named inputs", len(index), len(values), len(m.inputs))}
		}
		for k, j := range index {
			if j < 0 || k > 0 && j <= index[k-1] {
				return &DataError{Cause: fmt.Sprintf("feature indices must rise from 0, but entry %d is %d", k, j)}
			}
		}
		r.SetFeatures(index, values)
		return nil
	})
}

// server is the memory in which one goroutine predicts single rows.
type server struct {
	*posterior.Predictor
	row     *formula.Row
	block   rows.Block
	scratch rows.Scratch
}

func (m *Model) serve(level float64, fill func(*formula.Row) error) (Prediction, error) {
	if level != 0 {
		if err := CheckLevel(level); err != nil {
			return undefined(), err
		}
	}
	f := m.servers.Get().(*server)
	defer m.servers.Put(f)
	if err := fill(f.row); err != nil {
		return undefined(), err
	}
	x, offset, err := f.row.Encode()
	if err != nil {
		return undefined(), err
	}
	f.scratch.Reset()
	f.block = rows.Block{X: x, Stratum: f.row.Stratum()}
	if offset != 0 {
		f.block.Offset = append(f.scratch.Floats(1)[:0], offset)
	}
	f.Load(&f.block, &f.scratch)
	return m.predict(f.Predictor, 0, level), nil
}

func (r Row) lookup(name string) (value any, found bool) {
	if value, found = r[name]; found {
		return value, true
	}
	matches := 0
	for key, v := range r {
		if table.Fold(key) == table.Fold(name) {
			value = v
			matches++
		}
	}
	return value, matches == 1
}

// setInput reports whether value suits an input of the given kind.
func setInput(r *formula.Row, input int, kind table.Kind, value any) bool {
	number, isNumber := asNumber(value)
	switch v := value.(type) {
	case string:
		if kind == table.Text {
			r.SetText(input, v)
		}
		return kind == table.Text
	case time.Time:
		if kind == table.Text {
			r.SetText(input, table.FormatTime(table.Days(v)))
			return true
		}
		r.SetNumber(input, table.Days(v))
		return kind == table.Time
	case time.Duration:
		number = v.Hours() / 24
	case bool:
		if kind == table.Text {
			r.SetText(input, strconv.FormatBool(v))
			return true
		}
	}
	switch {
	case !isNumber:
		return false
	case kind != table.Text:
		r.SetNumber(input, number)
	case math.IsNaN(number):
		r.SetText(input, "")
	case math.Abs(number) >= table.ExactLimit: // an integer has digits that the float lacks
		r.SetText(input, fmt.Sprint(value))
	default:
		r.SetText(input, strconv.FormatFloat(number, 'f', -1, 64))
	}
	return true
}

func asNumber(value any) (number float64, ok bool) {
	switch v := reflect.ValueOf(value); {
	case value == nil:
		return math.NaN(), true
	case v.CanFloat():
		return v.Float(), true
	case v.CanInt():
		return float64(v.Int()), true
	case v.CanUint():
		return float64(v.Uint()), true
	case v.Kind() == reflect.Bool:
		if v.Bool() {
			number = 1
		}
		return number, true
	}
	return 0, false
}
