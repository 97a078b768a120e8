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
}

const (
	opColumn   = ""
	opConstant = "constant"
	opNegate   = "negate"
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
		switch {
		case math.IsNaN(x) || math.IsNaN(y):
			return math.NaN()
		case holds(x, y):
			return 1
		}
		return 0
	})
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
	}
)

func isComparison(op string) bool {
	return slices.Contains([]string{"<", "<=", ">", ">=", "==", "!="}, op)
}

func functionNames() []string {
	return append(slices.Sorted(maps.Keys(functions)), "I", "factor", "offset", "poly", "scale")
}

// operands returns the number that the step takes, or -1 if it is unknown.
func (s step) operands() int {
	switch {
	case s.Op == opColumn || s.Op == opConstant:
		return 0
	case s.Op == opNegate || functions[s.Op] != nil:
		return 1
	case operators[s.Op] != nil:
		return 2
	}
	return -1
}

func (e *expression) isColumn() bool { return e.Steps[0].Op == opColumn }

// column returns the first input that e reads.
func (e *expression) column() int {
	return e.Steps[slices.IndexFunc(e.Steps, func(s step) bool { return s.Op == opColumn })].Input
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
		return f.input(s.Input), rest
	}
	values = f.scratch.Floats(f.n)
	if s.Op == opConstant {
		simd.Fill(values, s.Value)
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
