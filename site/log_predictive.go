package site

import (
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// LogPredictive sets dst[i] to the log predictive density of row i's y under its
// marginal. It ignores weights. With [Further] predictors, b has the means and the covariances of each row's latent
// values, row after row.
func LogPredictive(dst []float64, s Site, b Batch) {
	if Latents(s) > 1 {
		logPredictiveJoint(dst, s, b)
		return
	}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	for lo := 0; lo < len(b.Mean); lo += chunk {
		rows := b.Slice(lo, min(lo+chunk, len(b.Mean)))
		logs := dst[lo:][:len(rows.Mean)]
		expandLogPredictive(logs, s.concrete(), rows, w)
		for i, m := range rows.Mean {
			if math.IsNaN(logs[i]) {
				y := at(rows.Y, i, 0)
				logs[i] = Component{1, InStratum(s, at(rows.Stratum, i, 0)), m, rows.Variance[i]}.logLikelihood(y, at(rows.Trials, i, 1), at(rows.Limit, i, y), at(rows.Entry, i, math.Inf(-1)))
			}
		}
	}
}

// expandLogPredictive serves the rows whose f is nearly known, and leaves the others NaN. Taking
// log φ as the quadratic with the same I, a and λ gives
//
//	log E φ = I + ½·(va²/(1 + vλ) + vλ − log(1 + vλ)),
//
// with an error of third order in va², vλ and v/width².
func expandLogPredictive(dst []float64, m *member, b Batch, w *workspace) {
	const slight = 1.5e-3
	d := m.density
	closed, isClosed := d.(expecter)
	if _, isSmooth := d.(smooth); !isClosed && !m.byScores() || !isSmooth {
		simd.Fill(dst, math.NaN())
		return
	}
	n, width, variance := len(dst), b.observe(d, 0).width, b.Variance
	widest := slight * width * width
	b.Variance = w.terms[0][:n]
	simd.Clamp(b.Variance, variance, 0, widest) // wide rows would cost more, for nothing
	terms := Terms{Value: dst, Slope: w.terms[1][:n], Curvature: w.terms[2][:n]}
	if m.byScores() {
		expectGiven(d, b, given{score: [slots][]float64{w.column(0, n), w.column(1, n)}}, terms)
	} else {
		closed.expect(b, terms, w)
	}
	for i, v := range variance[:n] {
		pull, bend := v*terms.Slope[i]*terms.Slope[i], v*terms.Curvature[i]
		if v <= widest && pull < slight && math.Abs(bend) < slight {
			dst[i] += pull/(1+bend)/2 + bend*bend*(0.25-bend/6)
		} else {
			dst[i] = math.NaN()
		}
	}
}
