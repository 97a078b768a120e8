package simd

import "testing"

// ladder returns rows with 0, 1, … n−1 entries in 21 columns, and the given lower triangle.
func ladder(n int, lower []float64) *Pairs {
	p := &Pairs{Starts: []int{0}, Lower: lower, Step: 22, Order: 21}
	for count := range n {
		for k := range count {
			p.Index = append(p.Index, int32(k*21/count))
		}
		p.Starts = append(p.Starts, len(p.Index))
	}
	p.Values = counting(len(p.Index), 7)
	return p
}

func TestPairsMatchTheirTwins(t *testing.T) {
	eachImplementation(t, func(t *testing.T) {
		for n := range 23 {
			p, weight := ladder(n, counting(22*21, 11)), counting(n, 5)
			agree(t, "Quadratics", n, 1, func(d []float64) { p.Quadratics(d[:n]) },
				func(d []float64) { quadraticsGo(d[:n], p.Starts, p.Index, p.Values, p.Lower, 22, 21) })
			agree(t, "AddOuters", n, 1, func(d []float64) { ladder(n, d).AddOuters(weight) },
				func(d []float64) { addOutersGo(weight, p.Starts, p.Index, p.Values, d, 22, 21) })
		}
	})
}

func TestPairsPanicOnAColumnOutOfRange(t *testing.T) {
	eachImplementation(t, func(t *testing.T) {
		for _, column := range []int32{-1, 21} {
			p := ladder(12, make([]float64, 22*21))
			p.Index[len(p.Index)-1] = column
			func() {
				defer func() {
					if recover() == nil {
						t.Errorf("column %d is taken", column)
					}
				}()
				p.AddOuters(make([]float64, 12))
			}()
		}
	})
}
