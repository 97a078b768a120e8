package solve

import (
	"bytes"
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// GapTolerance is the usual one, for each coefficient. At that gap the limits of an interval are off by about 0.2 standard
// deviations, in simulations against long chains.
const GapTolerance = 0.015

// Gap estimates KL(q ‖ p) from one pass, in which the sites see q with half its covariance. A Gaussian posterior would
// give the same slope of zero there, and the same curvature. What they have become measures the third and fourth
// derivatives of the log density: in whitened coordinates, a skewness γ changes a slope by γ/4 and a kurtosis κ a curvature
// by κ/4. Edgeworth's expansion then gives Σ γ²/12 + κ²/48.
type Gap struct {
	slopes, curvature float64 // the sum of the slopes' squares, and of the changes in the curvatures

	// Missed is the share of their variance that the further predictors' coefficients lack, in all: for a scale, about the
	// other coefficients over the rows.
	Missed float64

	// Tail is the largest share of a Gaussian's pull that a row's predictor lacks in its long tail. See [solver.longestTail].
	Tail float64
}

// gapShare is that of the covariance which the sites see.
const gapShare = 0.5

// Nats returns the estimate if so many coordinates have one kurtosis, and the others none.
func (g Gap) Nats(dimensions float64) float64 {
	return 16*g.slopes/12 + 16*g.curvature*g.curvature/dimensions/48
}

func (s *solver) gap(ctx context.Context, q *Posterior, judgesTails bool) (Gap, error) {
	variance := make([]float64, len(q.Mean))
	q.Covariance.Diagonal(variance)
	slope, trace, err := s.slopesUnder(ctx, q, variance, narrowing{Share: gapShare})
	if err != nil {
		return Gap{}, err
	}
	own, before := make([]float64, len(slope)), float64(len(slope))
	// A partial likelihood is judged with its baseline held, which would otherwise absorb the skew that all rows share. The fit
	// is not quite at the optimum of that.
	if s.model.terms[0].Site.Traits().Hazard {
		if own, before, err = s.slopesUnder(ctx, q, variance, narrowing{Share: 1}); err != nil {
			return Gap{}, err
		}
		simd.Sub(slope, slope, own)
	}
	g := Gap{slopes: whitenedSquares(q, slope), curvature: trace - before}
	if split := s.model.terms[0].split; split != nil {
		// A further predictor's coefficient j gets the slope Σₖ γⱼₖₖ/4, as a scale does from every group's effect. If d terms share
		// that sum evenly, its square is d times Σₖ γⱼₖₖ². The gap has each of those three times, and j misses half of them in variance.
		further := slices.DeleteFunc(s.model.monitored(s.options), func(j int) bool { return split.Owner[j] == 0 })
		part, d := squaresAlong(q, slope, further), float64(len(slope))
		g.slopes, g.Missed = g.slopes-part*max(1-3*float64(len(further))/d, 0), 16*part/d/2
	}
	if judgesTails {
		g.Tail, err = s.longestTail(ctx, q, variance, g, slope, own)
	}
	return g, err
}

// squaresAlong returns the part of gᵀS·g that moves the coefficients F: uᵀ·S_FF⁻¹·u, for u = (S·g)_F.
func squaresAlong(q *Posterior, g []float64, coefficients []int) float64 {
	n := len(coefficients)
	block, moved, unit, column := dense.New(n, n), make([]float64, n), make([]float64, len(g)), make([]float64, len(g))
	for a, j := range coefficients {
		unit[j] = 1
		q.Covariance.Mul(column, unit)
		unit[j], moved[a] = 0, simd.Dot(column, g)
		for b, k := range coefficients {
			block.Set(a, b, column[k])
		}
	}
	if !dense.Serial.Cholesky(block) {
		return 0
	}
	dense.Serial.SolveVec(dense.Lower(block), moved)
	return simd.Dot(moved, moved)
}

// whitenedSquares returns gᵀS·g.
func whitenedSquares(q *Posterior, g []float64) float64 {
	moved := make([]float64, len(g))
	q.Covariance.Mul(moved, g)
	return simd.Dot(g, moved)
}

// furtherGap returns the largest gap for each coefficient that any further predictor has. The rows lose a share of that
// predictor's variance alone: a share of every group's would move its slopes too, by a sum that grows with the groups.
func (s *solver) furtherGap(ctx context.Context, q *Posterior) (largest float64, _ error) {
	split := s.model.terms[0].split
	if split == nil {
		return 0, nil
	}
	variance := make([]float64, len(q.Mean))
	q.Covariance.Diagonal(variance)
	for k := 1; k < split.Predictors; k++ {
		slope, _, err := s.slopesUnder(ctx, q, variance, narrowing{Share: 1, predictor: k})
		if err != nil {
			return 0, err
		}
		own := bytes.Count(split.Owner, []byte{byte(k)})
		largest = max(largest, Gap{slopes: whitenedSquares(q, slope)}.Nats(1)/float64(own))
	}
	return largest, nil
}

// Gap returns that of the last fit, which was by G-KL, and the number of dimensions that its rows inform.
func (l *Latent) Gap(ctx context.Context) (g Gap, dimensions float64) {
	w, ops := &l.system.sitewise, dense.On(ctx)
	at, halved := w.accepted, newSiteState(len(l.Mean))
	copy(halved.mean, at.mean)
	simd.Scale(halved.variance, gapShare, at.variance)
	w.applySites(ops, site.Rule{}, halved)
	simd.Sub(halved.terms.Slope, halved.terms.Slope, at.terms.Slope)
	for i, v := range at.variance {
		g.curvature += (halved.terms.Curvature[i] - at.terms.Curvature[i]) * v
		dimensions += at.terms.Curvature[i] * v
	}
	g.slopes = w.space.variance(ops, halved.terms.Slope)
	return g, dimensions
}

// Nats is the gap of the mode.
func (m *Mixture) Nats() float64 { return m.Gap.Nats(float64(len(m.Mode.Mean))) }

// isFar reports whether that is beyond the usual tolerance.
func (m *Mixture) isFar() bool { return m.Nats() > GapTolerance*float64(len(m.Mode.Mean)) }

// GapSpread returns the standard deviation of the gap over the nodes. The log evidence is the bound plus the gap, so by
// about that many of their own deviations the bound misplaces the hyperparameters.
func (m *Mixture) GapSpread() float64 {
	var mean, square float64
	for _, node := range m.Nodes {
		mean, square = mean+node.Weight*node.gap, square+node.Weight*node.gap*node.gap
	}
	return math.Sqrt(max(square-mean*mean, 0))
}

// addNodeGap measures that of the last node, at which the solver is, unless the mode's gap or the spread of θ is too small
// for any to matter. A fit to an expansion of the rows' sums would show the expansion's error in its place.
func (s *solver) addNodeGap(ctx context.Context, m *Mixture) error {
	const leastGap, leastDeviation = 0.05, 0.1
	p, isPrimal := s.system.(*primal)
	if m.Nats() > leastGap && slices.Max(m.Hyperparameters.Deviations()) > leastDeviation && (!isPrimal || p.expansion == nil) {
		last := &m.Nodes[len(m.Nodes)-1]
		gap, err := s.gap(ctx, last.Posterior, false)
		last.gap = gap.Nats(float64(s.model.d))
		return err
	}
	return nil
}
