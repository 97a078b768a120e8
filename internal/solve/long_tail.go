package solve

import (
	"bytes"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// A level with no events, or one wild input, gives the posterior a long tail in one direction, which is lost in the gap of many.
// That direction is the predictor of some row, without its groups' effects. Unlike a coefficient, that does not depend on the coding.

// TailTolerance is the [Gap.Tail] at which, in simulations against long chains, a coefficient's limit is off by about half a standard
// deviation.
const TailTolerance = 1.0 / 3

// longestTail moves each suspect two deviations into its long tail, and all else follows by its regression on it. A Gaussian would
// pull it back with a force of 2. This returns the largest share of that force which is lacking: 3γ/4 for a small skewness γ, and all of
// it where a distant wall has set the Gaussian's width. The slope at q itself is own, and has been taken from that of the gap.
func (s *solver) longestTail(ctx context.Context, q *Posterior, variance []float64, g Gap, slope, own []float64) (worst float64, _ error) {
	const (
		leastShift             = 0.1     // a quarter of a skewness
		wallLoss, wallVariance = 0.4, 25 // a wall too distant to show in the slope holds most of a direction's curvature, by a very wide row
		reach, known           = 2, 0.95 // of the suspect's deviation, so that rounding leaves no row a negative variance
	)
	moved := make([]float64, len(slope))
	q.Covariance.Mul(moved, slope)
	local, isLocal := s.model.given.Source.(*rows.Local)
	if !isLocal || math.Abs(g.curvature) < wallLoss && simd.Dot(slope, moved) < leastShift*leastShift {
		return 0, nil
	}
	skewed, widest, err := s.findSuspects(ctx, local, q, moved)
	if err != nil {
		return 0, err
	}
	var suspects [][]float64
	if skewed.score > leastShift {
		suspects = append(suspects, skewed.weights)
	}
	if widest.score > wallVariance {
		suspects = append(suspects, widest.weights)
	}
	for _, c := range suspects {
		// Less variance moves the mean towards the mode, so the long tail is on the other side.
		u, there := make([]float64, len(c)), Posterior{Mean: slices.Clone(q.Mean), Covariance: q.Covariance}
		q.Covariance.Mul(u, c)
		simd.Scale(u, math.Copysign(1/math.Sqrt(simd.Dot(u, c)), -simd.Dot(moved, c)), u)
		simd.Axpy(there.Mean, reach, u)
		simd.Scale(u, known, u)
		pull, _, err := s.slopesUnder(ctx, &there, variance, narrowing{Share: 1, Along: u})
		if err != nil {
			return 0, err
		}
		worst = max(worst, 1-(simd.Dot(own, u)-simd.Dot(pull, u))/known/reach)
	}
	return worst, nil
}

// suspect is the predictor with the highest score so far.
type suspect struct {
	sync.Mutex
	score   float64
	row     int
	weights []float64 // of the coefficients
}

// offer shows it the scores of the rows of h, which start at first, under a contrast of the outputs. The earlier row wins a tie.
func (s *suspect) offer(scores []float64, first int, h rows.Matrix, contrast []float64) {
	best := floats.MaxIdx(scores)
	s.Lock()
	defer s.Unlock()
	if scores[best] > s.score || scores[best] == s.score && first+best < s.row {
		_, d := h.Dims()
		s.score, s.row, s.weights = scores[best], first+best, make([]float64, len(contrast)*d)
		for k := range contrast {
			rows.AddMulT(s.weights[k*d:][:d], h.Slice(best, best+1), contrast[k:k+1])
		}
	}
}

// findSuspects returns the predictor that the gap's slope moves by the most of its own deviations, and the one of the greatest
// variance. Under a softmax a predictor is a class's difference from the mean of all.
func (s *solver) findSuspects(ctx context.Context, source *rows.Local, q *Posterior, moved []float64) (skewed, widest *suspect, _ error) {
	outputs, fixed := s.model.outputs(), s.model.fixedParts(s.options)
	covariance, contrasts := newOutputCovariance(q.Covariance, outputs), dense.Identity(outputs)
	if outputs > 1 {
		simd.Affine(contrasts.Data, 1, contrasts.Data, -1/float64(outputs))
	}
	skewed, widest = new(suspect), new(suspect)
	return skewed, widest, source.Each(ctx, func(first int, b *rows.Block, scratch *rows.Scratch) {
		n, parts := b.Len(), []rows.Matrix{b.X}
		if fixed != nil {
			parts = ownRows(fixed, b, scratch)
		}
		lines, variance, shift := scratch.Matrix(len(covariance.Pairs), n), scratch.Floats(n), scratch.Floats(n)
		for _, h := range parts {
			covariance.fill(lines, h, scratch)
			means := outputMeans(h, moved, scratch)
			for k := range outputs {
				c := contrasts.Row(k)
				clear(variance)
				for p, pair := range covariance.Pairs {
					simd.Axpy(variance, c[pair.K]*c[pair.L]*float64(1+min(pair.K-pair.L, 1)), lines.Row(p))
				}
				widest.offer(variance, first, h, c)
				dense.Serial.Gemv(1, means.T(), c, 0, shift)
				simd.Clamp(variance, variance, 1e-300, math.Inf(1)) // a row may be all zeros
				simd.Sqrt(variance, variance)
				simd.Div(shift, shift, variance)
				simd.Abs(shift, shift)
				skewed.offer(shift, first, h, c)
			}
		}
	})
}

// fixedParts gives each predictor its own monitored columns, and the rest to none. It is nil if one predictor has them all.
func (m *model) fixedParts(o Options) *rows.Split {
	split := m.terms[0].split
	if o.Leading == 0 {
		return split
	}
	columns, predictors := m.d/m.outputs(), 1
	if split != nil {
		predictors = split.Predictors
	}
	fixed := &rows.Split{Predictors: predictors, Owner: bytes.Repeat([]byte{byte(predictors)}, columns)}
	for _, j := range m.monitored(o) {
		if fixed.Owner[j%columns] = 0; split != nil {
			fixed.Owner[j] = split.Owner[j]
		}
	}
	return fixed
}
