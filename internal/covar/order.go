package covar

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// graph holds each coefficient's strongest couplings Aᵢⱼ²/(Aᵢᵢ·Aⱼⱼ), strongest first. To second order, a coupling that a
// form leaves out costs the bound half its value.
type graph struct {
	links    [][]link
	strength []float64 // the sum of all a coefficient's couplings
}

type link struct {
	to       int32
	coupling float32
}

func newGraph(ops dense.Ops, a Precision, diagonal []float64, degree int) graph {
	d, inverse := len(diagonal), reciprocals(diagonal)
	g := graph{links: make([][]link, d), strength: make([]float64, d)}
	strongerFirst := func(x, y link) int { return cmp.Or(cmp.Compare(y.coupling, x.coupling), cmp.Compare(x.to, y.to)) }
	eachColumn(ops, a, func(j int, index []int32, column []float64) {
		var best []link
		var least float32
		for _, i := range index {
			if int(i) == j {
				continue
			}
			coupling := column[i] * inverse[i] * column[i] * inverse[j]
			g.strength[j] += coupling
			if l := (link{i, float32(coupling)}); l.coupling > least && degree > 0 {
				at, _ := slices.BinarySearchFunc(best, l, strongerFirst)
				if best = slices.Insert(best, at, l); len(best) > degree {
					best, least = best[:degree], best[degree-1].coupling
				}
			}
		}
		g.links[j] = best
	})
	return g
}

// descending returns the indices of the scores, highest first.
func descending(score []float64) []int32 {
	order := count(len(score))
	slices.SortFunc(order, func(i, j int32) int { return cmp.Or(cmp.Compare(score[j], score[i]), cmp.Compare(i, j)) })
	return order
}

// strongest returns the pattern in which each coefficient's row holds its k strongest couplings to those after it in the order.
func (g graph) strongest(order []int32, k int) sets {
	at, pattern := places(order), newSets()
	var row []int32
	for j, links := range g.links {
		row = append(row[:0], int32(j))
		offer := func(other int32) {
			if len(row) <= k && at[other] > at[j] && !slices.Contains(row, other) {
				row = append(row, other)
			}
		}
		for _, l := range links {
			offer(l.to)
		}
		// Spare places go to indirect couplings, which S has although A does not.
		for i := 0; i < len(links) && len(row) <= k; i++ {
			for _, l := range g.links[links[i].to] {
				offer(l.to)
			}
		}
		for _, other := range order[at[j]:min(len(order), int(at[j])+k+1)] {
			offer(other)
		}
		pattern.add(row...)
	}
	return pattern
}

// chain returns an order in which each coefficient is the one most coupled to the reach before it.
func (g graph) chain(reach int) []int32 {
	d := len(g.links)
	order, placed, pull := make([]int32, 0, d), make([]bool, d), make([]float64, d)
	starts := descending(g.strength)
	for len(order) < d {
		for placed[starts[0]] {
			starts = starts[1:]
		}
		next := starts[0]
		for _, j := range order[max(0, len(order)-reach):] {
			for _, l := range g.links[j] {
				if !placed[l.to] && pull[l.to] > pull[next] {
					next = l.to
				}
			}
		}
		order, placed[next] = append(order, next), true
		for _, l := range g.links[next] {
			pull[l.to] += float64(l.coupling)
		}
		if left := len(order) - 1 - reach; left >= 0 {
			for _, l := range g.links[order[left]] {
				pull[l.to] -= float64(l.coupling)
			}
		}
	}
	return order
}

// greedyLead chooses k coefficients, each in turn the one whose full row gains most: ½·log(Aⱼⱼ·Tⱼⱼ), where T is the
// inverse of A on the coefficients not yet chosen.
func greedyLead(ops dense.Ops, factor dense.Matrix, diagonal []float64, k int) []int32 {
	d, inverse := len(diagonal), factor.Clone()
	ops.CholeskyInverse(inverse)
	inverse.MirrorLower()
	left, removed := slices.Clone(Dense{inverse}.Diagonal()), dense.New(k, d)
	lead, shares := make([]int32, k), make([]float64, k)
	for i := range lead {
		best := 0
		for j := range d {
			if left[j]*diagonal[j] > left[best]*diagonal[best]*(1+1e-9) {
				best = j
			}
		}
		row := removed.Row(i)
		copy(row, inverse.Row(best))
		for earlier := range i {
			shares[earlier] = removed.At(earlier, best)
		}
		ops.Gemv(-1, removed.View(0, 0, i, d).T(), shares[:i], 1, row)
		simd.Scale(row, 1/math.Sqrt(left[best]), row)
		for j, v := range row {
			left[j] = max(left[j]-v*v, min(left[j], 1/diagonal[j]))
		}
		lead[i], left[best] = int32(best), 0
	}
	return lead
}

// probedLead chooses the k coefficients whose couplings add up to most, as estimated from one product with random signs.
func probedLead(ops dense.Ops, a *Implicit, k int) []int32 {
	d, diagonal, probes := a.Dim(), a.diagonal, padded(min(max(k, 16), 64))
	work := grow(&a.space.search, d*max(2*probes, 3*padded(k)))
	random, signs, image := seeded(), dense.ByRow(d, probes, work), dense.ByRow(d, probes, work[d*probes:])
	for j, v := range diagonal {
		bits, size := random.Uint64(), 1/math.Sqrt(v)
		for p := range probes {
			signs.Data[j*probes+p] = size * float64(int(bits>>p&1)*2-1)
		}
	}
	a.Mul(ops, image, signs)
	strength := make([]float64, d)
	for j, v := range diagonal {
		simd.Axpy(image.Row(j), -v, signs.Row(j))
		strength[j] = simd.Dot(image.Row(j), image.Row(j)) / v
	}
	return slices.Clone(descending(strength)[:k])
}

// seeded returns the same random numbers every time.
func seeded() *rand.Rand { return rand.New(rand.NewPCG(2013, 14)) }
