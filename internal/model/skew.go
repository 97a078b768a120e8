package model

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// skews mend the intervals of the coefficients whose shapes a few Gaussians cannot all follow. Such a coefficient's quantile at
// the normal score s is the mixture's at s plus a shift, which is interpolated between knots.
type skews struct {
	slots  []int32      // rising
	shifts dense.Matrix // a row for each
}

const skewKnots, skewStep = 11, 0.5

func knotScore(k int) float64 { return skewStep * float64(k-skewKnots/2) }

// measureSkews compares the mixture with draws of the state, which may have any origin and are worth so many independent ones. The
// cut points that are learned end each row.
func (t *Table) measureSkews(ctx context.Context, draws dense.Matrix, effective float64) (s skews) {
	ops, d, n := dense.On(ctx), len(t.nodes[0].Mean), draws.Rows
	values, width := dense.Recycled(n, t.population), len(stateOf(t.nodes[0]))
	defer memory.Recycle(values.Data)
	ops.Chunks(n, 4*width, func(lo, hi int) {
		state := make([]float64, width)
		for i := lo; i < hi; i++ {
			copy(state, draws.Row(i)[:d])
			copy(state[width-(draws.Cols-d):], draws.Row(i)[d:])
			t.apply(values.Row(i), state, 0)
		}
	})
	shifts, isSkewed := dense.New(t.population, skewKnots), make([]bool, t.population)
	ops.Chunks(t.population, n, func(lo, hi int) {
		scratch := rows.BorrowScratch()
		defer scratch.Release()
		lines := scratch.Matrix(hi-lo, n)
		lines.CopyFrom(values.View(0, lo, n, hi-lo).T())
		for i := lo; i < hi; i++ {
			isSkewed[i] = fillShifts(shifts.Row(i), lines.Row(i-lo), t.mixtureOf(i), effective)
		}
	})
	var kept []float64
	for i, is := range isSkewed {
		if is {
			s.slots, kept = append(s.slots, int32(i)), append(kept, shifts.Row(i)...)
		}
	}
	s.shifts = dense.ByRow(len(s.slots), skewKnots, kept)
	return s
}

// fillShifts takes the draws' shape, at the mixture's mean and deviation, and overwrites them. The shifts are shrunk by their
// noise, as James and Stein's estimate is, and it reports whether any are left.
func fillShifts(shifts, draws []float64, mixture site.Predictive, effective float64) bool {
	const noiseAllowed = 2
	mean, sd := mixture.LatentMoments()
	quantiles, ok := standardQuantiles(draws)
	if !ok || !(sd > 0) {
		return false
	}
	excess := 0.0
	for k, x := range quantiles {
		below, score := 0.0, knotScore(k)
		for _, c := range mixture.Components {
			below += c.Weight * distuv.UnitNormal.CDF((mean+sd*x-c.Mean)/math.Sqrt(c.Variance))
		}
		shifts[k] = distuv.UnitNormal.Quantile(min(max(below, 1e-9), 1-1e-9)) - score
		p := distuv.UnitNormal.CDF(score)
		excess += math.Pow(shifts[k]*distuv.UnitNormal.Prob(score), 2) * effective / (p * (1 - p)) / skewKnots
	}
	simd.Scale(shifts, 1-noiseAllowed/excess, shifts)
	return excess > noiseAllowed
}

// standardQuantiles returns those at the knots, in deviations from the mean, from a histogram. It overwrites the draws.
func standardQuantiles(draws []float64) (quantiles [skewKnots]float64, ok bool) {
	const reach, binsEach = 6, 32 // deviations, and bins in each
	n := float64(len(draws))
	simd.Affine(draws, 1, draws, -simd.Sum(draws)/n)
	unit := binsEach / math.Sqrt(simd.Dot(draws, draws)/n)
	if !(unit < math.Inf(1)) {
		return quantiles, false
	}
	var counts [2*reach*binsEach + 1]int32
	simd.Affine(draws, unit, draws, reach*binsEach)
	simd.Clamp(draws, draws, 0, 2*reach*binsEach)
	for _, x := range draws {
		counts[int(x)]++
	}
	bin, below := 0, 0.0
	for k := range quantiles {
		wanted := n * distuv.UnitNormal.CDF(knotScore(k))
		for ; below+float64(counts[bin]) < wanted; bin++ {
			below += float64(counts[bin])
		}
		quantiles[k] = (float64(bin)+(wanted-below)/float64(counts[bin]))/binsEach - reach
	}
	return quantiles, true
}

// interval returns a slot's central one, given its mixture.
func (s skews) interval(slot int, mixture site.Predictive, level float64) (lower, upper float64) {
	at, isSkewed := slices.BinarySearch(s.slots, int32(slot))
	if !isSkewed {
		return mixture.LatentInterval(level)
	}
	quantile := func(score float64) float64 {
		place := min(max(score/skewStep+skewKnots/2, 0), skewKnots-1)
		k, shifts := min(int(place), skewKnots-2), s.shifts.Row(at)
		return mixture.LatentQuantile(distuv.UnitNormal.CDF(score + shifts[k] + (place-float64(k))*(shifts[k+1]-shifts[k])))
	}
	z := distuv.UnitNormal.Quantile((1 + level) / 2)
	return quantile(-z), quantile(z)
}

func (s skews) store(b *modelfile.Bundle) {
	if s.slots != nil {
		b.PutInts("slots", s.slots)
		b.PutMatrix("shifts", s.shifts)
	}
}

func restoreSkews(b *modelfile.Bundle) (s skews) {
	if b.Has("slots") {
		s.slots = b.Ints("slots", modelfile.Any, math.MaxInt32)
		s.shifts = b.Matrix("shifts", len(s.slots), skewKnots)
		b.Require(!math.IsNaN(0*simd.Sum(s.shifts.Data)), "the shapes of its coefficients are damaged")
	}
	return s
}
