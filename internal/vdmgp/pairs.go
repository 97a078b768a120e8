package vdmgp

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

const panelPairs = 24

// expectations holds ψ₁ of a tile's rows, and the factors of ψ₂, which is never stored.
type expectations struct {
	tile
	first  bumps        // ψ₁
	second bumps        // B if pooled, else log B
	rates  dense.Matrix // t, K × n; not pooled
}

func (t tile) expectations() expectations {
	e := expectations{tile: t, first: t.bumps(1)}
	if t.Pooled {
		e.second = t.bumps(2)
		return e
	}
	e.second, e.rates = t.logBumps(2), t.matrix(t.dimensions())
	simd.Mul(e.rates.Data, t.b.Data, e.second.precision().Data)
	simd.Scale(e.rates.Data, 0.5, e.rates.Data)
	return e
}

// pair counts through the pairs j ≤ i in their stored order.
type pair struct{ i, j int }

// eachRun cuts the count pairs that begin at p into runs of n with the same i, and returns the pair after them.
func (p pair) eachRun(count int, visit func(done int, start pair, n int)) pair {
	for done := 0; done < count; {
		n := min(p.i+1-p.j, count-done)
		visit(done, p, n)
		if done, p.j = done+n, p.j+n; p.j > p.i {
			p = pair{p.i + 1, 0}
		}
	}
	return p
}

// eachPanel computes ψ₂ for a few pairs at a time: those from number from, which is first.
func (e *expectations) eachPanel(visit func(from int, first pair, psi dense.Matrix)) {
	buffer, logs, k := e.matrix(panelPairs), e.second.values, e.dimensions()
	var at pair
	for from := 0; from < e.Gaps.Rows; from += panelPairs {
		psi := band(buffer, 0, min(panelPairs, e.Gaps.Rows-from))
		next := at.eachRun(psi.Rows, func(p int, start pair, n int) {
			simd.ExpLessProduct(psi.Data[p*e.n:(p+n)*e.n], logs.Row(start.i), logs.Data[start.j*e.n:], e.Gaps.Data[(from+p)*k:], e.rates.Data)
		})
		visit(from, at, psi)
		at = next
	}
}

// pairSums views the sums of accumulate in a reply.
func (g *geometry) pairSums(reply []float64) dense.Matrix {
	r, c := g.pairSumsShape()
	return dense.ByRow(r, c, reply[:r*c])
}

func (g *geometry) pairSumsShape() (r, c int) {
	if g.Pooled {
		return g.points(), g.points()
	}
	return pairs(g.points()), 1 + g.dimensions()
}

// accumulate adds to sums, for each pair, Σₙ λψ₂ and Σₙ λψ₂tₖ; if pooled, the lower triangle of Σₙ λBBᵀ.
func (e *expectations) accumulate(sums dense.Matrix, lambda []float64) {
	if e.Pooled {
		dense.Serial.SyrkWeighted(1, e.second.values, lambda, 1, sums)
		return
	}
	weights := e.matrix(sums.Cols)
	copy(weights.Row(0), lambda)
	for k := range e.dimensions() {
		simd.Mul(weights.Row(1+k), lambda, e.rates.Row(k))
	}
	byRow := e.scratch.Matrix(e.n, sums.Cols)
	byRow.CopyFrom(weights.T())
	e.eachPanel(func(from int, _ pair, psi dense.Matrix) {
		dense.Serial.Gemm(1, psi, byRow, 1, band(sums, from, psi.Rows))
	})
}

// psi2 unpacks Σₙ λψ₂ from the sums.
func (g *geometry) psi2(sums dense.Matrix) dense.Matrix {
	psi := dense.New(g.points(), g.points())
	if g.Pooled {
		simd.Mul(psi.Data, sums.Data, g.Damping.Data)
	} else {
		eachPair(psi.Rows, func(p, i, j int) { psi.Set(i, j, sums.At(p, 0)) })
	}
	psi.MirrorLower()
	return psi
}

// contract returns hᵢ = Σⱼ form[i,j]·ψ₂[i,j] for each row, where form is symmetric. Unless gapped is empty,
// it is set to Σ form[i,j]·ψ₂[i,j]·(zᵢₖ−zⱼₖ)² over j < i.
func (e *expectations) contract(form, gapped dense.Matrix) dense.Matrix {
	if e.Pooled {
		h, damped := e.matrix(form.Rows), e.scratch.Matrix(form.Rows, form.Cols)
		simd.Mul(damped.Data, form.Data, e.Damping.Data)
		dense.Serial.Gemm(1, damped, e.second.values, 0, h)
		simd.Mul(h.Data, h.Data, e.second.values.Data)
		return h
	}
	h, weighted := e.zeros(form.Rows), e.scratch.Matrix(panelPairs, e.dimensions())
	entries := e.scratch.Floats(panelPairs)
	clear(gapped.Data)
	e.eachPanel(func(from int, at pair, psi dense.Matrix) {
		at.eachRun(psi.Rows, func(p int, start pair, n int) {
			copy(entries[p:], form.Row(start.i)[start.j:][:n])
			if start.j+n > start.i { // the diagonal counts once
				n--
				simd.Axpy(h.Row(start.i), entries[p+n], psi.Row(p+n))
			}
			simd.AddScaledRows(h.Data[start.j*e.n:], h.Row(start.i), psi.Data[p*e.n:], entries[p:p+n])
		})
		if gapped.Rows > 0 {
			k := gapped.Rows
			simd.CopyRows(weighted.Data, k, e.Gaps.Data[from*k:], k, psi.Rows, k, entries)
			dense.Serial.Gemm(1, band(weighted, 0, psi.Rows).T(), psi, 1, gapped)
		}
	})
	return h
}

// sumRows returns the sum of the rows of m.
func (t *tile) sumRows(m dense.Matrix) []float64 {
	sum, ones := t.vector(), t.scratch.Floats(m.Rows)
	simd.Fill(ones, 1)
	dense.Serial.Gemv(1, m.T(), ones, 0, sum)
	return sum
}
