package solve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
)

// riskSets is Cox's partial likelihood, with Efron's handling of ties: each event is a step s, whose risk set has lost
// the share φₛ of the rows that fail at that time. With rᵢ = exp mᵢ, their sum Rₛ over the set, and the means h̄ₛ and
// v̄ₛ of the rows and their variances under those weights,
//
//	E log Σ exp fᵢ ≈ log Rₛ + ½·(v̄ₛ − h̄ₛᵀ·S·h̄ₛ),
//
// to second order in the spread of f within the set. All are running sums in time order. The partial likelihood leaves
// the level of f open, so its mean over the events is held at 0, with the variance 1/events that a baseline's level has.
type riskSets struct {
	block   *rows.Block // in time order, with events before the rows censored at the same time
	source  *rows.Local // of block, whose Y, Limit and Extra take each row's mean or slope, variance and curvature
	times   []float64
	failed  []float64 // the weight of each row that does, and otherwise 0
	entries []int32   // the rows that enter late, in that order
	ties    []tie
	events  float64   // their weight
	centre  []float64 // their mean row

	risk, scale, weight []float64    // by row, and Rₛ and the weight of each step
	within              []float64    // v̄ₛ
	means, spread       dense.Matrix // h̄ₛ, and S·h̄ₛ
	shift               float64      // the logarithm of the unit of risk
}

// tie is the rows [from, to) that fail at one time, and its steps.
type tie struct{ from, to, step, steps int }

// ErrNoEvents says that there is nothing for a partial likelihood to compare.
var ErrNoEvents = errors.New("cox needs at least one event after time 0")

func newRiskSets(ctx context.Context, source rows.Source) (*riskSets, error) {
	local, ok := source.(*rows.Local)
	if !ok {
		return nil, errors.New("cox needs all the rows in one process: use --likelihood weibull")
	}
	b := inTimeOrder(ctx, local.Whole())
	n, d := b.X.Dims()
	r := &riskSets{block: b, times: b.Y, centre: make([]float64, d), risk: make([]float64, n)}
	failed := make([]float64, n)
	for from := 0; from < n; from++ {
		to, total := from, 0.0
		for ; to < n && b.Y[to] == b.Y[from] && entry(b.Limit, to, b.Y[to]) == b.Y[to]; to++ {
			failed[to] = entry(b.Weight, to, 1)
			total += failed[to]
		}
		if to > from { // a row of weight 2 is two tied rows
			const mostCopies = 100
			steps := max(to-from, int(min(math.Round(total), float64(mostCopies*(to-from)))))
			r.ties, r.events = append(r.ties, tie{from, to, len(r.weight), steps}), r.events+total
			for range steps {
				r.weight = append(r.weight, total/float64(steps))
			}
			from = to - 1
		}
	}
	if len(r.ties) == 0 || b.Y[r.ties[len(r.ties)-1].from] == 0 {
		return nil, ErrNoEvents
	}
	steps := len(r.weight)
	if need := 8 * float64(d) * float64(2*steps+12*d); need > memory.Limit() {
		return nil, fmt.Errorf("cox with %d coefficients and %d events needs about %s of memory: use --likelihood weibull", d, steps, memory.Format(need))
	}
	rows.AddMulT(r.centre, b.X, failed)
	simd.Scale(r.centre, 1/r.events, r.centre)
	for i, at := range b.Entry {
		if at >= r.times[0] {
			r.entries = append(r.entries, int32(i))
		}
	}
	slices.SortStableFunc(r.entries, func(i, j int32) int { return cmp.Compare(b.Entry[i], b.Entry[j]) })
	r.scale, r.means, r.spread = make([]float64, steps), dense.New(steps, d), dense.New(steps, d)
	b.Y, b.Limit, b.Extra, r.failed = make([]float64, n), make([]float64, n), make([]float64, n), failed
	r.within, r.source = make([]float64, steps), rows.NewLocal(b)
	return r, nil
}

// inTimeOrder returns a sorted copy of b.
func inTimeOrder(ctx context.Context, b *rows.Block) *rows.Block {
	type key struct {
		time uint64 // its bits, which rise as it does, and then 1 if the row is censored
		row  int
	}
	n, d := b.X.Dims()
	keys := make([]key, n)
	for i, y := range b.Y {
		if keys[i] = (key{math.Float64bits(y) << 1, i}); entry(b.Limit, i, y) != y {
			keys[i].time++
		}
	}
	slices.SortFunc(keys, func(a, b key) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return a.row - b.row
	})
	pick := func(values []float64) (picked []float64) {
		if values != nil {
			picked = make([]float64, n)
			for i, k := range keys {
				picked[i] = values[k.row]
			}
		}
		return picked
	}
	sorted := &rows.Block{Y: pick(b.Y), Weight: pick(b.Weight), Offset: pick(b.Offset), Limit: pick(b.Limit), Entry: pick(b.Entry)}
	if h, isSparse := b.X.(*rows.Sparse); isSparse {
		x := &rows.Sparse{Cols: d, Starts: []int{0}}
		for _, k := range keys {
			index, values := h.Row(k.row)
			x.Index, x.Values = append(x.Index, index...), append(x.Values, values...)
			x.Starts = append(x.Starts, len(x.Index))
		}
		sorted.X = x
		return sorted
	}
	x, h, places := dense.New(n, d), rows.AsDense(b.X), make([]int, n)
	for i, k := range keys {
		places[k.row] = i
	}
	dense.On(ctx).For((n+rows.BlockRows-1)/rows.BlockRows, 20*n*d, func(_, block int) {
		for i := block * rows.BlockRows; i < min(n, (block+1)*rows.BlockRows); i++ {
			for j, row := 0, x.Row(places[i]); j < d; j++ {
				row[j] = h.At(i, j)
			}
		}
	})
	sorted.X = rows.Dense{Matrix: x}
	return sorted
}

// add adds factor·hᵢ to dst.
func (r *riskSets) add(dst []float64, i int, factor float64) {
	if h, isDense := r.block.X.(rows.Dense); isDense {
		simd.Axpy(dst, factor, h.Row(i))
	} else {
		r.block.X.AddRow(dst, i, factor)
	}
}

func (r *riskSets) dot(i int, x []float64) (sum float64) {
	if h, isDense := r.block.X.(rows.Dense); isDense {
		return simd.Dot(h.Row(i), x)
	}
	index, values := r.block.X.(*rows.Sparse).Row(i)
	for e, j := range index {
		sum += values[e] * x[j]
	}
	return sum
}

// weigh finds the risks and the risk sets at a state, and returns the rows' marginals.
func (r *riskSets) weigh(ctx context.Context, s *primalState) (mean, variance []float64, err error) {
	b := r.block
	mean, variance = b.Y, b.Limit
	err = r.source.Each(ctx, func(_ int, part *rows.Block, scratch *rows.Scratch) {
		rows.Mul(part.Y, part.X, s.mean)
		s.cov.Variances(part.Limit, part.X, scratch)
	})
	if b.Offset != nil {
		simd.Add(mean, mean, b.Offset)
	}
	r.shift = slices.Max(mean)
	if simd.ExpAffine(r.risk, 1, mean, -r.shift); b.Weight != nil {
		simd.Mul(r.risk, r.risk, b.Weight)
	}
	r.sweepBack(variance)
	return mean, variance, err
}

// sum returns what a sitePass would, in a dense layout.
func (r *riskSets) sum(ctx context.Context, l layout, s *primalState) (sums, error) {
	ops, b, d := dense.On(ctx), r.block, len(s.mean)
	mean, variance, err := r.weigh(ctx, s)
	if err != nil {
		return sums{}, err
	}
	value := simd.Dot(mean, r.failed) - r.events*r.shift
	ops.Gemm(1, r.means, explicit(s.cov), 0, r.spread)
	logs := make([]float64, len(r.scale))
	simd.Log(logs, r.scale)
	between := r.sweepOn(variance)
	value += (between-simd.Dot(r.within, r.weight))/2 - simd.Dot(logs, r.weight)

	reply, err := r.source.Sum(ctx, &gatherPass{l, d})
	if err != nil {
		return sums{}, err
	}
	out, pulled := viewSums(reply, l.planeSize(), d), make([]float64, d)
	gram, level := dense.ByRow(d, d, out.gram), simd.Dot(r.centre, s.mean)
	ops.SyrkWeighted(-1, r.means.T(), r.weight, 1, gram)
	ops.Syrk(r.events, rows.Vector(r.centre), 1, gram)
	s.cov.Mul(pulled, r.centre)
	held := r.events * simd.Dot(pulled, r.centre)
	simd.Axpy(out.slope, -r.events*level, r.centre)
	out.totals[totalValue] = value - (r.events*level*level+held-math.Log(r.events))/2
	out.totals[totalTrace] = simd.Dot(b.Extra, variance) - between + held
	return out, nil
}

// sweepBack fills each step's Rₛ, v̄ₛ and h̄ₛ, from the last time to the first.
func (r *riskSets) sweepBack(variance []float64) {
	d, next, leaving := r.means.Cols, len(r.risk), len(r.entries)
	sum, tied, total, wide := make([]float64, d), make([]float64, d), 0.0, 0.0
	for _, t := range slices.Backward(r.ties) {
		for ; next > t.from; next-- {
			r.add(sum, next-1, r.risk[next-1])
			total, wide = total+r.risk[next-1], wide+r.risk[next-1]*variance[next-1]
		}
		for ; leaving > 0 && r.block.Entry[r.entries[leaving-1]] >= r.times[t.from]; leaving-- {
			i := int(r.entries[leaving-1])
			r.add(sum, i, -r.risk[i])
			total, wide = total-r.risk[i], wide-r.risk[i]*variance[i]
		}
		r.scale[t.step], r.within[t.step] = total, wide/total
		if simd.Scale(r.means.Row(t.step), 1/total, sum); t.steps == 1 {
			continue
		}
		clear(tied)
		for i := t.from; i < t.to; i++ {
			r.add(tied, i, r.risk[i])
		}
		lost, lostWide := simd.Sum(r.risk[t.from:t.to]), simd.Dot(r.risk[t.from:t.to], variance[t.from:t.to])
		for k := 1; k < t.steps; k++ {
			share, s := float64(k)/float64(t.steps), t.step+k
			r.scale[s] = total - share*lost
			r.within[s] = (wide - share*lostWide) / r.scale[s]
			simd.Scale(r.means.Row(s), 1/r.scale[s], sum)
			simd.Axpy(r.means.Row(s), -share/r.scale[s], tied)
		}
	}
}

// exposure is a running sum over steps of 1/Rₛ, alone and times h̄ₛᵀ·S·h̄ₛ − v̄ₛ/2 and S·h̄ₛ.
type exposure struct {
	hazard, level float64
	pull          []float64
}

func (e *exposure) add(rate, level float64, spread []float64) {
	e.hazard, e.level = e.hazard+rate, e.level+rate*level
	simd.Axpy(e.pull, rate, spread)
}

// sweepOn sets each row's curvature to rᵢ·Σ 1/Rₛ over the steps at which it is at risk, and its slope to its events less
// rᵢ·Σ (1 + (vᵢ − v̄ₛ)/2 − (hᵢ − h̄ₛ)ᵀ·S·h̄ₛ)/Rₛ. It returns Σ h̄ₛᵀ·S·h̄ₛ.
func (r *riskSets) sweepOn(variance []float64) (between float64) {
	slope, lambda, next, entering := r.block.Y, r.block.Extra, 0, 0
	all, spared := exposure{pull: make([]float64, r.means.Cols)}, exposure{pull: make([]float64, r.means.Cols)}
	clear(lambda)
	copy(slope, r.failed)
	expose := func(i int, sign float64, e *exposure) {
		risk := sign * r.risk[i]
		lambda[i] += risk * e.hazard
		slope[i] -= risk * (e.hazard*(1+variance[i]/2) + e.level - r.dot(i, e.pull))
	}
	reach := func(row int, time float64) { // the rows that leave or enter before it
		for ; next < row; next++ {
			expose(next, 1, &all)
		}
		for ; entering < len(r.entries) && r.block.Entry[r.entries[entering]] < time; entering++ {
			expose(int(r.entries[entering]), -1, &all)
		}
	}
	for _, t := range r.ties {
		reach(t.from, r.times[t.from])
		for k := range t.steps {
			s := t.step + k
			square, rate := simd.Dot(r.means.Row(s), r.spread.Row(s)), r.weight[s]/r.scale[s]
			between += r.weight[s] * square
			if all.add(rate, square-r.within[s]/2, r.spread.Row(s)); k > 0 {
				spared.add(rate*float64(k)/float64(t.steps), square-r.within[s]/2, r.spread.Row(s))
			}
		}
		if t.steps > 1 {
			for i := t.from; i < t.to; i++ {
				expose(i, -1, &spared)
			}
			clear(spared.pull)
			spared.hazard, spared.level = 0, 0
		}
	}
	reach(len(lambda), math.Inf(1))
	return between
}

// gatherPass sums Hᵀa and Hᵀ·diag(λ)·H, for the a in Y and the λ in Extra.
type gatherPass struct {
	layout  layout
	columns int
}

func (p *gatherPass) Size() int { return sumsSize(p.layout.planeSize(), p.columns, 0) }

func (p *gatherPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	out := viewSums(reply, p.layout.planeSize(), p.columns)
	rows.AddMulT(out.slope, b.X, b.Y)
	p.layout.locate(b.X, scratch).addGram(out.gram, b.Extra)
}

// baseline returns the site with the cumulative hazard of the last sum, at about √events times that have equal numbers
// of events between them. Each piece then has a rate that one row hardly moves.
func (r *riskSets) baseline() (site.Site, error) {
	const mostPieces = 200
	var b site.Baseline
	each := r.events / min(math.Ceil(math.Sqrt(r.events)), mostPieces)
	cumulative, variance, seen := 0.0, 0.0, 0.0
	for k, t := range r.ties {
		for s := t.step; s < t.step+t.steps; s++ {
			cumulative, variance, seen = cumulative+r.weight[s]/r.scale[s], variance+r.weight[s]/r.scale[s]/r.scale[s], seen+r.weight[s]
		}
		if time := r.times[t.from]; time > 0 && (seen >= each*float64(len(b.Times)+1) && r.events-seen >= each/2 || k == len(r.ties)-1) {
			b.Times, b.Cumulative = append(b.Times, time), append(b.Cumulative, cumulative*math.Exp(-r.shift))
			b.Variance = append(b.Variance, max(variance/(cumulative*cumulative)-1/r.events, 0))
		}
	}
	return site.Cox(b)
}

// newCox returns the system of a partial likelihood, whose risk sets link all the coefficients.
func (m *model) newCox(ctx context.Context, size covar.Size, options *Options) (system, error) {
	if (options.Form != covar.Auto{} && options.Form != covar.Full{}) || len(m.terms) > 1 {
		return nil, spec.Errorf("cox needs the full covariance, and takes no further terms")
	}
	options.Form, m.cost = covar.Full{}, size.Dense().Times(3)
	risks, err := newRiskSets(ctx, m.terms[0].Source)
	if err != nil {
		return nil, err
	}
	p := newPrimal(dense.On(ctx), m, &denseLayout{Columns: m.d, Outputs: 1, form: options.Form})
	p.risks = risks
	return p, nil
}

// setBaseline gives the model's site the baseline hazard of a state.
func (p *primal) setBaseline(ctx context.Context, s *primalState) (err error) {
	if _, _, err = p.risks.weigh(ctx, s); err == nil {
		p.model.terms[0].Site, err = p.risks.baseline()
	}
	return err
}
