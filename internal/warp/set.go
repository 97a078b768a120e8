package warp

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
)

// Set holds all the warps of a model. The zero value changes nothing.
type Set struct {
	Target *Warp   `json:"target,omitempty"`
	Inputs []Input `json:"inputs,omitempty"`
}

// Input is the warp of one column of the rows.
type Input struct {
	Warp
	Column int `json:"column"`

	// Floor and Ceiling, unless nil, take the place of any value beyond them.
	Floor   *float64 `json:"floor,omitempty"`
	Ceiling *float64 `json:"ceiling,omitempty"`

	// Mean and SD are those of the training values within them. A reported length-scale takes them for the warped column's.
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
}

func (in *Input) limited(x float64) float64 {
	if in.Floor != nil {
		x = max(x, *in.Floor)
	}
	if in.Ceiling != nil {
		x = min(x, *in.Ceiling)
	}
	return x
}

// IsZero reports whether s changes nothing.
func (s Set) IsZero() bool { return s.Target == nil && s.Inputs == nil }

// Valid reports whether a stored set is safe to use on rows of so many columns.
func (s Set) Valid(columns int) bool {
	return s.Target.Valid() && !slices.ContainsFunc(s.Inputs, func(in Input) bool {
		return in.Column < 0 || in.Column >= columns || !in.Valid() || !(in.SD > 0)
	})
}

// WarpInputs transforms the rows of x in place.
func (s Set) WarpInputs(x dense.Matrix) {
	for k := range s.Inputs {
		in := &s.Inputs[k]
		for i := range x.Rows {
			x.Set(i, in.Column, in.Forward(in.limited(x.At(i, in.Column))))
		}
	}
}

// WarpTargets transforms y in place.
func (s Set) WarpTargets(y []float64) {
	for i := 0; i < len(y) && s.Target != nil; i++ {
		y[i] = s.Target.Forward(y[i])
	}
}

// Apply returns the dense rows of b, transformed.
func (s Set) Apply(b *rows.Block) *rows.Block {
	warped := *b
	if s.Inputs != nil {
		x := rows.AsDense(b.X).Clone()
		s.WarpInputs(x)
		warped.X = rows.Dense{Matrix: x}
	}
	warped.Y = slices.Clone(b.Y)
	s.WarpTargets(warped.Y)
	return &warped
}

// Units returns those of the warped columns, given those of the plain ones.
func (s Set) Units(plain rows.Units) rows.Units {
	plain.Columns = slices.Clone(plain.Columns)
	for _, in := range s.Inputs {
		c := &plain.Columns[in.Column]
		c.Centre, c.Scale = c.Centre+c.Scale*in.Mean, c.Scale*in.SD
	}
	return plain
}

// LogJacobian returns Σ weight·log dz/dx over the targets of a block that has not been warped.
func (w *Warp) LogJacobian(b *rows.Block) (sum float64) {
	for i := 0; i < len(b.Y) && w != nil; i++ {
		term := math.Log(w.Slope(b.Y[i]))
		if b.Weight != nil {
			term *= b.Weight[i]
		}
		sum += term
	}
	return sum
}

// Apply has the rows of a fit made anew with the warps that it has chosen, which become part of the model.
type Apply func(Set) (rows.Source, error)
