package site

import "testing"

func TestAtPointsIsExpectWithNoVariance(t *testing.T) {
	const n = chunk + 3
	for _, s := range []Site{Logistic(), StudentT(3, 0.5), Poisson()} {
		b := Batch{Variance: make([]float64, n)}
		for i := range n {
			b.Y, b.Mean, b.Weight = append(b.Y, float64(i%2)), append(b.Mean, float64(i-100)/4), append(b.Weight, float64(i%3))
		}
		got, slopes, want := NewTerms(n), NewTerms(n), NewTerms(n)
		s.Expect(b, want)
		b.Variance = nil
		AtPoints(s, &b, &got)
		SlopesAt(s, &b, &slopes)
		for i := range n {
			if !near(got.Value[i], want.Value[i], 1e-9) || !near(got.Slope[i], want.Slope[i], 1e-9) || !near(slopes.Slope[i], want.Slope[i], 1e-9) {
				t.Fatalf("%v at %v: %v, want %v", s, b.Mean[i], got.row(i), want.row(i))
			}
		}
	}
}
