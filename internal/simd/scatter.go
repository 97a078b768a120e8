package simd

// Scatter is the product of a small sparse matrix, given as a list of entries, with a panel.
//
// For speed its methods check no bounds: the caller makes sure that every row named lies within Dst and Src.
type Scatter struct {
	To, From         []uint16
	Values           []float64
	Dst, Src         []float64
	DstStep, SrcStep int
	Width            int
}

// AddRows adds Values[k] times row From[k] of Src to row To[k] of Dst, for each k in turn. Rows have Width numbers.
func (s *Scatter) AddRows() { scatterRowsGo(s) }

// Add is AddRows for vectors: Dst[To[k]] += Values[k]·Src[From[k]].
func (s *Scatter) Add() { scatterGo(s) }

// AddSquares is Add with every value squared.
func (s *Scatter) AddSquares() { scatterSquaresGo(s) }

func scatterRowsGo(s *Scatter) {
	for k, v := range s.Values {
		axpyGo(s.Dst[int(s.To[k])*s.DstStep:][:s.Width], v, s.Src[int(s.From[k])*s.SrcStep:])
	}
}

func scatterGo(s *Scatter) {
	to, from, dst, src := s.To[:len(s.Values)], s.From[:len(s.Values)], s.Dst, s.Src
	for k, v := range s.Values {
		dst[to[k]] += v * src[from[k]]
	}
}

func scatterSquaresGo(s *Scatter) {
	to, from, dst, src := s.To[:len(s.Values)], s.From[:len(s.Values)], s.Dst, s.Src
	for k, v := range s.Values {
		dst[to[k]] += v * v * src[from[k]]
	}
}
