package rows

import (
	"fmt"
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

const maxWaveletSide = 4096

// Daubechies4 returns the orthonormal, periodic wavelet transform with four taps of an image stored row by row, at a
// cost linear in the pixels. Each level halves the sides that are even and at least 4, until there is none. The
// coefficients form an image of the same shape, with the coarsest at its top left. A signal is an image of height 1.
func Daubechies4(height, width int) (Operator, error) {
	if min(height, width) < 1 || max(height, width) > maxWaveletSide {
		return nil, fmt.Errorf("a wavelet transform takes sides from 1 to %d, not %d × %d", maxWaveletSide, height, width)
	}
	if !halves(height) && !halves(width) {
		return nil, fmt.Errorf("a wavelet transform needs a side that is even and at least 4, not %d × %d", height, width)
	}
	w := &wavelet{height: height, width: width}
	for down, across := dense.Identity(height), dense.Identity(width); halves(down.Rows) || halves(across.Rows); {
		var l level
		l.step.down, l.squares.down, down = analyse(down)
		l.step.across, l.squares.across, across = analyse(across)
		w.levels = append(w.levels, l)
	}
	return w, nil
}

func halves(side int) bool { return side >= 4 && side%2 == 0 }

type wavelet struct {
	height, width int
	levels        []level
}

// level holds the step from the last level's smooth part, and the squared entries of the whole map from the pixels.
type level struct{ step, squares separable }

// analyse takes the map from one side of the image to its smooth part so far. It returns the next step, the squared
// entries of the map followed by that step, and the map to the new smooth part.
func analyse(smooth dense.Matrix) (step, squares filter, next dense.Matrix) {
	n := smooth.Rows
	taps, kept := dense.Identity(n), n
	if halves(n) {
		root3, norm := math.Sqrt(3), 4*math.Sqrt2
		low := [4]float64{(1 + root3) / norm, (3 + root3) / norm, (3 - root3) / norm, (1 - root3) / norm}
		high := [4]float64{low[3], -low[2], low[1], -low[0]}
		taps, kept = dense.New(n, n), n/2
		for i := range kept {
			for t := range low {
				taps.Set(i, (2*i+t)%n, low[t])
				taps.Set(kept+i, (2*i+t)%n, high[t])
			}
		}
	}
	step, whole := newFilter(taps), dense.New(n, smooth.Cols)
	step.add(whole.Data, whole.RowStep, smooth.Data, smooth.RowStep, whole.Cols)
	squares = newFilter(whole)
	simd.Mul(squares.values, squares.values, squares.values)
	return step, squares, whole.View(0, 0, kept, whole.Cols)
}

// filter is a sparse matrix that acts along one side of an image.
type filter struct {
	rows, cols int
	to, from   []uint16
	values     []float64
}

func newFilter(m dense.Matrix) filter {
	f := filter{rows: m.Rows, cols: m.Cols}
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			if v != 0 {
				f.to, f.from, f.values = append(f.to, uint16(i)), append(f.from, uint16(j)), append(f.values, v)
			}
		}
	}
	return f
}

func (f filter) transposed() filter { return filter{f.cols, f.rows, f.from, f.to, f.values} }

// add filters a line whose elements are runs of width numbers.
func (f filter) add(dst []float64, dstStep int, src []float64, srcStep, width int) {
	s := simd.Scatter{
		To: f.to, From: f.from, Values: f.values, Width: width,
		Dst: dst[:(f.rows-1)*dstStep+width], DstStep: dstStep, Src: src[:(f.cols-1)*srcStep+width], SrcStep: srcStep,
	}
	if dstStep == 1 && srcStep == 1 {
		s.Add()
	} else {
		s.AddRows()
	}
}

// separable filters the columns of an image and then its rows.
type separable struct{ down, across filter }

func (s separable) transposed() separable {
	return separable{s.down.transposed(), s.across.transposed()}
}

// set filters the top left of src into the top left of dst, which may be src. Images have a row of the matrix for each
// row of pixels, and k numbers for each pixel.
func (s separable) set(dst, src, spare dense.Matrix, k int) {
	spare.View(0, 0, s.down.rows, s.across.cols*k).Zero()
	s.down.add(spare.Data, spare.RowStep, src.Data, src.RowStep, s.across.cols*k)
	for i := range s.down.rows {
		clear(dst.Row(i)[:s.across.rows*k])
		s.across.add(dst.Row(i), k, spare.Row(i), k, k)
	}
}

func (w *wavelet) Dims() (n, d int) { return w.height * w.width, w.height * w.width }

func (w *wavelet) AddProduct(ops dense.Ops, dst, x dense.Matrix) {
	w.addTransformed(ops, dst, x, func(i int) separable { return w.levels[i].step })
}

func (w *wavelet) AddTransposed(ops dense.Ops, dst, y dense.Matrix) {
	w.addTransformed(ops, dst, y, func(i int) separable { return w.levels[len(w.levels)-1-i].step.transposed() })
}

// addTransformed runs the steps on a few columns of src at a time, so that their images stay in cache.
func (w *wavelet) addTransformed(ops dense.Ops, dst, src dense.Matrix, step func(i int) separable) {
	const columns = 8
	pixels := w.height * w.width
	ops.For((src.Cols+columns-1)/columns, 64*pixels*src.Cols, func(_, group int) {
		scratch := BorrowScratch()
		defer scratch.Release()
		first := group * columns
		k := min(columns, src.Cols-first)
		image, spare := scratch.Matrix(w.height, w.width*k), scratch.Matrix(w.height, w.width*k)
		dense.ByRow(pixels, k, image.Data).CopyFrom(src.View(0, first, src.Rows, k))
		for i := range w.levels {
			step(i).set(image, image, spare, k)
		}
		if isVector(dst, src) {
			simd.Axpy(dst.Column(0), 1, image.Data)
			return
		}
		for p := range pixels {
			simd.Axpy(dst.Data[p*dst.RowStep+first:][:k], 1, image.Data[p*k:])
		}
	})
}

func (w *wavelet) image(pixels []float64) dense.Matrix { return dense.ByRow(w.height, w.width, pixels) }

func (w *wavelet) AddSquares(_ dense.Ops, dst, x []float64) {
	out, spare := dense.New(w.height, w.width), dense.New(w.height, w.width)
	for _, l := range w.levels { // each level overwrites the smooth part of the last
		l.squares.set(out, w.image(x), spare, 1)
	}
	simd.Add(dst, dst, out.Data)
}

func (w *wavelet) AddSquaresTransposed(_ dense.Ops, dst, y []float64) {
	left, out, spare := w.image(y).Clone(), dense.New(w.height, w.width), dense.New(w.height, w.width)
	for i := len(w.levels) - 1; i >= 0; i-- { // each level takes the coefficients that coarser ones have left
		squares := w.levels[i].squares
		squares.transposed().set(out, left, spare, 1)
		simd.Add(dst, dst, out.Data)
		left.View(0, 0, squares.down.rows, squares.across.rows).Zero()
	}
}
