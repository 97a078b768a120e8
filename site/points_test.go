package site

import "testing"

func TestAtPointsIsExpectWithNoVariance(t *testing.T) {
	const n = chunk + 3
	for _, s := range []Site{Logistic(), StudentT(3, 0.5), Gaussian(2), Quantile(0.2, 3), Poisson(), Ordinal(4), NegativeBinomial(0.7), NegativeBinomial(1e6)} {
		b := Batch{Variance: make([]float64, n)}
		for i := range n {
			b.Y, b.Mean, b.Weight = append(b.Y, float64(i%2)), append(b.Mean, float64(i-100)/4), append(b.Weight, float64(i%3))
		}
		for i := range n {
			if s.Traits().Target == Ordered {
				b.Y[i] = float64(i % 4)
			} else if s.Traits().Classes == 0 && i%5 == 0 {
				b.Y[i] = float64(i * i / 5)
			}
		}
		got, slopes, want := NewTerms(n), NewTerms(n), NewTerms(n)
		s.Expect(b, want)
		b.Variance = nil
		AtPoints(s, &b, &got)
		SlopesAt(s, &b, &slopes)
		for i := range n {
			if !near(got.Value[i], want.Value[i], 1e-9) || !near(got.Slope[i], want.Slope[i], 1e-9) || !near(slopes.Slope[i], want.Slope[i], 1e-6) {
				t.Fatalf("%v at %v: %v, want %v", s, b.Mean[i], got.row(i), want.row(i))
			}
		}
	}
}
