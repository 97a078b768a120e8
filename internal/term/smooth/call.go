package smooth

import (
	"fmt"
	"math"
	"slices"
)

// Call is a term as the formula has it.
type Call struct {
	Kind      string
	Inputs    []string
	Arguments map[string]Argument // those that were given, of the kind's
}

// Argument is a constant, or the list c(…) of them: either numbers or strings.
type Argument struct {
	Numbers []float64
	Strings []string
}

// numbers returns an argument's, or nil if it was not given.
func (c Call) numbers(name string) ([]float64, error) {
	if a := c.Arguments[name]; a.Strings == nil {
		return a.Numbers, nil
	}
	return nil, fmt.Errorf("%s must be a number", name)
}

// whole returns a whole number within limits, or 0 if it was not given.
func (c Call) whole(name string, least, most int) (int, error) {
	list, err := c.wholes(name, 1, least, most)
	return list[0], err
}

// wholes returns n whole numbers within limits, or zeros if none was given.
func (c Call) wholes(name string, n, least, most int) ([]int, error) {
	list := make([]int, n)
	given, err := c.numbers(name)
	if given == nil {
		return list, err
	}
	given, err = recycle(name, given, n)
	for i, v := range given {
		if list[i] = int(v); v != math.Trunc(v) || v < float64(least) || v > float64(most) {
			return list, fmt.Errorf("%s must be a whole number from %d to %d", name, least, most)
		}
	}
	return list, err
}

// recycle returns n values from one or from n. None gives zero values.
func recycle[T any](name string, given []T, n int) ([]T, error) {
	switch len(given) {
	case 0:
		return make([]T, n), nil
	case 1:
		return slices.Repeat(given, n), nil
	case n:
		return given, nil
	}
	if n == 1 {
		return nil, fmt.Errorf("%s takes one value", name)
	}
	return nil, fmt.Errorf("%s takes one value, or one for each of the %d inputs", name, n)
}
