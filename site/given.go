package site

import (
	"github.com/vgauss/vgauss/internal/simd"
)

// A density has at most two learned parameters, each in a slot.
const (
	spreadSlot   = iota // a scale, shape, precision or dispersion
	fractionSlot        // the chance of a zero, or Tweedie's power
	slots
)

// given moves a density's parameters row by row, and takes each row's derivatives in them. Both are on the scale on
// which the parameters are optimised.
type given struct {
	shift [slots][]float64 // nil means zeros
	score [slots][]float64
	zero  *zeroSpread // nil if the shifts of the log odds of a zero are known
}

// zeroSpread holds the variance of each row's log odds of a zero and their covariance with f, and receives the curvatures
// that go with them.
type zeroSpread struct{ variance, covariance, curvature, cross []float64 }

// variable is a density that takes a given. It gets at most chunk rows, and ignores weights and out.Gradient.
type variable interface {
	expectGiven(b Batch, g given, out Terms, w *workspace)
}

// expectGiven fills out and the scores of the density's own slots.
func expectGiven(d density, b Batch, g given, out Terms) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	switch d := d.(type) {
	case variable:
		d.expectGiven(b, g, out, w)
	case scaled:
		expectScaled(d, b, g, out, w)
	}
}

// byScores reports whether m's expectations come from expectGiven.
func (m *member) byScores() bool {
	_, isClosed := m.density.(expecter)
	_, isVariable := m.density.(variable)
	return m.censored || !isClosed && isVariable
}

// scores returns a given that moves nothing, for n rows.
func (w *workspace) scores(n int) given {
	return given{score: [slots][]float64{w.terms[0][:n], w.terms[1][:n]}}
}

// applyByScores is G-KL for at most one chunk.
func (m *member) applyByScores(b Batch, out Terms, w *workspace) {
	g := w.scores(len(b.Mean))
	expectGiven(m.density, b, g, out)
	out.weigh(b.Weight)
	m.addScores(out.Gradient, g, b.Weight)
}

// addScores adds the rows' weighted scores to the gradient in the learned parameters, unless that is nil.
func (m *member) addScores(gradient []float64, g given, weight []float64) {
	for _, p := range m.parameters {
		if !p.Learned || gradient == nil {
			continue
		}
		if weight == nil {
			gradient[0] += simd.Sum(g.score[p.slot()])
		}
		for i, w := range weight {
			if w != 0 {
				gradient[0] += w * g.score[p.slot()][i]
			}
		}
		gradient = gradient[1:]
	}
}

func (p Parameter) slot() int {
	if p.domain == fraction {
		return fractionSlot
	}
	return spreadSlot
}
