package simd

// Scatter is the product of a small sparse matrix, given as a list of entries, with a panel.
//
// For speed its methods do not check the entries: the caller makes sure that every row named lies within Dst and Src.
type Scatter struct {
	To, From         []uint16
	Values           []float64
	Dst, Src         []float64
	DstStep, SrcStep int
	Width            int
}

// AddRows adds Values[k] times row From[k] of Src to row To[k] of Dst, for each k in turn. Rows have Width numbers.
func (s *Scatter) AddRows() {
	scatterRows(s.Dst, s.DstStep, s.Src, s.SrcStep, s.Width, s.To[:len(s.Values)], s.From[:len(s.Values)], s.Values)
}

// Add is AddRows for vectors: Dst[To[k]] += Values[k]·Src[From[k]].
func (s *Scatter) Add() {
	scatter(s.Dst, s.Src, s.To[:len(s.Values)], s.From[:len(s.Values)], s.Values)
}

// AddSquares is Add with every value squared.
func (s *Scatter) AddSquares() {
	scatterSquares(s.Dst, s.Src, s.To[:len(s.Values)], s.From[:len(s.Values)], s.Values)
}

func scatterRowsGo(dst []float64, dstStep int, src []float64, srcStep, width int, to, from []uint16, values []float64) {
	for k, v := range values {
		axpyGo(dst[int(to[k])*dstStep:][:width], v, src[int(from[k])*srcStep:])
	}
}

func scatterGo(dst, src []float64, to, from []uint16, values []float64) {
	for k, v := range values {
		dst[to[k]] += v * src[from[k]]
	}
}

func scatterSquaresGo(dst, src []float64, to, from []uint16, values []float64) {
	for k, v := range values {
		dst[to[k]] += v * v * src[from[k]]
	}
}

// AddChosenRows adds to dst the rows index[k] of a, each times x[k]. The rows start every step elements.
func AddChosenRows(dst, a []float64, step int, index []int32, x []float64) {
	if len(dst) >= 8 {
		for k, i := range index {
			Axpy(dst, x[k], a[int(i)*step:])
		}
		return
	}
	for c := range dst { // too short to pay for a call each
		sum := dst[c]
		for k, i := range index {
			sum += x[k] * a[int(i)*step+c]
		}
		dst[c] = sum
	}
}
