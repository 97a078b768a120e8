package solve

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// riskSets holds rows in the order of their strata and times, so that a sum over those at risk is a running sum. Ties are
// Efron's: each event is a step, whose risk set has lost a share of the rows that fail at that time. A row that enters
// late has a copy of negative weight, censored at its entry.
type riskSets struct {
	block  *rows.Block // with events before the rows censored at the same time
	keys   []sortKey   // where each came from
	failed []float64   // the weight of each row that does, and otherwise 0
	weight []float64   // of each step
	events float64     // their total
	strata []timeSpan
	runs   []timeSpan // of about a block each, within one stratum
}

// timeSpan is the rows [from, to), which part no tie.
type timeSpan struct {
	from, to int
	ties     []tie
	goesOn   bool // the next is of the same stratum
}

// tie is the rows [from, to) that fail at one time, and its steps.
type tie struct{ from, to, step, steps int32 }

// ErrNoEvents says that there is nothing for a partial likelihood to compare.
var ErrNoEvents = errors.New("cox needs at least one event after time 0")

func newRiskSets(ctx context.Context, whole *rows.Block) (*riskSets, error) {
	b, keys := inTimeOrder(ctx, whole)
	n := b.Len()
	r, ties, last := &riskSets{block: b, keys: keys, failed: make([]float64, n), weight: make([]float64, 0, n)}, make([]tie, 0, n), 0.0
	for from := 0; from < n; {
		stratum, first := entry(b.Stratum, from, 0), len(ties)
		to, runFrom, runFirst := from, from, first
		for to < n && entry(b.Stratum, to, 0) == stratum {
			if to-runFrom >= rows.BlockRows {
				r.runs, runFrom, runFirst = append(r.runs, timeSpan{runFrom, to, ties[runFirst:], true}), to, len(ties)
			}
			if !b.Seen(to) {
				to++
				continue
			}
			t := r.addTie(to)
			ties, to, last = append(ties, t), int(t.to), max(last, b.Y[to])
		}
		r.runs = append(r.runs, timeSpan{runFrom, to, ties[runFirst:], false})
		r.strata, from = append(r.strata, timeSpan{from, to, ties[first:], false}), to
	}
	if last == 0 {
		return nil, ErrNoEvents
	}
	return r, nil
}

// addTie takes the rows that fail with the given one. A row of weight 2 is two tied rows.
func (r *riskSets) addTie(from int) tie {
	const mostCopies = 100
	b, to, total := r.block, from, 0.0
	for ; to < len(b.Y) && b.Y[to] == b.Y[from] && b.Seen(to) && entry(b.Stratum, to, 0) == entry(b.Stratum, from, 0); to++ {
		r.failed[to] = entry(b.Weight, to, 1)
		total += r.failed[to]
	}
	first, steps := len(r.weight), max(to-from, int(min(total+0.5, float64(mostCopies*(to-from)))))
	for range steps {
		r.weight = append(r.weight, total/float64(steps))
	}
	r.events += total
	return tie{int32(from), int32(to), int32(first), int32(steps)}
}

// sumAtRisk sets each step's entry of dst to the sum of the values of the rows at risk.
func (r *riskSets) sumAtRisk(dst, values []float64) {
	for _, s := range r.strata {
		sum, next := 0.0, int32(s.to)
		for k := len(s.ties) - 1; k >= 0; k-- {
			t := s.ties[k]
			for ; next > t.from; next-- {
				sum += values[next-1]
			}
			dst[t.step] = sum
			if t.steps > 1 {
				lost := simd.Sum(values[t.from:t.to]) / float64(t.steps)
				for j := range t.steps {
					dst[t.step+j] = sum - float64(j)*lost
				}
			}
		}
	}
}

// sumOverSteps is the transpose of that: it sets each row's entry of dst to the sum of the values of the steps at which it
// is at risk.
func (r *riskSets) sumOverSteps(dst, values []float64) {
	for _, s := range r.strata {
		sum, next := 0.0, int32(s.from)
		for _, t := range s.ties {
			for ; next < t.from; next++ {
				dst[next] = sum
			}
			spared := 0.0
			for j, value := range values[t.step:][:t.steps] {
				sum, spared = sum+value, spared+float64(j)*value
			}
			if t.steps > 1 {
				spared /= float64(t.steps)
			}
			for ; next < t.to; next++ {
				dst[next] = sum - spared
			}
		}
		simd.Fill(dst[next:s.to], sum)
	}
}

// inTimeOrder returns a sorted copy of b, in which late entries are rows of their own.
func inTimeOrder(ctx context.Context, b *rows.Block) (*rows.Block, []sortKey) {
	n, earliest := b.Len(), slices.Min(b.Y)
	keys := make([]sortKey, n, n+len(b.Entry))
	for i, y := range b.Y { // the bits of a time rise as it does, and the last says that the row is censored
		keys[i] = sortKey{math.Float64bits(y) << 1, int32(i)}
		if !b.Seen(i) {
			keys[i].value++
		}
	}
	for i, at := range b.Entry {
		if at >= earliest {
			keys = append(keys, sortKey{math.Float64bits(at)<<1 + 1, ^int32(i)})
		}
	}
	keys = radixSort(keys)
	for k := 0; k < len(keys) && b.Stratum != nil; k++ {
		keys[k].value = uint64(b.Stratum[keys[k].source()])
	}
	if b.Stratum != nil {
		keys = radixSort(keys)
	}
	pick := func(values []float64) (picked []float64) {
		if values != nil {
			picked = make([]float64, len(keys))
			for k, key := range keys {
				picked[k] = values[key.source()]
			}
		}
		return picked
	}
	sorted := &rows.Block{X: pickRows(ctx, b.X, keys), Y: pick(b.Y), Weight: pick(b.Weight), Offset: pick(b.Offset), Limit: pick(b.Limit), Stratum: pick(b.Stratum)}
	if len(keys) > n && b.Weight == nil {
		sorted.Weight = slices.Repeat([]float64{1}, len(keys))
	}
	for k, key := range keys {
		if key.row < 0 {
			sorted.Y[k], sorted.Limit[k], sorted.Weight[k] = b.Entry[key.source()], math.Inf(1), -sorted.Weight[k]
		}
	}
	return sorted, keys
}

type sortKey struct {
	value uint64
	row   int32 // or its complement, for an entry
}

func (k sortKey) source() int { return int(max(k.row, ^k.row)) }

// radixSort returns the keys in order, and keeps that of equal ones. It overwrites them.
func radixSort(keys []sortKey) []sortKey {
	const bits, mask = 11, 1<<11 - 1
	spare := make([]sortKey, len(keys))
	for shift := 0; shift < 64; shift += bits {
		var starts [mask + 2]int32
		for _, k := range keys {
			starts[k.value>>shift&mask+1]++
		}
		if slices.Contains(starts[:], int32(len(keys))) {
			continue
		}
		for digit := range mask + 1 {
			starts[digit+1] += starts[digit]
		}
		for _, k := range keys {
			at := &starts[k.value>>shift&mask]
			spare[*at] = k
			*at++
		}
		keys, spare = spare, keys
	}
	return keys
}

// pickRows copies the rows of the keys. Dense ones are then row-major.
func pickRows(ctx context.Context, from rows.Matrix, keys []sortKey) rows.Matrix {
	n, d := from.Dims()
	if h, isSparse := from.(*rows.Sparse); isSparse {
		x := &rows.Sparse{Cols: d, Starts: []int{0}}
		for _, k := range keys {
			index, values := h.Row(k.source())
			x.Index, x.Values = append(x.Index, index...), append(x.Values, values...)
			x.Starts = append(x.Starts, len(x.Index))
		}
		return x
	}
	x, h, places := dense.New(len(keys), d), rows.AsDense(from), make([]int32, n)
	for k, key := range keys {
		if key.row >= 0 {
			places[key.row] = int32(k)
		}
	}
	dense.On(ctx).Chunks(n, d, func(lo, hi int) {
		scratch := rows.BorrowScratch()
		defer scratch.Release()
		tile := scratch.Matrix(rows.BlockRows, d)
		for ; lo < hi; lo += tile.Rows {
			count := min(tile.Rows, hi-lo)
			tile.View(0, 0, count, d).CopyFrom(h.View(lo, 0, count, d))
			for i := range count {
				copy(x.Row(int(places[lo+i])), tile.Row(i))
			}
		}
	})
	for k, key := range keys {
		if key.row < 0 {
			copy(x.Row(k), x.Row(int(places[key.source()])))
		}
	}
	return rows.Dense{Matrix: x}
}
