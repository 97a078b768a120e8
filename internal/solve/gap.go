package solve

import (
	"context"
	"encoding/gob"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// GapTolerance is the usual one, for each coefficient. At that gap the limits of an interval are off by about 0.2 standard
// deviations, in simulations against long chains.
const GapTolerance = 0.015

// gap estimates KL(q ‖ p) from one pass, in which the sites see q with half its covariance. A Gaussian posterior would
// give the same slope of zero there, and the same curvature. What they have become measures the third and fourth
// derivatives of the log density: in whitened coordinates, a skewness γ changes a slope by γ/4 and a kurtosis κ a curvature
// by κ/4. Edgeworth's expansion then gives Σ γ²/12 + κ²/48, in which all coordinates are taken to have the same κ.
func (s *solver) gap(ctx context.Context, q *Posterior) (gap float64, skews []float64, _ error) {
	const share = 0.5
	m, ops, d := s.model, dense.On(ctx), float64(s.model.d)
	variance, halved, prior := make([]float64, m.d), make([]float64, m.d), site.NewTerms(m.d)
	q.Covariance.Diagonal(variance)
	simd.Scale(halved, share, variance)
	m.priors.apply(ops, site.Rule{}, site.Batch{Mean: q.Mean, Variance: halved}, prior)
	slope, trace := prior.Slope, simd.Dot(prior.Curvature, variance)
	if p, ok := s.system.(*primal); ok && p.couplingAt != nil {
		m.priors.addCouplings(slope, q.Mean)
		// Under collinear columns these nearly cancel the diagonal's part, so both must come from the very same covariance.
		packed := p.moments(q.Covariance)
		for c, at := range p.couplingAt {
			trace += packed[at] * m.priors.coupling[c]
		}
	}
	covariance := newOutputCovariance(q.Covariance, m.outputs())
	for _, t := range m.terms {
		out, err := sumSlopes(ctx, t.source(ops), t.Site, q.Mean, covariance, share)
		if err != nil {
			return 0, nil, err
		}
		simd.Add(slope, slope, out.slope)
		trace += out.totals[totalTrace] / share
	}
	moved := make([]float64, m.d)
	q.Covariance.Mul(moved, slope)
	gap = 16*simd.Dot(slope, moved)/12 + 16*(trace-d)*(trace-d)/d/48
	for j, v := range variance {
		moved[j] *= 16.0 / 12 * moved[j] / v
	}
	return gap, moved, nil
}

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
func (s *solver) addNodeGap(ctx context.Context, m *Mixture) (err error) {
	const leastGap, leastDeviation = 0.05, 0.1
	p, isPrimal := s.system.(*primal)
	if m.Gap > leastGap && slices.Max(m.Hyperparameters.Deviations()) > leastDeviation && (!isPrimal || p.expansion == nil) {
		last := &m.Nodes[len(m.Nodes)-1]
		last.gap, _, err = s.gap(ctx, last.Posterior)
	}
	return err
}

// sumSlopes returns the sums of a site at N(mean, share·S), but for the Gram matrix.
func sumSlopes(ctx context.Context, source rows.Source, s site.Site, mean []float64, covariance *outputCovariance, share float64) (sums, error) {
	var pass rows.Pass = &sitePass{Layout: &noLayout{Share: share}, Site: s, Mean: mean, Covariance: covariance}
	if site.Predictors(s) > 1 {
		pass = &jointPass{Layout: &noLayout{Share: share}, Site: s, Mean: mean, Covariance: covariance}
	}
	reply, err := source.Sum(ctx, pass)
	if err != nil {
		return sums{}, err
	}
	return viewSums(reply, 0, len(mean)), nil
}

func init() { gob.Register(&noLayout{}) }

// noLayout is the layout of a pass that sums no matrix. The rows get a share of their covariances.
type noLayout struct{ Share float64 }

func (*noLayout) planeSize() int { return 0 }

func (l *noLayout) locate(h rows.Matrix, scratch *rows.Scratch) locatedRows {
	return &sharedRows{plainRows{h, scratch}, l.Share}
}

type sharedRows struct {
	plainRows
	share float64
}

func (*sharedRows) addGram(_, _ []float64) {}

func (r *sharedRows) covariances(lines dense.Matrix, s *outputCovariance) {
	r.plainRows.covariances(lines, s)
	lines.Scale(r.share)
}

// Narrowing returns the sum over rows of log(exact deviation / G-KL's), for the posterior that each row's likelihood
// makes of a Gaussian cavity. The site must suit EP.
func Narrowing(s site.Site, cavities site.Batch) (sum float64) {
	const rounds = 16
	n, fitted := len(cavities.Mean), cavities
	terms, exact, precision := site.NewTerms(n), make([]float64, n), make([]float64, n)
	site.Rule{Method: site.EP}.Apply(s, cavities, terms)
	fitted.Mean = make([]float64, n)
	for i, v := range cavities.Variance {
		precision[i] = 1/v + terms.Curvature[i]
		exact[i], fitted.Mean[i] = 1/precision[i], cavities.Mean[i]+terms.Slope[i]/precision[i]
	}
	fitted.Variance = slices.Clone(exact)
	for range rounds {
		s.Expect(fitted, terms)
		for i, v := range cavities.Variance {
			target := max(1/v+terms.Curvature[i], precision[i]/2)
			precision[i] = (precision[i] + target) / 2
			fitted.Mean[i] += (terms.Slope[i] - (fitted.Mean[i]-cavities.Mean[i])/v) / max(precision[i], target) / 2
			fitted.Variance[i] = 1 / precision[i]
		}
	}
	for i, v := range exact {
		if own := math.Log(v*precision[i]) / 2; !notFinite(own) {
			sum += own
		}
	}
	return sum
}
