package ascent

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// pair is one step and the fall of the gradient across it.
type pair struct{ step, fall []float64 }

func (s *search) remember(from, to point) {
	n := len(from.x)
	p := pair{floats.SubTo(make([]float64, n), to.x, from.x), floats.SubTo(make([]float64, n), from.gradient, to.gradient)}
	// Where the function is not concave along the step, claim a little curvature instead
	// (after Powell), so that the next step in this direction is longer.
	if least := 0.2 * floats.Dot(p.step, from.gradient); floats.Dot(p.step, p.fall) < least {
		if least <= 0 {
			return
		}
		floats.AddScaled(p.fall, (least-floats.Dot(p.step, p.fall))/floats.Dot(p.step, from.gradient), from.gradient)
	}
	if len(s.history) == s.Memory {
		s.history = slices.Delete(s.history, 0, 1)
	}
	s.history = append(s.history, p)
}

// direction returns the quasi-Newton step in the coordinates that the box does not hold back,
// by the two-loop recursion.
func (s *search) direction(at point) []float64 {
	if s.Curvature != nil {
		if curvature := s.Curvature(); curvature.Rows > 0 {
			return s.newtonDirection(at, curvature)
		}
	}
	free := s.freeMask(at)
	pairs := s.pairsWithin(free)
	v := masked(at.gradient, free)
	alphas := make([]float64, len(pairs))
	for i, p := range slices.Backward(pairs) {
		alphas[i] = floats.Dot(p.step, v) / floats.Dot(p.step, p.fall)
		floats.AddScaled(v, -alphas[i], p.fall)
	}
	s.precondition(v, free)
	if len(pairs) > 0 {
		last := pairs[len(pairs)-1]
		scaled := slices.Clone(last.fall)
		s.precondition(scaled, free)
		floats.Scale(floats.Dot(last.step, last.fall)/floats.Dot(last.fall, scaled), v)
	} else if norm := floats.Norm(v, 2); s.Precondition == nil && norm > 1 {
		floats.Scale(1/norm, v)
	}
	for i, p := range pairs {
		floats.AddScaled(v, alphas[i]-floats.Dot(p.fall, v)/floats.Dot(p.step, p.fall), p.step)
	}
	return v
}

func (s *search) precondition(v, free []float64) {
	if s.Precondition != nil {
		s.Precondition(v)
	}
	if free != nil {
		floats.Mul(v, free)
	}
}

// freeMask is 0 where the gradient presses against the box and 1 elsewhere, or nil if all is free.
func (s *search) freeMask(at point) []float64 {
	var free []float64
	for i, g := range at.gradient {
		if g <= 0 && s.Lower != nil && at.x[i] <= s.Lower[i] || g >= 0 && s.Upper != nil && at.x[i] >= s.Upper[i] {
			if free == nil {
				free = slices.Repeat([]float64{1}, len(at.x))
			}
			free[i] = 0
		}
	}
	return free
}

// pairsWithin restricts the history to the free coordinates, keeping what still shows curvature.
func (s *search) pairsWithin(free []float64) []pair {
	if free == nil {
		return s.history
	}
	var pairs []pair
	for _, p := range s.history {
		p = pair{masked(p.step, free), masked(p.fall, free)}
		if floats.Dot(p.step, p.fall) > 1e-8*floats.Norm(p.step, 2)*floats.Norm(p.fall, 2) {
			pairs = append(pairs, p)
		}
	}
	return pairs
}

func masked(v, free []float64) []float64 {
	v = slices.Clone(v)
	if free != nil {
		floats.Mul(v, free)
	}
	return v
}
