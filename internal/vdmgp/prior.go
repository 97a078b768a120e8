package vdmgp

import (
	"cmp"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/spec"
)

// prior is a Gaussian prior on W whose variances are fitted to q(W).
type prior interface {
	// fit takes the second moments E w² and sets precision to the best prior precision of each entry.
	// It returns what the variances add to the divergence, and a penalty on them that is no part of it.
	fit(moments, precision dense.Matrix) (divergence, penalty float64)
}

func parsePrior(text string) (prior, error) {
	call, err := spec.Parse(text)
	if err != nil {
		return nil, err
	}
	switch call.Name {
	case "row_column":
		return rowColumnPrior{}, call.Allow()
	case "row":
		return rowPrior{}, call.Allow()
	case "gamma":
		const vague = 1e-3
		shape, _, shapeErr := call.Positive("shape")
		rate, _, rateErr := call.Positive("rate")
		return gammaPrior{cmp.Or(shape, vague), cmp.Or(rate, vague)}, cmp.Or(call.Allow("shape", "rate"), shapeErr, rateErr)
	}
	return nil, spec.Unknown("projection prior", call.Name, ProjectionPriors())
}

// rowPrior has one variance for each direction, optimised out.
type rowPrior struct{}

func (rowPrior) fit(moments, precision dense.Matrix) (divergence, penalty float64) {
	d := float64(moments.Cols)
	for k := range moments.Rows {
		variance := simd.Sum(moments.Row(k)) / d
		simd.Fill(precision.Row(k), 1/variance)
		divergence += d / 2 * math.Log(variance)
	}
	return divergence, 0
}

// gammaPrior integrates each direction's precision over a Gamma distribution.
type gammaPrior struct{ shape, rate float64 }

func (g gammaPrior) fit(moments, precision dense.Matrix) (divergence, penalty float64) {
	half := float64(moments.Cols) / 2
	before, _ := math.Lgamma(g.shape)
	after, _ := math.Lgamma(g.shape + half)
	for k := range moments.Rows {
		rate := g.rate + simd.Sum(moments.Row(k))/2
		simd.Fill(precision.Row(k), (g.shape+half)/rate)
		divergence += (g.shape+half)*math.Log(rate) - g.shape*math.Log(g.rate) + before - after - half
	}
	return divergence, 0
}

// rowColumnPrior has the variance rₖcⱼ, so that it also learns which inputs matter. Left free, cⱼ would run to
// zero, from where no input returns, and picking the best of many inputs would cost nothing. So each cⱼ pays
// columnPenalty·(log c + 1/c − 1), which vanishes for rowPrior's c = 1.
type rowColumnPrior struct{}

const columnPenalty = 0.5

func (rowColumnPrior) fit(moments, precision dense.Matrix) (divergence, penalty float64) {
	k, d := float64(moments.Rows), float64(moments.Cols)
	byRow, byColumn, last := make([]float64, moments.Rows), filled(moments.Cols, 1), make([]float64, moments.Cols)
	for round, change := 0, 1.0; ; round++ { // both hold reciprocals
		dense.Serial.Gemv(1/d, moments, byColumn, 0, byRow)
		simd.Reciprocal(byRow, byRow)
		if change < 1e-20*d || round == 1000 {
			break
		}
		copy(last, byColumn)
		simd.Fill(byColumn, 2*columnPenalty)
		dense.Serial.Gemv(1/(k+2*columnPenalty), moments.T(), byRow, 1/(k+2*columnPenalty), byColumn)
		simd.Reciprocal(byColumn, byColumn)
		simd.Scale(byColumn, d/simd.Sum(byColumn), byColumn) // the best way to share a factor with r
		simd.Div(last, last, byColumn)
		simd.Affine(last, 1, last, -1)
		change = simd.Dot(last, last)
	}
	for i, r := range byRow {
		simd.Scale(precision.Row(i), r, byColumn)
		divergence -= d / 2 * math.Log(r)
	}
	simd.Log(last, byColumn)
	return divergence - k/2*simd.Sum(last), -columnPenalty * simd.Sum(last)
}

// divergence is KL(q(W) ‖ prior).
type divergence struct {
	value, penalty float64
	precision      dense.Matrix // of the prior, for standardised columns
}

// divergenceOf fits the prior, which acts on the columns as the source gives them, not standardised.
func divergenceOf(m *model, p prior, c *columns) divergence {
	moments, units := dense.New(m.mean.Rows, m.mean.Cols), make([]float64, len(m.mean.Data))
	out := divergence{precision: dense.New(m.mean.Rows, m.mean.Cols)}
	if m.dimensions() == 0 {
		return out
	}
	m.eachEntry(func(at, _, j int) { units[at] = c.priorUnits[j] })
	copy(moments.Data, m.variances())
	simd.AddMul(moments.Data, m.mean.Data, m.mean.Data)
	simd.Mul(moments.Data, moments.Data, units)
	out.value, out.penalty = p.fit(moments, out.precision)
	simd.Mul(out.precision.Data, out.precision.Data, units)
	simd.Log(units, units)
	out.value -= (simd.Sum(m.logVariance.Data) + simd.Sum(units)) / 2
	return out
}
