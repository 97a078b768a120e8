package smooth

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// bsplines are the B-splines on some breaks from 0 to 1, held as a polynomial for each that is not zero on each piece.
// Piece 0 lies below the first break, piece p between breaks p − 1 and p, and the last piece beyond them all.
type bsplines struct {
	breaks []float64
	order  int // the degree plus 1
	count  int
	cyclic bool

	// The polynomial of a piece's j-th spline is at (piece·order + j)·order, in rising powers of the distance from its origin.
	polynomials []float64
	guess       [guesses + 1]int32 // a piece at or before each of so many equal cells
}

const guesses = 2048

// rising reports whether breaks go from 0 to 1 in steps that are not lost to rounding.
func rising(breaks []float64) bool {
	valid := len(breaks) >= 2 && breaks[0] == 0 && breaks[len(breaks)-1] == 1
	for i := 1; valid && i < len(breaks); i++ {
		valid = breaks[i]-breaks[i-1] > 1e-12
	}
	return valid
}

// newBSplines returns those of the given order. Beyond the breaks they keep so many terms of their polynomials: 2 makes them straight.
func newBSplines(breaks []float64, order, beyond int, cyclic bool) *bsplines {
	m := len(breaks) - 1
	b := &bsplines{breaks: breaks, order: order, count: m + order - 1, cyclic: cyclic, polynomials: make([]float64, (m+2)*order*order)}
	if cyclic {
		b.count = m
	}
	for piece := range m + 2 {
		within := min(max(piece, 1), m)
		b.recur(b.piece(piece), within-1, b.origin(piece))
		for j := 0; j < order && piece != within; j++ {
			clear(b.piece(piece)[j*order:][min(beyond, order):order])
		}
	}
	for cell := range b.guess {
		at, _ := slices.BinarySearch(breaks, float64(cell)/guesses)
		b.guess[cell] = int32(max(at, 1))
	}
	return b
}

func (b *bsplines) piece(p int) []float64 {
	return b.polynomials[p*b.order*b.order:][:b.order*b.order]
}

func (b *bsplines) origin(piece int) float64 { return b.breaks[max(piece-1, 0)] }

// knot returns break i. Those past the ends repeat the ends, or else the cycle.
func (b *bsplines) knot(i int) float64 {
	m := len(b.breaks) - 1
	if b.cyclic {
		turns := math.Floor(float64(i) / float64(m))
		return turns + b.breaks[i-m*int(turns)]
	}
	return b.breaks[min(max(i, 0), m)]
}

// recur is the recurrence of Cox and de Boor on polynomials, for the interval that starts at break i.
func (b *bsplines) recur(dst []float64, i int, origin float64) {
	n, lower := b.order, make([]float64, len(dst))
	dst[0] = 1
	for degree := 1; degree < n; degree++ {
		copy(lower, dst)
		clear(dst)
		for j := range degree {
			left, right := b.knot(i+j+1-degree)-origin, b.knot(i+j+1)-origin
			for power, c := range lower[j*n:][:degree] {
				c /= right - left
				dst[j*n+power] += c * right
				dst[j*n+power+1] -= c
				dst[(j+1)*n+power] -= c * left
				dst[(j+1)*n+power+1] += c
			}
		}
	}
}

// locate returns the piece of u, and the first spline that is not zero there.
func (b *bsplines) locate(u float64) (piece, first int) {
	if u >= 0 && u <= 1 {
		for piece = int(b.guess[int(u*guesses)]); u > b.breaks[piece]; {
			piece++
		}
		return piece, piece - 1
	}
	if u > 1 {
		return len(b.breaks), len(b.breaks) - 2
	}
	return 0, 0
}

// fill writes order entries for each of x, whose place on the breaks is (x − low)/width.
func (b *bsplines) fill(index []int32, values, x []float64, low, width float64, scratch *rows.Scratch) {
	n, places := b.order, scratch.Floats(len(x))
	simd.Affine(places, 1, x, -low)
	simd.Scale(places, 1/width, places)
	for i := 0; i < len(places) && b.cyclic; i++ {
		places[i] -= math.Floor(places[i])
	}
	if n == 4 {
		b.fillCubics(index, values, places)
	}
	for i := 0; i < len(places) && n != 4; i++ {
		piece, first := b.locate(places[i])
		for j := range n {
			index[i*n+j], values[i*n+j] = int32(first+j), derivative(b.piece(piece)[j*n:][:n], 0, places[i]-b.origin(piece))
		}
	}
	for i := 0; i < len(places) && b.cyclic; i++ {
		for columns, row := index[i*n:][:n], values[i*n:][:n]; int(columns[n-1]) >= b.count; { // the last entry of a cycle comes first
			column, value := columns[n-1]-int32(b.count), row[n-1]
			copy(columns[1:], columns)
			copy(row[1:], row)
			columns[0], row[0] = column, value
		}
	}
}

func (b *bsplines) fillCubics(index []int32, values, places []float64) {
	for i, u := range places {
		piece, first := b.locate(u)
		t, j, c := u-b.origin(piece), int32(first), (*[16]float64)(b.polynomials[16*piece:16*piece+16])
		columns, row, square := (*[4]int32)(index[4*i:4*i+4]), (*[4]float64)(values[4*i:4*i+4]), t*t
		columns[0], columns[1], columns[2], columns[3] = j, j+1, j+2, j+3
		row[0] = c[0] + t*c[1] + square*(c[2]+t*c[3])
		row[1] = c[4] + t*c[5] + square*(c[6]+t*c[7])
		row[2] = c[8] + t*c[9] + square*(c[10]+t*c[11])
		row[3] = c[12] + t*c[13] + square*(c[14]+t*c[15])
	}
}

// derivative returns that of the given order of a polynomial at t.
func derivative(coefficients []float64, order int, t float64) (sum float64) {
	for power := len(coefficients) - 1; power >= order; power-- {
		c := coefficients[power]
		for k := range order {
			c *= float64(power - k)
		}
		sum = sum*t + c
	}
	return sum
}

// derivatives returns those of the given order of all the splines, at u in a piece.
func (b *bsplines) derivatives(order, piece int, u float64) []float64 {
	all := make([]float64, b.count)
	for j := range b.order {
		all[(piece-1+j)%b.count] += derivative(b.piece(piece)[j*b.order:][:b.order], order, u-b.origin(piece))
	}
	return all
}
