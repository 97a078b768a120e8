package kernel

import (
	"math"
	"slices"
)

// Kernel is a covariance function at given values of its parameters. It is immutable, and can be
// sent through encoding/gob unless it has a [Custom] part.
type Kernel struct {
	Text       string // the expression that it was read from
	Root       Term
	Parameters []Parameter
}

// Term is a node of a kernel's expression.
type Term struct {
	Family   string // a family's name, spec.Sum or spec.Product
	Operands []Term
	Columns  []int // the columns of the rows that it reads

	// Slots gives, for each of the family's arguments, its place in Parameters: one place, or
	// one for each of Columns.
	Slots [][]int

	custom *boundCustom
}

// Role says what a parameter does.
type Role uint8

// The roles of parameters.
const (
	Amplitude   Role = iota // a standard deviation of the function
	Lengthscale             // a distance along one input
	Period                  // a distance after which the function repeats
	Shape                   // any other positive number
)

// Parameter is one positive number of a kernel. All but Unit are logarithms, in the solver's units.
type Parameter struct {
	Name   string
	Role   Role
	Column int    // the first column that it concerns, or −1
	Input  string // the input that the column came from
	Fixed  bool

	InTargetUnits bool // it is an amplitude that carries them

	Value        float64
	Typical      float64 // the size that the data's spread suggests
	Lower, Upper float64
	Unit         float64 // the user's value is Unit·exp(Value)
}

// InUserUnits returns the parameter as a flag would spell it.
func (p Parameter) InUserUnits() float64 { return p.Unit * math.Exp(p.Value) }

// Values returns the logarithms of all parameters.
func (k *Kernel) Values() []float64 {
	values := make([]float64, len(k.Parameters))
	for i, p := range k.Parameters {
		values[i] = p.Value
	}
	return values
}

// With returns the kernel at other values of all its parameters.
func (k *Kernel) With(values []float64) *Kernel {
	moved := *k
	moved.Parameters = slices.Clone(k.Parameters)
	for i := range moved.Parameters {
		moved.Parameters[i].Value = values[i]
	}
	return &moved
}

// Free returns the places of the parameters that are to be learned.
func (k *Kernel) Free() []int {
	var free []int
	for i, p := range k.Parameters {
		if !p.Fixed {
			free = append(free, i)
		}
	}
	return free
}
