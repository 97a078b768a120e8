package process

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/term/noise"
)

const (
	screeningRows, noiseRows = 4096, 16384 // the most from which it is asked whether the noise varies, and how
	trendPoints              = 128
	trendName                = "the predicted mean"
)

// noisyFit is a mode under some noise.
type noisyFit struct {
	optimum
	noise  *varyingNoise // nil if it is constant
	source rows.Source
	sample *rows.Block

	// offset takes the solver's bound to the evidence: the rows' constants, less the complexity of the noise.
	offset float64
	seen   float64 // the share of the rows from which the noise was learned
}

// varyNoise lets Gaussian noise vary between rows, if the evidence clearly rises. It takes turns at the noise, given the
// leave-one-out residuals, and at the hyperparameters, given the noise. From then on the search has the reweighed rows.
func (s *search) varyNoise(best optimum) (fit noisyFit, err error) {
	const mostRounds, decisive = 4, 3 // nats
	plain := noisyFit{optimum: best, source: s.source, sample: s.sample}
	if !s.gaussian() || s.Site.NumFree() == 0 || s.ConstantNoise || s.Optimize || s.ModeOnly || !best.converged || s.noiseFree(best.setting) {
		return plain, nil
	}
	fit, screened := plain, s.sample.Slice(0, min(s.sample.Len(), screeningRows))
	held, err := s.holdOut(fit, screened)
	if err != nil {
		return fit, err
	}
	model, _ := noise.Learn(s.ctx, held.Residuals)
	if model == nil {
		return fit, s.ctx.Err()
	}
	defer func() { s.source, s.sample = fit.source, fit.sample }()
	sample := screened
	if wanted := min(noiseRows, 4*largestSample/len(s.Units.Columns), s.rows()); wanted > sample.Len() {
		if sample, err = drawSample(s.ctx, s.source, wanted, s.Seed); err != nil {
			return fit, err
		}
	}
	for round := range mostRounds {
		if round > 0 || sample != screened {
			if held, err = s.holdOut(fit, sample); err != nil {
				return fit, err
			}
		}
		next, err := s.refit(plain, fit, held)
		if errors.Is(err, errStart) || err == nil && (next.function == nil || next.score() < max(fit.score(), plain.score()+decisive)) {
			break
		}
		if err != nil {
			return fit, err
		}
		fit = next
	}
	return fit, s.ctx.Err()
}

func (f noisyFit) score() float64 { return f.mode.Score + f.offset }

// heldOutRows are the distinct rows of a sample that can be left out. Their last column is the mean that the others predict.
type heldOutRows struct {
	noise.Residuals
	block *rows.Block
}

// holdOut leaves out each row of a sample, with all its weight and its copies.
func (s *search) holdOut(fit noisyFit, sample *rows.Block) (heldOutRows, error) {
	n, d := sample.X.Dims()
	mean, variance, given := make([]float64, n), make([]float64, n), sample
	if fit.noise != nil {
		given = fit.noise.Map(sample, new(rows.Scratch))
	}
	if err := s.conditional(fit.optimum).Cavities(s.ctx, given, mean, variance); err != nil {
		return heldOutRows{}, err
	}
	plain, keys, total := &rows.Block{X: sample.X, Y: sample.Y, Offset: sample.Offset}, make([]string, n), map[string]float64{}
	for i := range keys {
		keys[i] = rowKey(plain, i)
		total[keys[i]] += at(given.Weight, i, 1)
	}
	held := heldOutRows{Residuals: noise.Residuals{Columns: append(slices.Clone(s.Units.Columns), rows.Column{Input: trendName})}}
	var kept []*rows.Block
	var x []float64
	for i, sigma2 := 0, noiseVariance(fit.site); i < n; i++ {
		weight, isFirst := total[keys[i]]
		delete(total, keys[i])
		m, v := withoutWeight(mean[i], variance[i], sample.Y[i], (weight-min(at(given.Weight, i, 1), 1))/sigma2)
		if !isFirst || math.IsNaN(m+v) {
			continue
		}
		own := sigma2
		if sample.Weighting == rows.Precisions {
			own /= sample.Weight[i]
		}
		held.Squares, held.Function, held.Noise = append(held.Squares, (sample.Y[i]-m)*(sample.Y[i]-m)), append(held.Function, v), append(held.Noise, own)
		kept, x = append(kept, sample.Slice(i, i+1)), append(append(x, rows.AsDense(sample.X).Row(i)...), m-at(sample.Offset, i, 0)-fit.mean)
	}
	held.X, held.block = dense.ByRow(len(kept), d+1, x), rows.Concat(kept...)
	return held, nil
}

// withoutWeight takes an observation y of the given precision, which may be negative, out of N(mean, variance). The result
// is NaN if it was never in.
func withoutWeight(mean, variance, y, precision float64) (float64, float64) {
	kept := 1 - precision*variance
	if !(kept > 0) {
		return math.NaN(), math.NaN()
	}
	return mean - precision*variance/kept*(y-mean), variance / kept
}

// newTrend regresses the last column of the held-out rows on the kernel at a few of them. It is nil if that fails.
func (s *search) newTrend(h setting, held heldOutRows) *trend {
	const ridge = 1e-3 // of the noise variance
	x, ops := rows.AsDense(held.block.X), dense.On(s.ctx)
	h.inducing, _ = chooseInducing(s.ctx, h.kernel, x.View(0, 0, min(x.Rows, 8*trendPoints), x.Cols), trendPoints, s.Seed)
	b, ok := newBasis(ops, h)
	if !ok {
		return nil
	}
	n, m := min(x.Rows, screeningRows), h.inducing.Rows
	features, _ := b.features(ops, x.View(0, 0, n, x.Cols), new(rows.Scratch))
	gram, t := dense.New(m, m), &trend{h.kernel, h.inducing, make([]float64, m)}
	ops.Syrk(1, features.T(), 0, gram)
	gram.AddDiagonal(ridge * noiseVariance(h.site))
	if !ops.Cholesky(gram) {
		return nil
	}
	ops.Gemv(1, features.T(), held.X.View(0, x.Cols, n, 1).T().Clone().Data, 0, t.Weights)
	ops.CholeskySolveVec(gram, t.Weights)
	ops.SolveVec(dense.Lower(b.Factor).T(), t.Weights)
	return t
}

// refit learns the noise from the residuals of a fit, and then the hyperparameters. The result has no function if the
// noise would change too little to be worth that.
func (s *search) refit(plain, from noisyFit, held heldOutRows) (next noisyFit, err error) {
	const worthwhile = 0.01 // nats a row, in a later round
	scratch, v := new(rows.Scratch), new(varyingNoise)
	if held.X.Rows == 0 {
		return next, nil
	}
	v.Trend = s.newTrend(from.setting, held)
	held.X = withTrend(rows.AsDense(held.block.X), v.Trend, scratch)
	model, level := noise.Learn(s.ctx, held.Residuals)
	if model == nil {
		return next, nil
	}
	v.Model = model
	if !model.Reads(len(s.Units.Columns)) {
		v.Trend = nil
	}
	if from.noise != nil && held.density(v, scratch)-held.density(from.noise, scratch) < max(worthwhile*float64(held.X.Rows), 1) {
		return next, nil
	}
	sums, err := v.sums(s.ctx, plain.source)
	if err != nil {
		return next, err
	}
	v.Shift = math.Log(sums.before / sums.after)
	next = noisyFit{noise: v, source: v.over(plain.source), sample: v.Map(plain.sample, scratch), seen: float64(held.X.Rows) / float64(s.rows())}
	next.offset = (sums.logs+sums.count*v.Shift)/2 - v.Model.Complexity

	start := from.setting
	scale, _ := start.site.Parameter("scale")
	floor, _ := plain.site.Parameter("scale")
	scale.Lower = floor.Lower * min(math.Exp(v.Shift/2), 1)
	scale.Value = min(max(scale.Value*math.Exp(level+v.Shift/2), scale.Lower), scale.Upper)
	start.site, s.source, s.sample = start.site.With(scale), next.source, next.sample
	e := s.exactEffort()
	if start.inducing.Rows > 0 {
		e = s.sparseEffort(s.rows(), start)
	}
	if start.near != nil {
		e = s.neighboursEffort(s.rows())
	}
	e.stage, e.rows = "varying noise", 0
	next.optimum, err = s.maximize(s.solverFor(start), start, e)
	return next, err
}

// density is the log density of the residuals, were they normal, under the noise v at its best level.
func (h heldOutRows) density(v *varyingNoise, scratch *rows.Scratch) float64 {
	shape, total, logs := v.Precisions(h.block.X, scratch), scratch.Floats(len(h.Noise)), scratch.Floats(len(h.Noise))
	simd.Div(shape, h.Noise, shape)
	best := math.Inf(-1)
	for level := -3.0; level < 3; level += 0.05 {
		copy(total, h.Function)
		simd.Axpy(total, math.Exp(level), shape)
		simd.Log(logs, total)
		simd.Div(total, h.Squares, total)
		best = max(best, -(simd.Sum(logs)+simd.Sum(total))/2)
	}
	return best
}

// apply turns the mode and, in place, the nodes of a search on the reweighed rows into those of the rows themselves.
func (f noisyFit) apply(mode *Conditional, nodes []posterior.Component) posterior.Conditional {
	if f.noise == nil {
		return mode
	}
	p := slices.Sorted(slices.Values(f.noise.Precisions(f.sample.Slice(0, min(f.sample.Len(), screeningRows)).X, new(rows.Scratch))))
	names, tail := f.noise.Model.Inputs(), len(p)/50
	if last := len(names) - 1; last > 0 {
		names = []string{strings.Join(names[:last], ", "), names[last]}
	}
	mode.report.Notef("the noise varies with %s, from about %.2g to %.2g times likelihood.scale; '; scale ~ 1' after the formula keeps it constant",
		strings.Join(names, " and "), 1/math.Sqrt(p[len(p)-1-tail]), 1/math.Sqrt(p[tail]))
	mode.report.IsLowerBound = false
	shared := &noiseRecord{varyingNoise: f.noise, Offset: f.offset, Seen: f.seen}
	for k, node := range nodes {
		nodes[k].Conditional = &noisy{node.Conditional.(*Conditional), shared}
	}
	return &noisy{mode, shared}
}
