package noise

import (
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Model is the posterior of g, less its mean over the rows. It is a plain value.
type Model struct {
	Terms  []Term    `json:"terms"`
	Centre []float64 `json:"centre"` // of each feature
	Mean   []float64 `json:"mean"`   // of its coefficient

	// Factor is the Cholesky factor of the coefficients' precision.
	Factor dense.Matrix `json:"-"`
	DF     float64      `json:"df"` // of the residuals

	// Complexity is what the evidence pays, in nats, for choosing the terms and for their coefficients.
	Complexity float64 `json:"complexity"`
}

// widest bounds |g|, so that rows which repeat one value exactly keep some noise.
const widest = 4

// Marginals returns the mean and the variance of g at the rows of x.
func (m *Model) Marginals(x dense.Matrix, scratch *rows.Scratch) (mean, variance []float64) {
	h, mean, variance := features(m.Terms, x, scratch), scratch.Floats(x.Rows), scratch.Floats(x.Rows)
	for k, centre := range m.Centre {
		simd.Affine(h.Row(k), 1, h.Row(k), -centre)
	}
	dense.Serial.Gemv(1, h.T(), m.Mean, 0, mean)
	simd.Clamp(mean, mean, -widest, widest)
	dense.Serial.SolveLeft(dense.Lower(m.Factor), h)
	dense.RowDots(variance, h.T(), h.T())
	simd.Clamp(variance, variance, 0, 1)
	return mean, variance
}

// Score is the slope in g of the log density of a residual, given the variances of the function and of the noise.
func (m *Model) Score(residual, function, noise float64) float64 {
	z := residual * residual / (function + noise)
	return noise / (function + noise) * ((m.DF+1)*z/(m.DF-2+z) - 1)
}

// Inputs names those that the terms read, in the order in which they entered.
func (m *Model) Inputs() (names []string) {
	for _, t := range m.Terms {
		if len(t.Inputs) == 1 { // a surface follows its curves
			names = append(names, t.Inputs[0])
		}
	}
	return names
}

// Reads reports whether the model depends on a column of numbers.
func (m *Model) Reads(column int) bool {
	return slices.ContainsFunc(m.Terms, func(t Term) bool { return t.Axes != nil && t.Axes[0].Column == column })
}

// Store writes the model.
func (m *Model) Store(b *modelfile.Bundle) {
	b.PutValue("model", m)
	b.PutMatrix("factor", m.Factor)
}

// Restore reads a model of so many columns. A failure is left in b.
func Restore(b *modelfile.Bundle, columns int) *Model {
	m := new(Model)
	b.Value("model", m)
	size := len(m.Mean)
	isSound := !slices.ContainsFunc(m.Terms, func(t Term) bool { return !t.valid(columns) })
	if b.Require(isSound && size > 0 && size == sizeOf(m.Terms) && size == len(m.Centre) && m.DF > 2, "the model of its noise is damaged") {
		m.Factor = b.Matrix("factor", size, size)
	}
	return m
}
