package solve

import (
	"context"
	"encoding/gob"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

func init() { gob.Register(&narrowing{}) }

// narrowing is the layout of a pass that sums no matrix, and whose rows see the covariance Share·(S − u·uᵀ) for S.
type narrowing struct {
	Share     float64
	Along     []float64 // u; nil for zeros
	predictor int       // see [splitPass]
}

func (*narrowing) planeSize() int { return 0 }

func (l *narrowing) locate(h rows.Matrix, scratch *rows.Scratch) locatedRows {
	return &narrowedRows{plainRows{h, scratch}, l}
}

type narrowedRows struct {
	plainRows
	by *narrowing
}

func (*narrowedRows) addGram(_, _ []float64) {}

func (r *narrowedRows) covariances(lines dense.Matrix, s *outputCovariance) {
	r.plainRows.covariances(lines, s)
	if r.by.Along != nil {
		moved, lost := outputMeans(r.h, r.by.Along, r.scratch), r.scratch.Floats(lines.Cols)
		for p, pair := range s.Pairs {
			simd.Mul(lost, moved.Row(pair.K), moved.Row(pair.L))
			simd.Sub(lines.Row(p), lines.Row(p), lost)
		}
	}
	lines.Scale(r.by.Share)
}

// slopesUnder returns the slope of the sites under a narrowing and, unless that has a u, the trace of S times their curvature.
func (s *solver) slopesUnder(ctx context.Context, q *Posterior, variance []float64, by narrowing) (slope []float64, trace float64, _ error) {
	m, ops := s.model, dense.On(ctx)
	seen, prior := make([]float64, m.d), site.NewTerms(m.d)
	if by.Along != nil {
		simd.Mul(seen, by.Along, by.Along)
	}
	simd.Axpby(seen, by.Share, variance, -by.Share)
	m.priors.apply(ops, site.Rule{}, site.Batch{Mean: q.Mean, Variance: seen}, prior)
	slope, trace = prior.Slope, simd.Dot(prior.Curvature, variance)
	if p, ok := s.system.(*primal); ok && p.couplingAt != nil {
		m.priors.addCouplings(slope, q.Mean)
		// Under collinear columns these nearly cancel the diagonal's part, so both must come from the very same covariance.
		packed := p.moments(nil, q.Covariance)
		for c, at := range p.couplingAt {
			trace += packed[at] * m.priors.coupling[c]
		}
	}
	covariance := newOutputCovariance(q.Covariance, m.outputs())
	for _, t := range m.terms {
		t.narrowed = by.predictor
		out, err := sumSlopes(ctx, t.source(ops), t.Site, q.Mean, covariance, by)
		if err != nil {
			return nil, 0, err
		}
		simd.Add(slope, slope, out.slope)
		trace += out.totals[totalTrace] / by.Share
	}
	return slope, trace, nil
}

// sumSlopes returns the sums of a site under a narrowing, but for the Gram matrix.
func sumSlopes(ctx context.Context, source rows.Source, s site.Site, mean []float64, covariance *outputCovariance, by narrowing) (sums, error) {
	var pass rows.Pass = &sitePass{Layout: &by, Site: s, Mean: mean, Covariance: covariance}
	if site.Predictors(s) > 1 {
		pass = &jointPass{Layout: &by, Site: s, Mean: mean, Covariance: covariance}
	}
	reply, err := source.Sum(ctx, pass)
	if err != nil {
		return sums{}, err
	}
	return viewSums(reply, 0, len(mean)), nil
}
