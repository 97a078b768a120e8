package formula

import (
	"maps"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/simd"
)

// expression is arithmetic on columns, with each operation before its operands.
type expression struct {
	Label string `json:"label"`
	Steps []step `json:"steps"`
}

type step struct {
	Op    string  `json:"op,omitempty"` // empty for a column
	Input int     `json:"input,omitempty"`
	Value float64 `json:"value,omitempty"`
	Label string  `json:"label,omitempty"` // in its canonical spelling
}

const (
	opColumn   = ""
	opConstant = "constant"
	opNegate   = "negate"
	opLabel    = "label"   // 1 where a text input has the step's label
	opMissing  = "missing" // 1 where a number input has no value
)

func each(f func(float64) float64) func(dst, x []float64) {
	return func(dst, x []float64) {
		for i, v := range x {
			dst[i] = f(v)
		}
	}
}

func eachPair(f func(x, y float64) float64) func(dst, x, y []float64) {
	return func(dst, x, y []float64) {
		for i := range dst {
			dst[i] = f(x[i], y[i])
		}
	}
}

func comparison(holds func(x, y float64) bool) func(dst, x, y []float64) {
	return eachPair(func(x, y float64) float64 {
		if math.IsNaN(x) || math.IsNaN(y) {
			return math.NaN()
		}
		return truth(holds(x, y))
	})
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

var (
	functions = map[string]func(dst, x []float64){
		"abs": simd.Abs, "exp": simd.Exp, "log": simd.Log, "log1p": simd.Log1p, "sqrt": simd.Sqrt,
		"log2": each(math.Log2), "log10": each(math.Log10), "sin": each(math.Sin), "cos": each(math.Cos),
	}
	operators = map[string]func(dst, x, y []float64){
		"+": simd.Add, "-": simd.Sub, "*": simd.Mul, "/": simd.Div, "^": eachPair(math.Pow),
		"<":  comparison(func(x, y float64) bool { return x < y }),
		"<=": comparison(func(x, y float64) bool { return x <= y }),
		">":  comparison(func(x, y float64) bool { return x > y }),
		">=": comparison(func(x, y float64) bool { return x >= y }),
		"==": comparison(func(x, y float64) bool { return x == y }),
		"!=": comparison(func(x, y float64) bool { return x != y }),
		"&":  comparison(func(x, y float64) bool { return x != 0 && y != 0 }),
		"|":  comparison(func(x, y float64) bool { return x != 0 || y != 0 }),
	}
)

func functionNames() []string {
	return append(slices.Sorted(maps.Keys(functions)), "I", "factor", "offset", "poly", "relevel", "scale")
}

// operands returns the number that the step takes, or -1 if it is unknown.
func (s step) operands() int {
	switch {
	case s.readsInput() || s.Op == opConstant:
		return 0
	case s.Op == opNegate || functions[s.Op] != nil:
		return 1
	case operators[s.Op] != nil:
		return 2
	}
	return -1
}

func (s step) readsInput() bool { return s.Op == opColumn || s.Op == opLabel || s.Op == opMissing }

func (e *expression) isColumn() bool { return e.Steps[0].Op == opColumn }

// column returns the first input that e reads.
func (e *expression) column() int {
	return e.Steps[slices.IndexFunc(e.Steps, step.readsInput)].Input
}

// evaluate returns the values of e, which the caller must not change.
func (f *frame) evaluate(e *expression) []float64 {
	values, _ := f.execute(e.Steps)
	return values
}

// execute evaluates the first operation of steps and returns those after its operands.
func (f *frame) execute(steps []step) (values []float64, rest []step) {
	s, rest := steps[0], steps[1:]
	if s.Op == opColumn {
		return f.filled(s.Input), rest
	}
	values = f.scratch.Floats(f.n)
	switch s.Op {
	case opConstant:
		simd.Fill(values, s.Value)
		return values, rest
	case opLabel:
		f.hasLabel(values, s)
		return values, rest
	case opMissing:
		for i, value := range f.input(s.Input) {
			values[i] = truth(math.IsNaN(value))
		}
		return values, rest
	}
	x, rest := f.execute(rest)
	switch {
	case s.Op == opNegate:
		simd.Scale(values, -1, x)
	case s.operands() == 1:
		functions[s.Op](values, x)
	default:
		var y []float64
		y, rest = f.execute(rest)
		operators[s.Op](values, x, y)
	}
	return values, rest
}
