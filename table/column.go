package table

import "math"

// Kind is what a column holds.
type Kind uint8

const (
	// Number columns hold values in Numbers.
	Number Kind = iota
	// Text columns hold Codes, which index Levels.
	Text
	// Time columns hold days since 1970-01-01 UTC in Numbers.
	Time
	// Duration columns hold a number of days in Numbers.
	Duration

	// Factor is never a column's kind. It asks a reader for values that only name levels: as numbers
	// if a float holds them all exactly, and otherwise as text.
	Factor
)

// Missing is the code of a text cell that has no value. A missing number is NaN.
const Missing = -1

// Column is one named variable.
type Column struct {
	Name string
	Kind Kind

	// Numbers holds row i at i*Stride. A Stride above 1 lets a column view a row-major
	// matrix without a copy; 0 means 1.
	Numbers []float64
	Stride  int

	Codes  []int32
	Levels []string

	// Ordered says that Levels is in the user's order, so the first is the baseline. Otherwise a fit sorts them.
	Ordered bool
}

// Numbers returns a number column that views values.
func Numbers(name string, values []float64) Column {
	return Column{Name: name, Numbers: values}
}

// Strings returns a text column. The empty string is missing.
func Strings(name string, values []string) Column {
	c := Column{Name: name, Kind: Text, Codes: make([]int32, len(values))}
	codes := map[string]int32{"": Missing}
	for i, v := range values {
		code, seen := codes[v]
		if !seen {
			code = int32(len(c.Levels))
			codes[v] = code
			c.Levels = append(c.Levels, v)
		}
		c.Codes[i] = code
	}
	return c
}

// Len returns the number of rows.
func (c *Column) Len() int {
	if c.Kind == Text {
		return len(c.Codes)
	}
	step := max(c.Stride, 1)
	return (len(c.Numbers) + step - 1) / step
}

// At returns row i of a column that is not text.
func (c *Column) At(i int) float64 { return c.Numbers[i*max(c.Stride, 1)] }

// IsMissing reports whether row i has no value.
func (c *Column) IsMissing(i int) bool {
	if c.Kind == Text {
		return c.Codes[i] == Missing
	}
	return math.IsNaN(c.At(i))
}

// slice views rows [from, to).
func (c Column) slice(from, to int) Column {
	if c.Kind == Text {
		c.Codes = c.Codes[from:to]
		return c
	}
	step, end := max(c.Stride, 1), len(c.Numbers)
	c.Numbers = c.Numbers[min(from*step, end):min(to*step, end)]
	return c
}
