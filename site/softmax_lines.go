package site

import (
	"math"

	"github.com/vgauss/vgauss/internal/simd"
)

// lines is [SoftmaxBound.Row] for many rows: it sets value, and a line of p for each class. The
// plain iteration runs across the vector lanes, and only the rows that it leaves go one by one.
func (b *SoftmaxBound) lines(value []float64, p [][]float64, rows JointBatch) {
	const (
		rounds   = 16
		fewLeft  = 32 // one row in so many costs as much, taken alone, as another round
		accuracy = 1e-17
	)
	n, k := len(value), b.classes
	space := make([]float64, (k+2)*n)
	miss, next, pull := space[:n], space[n:2*n], make([][]float64, k)
	for c := range pull {
		pull[c] = space[(c+2)*n:][:n]
		copy(p[c], rows.Mean[c])
	}
	NormalizeLines(p, value, next)
	for round, left := 0, n; round < rounds && left*fewLeft > n; round++ {
		clear(miss)
		for c := range pull {
			rows.product(next, c, p)
			simd.Sub(pull[c], pull[c], next)
			simd.AddMul(miss, pull[c], pull[c])
			copy(pull[c], next)
		}
		if round == 0 {
			simd.Fill(miss, math.Inf(1))
		}
		clear(value)
		for c := range pull {
			simd.AddMul(value, p[c], pull[c])
			simd.Sub(p[c], rows.Mean[c], pull[c])
			if own := rows.Covariance[c*(k+1)]; own != nil {
				simd.Axpy(p[c], 0.5, own)
			}
		}
		NormalizeLines(p, next, b.line(n))
		simd.Axpby(value, -1, next, -0.5)
		left = 0
		for _, m := range miss {
			if !(m <= accuracy) {
				left++
			}
		}
	}
	for i, class := range rows.Y[:n] {
		if value[i] += rows.Mean[int(class)][i]; !(miss[i] <= accuracy) {
			value[i] = b.rowOf(i, p, rows)
		}
	}
}

// product sets dst to entry c of each row's V·p.
func (b JointBatch) product(dst []float64, c int, p [][]float64) {
	clear(dst)
	for j, line := range b.Covariance[c*len(p):][:len(p)] {
		if line != nil {
			simd.AddMul(dst, line, p[j])
		}
	}
}

// rowOf is Row for row i of the lines.
func (b *SoftmaxBound) rowOf(i int, p [][]float64, rows JointBatch) float64 {
	k := b.classes
	space := b.line(k * (k + 2))
	mean, share, covariance := space[:k], space[k:2*k], space[2*k:]
	for c, line := range rows.Mean {
		mean[c] = line[i]
	}
	for j, line := range rows.Covariance {
		covariance[j] = at(line, i, 0)
	}
	value := b.Row(int(rows.Y[i]), mean, covariance, share)
	for c, line := range p {
		line[i] = share[c]
	}
	return value
}

// line returns n numbers of scratch, which are valid until the next call.
func (b *SoftmaxBound) line(n int) []float64 {
	if len(b.spare) < n {
		b.spare = make([]float64, n)
	}
	return b.spare[:n]
}

// NormalizeLines replaces f, a line for each class, with each row's softmax, and sets logTotal
// to log Σ exp f. It overwrites scratch, another line.
func NormalizeLines(f [][]float64, logTotal, scratch []float64) {
	top, total := logTotal, scratch
	copy(top, f[0])
	for _, line := range f[1:] { // max(a, b) = a + max(b − a, 0), but for rounding
		simd.Sub(scratch, line, top)
		simd.Clamp(scratch, scratch, 0, math.Inf(1))
		simd.Add(top, top, scratch)
	}
	clear(total)
	for _, line := range f {
		simd.Sub(line, line, top)
		simd.Exp(line, line)
		simd.Add(total, total, line)
	}
	for _, line := range f {
		simd.Div(line, line, total)
	}
	simd.Log(total, total)
	simd.Add(logTotal, top, total)
}
