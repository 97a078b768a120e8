package vecchia

import (
	"cmp"
	"context"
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
	held   Observed   // if remembered, the mean and the variance at each point given the others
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
	k := kriging{starts: make([]int, x.Rows+1), ids: make([]int32, 0, x.Rows*orderFor(f.Nearest))}
	var near search
	for i := range x.Rows {
		k.ids = f.neighbours(k.ids, x.Row(i), &near)
		k.starts[i+1] = len(k.ids)
	}
	f.weigh(&k, x, omitted)
	return k
}

// weigh completes a kriging whose neighbours are listed. Rows with about as many share a batch.
func (f *Field) weigh(k *kriging, x dense.Matrix, omitted Observed) {
	k.weights, k.mean, k.variance = make([]float64, len(k.ids)), make([]float64, x.Rows), make([]float64, x.Rows)
	bySize := make([]int, x.Rows)
	for i := range bySize {
		bySize[i] = i
	}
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
			for j := range weights {
				weights[j] = -deviation * s.u[at+j*simd.Lanes]
				k.mean[i] += weights[j] * s.value[at+j*simd.Lanes]
			}
			k.variance[i] = deviation * deviation
		}
	})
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
	if at >= 0 {
		s.value[at], s.noise[at] = less(s.value[at], s.noise[at], value, noise)
	}
}

// less returns what is left of a pooled observation without a part of it.
func less(value, noise, partValue, partNoise float64) (float64, float64) {
	if kept := 1 - noise/partNoise; kept > 1e-9 {
		return (value - (1-kept)*partValue) / kept, noise / kept
	}
	return 0, Unseen
}

// Remember leaves out each point in turn, near ones together, which is far quicker than in any other order. It changes no
// result, and must come before any other use.
func (f *Field) Remember(ctx context.Context) {
	if f.latent != nil || !f.merged {
		return
	}
	held := Observed{make([]float64, f.Len()), make([]float64, f.Len())}
	eachChunk(ctx, f.Len(), func(from, to int) {
		ids := f.levels[0].ids[from:to]
		x, own := dense.New(len(ids), f.X.Cols), Observed{make([]float64, len(ids)), make([]float64, len(ids))}
		for i, id := range ids {
			copy(x.Row(i), f.X.Row(int(id)))
			own.Value[i], own.Noise[i] = f.Value[id], f.Noise[id]
		}
		k := f.krige(x, own)
		for i, id := range ids {
			held.Value[id], held.Noise[id] = k.mean[i], k.variance[i]
		}
	})
	f.held = held
}

// Marginals fills the function's mean at each row of x and, unless it is nil, its variance.
func (f *Field) Marginals(mean, variance []float64, x dense.Matrix) {
	if f.latent == nil {
		f.Without(mean, variance, x, Observed{make([]float64, x.Rows), slices.Repeat([]float64{math.Inf(1)}, x.Rows)})
		return
	}
	k := f.krige(x, Observed{})
	copy(mean, k.mean)
	copy(variance, k.variance)
	if variance != nil {
		f.latent.addVariances(variance, x, k)
	}
}

// Without is Marginals had each row's own observation, which is among those at its point, not been made. A row at a point is
// predicted without all of that point, and then given the rest.
func (f *Field) Without(mean, variance []float64, x dense.Matrix, own Observed) {
	points, unknown, omitted := make([]int, x.Rows), dense.New(x.Rows, x.Cols), Observed{}
	for i := range points {
		value, noise := own.Value[i], own.Noise[i]
		if points[i] = f.Locate(x.Row(i)); !f.merged {
			points[i] = -1
		} else if points[i] >= 0 {
			value, noise = f.Value[points[i]], f.Noise[points[i]]
		}
		if points[i] < 0 || f.held.Value == nil {
			copy(unknown.Row(len(omitted.Value)), x.Row(i))
			omitted.Value, omitted.Noise = append(omitted.Value, value), append(omitted.Noise, noise)
		}
	}
	k, next := f.krige(unknown.View(0, 0, len(omitted.Value), x.Cols), omitted), 0
	for i, point := range points {
		var m, v float64
		if point >= 0 && f.held.Value != nil {
			m, v = f.held.Value[point], f.held.Noise[point]
		} else {
			m, v, next = k.mean[next], k.variance[next], next+1
		}
		if point >= 0 {
			value, noise := less(f.Value[point], f.Noise[point], own.Value[i], own.Noise[i])
			m, v = m+v/(v+noise)*(value-m), v*noise/(v+noise)
		}
		if mean[i] = m; variance != nil {
			variance[i] = v
		}
	}
}
