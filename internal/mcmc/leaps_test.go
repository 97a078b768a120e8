package mcmc

import (
	"math"
	"slices"
	"testing"
)

// The kicks of a force cos 2t are to add up to its integral, more nearly than by the trapezoid rule.
func TestLeapsAreAReversibleQuadrature(t *testing.T) {
	const angle = 2.0
	for steps := 1; steps < 12; steps++ {
		var kicks, turns []float64
		var at, total, sum, trapezoid float64
		for k, l := range planLeaps(nil, angle, steps) {
			kicks, turns = append(kicks, l.kick), append(turns, math.Atan2(l.sin, l.cos))
			total, sum, at = total+l.kick, sum+l.kick*math.Cos(2*at), at+turns[k]
			if h := angle / float64(steps); k < steps {
				trapezoid += h * (math.Cos(2*h*float64(k)) + math.Cos(2*h*float64(k+1))) / 2
			}
		}
		for _, sequence := range [][]float64{kicks, turns[:steps]} {
			backwards := slices.Clone(sequence)
			if slices.Reverse(backwards); !slices.Equal(sequence, backwards) {
				t.Errorf("%d steps: %v is not the same backwards", steps, sequence)
			}
		}
		if len(kicks) != steps+1 || math.Abs(at-angle) > 1e-12 || math.Abs(total-angle) > 1e-12 {
			t.Errorf("%d steps: %d leaps turn by %v and kick by %v", steps, len(kicks), at, total)
		}
		if want := math.Sin(2*angle) / 2; steps > 2 && math.Abs(sum-want) > math.Abs(trapezoid-want)/2 {
			t.Errorf("%d steps: the error is %v, and the trapezoid rule's %v", steps, sum-want, trapezoid-want)
		}
	}
}
