// Package spec parses the one small grammar in which likelihoods, priors, covariance forms,
// methods and kernels are chosen:
//
//	student_t(df=4, scale=0.1)
//	se(year) + se(year) * periodic(year, period=1)
//
// A value is a number, true or false, or a list of numbers in square brackets. A name with other
// characters than letters, digits, "_" and "." goes in backquotes.
package spec

import (
	"fmt"
	"math"
	"slices"
)

// Call is a name with its arguments, or a sum or product of calls.
type Call struct {
	Name     string   // in lower case; Sum or Product for those
	Columns  []string // the bare names among the arguments
	Args     []Arg
	Operands []Call // of a sum or product
}

// The names of the two operators.
const (
	Sum     = "+"
	Product = "*"
)

// Arg is a named argument. true is 1 and false is 0.
type Arg struct {
	Name   string
	Values []float64
}

// Error is a choice that cannot be understood or has no meaning: wrong usage, not bad data.
type Error struct{ Cause string }

func (e *Error) Error() string { return e.Cause }

// Errorf returns an [*Error].
func Errorf(format string, args ...any) error { return &Error{fmt.Sprintf(format, args...)} }

// Allow returns an error if the call has columns, or any argument but those named.
func (c Call) Allow(names ...string) error {
	if len(c.Columns) > 0 {
		return Errorf("%s: write %q as name=value", c.Name, c.Columns[0])
	}
	return c.AllowArgs(names...)
}

// AllowArgs returns an error if the call has any named argument but those given.
func (c Call) AllowArgs(names ...string) error {
	for _, arg := range c.Args {
		if len(names) == 0 {
			return Errorf("%s takes no arguments", c.Name)
		}
		if !slices.Contains(names, arg.Name) {
			return Unknown(c.Name+" argument", arg.Name, names)
		}
	}
	return nil
}

// List returns the values of the named argument, or nil if it was left out.
func (c Call) List(name string) []float64 {
	for _, arg := range c.Args {
		if arg.Name == name {
			return arg.Values
		}
	}
	return nil
}

// Number returns the named argument and whether it was given. It must satisfy valid, which the
// error describes as want.
func (c Call) Number(name, want string, valid func(float64) bool) (value float64, given bool, err error) {
	values := c.List(name)
	if values == nil {
		return 0, false, nil
	}
	if len(values) != 1 || !valid(values[0]) {
		return 0, true, Errorf("%s: %s must be %s", c.Name, name, want)
	}
	return values[0], true, nil
}

// Positive returns the named argument, which must be above zero, and whether it was given.
func (c Call) Positive(name string) (value float64, given bool, err error) {
	return c.Number(name, "a number between 1e-100 and 1e100", func(v float64) bool { return v >= 1e-100 && v <= 1e100 })
}

// Count returns the named argument, which must be a whole number of at least 1, or else fallback.
func (c Call) Count(name string, fallback int) (int, error) {
	v, given, err := c.Number(name, "a whole number of at least 1", func(v float64) bool {
		return v >= 1 && v <= math.MaxInt32 && v == math.Trunc(v)
	})
	if !given {
		return fallback, nil
	}
	return int(v), err
}

// Bool returns the named argument, which must be true or false, or else fallback.
func (c Call) Bool(name string, fallback bool) (bool, error) {
	v, given, err := c.Number(name, "true or false", func(v float64) bool { return v == 0 || v == 1 })
	if !given {
		return fallback, nil
	}
	return v == 1, err
}
