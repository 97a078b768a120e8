package diagnose

import "testing"

func TestATiePredictsTheFirstClass(t *testing.T) {
	for _, probabilities := range [][]float64{{0.5, 0.5}, {0.4, 0.4, 0.2}} {
		for class, want := range []float64{0, 1} {
			var s Scorer
			s.AddClass(class, probabilities, -1, 1)
			if got := s.Scores().ErrorRate; got != want {
				t.Errorf("class %d under %v has the error rate %v, not %v", class, probabilities, got, want)
			}
		}
	}
}
