package solve

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
)

// partial is Cox's partial likelihood. With rᵢ = exp mᵢ, their sum Rₛ over the risk set of step s, and the means h̄ₛ and
// v̄ₛ of the rows and their variances under those weights,
//
//	E log Σ exp fᵢ ≈ log Rₛ + ½·(v̄ₛ − h̄ₛᵀ·S·h̄ₛ),
//
// to second order in the spread of f within the set. The partial likelihood leaves the level of f open, so its mean over
// the events is held at 0, with the variance 1/events that a baseline's level has.
//
// The h̄ₛ link all the coefficients. Under a sparse precision they are left out: rᵢ is exp(mᵢ + vᵢ/2), and log Rₛ is a
// bound. That takes the baseline's shape as known, which [partial.stretch] then makes up for.
type partial struct {
	*riskSets
	linked  bool
	leading int       // the columns before the groups
	centre  []float64 // the mean row of the events
	shift   float64   // the logarithm of the unit of risk

	mean, variance, risk, lambda, slope, perRow []float64
	total, within, rate, perStep                []float64    // Rₛ, v̄ₛ, and the step's weight over Rₛ
	later, earlier                              dense.Matrix // for each run, the sums that other runs of its stratum carry in
}

// newCox returns the system of a partial likelihood.
func (m *model) newCox(ctx context.Context, size covar.Size, options *Options) (system, error) {
	const columnsEach = 10 // stratum, for the baselines' levels to tell little of the scales
	if (options.Form != covar.Auto{} && options.Form != covar.Full{}) || len(m.terms) > 1 {
		return nil, spec.Errorf("cox needs the full covariance, and takes no further terms")
	}
	local, ok := m.terms[0].Source.(*rows.Local)
	if !ok {
		return nil, errors.New("cox needs all the rows in one process, to sort them by time: use --likelihood weibull")
	}
	sets, err := newRiskSets(ctx, local.Whole())
	if err != nil {
		return nil, err
	}
	const evaluations = 400 // of a search for the scales of groups
	d := float64(m.d)
	full := size.Dense()
	full.Work += 1.5 * d * d * float64(len(sets.weight))
	var s system
	if options.Leading > 0 && columnsEach*len(sets.strata) < m.d && evaluations*full.Work > cost.Budget {
		options.Form = covar.Full{}
		if s, err = m.trySparse(ctx, options, full, full); err != nil {
			return nil, err
		}
	}
	p, isSparse := s.(*primal)
	if !isSparse {
		if need := 8 * d * d * (12 + coxStripes); need > memory.Limit() {
			return nil, fmt.Errorf("cox with %d coefficients needs about %s of memory: use --likelihood weibull", m.d, memory.Format(need))
		}
		options.Form, m.cost = covar.Full{}, full
		p = newPrimal(dense.On(ctx), m, &denseLayout{Columns: m.d, Outputs: 1, form: options.Form})
	}
	p.risks = newPartial(sets, !isSparse)
	p.risks.leading = options.Leading
	return p, nil
}

func newPartial(sets *riskSets, linked bool) *partial {
	n, d := sets.block.X.Dims()
	p := &partial{riskSets: sets, linked: linked, centre: make([]float64, d)}
	for _, line := range []*[]float64{&p.mean, &p.variance, &p.risk, &p.lambda, &p.slope, &p.perRow} {
		*line = make([]float64, n)
	}
	for _, line := range []*[]float64{&p.total, &p.within, &p.rate, &p.perStep} {
		*line = make([]float64, len(sets.weight))
	}
	if linked {
		p.later, p.earlier = dense.New(len(sets.runs), d), dense.New(len(sets.runs), d)
	}
	rows.AddMulT(p.centre, sets.block.X, sets.failed)
	simd.Scale(p.centre, 1/sets.events, p.centre)
	if offset := sets.block.Offset; offset != nil {
		p.shift = simd.Dot(offset, sets.failed) / sets.events
	}
	return p
}

const coxStripes = 16

// sumRuns returns the sum of what add gives each run, in an order that does not depend on the threads.
func (p *partial) sumRuns(ctx context.Context, size int, add func(reply []float64, k int, x rows.Matrix, scratch *rows.Scratch)) []float64 {
	stripes := min(coxStripes, 1+len(p.risk)/(4*rows.BlockRows))
	replies := dense.New(stripes, size+16) // which keeps two threads out of one cache line
	parallel.For(parallel.Threads(ctx), stripes, func(_, stripe int) {
		scratch := rows.BorrowScratch()
		defer scratch.Release()
		for k := stripe * len(p.runs) / stripes; k < (stripe+1)*len(p.runs)/stripes && ctx.Err() == nil; k++ {
			add(replies.Row(stripe)[:size], k, p.block.X.Slice(p.runs[k].from, p.runs[k].to), scratch)
			scratch.Reset()
		}
	})
	for stripe := 1; stripe < stripes; stripe++ {
		simd.Add(replies.Row(0), replies.Row(0), replies.Row(stripe))
	}
	return replies.Row(0)[:size:size]
}

func (s timeSpan) of(values []float64) []float64 { return values[s.from:s.to] }

// weigh finds the rows' marginals and risks at a state, and Rₛ and v̄ₛ.
func (p *partial) weigh(ctx context.Context, l layout, s *primalState) {
	b, covariance := p.block, newOutputCovariance(s.cov, 1)
	p.sumRuns(ctx, 0, func(_ []float64, k int, x rows.Matrix, scratch *rows.Scratch) {
		run := p.runs[k]
		mean, variance, risk := run.of(p.mean), run.of(p.variance), run.of(p.risk)
		rows.Mul(mean, x, s.mean)
		l.locate(x, scratch).covariances(dense.ByRow(1, len(variance), variance), covariance)
		if b.Offset != nil {
			simd.Add(mean, mean, run.of(b.Offset))
		}
		copy(risk, mean)
		if !p.linked {
			simd.Axpy(risk, 0.5, variance)
		}
		simd.ExpAffine(risk, 1, risk, -p.shift)
		if b.Weight != nil {
			simd.Mul(risk, risk, run.of(b.Weight))
		}
		if p.linked {
			simd.Mul(run.of(p.perRow), risk, variance)
			clear(p.later.Row(k))
			rows.AddMulT(p.later.Row(k), x, risk)
		}
	})
	p.sumAtRisk(p.total, p.risk)
	simd.Div(p.rate, p.weight, p.total)
	if p.linked {
		p.sumAtRisk(p.within, p.perRow)
		simd.Div(p.within, p.within, p.total)
	}
}

// sum returns what a sitePass would. A row's curvature is rᵢ·Σ 1/Rₛ over the steps at which it is at risk, and its slope
// is its events less rᵢ·Σ (1 + (vᵢ − v̄ₛ)/2 − (hᵢ − h̄ₛ)ᵀ·S·h̄ₛ)/Rₛ.
func (p *partial) sum(ctx context.Context, l layout, s *primalState) (sums, error) {
	d := len(s.mean)
	p.weigh(ctx, l, s)
	simd.Log(p.perStep, p.total)
	level := simd.Dot(p.centre, s.mean)
	value := simd.Dot(p.mean, p.failed) - p.events*p.shift - simd.Dot(p.perStep, p.weight) - (p.events*level*level-math.Log(p.events))/2
	p.sumOverSteps(p.lambda, p.rate)
	simd.Mul(p.lambda, p.lambda, p.risk)
	simd.Sub(p.slope, p.failed, p.lambda)
	trace := simd.Dot(p.lambda, p.variance)

	var links []float64
	if p.linked {
		links = p.link(ctx, explicit(s.cov))
		pulled := make([]float64, d)
		s.cov.Mul(pulled, p.centre)
		excess := simd.Dot(p.perStep, p.weight) - p.events*simd.Dot(pulled, p.centre)
		value, trace = value+(excess-simd.Dot(p.within, p.weight))/2, trace-excess
		simd.Axpy(p.perStep, -0.5, p.within)
		simd.Mul(p.perStep, p.perStep, p.rate)
		p.sumOverSteps(p.mean, p.perStep)
	}
	reply := p.sumRuns(ctx, sumsSize(l.planeSize(), d, 0), func(reply []float64, k int, x rows.Matrix, scratch *rows.Scratch) {
		run, out := p.runs[k], viewSums(reply, l.planeSize(), d)
		if p.linked {
			pull := scratch.Floats(run.to - run.from)
			rows.Mul(pull, x, p.earlier.Row(k))
			simd.Add(pull, pull, run.of(p.perRow))
			simd.Sub(pull, pull, run.of(p.mean))
			simd.AddMul(run.of(p.slope), pull, run.of(p.risk))
			simd.Scale(pull, -0.5, run.of(p.variance))
			simd.AddMul(run.of(p.slope), pull, run.of(p.lambda))
		}
		rows.AddMulT(out.slope, x, run.of(p.slope))
		l.locate(x, scratch).addGram(out.gram, run.of(p.lambda))
	})
	out := viewSums(reply, l.planeSize(), d)
	if p.linked {
		simd.Sub(out.gram, out.gram, links)
		dense.On(ctx).Syrk(p.events, rows.Vector(p.centre), 1, dense.ByRow(d, d, out.gram))
	}
	simd.Axpy(out.slope, -p.events*level, p.centre)
	if math.IsNaN(value) {
		value = math.Inf(-1)
	}
	out.totals[totalValue], out.totals[totalTrace] = value, trace
	return out, ctx.Err()
}

// link returns Σ h̄ₛ·h̄ₛᵀ, and leaves h̄ₛᵀ·S·h̄ₛ in perStep. Each row's hᵢᵀ·Σ S·h̄ₛ/Rₛ is then its entry of perRow, from the
// steps of its own run, plus hᵢ times its run's row of earlier.
func (p *partial) link(ctx context.Context, covariance dense.Matrix) []float64 {
	d := covariance.Rows
	carry := make([]float64, d)
	pass := func(line []float64) { // which takes the carry, and adds itself to it
		for j, own := range line {
			line[j], carry[j] = carry[j], carry[j]+own
		}
	}
	for k := len(p.runs) - 1; k >= 0; k-- {
		if !p.runs[k].goesOn {
			clear(carry)
		}
		pass(p.later.Row(k))
	}
	links := p.sumRuns(ctx, d*d, func(reply []float64, k int, _ rows.Matrix, scratch *rows.Scratch) {
		run := p.runs[k]
		clear(p.earlier.Row(k))
		if len(run.ties) == 0 {
			clear(run.of(p.perRow))
			return
		}
		first, last := int(run.ties[0].step), run.ties[len(run.ties)-1]
		steps := int(last.step+last.steps) - first
		means, spread, work := scratch.Matrix(steps, d), scratch.Matrix(steps, d), scratch.Floats(d)
		p.meansOf(means, run, p.later.Row(k), work)
		dense.Serial.Gemm(1, means, covariance, 0, spread)
		dense.RowDots(p.perStep[first:][:steps], means, spread)
		dense.Serial.SyrkWeighted(1, means.T(), p.weight[first:][:steps], 1, dense.ByRow(d, d, reply))
		p.pullsOf(run, spread, p.earlier.Row(k), work)
	})
	clear(carry)
	for k, run := range p.runs {
		pass(p.earlier.Row(k))
		if !run.goesOn {
			clear(carry)
		}
	}
	return links
}

// meansOf fills a row of means with h̄ₛ for each step of a run, given the sum of rᵢ·hᵢ over the later ones.
func (p *partial) meansOf(means dense.Matrix, run timeSpan, sum, tied []float64) {
	h, _ := p.block.X.(rows.Dense)
	add := func(dst []float64, i int) {
		if h.Data != nil {
			simd.Axpy(dst, p.risk[i], h.Data[i*len(dst):])
		} else {
			p.block.X.AddRow(dst, i, p.risk[i])
		}
	}
	for k, next, first := len(run.ties)-1, run.to, run.ties[0].step; k >= 0; k-- {
		t := run.ties[k]
		for ; next > int(t.from); next-- {
			add(sum, next-1)
		}
		if t.steps > 1 {
			clear(tied)
			for i := t.from; i < t.to; i++ {
				add(tied, int(i))
			}
		}
		for j := range t.steps {
			line, unit := means.Row(int(t.step+j-first)), 1/p.total[t.step+j]
			simd.Scale(line, unit, sum)
			if j > 0 {
				simd.Axpy(line, -unit*float64(j)/float64(t.steps), tied)
			}
		}
	}
}

// pullsOf adds up S·h̄ₛ/Rₛ over a run in pull, and gives each row its product with the sum so far.
func (p *partial) pullsOf(run timeSpan, spread dense.Matrix, pull, spared []float64) {
	h, _ := p.block.X.(rows.Dense)
	dot := func(i int, x []float64) (sum float64) {
		if h.Data != nil {
			return simd.Dot(x, h.Data[i*len(x):])
		}
		index, values := p.block.X.(*rows.Sparse).Row(i)
		for e, j := range index {
			sum += values[e] * x[j]
		}
		return sum
	}
	next, first := run.from, run.ties[0].step
	for _, t := range run.ties {
		for ; next < int(t.from); next++ {
			p.perRow[next] = dot(next, pull)
		}
		for j := range t.steps {
			simd.Axpy(pull, p.rate[t.step+j], spread.Row(int(t.step+j-first)))
		}
		if t.steps == 1 {
			continue
		}
		copy(spared, pull)
		for j := range t.steps {
			simd.Axpy(spared, -p.rate[t.step+j]*float64(j)/float64(t.steps), spread.Row(int(t.step+j-first)))
		}
		for ; next < int(t.to); next++ {
			p.perRow[next] = dot(next, spared)
		}
	}
	for ; next < run.to; next++ {
		p.perRow[next] = dot(next, pull)
	}
}

// finishCox gives the model's site the baseline hazards of a state, and the result what a sparse precision leaves out.
func (p *primal) finishCox(ctx context.Context, s *primalState, result *Posterior) (err error) {
	p.risks.weigh(ctx, p.layout, s)
	if !p.risks.linked {
		result.Stretch = p.risks.stretch(ctx, s)
		for _, factor := range result.Stretch.Factors {
			result.Report.LogEvidence += math.Log(factor) / 2
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	p.model.terms[0].Site, err = p.risks.site()
	return err
}

// site returns the one with the baselines of the present rates.
func (p *partial) site() (site.Site, error) {
	baselines := make([]site.Baseline, len(p.strata))
	for k, stratum := range p.strata {
		baselines[k] = p.baseline(stratum)
	}
	return site.Cox(baselines...)
}

// baseline returns a stratum's cumulative hazard at about √events times that have equal numbers of events between them.
// Each piece then has a rate that one row hardly moves. A stratum with no event after time 0 is given half of one.
func (p *partial) baseline(stratum timeSpan) (b site.Baseline) {
	const mostPieces = 200
	events := simd.Sum(stratum.of(p.failed))
	each := events / min(math.Ceil(math.Sqrt(events)), mostPieces)
	cumulative, variance, seen := 0.0, 0.0, 0.0
	add := func(time float64) {
		b.Times, b.Cumulative = append(b.Times, time), append(b.Cumulative, cumulative*math.Exp(-p.shift))
		b.Variance = append(b.Variance, max(variance/(cumulative*cumulative)-1/p.events, 0))
	}
	for k, t := range stratum.ties {
		for s := t.step; s < t.step+t.steps; s++ {
			rise := p.rate[s] / (1 + p.within[s]/2)
			cumulative, variance, seen = cumulative+rise, variance+rise*rise/p.weight[s], seen+p.weight[s]
		}
		if time := p.block.Y[t.from]; time > 0 && (seen >= each*float64(len(b.Times)+1) && events-seen >= each/2 || k == len(stratum.ties)-1) {
			add(time)
		}
	}
	if b.Times == nil {
		exposure, last := simd.Dot(stratum.of(p.risk), stratum.of(p.block.Y)), p.block.Y[stratum.to-1]
		if !(exposure > 0) {
			exposure, last = 1, 1
		}
		cumulative += last / exposure / 2
		variance = 2 * cumulative * cumulative
		add(last)
	}
	return b
}
