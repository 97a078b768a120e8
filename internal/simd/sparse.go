package simd

import "slices"

// SparseRows is a run of compressed rows hᵢ with rising columns. Its methods panic if a row or a column is out of range.
// A matrix is a row-major lower triangle of the given order, whose rows start every step elements.
type SparseRows struct {
	Starts []int
	Index  []int32
	Values []float64
}

// Dots sets dst[i] = hᵢᵀ·x.
func (h *SparseRows) Dots(dst, x []float64) { h.run(sparseDots, dst, x, 0, len(x)) }

// AddTo adds Σ weight[i]·hᵢ to dst.
func (h *SparseRows) AddTo(dst, weight []float64) { h.run(addSparseRows, weight, dst, 0, len(dst)) }

// Quadratics sets dst[i] = hᵢᵀ·S·hᵢ, for the symmetric S in lower.
func (h *SparseRows) Quadratics(dst, lower []float64, step, order int) {
	h.run(quadratics, dst, lower, step, order)
}

// AddOuters adds Σ weight[i]·hᵢ·hᵢᵀ to lower.
func (h *SparseRows) AddOuters(lower []float64, step, order int, weight []float64) {
	h.run(addOuters, weight, lower, step, order)
}

func (h *SparseRows) run(kernel func([]float64, []int, []int32, []float64, []float64, int, int) bool, each, other []float64, step, order int) {
	if len(each) == 0 {
		return
	}
	starts := h.Starts[:len(each)+1]
	if starts[0] < 0 || !slices.IsSorted(starts) || starts[len(each)] > min(len(h.Index), len(h.Values)) ||
		order < 0 || step < 0 || (order-1)*step+order > len(other) ||
		!kernel(each, starts, h.Index, h.Values, other, step, order) {
		panic("simd: a sparse row is out of range")
	}
}

func sparseDotsGo(each []float64, starts []int, index []int32, values, x []float64, _, _ int) bool {
	for i := range each {
		sum, row := 0.0, values[starts[i]:starts[i+1]]
		for k, j := range index[starts[i]:][:len(row)] {
			sum += row[k] * x[j]
		}
		each[i] = sum
	}
	return true
}

func addSparseRowsGo(each []float64, starts []int, index []int32, values, dst []float64, _, _ int) bool {
	for i, weight := range each {
		row := values[starts[i]:starts[i+1]]
		for k, j := range index[starts[i]:][:len(row)] {
			dst[j] += weight * row[k]
		}
	}
	return true
}

func quadraticsGo(each []float64, starts []int, index []int32, values, lower []float64, step, order int) bool {
	for i := range each {
		each[i] = quadratic(index[starts[i]:starts[i+1]], values[starts[i]:], lower, step, order)
	}
	return true
}

func addOutersGo(each []float64, starts []int, index []int32, values, lower []float64, step, order int) bool {
	for i, weight := range each {
		addOuter(index[starts[i]:starts[i+1]], values[starts[i]:], weight, lower, step, order)
	}
	return true
}

// quadratic and addOuter take four lines at a time, which share the loads and the bounds check of each column.
func quadratic(index []int32, values, s []float64, step, d int) float64 {
	values = values[:len(index)]
	half, odd := 0.0, len(index)%4
	for k, j := range index[:odd] {
		line := s[int(j)*step:]
		sum := 0.5 * values[k] * line[j]
		for l, other := range index[:k] {
			sum += values[l] * line[other]
		}
		half += values[k] * sum
	}
	for k := odd; k+4 <= len(index); k += 4 {
		j, v := (*[4]int32)(index[k:]), (*[4]float64)(values[k:])
		s0, s1, s2, s3 := s[int(j[0])*step:][:d], s[int(j[1])*step:][:d], s[int(j[2])*step:][:d], s[int(j[3])*step:][:d]
		t0 := 0.5 * v[0] * s0[j[0]]
		t1 := v[0]*s1[j[0]] + 0.5*v[1]*s1[j[1]]
		t2 := v[0]*s2[j[0]] + v[1]*s2[j[1]] + 0.5*v[2]*s2[j[2]]
		t3 := v[0]*s3[j[0]] + v[1]*s3[j[1]] + v[2]*s3[j[2]] + 0.5*v[3]*s3[j[3]]
		for l, other := range index[:k] {
			x := values[l]
			t0 += x * s0[other]
			t1 += x * s1[other]
			t2 += x * s2[other]
			t3 += x * s3[other]
		}
		half += (v[0]*t0 + v[1]*t1) + (v[2]*t2 + v[3]*t3)
	}
	return 2 * half
}

func addOuter(index []int32, values []float64, weight float64, g []float64, step, d int) {
	values = values[:len(index)]
	odd := len(index) % 4
	for k, j := range index[:odd] {
		line, scale := g[int(j)*step:], weight*values[k]
		for l, other := range index[:k+1] {
			line[other] += scale * values[l]
		}
	}
	for k := odd; k+4 <= len(index); k += 4 {
		j, v := (*[4]int32)(index[k:]), (*[4]float64)(values[k:])
		g0, g1, g2, g3 := g[int(j[0])*step:][:d], g[int(j[1])*step:][:d], g[int(j[2])*step:][:d], g[int(j[3])*step:][:d]
		w0, w1, w2, w3 := weight*v[0], weight*v[1], weight*v[2], weight*v[3]
		for l, other := range index[:k+1] {
			x := values[l]
			g0[other] += w0 * x
			g1[other] += w1 * x
			g2[other] += w2 * x
			g3[other] += w3 * x
		}
		g1[j[1]] += w1 * v[1]
		g2[j[1]] += w2 * v[1]
		g3[j[1]] += w3 * v[1]
		g2[j[2]] += w2 * v[2]
		g3[j[2]] += w3 * v[2]
		g3[j[3]] += w3 * v[3]
	}
}
