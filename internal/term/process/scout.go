package process

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/vecchia"
	"github.com/vgauss/vgauss/internal/warp"
	"github.com/vgauss/vgauss/site"
)

// A pilot's few hundred rows lie too far apart to show a field's detail. A scout sees it for little more: it is a regression
// on a few thousand of Vecchia's conditionals, whose parents are found among all rows. It chooses the kernel again,
// and says whether inducing inputs can hold the field.

const scoutedPoints = 6000

func (o Options) choosesKernel() bool { return o.Kernel == "" && !o.Optimize && o.Warp != nil }

// learnBest is learnFrom by the best way that is open: exact, with inducing inputs, or by nearest neighbours.
func (s *search) learnBest(start setting) (optimum, error) {
	scouted := s.scouted
	if scouted.function == nil {
		return s.learnFrom(start)
	}
	near := s.handedOver(scouted.setting, start)
	near.kernel = near.kernel.In(kernel.Domain{Units: s.Units, Custom: s.Custom})
	switch {
	case s.Nearest > 0:
		return s.learnNeighbours(near)
	case s.size == 0:
		near.near = nil
		return s.learnFrom(near)
	case s.outrunsInducing(scouted):
		return s.learnNeighbours(near)
	}
	best, err := s.learnFrom(start)
	if err != nil || !s.gaussian() {
		return best, err
	}
	better, err := s.predictsBetter(scouted, best)
	if better {
		return s.learnNeighbours(near)
	}
	return best, err
}

// needsScout reports whether a nearest-neighbour fit is asked for or could be the best, or an exact regression on a field has
// many more rows than its pilot saw.
func (s *search) needsScout(start setting, warps warp.Set) bool {
	_, isLocal := s.source.(*rows.Local)
	k, d := start.kernel, len(s.Units.Columns)
	switch {
	case s.Nearest > 0:
		return true
	case !isLocal || s.Inducing > 0 || outputs(s.Site) > 1 || start.priors != nil || k.IsCustom() || k.HasPeriod() || s.Exact && s.size > 0:
		return false
	case s.size == 0:
		return s.gaussian() && s.isSpatial() && s.choosesKernel() && s.rows() > s.pilotRows(usualPilot)
	case d <= 3:
		return true
	case !s.gaussian(): // the knots' precision would fill in
		return false
	}
	// Finding the neighbours of every row must cost no more than a few evaluations with inducing inputs.
	const evaluations = 10
	distances := vecchia.SearchWork(byRow(warps.Apply(s.localRows()).X), k.Metric(d), 2*s.nearestFor(start))
	return float64(s.rows())*distances*float64(cost.Entry+columnWork*d) < evaluations*s.shapeOf(start).with(s.size).evaluation().Work
}

// scout is the state of that regression.
type scout struct {
	*search
	data   *rows.Block // all rows, or their stand-ins
	domain kernel.Domain
}

// sendScout runs one if that is needed, on the rows under the pilot's warps, and returns the warps to keep.
func (s *search) sendScout(start setting, warps warp.Set) (_ warp.Set, err error) {
	if !s.needsScout(start, warps) {
		return warps, nil
	}
	c := scout{search: s, data: warps.Apply(s.localRows())}
	if !s.gaussian() {
		c.data = workingRows(c.data, start.site)
		start = start.standingIn(c.data)
		start.noisePrior = nil
	}
	c.domain = kernel.Domain{Units: s.Units, Amplitude: start.spread, Spread: bulkSpreads(warps.Apply(s.sample), s.Units)}
	s.scouted, err = c.run(start)
	if err == nil && warps.Target != nil && s.isSpatial() {
		s.scouted, warps.Target, err = c.withoutWarp(s.scouted, warps.Target)
	}
	if errors.Is(err, errStart) && s.Nearest == 0 {
		s.scouted, err = optimum{}, nil
	}
	return warps, err
}

func (c scout) run(start setting) (best optimum, err error) {
	if text, sloped := strings.CutSuffix(start.kernel.Text, trendTerm); sloped && c.choosesKernel() { // it is weighed again below
		start = start.rewritten(text, c.domain)
	}
	if best, err = c.fit(c.arranged(start)); err != nil {
		return best, err
	}
	if best, err = c.rearranged(best); err != nil || !c.choosesKernel() || len(start.kernel.Root.Operands) > 0 {
		return best, err
	}
	best, err = c.withBestFamily(best)
	if err == nil && c.isSpatial() {
		short := best.shift(kernel.Lengthscale, 0.3).shift(kernel.Amplitude, 0.6)
		if best, _, err = c.rival(best, short.rewritten(best.kernel.Text+longRangeTerm, c.domain)); err == nil {
			best, _, err = c.rival(best, best.rewritten(best.kernel.Text+trendTerm, c.domain))
		}
	}
	if err != nil {
		return best, err
	}
	return c.rearranged(best)
}

// arranged returns h with the points in its own metric. The conditionals are the first, which tell of long distances, and
// an even share of the others.
func (c scout) arranged(h setting) setting {
	points := arrange(c.ctx, h, c.data, h.kernel.Metric(len(c.Units.Columns)))
	const first = scoutedPoints / 3
	every := max((points.Len()-first)/(scoutedPoints-first), 1)
	h.near = &neighbourhood{points: points, nearest: cmp.Or(c.Nearest, c.nearestFor(h))}
	h.near.graph = points.Graph(c.ctx, min(h.near.nearest, usualNearest+4), func(point int) bool { return point < first || point%every == 0 })
	return h
}

// rearranged fits again if the neighbours no longer suit the length-scales.
func (c scout) rearranged(from optimum) (optimum, error) {
	if from.metricHasMoved() {
		return c.fit(c.arranged(from.setting))
	}
	return from, nil
}

func (c scout) fit(start setting) (optimum, error) {
	if err := c.ctx.Err(); err != nil {
		return optimum{}, err
	}
	e := effort{stage: "comparing kernels", tolerance: 0.5, iterations: min(c.iterations(30), 30)}
	return c.maximize(newNeighbourRegression(start.near, c.data), start, e)
}

// rival returns the fit from start if it has more evidence than best, and otherwise best.
func (c scout) rival(best optimum, start setting) (winner optimum, won bool, err error) {
	other, err := c.fit(start)
	if err == nil && other.marginalEvidence() > best.marginalEvidence() {
		return other, true, nil
	}
	if errors.Is(err, errStart) {
		err = nil
	}
	return best, false, err
}

var smoothestFirst = []string{"se", "matern52", "matern32", "matern12"}

// withBestFamily makes the kernel rougher while the evidence rises, or else smoother.
func (c scout) withBestFamily(best optimum) (optimum, error) {
	first := slices.Index(smoothestFirst, best.kernel.Root.Family)
	for _, step := range []int{1, -1} {
		for at, won := first+step, true; won && at >= 0 && at < len(smoothestFirst); at += step {
			start := best.shift(kernel.Lengthscale, math.Pow(1.4, float64(step))) // about the same function
			start.kernel = start.kernel.Renamed(smoothestFirst[at-step], smoothestFirst[at], c.domain)
			var err error
			if best, won, err = c.rival(best, start); err != nil {
				return best, err
			}
		}
		if best.kernel.Root.Family != smoothestFirst[first] {
			break
		}
	}
	return best, nil
}

// withoutWarp drops the target's warp unless it also suits the differences between near rows, which most of the evidence is
// about. So here the conditionals are an even share of all.
func (c scout) withoutWarp(from optimum, w *warp.Warp) (optimum, *warp.Warp, error) {
	start, plain, points := from.setting, c, from.near.points
	every := max(points.Len()/scoutedPoints, 1)
	start.near = &neighbourhood{points: points, nearest: from.near.nearest}
	start.near.graph = points.Graph(c.ctx, from.near.graph.Nearest, func(point int) bool { return point%every == 0 })
	warped, err := c.fit(start)
	if err != nil {
		return from, w, err
	}
	unwarped := *c.data
	unwarped.Y, plain.data = c.localRows().Y, &unwarped
	rival, err := plain.fit(warped.setting)
	if err != nil {
		return from, w, err
	}
	var summed rows.Block
	for i, point := range points.Place {
		if int(point)%every == 0 {
			summed.Y, summed.Weight = append(summed.Y, unwarped.Y[i]), append(summed.Weight, at(unwarped.Weight, i, 1))
		}
	}
	if rival.mode.Score > warped.mode.Score+w.LogJacobian(&summed)+warpLogPrior(w) {
		return rival, nil, nil
	}
	return warped, w, nil
}

// handedOver returns the start of the fit itself, given the scout's result and the pilot's.
func (s *search) handedOver(scouted, start setting) setting {
	if s.gaussian() {
		return scouted
	}
	start.kernel, start.learned, start.near = scouted.kernel, scouted.learned, scouted.near
	if start.site.Traits().Target == site.Binary {
		return start.capped(50)
	}
	return start
}

// outrunsInducing reports whether a field has detail that inducing inputs would clearly miss, however they were placed.
// In a few dimensions, half as many again that are evenly spread do at least as well as that. A new row's error then has the
// variance of its noise and of what they leave out, and by neighbours that of its noise and of their prediction.
func (s *search) outrunsInducing(scouted optimum) bool {
	const decisive = 10 // nats
	points, h, ops := scouted.near.points, scouted.setting, dense.On(s.ctx)
	if points.X.Cols > 3 || points.Len() <= s.size {
		return false
	}
	h.inducing = points.X.View(0, 0, min(3*s.size/2, 3*points.Len()/4), points.X.Cols)
	b, ok := newBasis(ops, h)
	if !ok {
		return false
	}
	probe, scratch := s.sample.Slice(0, min(s.sample.Len(), rows.BlockRows)), new(rows.Scratch)
	x, unknown := byRow(probe.X), make([]float64, probe.Len())
	if s.gaussian() { // otherwise the knots draw on all rows, as inducing inputs do
		scouted.function.cavities(probe, scratch.Floats(probe.Len()), unknown, scratch)
	}
	_, missed := b.features(ops, x, scratch)
	var gains []float64
	for i, v := range missed {
		if noise := unitNoise(h, probe, i); points.Locate(x.Row(i)) >= h.inducing.Rows {
			gains = append(gains, math.Log((noise+v)/(noise+unknown[i]))/2)
		}
	}
	return stat.Mean(gains, nil)*float64(s.rows()) > decisive
}

// predictsBetter reports whether one regression gives the rows of a sample a higher density than another, each row left out
// in turn.
func (s *search) predictsBetter(one, other optimum) (bool, error) {
	n := s.sample.Len()
	gains, mean, variance := make([]float64, n), make([]float64, n), make([]float64, n)
	for k, fit := range []optimum{one, other} {
		if err := s.conditional(fit).Cavities(s.ctx, s.sample, mean, variance); err != nil {
			return false, err
		}
		for i, y := range s.sample.Y {
			total := variance[i] + unitNoise(fit.setting, s.sample, i)
			gains[i] += float64(2*k-1) * (math.Log(total) + (y-mean[i])*(y-mean[i])/total)
		}
	}
	return simd.Sum(slices.DeleteFunc(gains, math.IsNaN)) > 0, nil
}
