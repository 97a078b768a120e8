package vecchia

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Prior is the covariance of the function.
type Prior struct {
	Kernel *kernel.Kernel
	Jitter float64 // the share by which variances are raised
}

// Observed is a value at each point, with the variance of its noise.
type Observed struct{ Value, Noise []float64 }

// Unseen is the noise of a value that says nothing.
const Unseen = 1e100

// systems holds one conditional in each lane: a target, last, after its parents. Unseen copies of the target come
// first, to fill the order up.
//
// With K the covariance of a set, noise included, u is the last row of the inverse of K's Cholesky factor. So uᵀz is the
// target's standardised residual given its parents, and the last entry of u is one over its conditional deviation.
type systems struct {
	kernel       *kernel.Batch
	order        int
	value, noise []float64
	factor, u    []float64
}

// orderFor returns that of the systems for so many parents.
func orderFor(parents int) int { return (parents/simd.LaneOrder + 1) * simd.LaneOrder }

func newSystems(p Prior, parents, columns int, scratch *rows.Scratch) *systems {
	order := orderFor(parents)
	vectors := scratch.Matrix(3, order*simd.Lanes)
	return &systems{
		kernel: p.Kernel.Batch(order, columns, p.Jitter, scratch), order: order, factor: scratch.Floats(simd.LaneRow(order)),
		value: vectors.Row(0), noise: vectors.Row(1), u: vectors.Row(2),
	}
}

// first returns where a lane's first parent lies in a vector, if it has so many. Each next one is [simd.Lanes] further.
func (s *systems) first(lane, parents int) int { return (s.order-1-parents)*simd.Lanes + lane }

// last returns the targets' entries of a vector.
func (s *systems) last(v []float64) []float64 { return v[(s.order-1)*simd.Lanes:] }

// place sets a lane to the function at target, given what is observed at the parents, or else the function there.
func (s *systems) place(lane int, target []float64, x dense.Matrix, parents []int32, o Observed) {
	first, last := s.first(lane, len(parents)), s.first(lane, 0)
	for j, own := range target {
		line, column := s.kernel.X.Row(j), x.Data[j:]
		for at := lane; at < first; at += simd.Lanes {
			line[at] = own
		}
		for k, id := range parents {
			line[first+k*simd.Lanes] = column[int(id)*x.RowStep]
		}
		line[last] = own
	}
	for at := lane; at < first; at += simd.Lanes {
		s.value[at], s.noise[at] = 0, Unseen
	}
	for k, id := range parents {
		at := first + k*simd.Lanes
		if s.value[at], s.noise[at] = 0, 0; o.Value != nil {
			s.value[at], s.noise[at] = o.Value[id], o.Noise[id]
		}
	}
	s.value[last], s.noise[last] = 0, 0
}

// solve finds u.
func (s *systems) solve() {
	const least = 1e-100 // for a kernel that vanishes at a point
	s.kernel.Fill(s.factor)
	for i := range s.order {
		diagonal := s.factor[simd.LaneRow(i+1)-simd.Lanes:][:simd.Lanes]
		for lane, noise := range s.noise[i*simd.Lanes:][:simd.Lanes] {
			diagonal[lane] += noise + least
		}
	}
	simd.LaneCholesky(s.factor, s.order)
	clear(s.u)
	simd.Fill(s.last(s.u), 1)
	simd.LaneBackward(s.u, s.factor)
}

// forms replaces v by w, which is the parents' covariance's inverse times v, and 0 at the target. It then adds
// uᵀ·∂K·u and uᵀ·∂K·w, a number for each lane, to each kernel parameter's row of uu and uw.
func (s *systems) forms(uu, uw dense.Matrix, v []float64) {
	simd.LaneForward(v, s.factor)
	clear(s.last(v))
	simd.LaneBackward(v, s.factor)
	s.kernel.Tangents(func(parameter int, a, b []float64) {
		simd.LaneForms(uu.Row(parameter), uw.Row(parameter), a, b, s.u, v)
	})
}

// addByLane adds Σ x·y over each lane's entries to dst.
func addByLane(dst, x, y []float64) {
	sums := (*[simd.Lanes]float64)(dst)
	for ; len(x) > 0; x, y = x[simd.Lanes:], y[simd.Lanes:] {
		other := (*[simd.Lanes]float64)(y)
		for lane, v := range (*[simd.Lanes]float64)(x) {
			sums[lane] += v * other[lane]
		}
	}
}

// inBatches calls place for each of the things from, …, to − 1 with its lane, and finish when the lanes are full, with the
// first thing and the number in them. Lanes that are left over hold the last thing again.
func inBatches(from, to int, place func(lane, k int), finish func(first, count int)) {
	for ; from < to; from += simd.Lanes {
		for lane := range simd.Lanes {
			place(lane, min(from+lane, to-1))
		}
		finish(from, min(simd.Lanes, to-from))
	}
}
