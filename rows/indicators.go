package rows

import "github.com/vgauss/vgauss/internal/simd"

// Examine returns a view of h for several products in a row. Those of sparse rows whose entries are
// all 1, as for categories or the words of a text, then neither load nor multiply any value.
func Examine(h Matrix, scratch *Scratch) Matrix {
	sparse, ok := h.(*Sparse)
	if !ok {
		return h
	}
	const piece = 1024
	values, buffer := sparse.Values[sparse.Starts[0]:sparse.Starts[len(sparse.Starts)-1]], scratch.Floats(piece)
	for ; len(values) > 0; values = values[len(buffer):] {
		buffer = buffer[:min(piece, len(values))]
		if simd.Affine(buffer, 1, values, -1); simd.Dot(buffer, buffer) != 0 {
			return h
		}
	}
	marked := *sparse
	marked.indicators = true
	return &marked
}

func (h *Sparse) columns(i int) []int32 { return h.Index[h.Starts[i]:h.Starts[i+1]] }

func (h *Sparse) sumColumns(dst, w []float64) {
	for i := range dst {
		index, even, odd := h.columns(i), 0.0, 0.0
		for ; len(index) > 1; index = index[2:] {
			even, odd = even+w[index[0]], odd+w[index[1]]
		}
		if len(index) > 0 {
			even += w[index[0]]
		}
		dst[i] = even + odd
	}
}

func (h *Sparse) addToColumns(dst, a []float64) {
	for i, v := range a {
		for _, j := range h.columns(i) {
			dst[j] += v
		}
	}
}

// sumPairs is quadratic for indicators.
func sumPairs(index []int32, s []float64, step, d int) float64 {
	below, diagonal, odd := 0.0, 0.0, len(index)%4
	for k, j := range index[:odd] {
		line := s[int(j)*step:]
		for _, other := range index[:k] {
			below += line[other]
		}
		diagonal += line[j]
	}
	for k := odd; k+4 <= len(index); k += 4 {
		j := (*[4]int32)(index[k:])
		s0, s1, s2, s3 := s[int(j[0])*step:][:d], s[int(j[1])*step:][:d], s[int(j[2])*step:][:d], s[int(j[3])*step:][:d]
		diagonal += (s0[j[0]] + s1[j[1]]) + (s2[j[2]] + s3[j[3]])
		t0, t1 := s1[j[0]]+s2[j[0]]+s2[j[1]], s3[j[0]]+s3[j[1]]+s3[j[2]]
		for _, other := range index[:k] {
			t0 += s0[other] + s1[other]
			t1 += s2[other] + s3[other]
		}
		below += t0 + t1
	}
	return 2*below + diagonal
}

// addToPairs is addOuter for indicators.
func addToPairs(index []int32, w float64, g []float64, step, d int) {
	odd := len(index) % 4
	for k, j := range index[:odd] {
		line := g[int(j)*step:]
		for _, other := range index[:k+1] {
			line[other] += w
		}
	}
	for k := odd; k+4 <= len(index); k += 4 {
		j := (*[4]int32)(index[k:])
		g0, g1, g2, g3 := g[int(j[0])*step:][:d], g[int(j[1])*step:][:d], g[int(j[2])*step:][:d], g[int(j[3])*step:][:d]
		for _, other := range index[:k+1] {
			g0[other] += w
			g1[other] += w
			g2[other] += w
			g3[other] += w
		}
		g1[j[1]] += w
		g2[j[1]] += w
		g3[j[1]] += w
		g2[j[2]] += w
		g3[j[2]] += w
		g3[j[3]] += w
	}
}
