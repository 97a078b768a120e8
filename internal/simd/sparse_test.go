package simd

import "testing"

// ladder returns rows with 0, 1, … n−1 entries in 21 columns.
func ladder(n int) *SparseRows {
	p := &SparseRows{Starts: []int{0}}
	for count := range n {
		for k := range count {
			p.Index = append(p.Index, int32(k*21/count))
		}
		p.Starts = append(p.Starts, len(p.Index))
	}
	p.Values = counting(len(p.Index), 7)
	return p
}

func TestSparseRowsMatchTheirTwins(t *testing.T) {
	eachImplementation(t, func(t *testing.T) {
		for n := range 23 {
			p, other, weight := ladder(n), counting(22*21, 11), counting(n, 5)
			agree(t, "Dots", n, 1, func(d []float64) { p.Dots(d[:n], other) },
				func(d []float64) { sparseDotsGo(d[:n], p.Starts, p.Index, p.Values, other, 0, 21) })
			agree(t, "AddTo", n, 1, func(d []float64) { p.AddTo(d, weight) },
				func(d []float64) { addSparseRowsGo(weight, p.Starts, p.Index, p.Values, d, 0, 21) })
			agree(t, "Quadratics", n, 1, func(d []float64) { p.Quadratics(d[:n], other, 22, 21) },
				func(d []float64) { quadraticsGo(d[:n], p.Starts, p.Index, p.Values, other, 22, 21) })
			agree(t, "AddOuters", n, 1, func(d []float64) { p.AddOuters(d, 22, 21, weight) },
				func(d []float64) { addOutersGo(weight, p.Starts, p.Index, p.Values, d, 22, 21) })
		}
	})
}

func TestSparseRowsPanicOnAColumnOutOfRange(t *testing.T) {
	eachImplementation(t, func(t *testing.T) {
		for _, column := range []int32{-1, 21} {
			p := ladder(12)
			p.Index[len(p.Index)-1] = column
			func() {
				defer func() {
					if recover() == nil {
						t.Errorf("column %d is taken", column)
					}
				}()
				p.AddOuters(make([]float64, 22*21), 22, 21, make([]float64, 12))
			}()
		}
	})
}
