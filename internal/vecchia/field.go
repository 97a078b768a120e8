package vecchia

import (
	"cmp"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Field predicts a function of mean zero at any input from the values observed near it. It is safe for concurrent use.
type Field struct {
	*Points
	Prior
	Observed
	Nearest int // the number of points that a prediction takes, away from gaps

	latent *Posterior // unless nil, the values at its knots are means, without noise but not certain
}

// ring is the number of points that a coarser level adds to a prediction, and reach how far they must go in all.
const ring, reach = 24, 4

// neighbours appends the points from which x is predicted. In a gap or outside the points, the nearest all lie to one
// side. So a few are added from each coarser level, until they reach several times as far as the very nearest.
func (f *Field) neighbours(ids []int32, x []float64, s *search) []int32 {
	s.around(x, f.Metric)
	start, first := len(ids), 0
	if f.latent != nil {
		ids, first = append(ids, f.latent.cliques[f.latent.cliqueNear(s)].members...), f.latent.Knots
	}
	found := s.nearest(f.levels[0], f.Nearest, first, f.Len())
	for _, near := range found {
		ids = append(ids, near.id)
	}
	if f.latent != nil || len(found) == 0 {
		return ids
	}
	wanted, reached := reach*reach*found[0].distance, found[len(found)-1].distance
	for _, t := range f.levels[1:] {
		if reached >= wanted {
			break
		}
		added := 0
		for _, near := range s.nearest(t, 2*ring, 0, len(t.ids)) {
			if added < ring && !slices.Contains(ids[start:], near.id) {
				ids, reached, added = append(ids, near.id), near.distance, added+1
			}
		}
	}
	return ids
}

// kriging is the best linear prediction of some inputs from their neighbours.
type kriging struct {
	starts         []int // row i has the entries from starts[i] to starts[i+1]
	ids            []int32
	weights        []float64
	mean, variance []float64 // the variance is that given the neighbours' values
}

func (k kriging) row(i int) ([]int32, []float64) {
	return k.ids[k.starts[i]:k.starts[i+1]], k.weights[k.starts[i]:k.starts[i+1]]
}

// krige predicts the rows of x, each without its part of omitted if that is given.
func (f *Field) krige(x dense.Matrix, omitted Observed) kriging {
	k := kriging{starts: make([]int, x.Rows+1), mean: make([]float64, x.Rows), variance: make([]float64, x.Rows)}
	k.ids = make([]int32, 0, x.Rows*orderFor(f.Nearest))
	var near search
	bySize := make([]int, x.Rows)
	for i := range x.Rows {
		k.ids = f.neighbours(k.ids, x.Row(i), &near)
		k.starts[i+1], bySize[i] = len(k.ids), i
	}
	k.weights = make([]float64, len(k.ids))
	size := func(i int) int { return k.starts[i+1] - k.starts[i] }
	slices.SortStableFunc(bySize, func(i, j int) int { return cmp.Compare(size(j), size(i)) })

	scratch := rows.BorrowScratch()
	defer scratch.Release()
	var s *systems
	inBatches(0, x.Rows, func(lane, at int) {
		i := bySize[at]
		if lane == 0 && (s == nil || s.order != orderFor(size(i))) {
			scratch.Reset()
			s = newSystems(f.Prior, size(i), x.Cols, scratch)
		}
		ids, _ := k.row(i)
		s.place(lane, x.Row(i), f.X, ids, f.Observed)
		if omitted.Value != nil {
			f.omit(s, lane, ids, x.Row(i), omitted.Value[i], omitted.Noise[i])
		}
	}, func(first, count int) {
		s.solve()
		for lane, i := range bySize[first:][:count] {
			_, weights := k.row(i)
			deviation, at := 1/s.last(s.u)[lane], s.first(lane, len(weights))
			if !(deviation >= 0) { // rounding has left the target less than no variance
				deviation = math.NaN()
			}
			for j := range weights {
				weights[j] = -deviation * s.u[at+j*simd.Lanes]
				k.mean[i] += weights[j] * s.value[at+j*simd.Lanes]
			}
			k.variance[i] = deviation * deviation
		}
	})
	return k
}

// omit takes an observation at x out of a lane. Among several points there, it came from the one with the closest value.
func (f *Field) omit(s *systems, lane int, ids []int32, x []float64, value, noise float64) {
	at := -1
	for k, id := range ids {
		own := s.first(lane, len(ids)-k)
		if slices.Equal(f.X.Row(int(id)), x) && (at < 0 || math.Abs(s.value[own]-value) < math.Abs(s.value[at]-value)) {
			at = own
		}
	}
	if at < 0 {
		return
	}
	if kept := 1 - s.noise[at]/noise; kept > 1e-9 {
		s.value[at], s.noise[at] = (s.value[at]-(1-kept)*value)/kept, s.noise[at]/kept
	} else {
		s.noise[at] = Unseen
	}
}

// Marginals fills the function's mean at each row of x and, unless it is nil, its variance.
func (f *Field) Marginals(mean, variance []float64, x dense.Matrix) {
	k := f.krige(x, Observed{})
	copy(mean, k.mean)
	copy(variance, k.variance)
	if f.latent != nil && variance != nil {
		f.latent.addVariances(variance, x, k)
	}
}

// Without is Marginals had each row's own observation, which is among those at its point, not been made.
func (f *Field) Without(mean, variance []float64, x dense.Matrix, own Observed) {
	k := f.krige(x, own)
	copy(mean, k.mean)
	copy(variance, k.variance)
}
