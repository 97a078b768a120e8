package diagnose

import "testing"

func TestATieIsAnErrorForEitherClass(t *testing.T) {
	for _, probabilities := range [][]float64{{0.5, 0.5}, {0.4, 0.4, 0.2}} {
		for class := range 2 {
			var s Scorer
			s.AddClass(class, probabilities, -1, 1)
			if got := s.Scores().ErrorRate; got != 1 {
				t.Errorf("class %d under %v has the error rate %v, not 1", class, probabilities, got)
			}
		}
	}
}
