package ascent

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
)

// newtonMemory is short, since the curvature itself is renewed at each step.
const newtonMemory = 3

// newtonDirection steps by the caller's curvature, corrected by BFGS updates to agree with the
// latest steps, and damped (after Levenberg) until no coordinate moves further than the reach.
func (s *search) newtonDirection(at point, curvature dense.Matrix) []float64 {
	n := len(at.x)
	product := make([]float64, n)
	for _, p := range s.history[max(0, len(s.history)-newtonMemory):] {
		dense.Serial.Symv(1, curvature, p.step, 0, product)
		if along := floats.Dot(p.step, product); along > 0 {
			dense.Serial.Syrk(-1/along, dense.ByColumn(n, 1, product), 1, curvature)
		}
		dense.Serial.Syrk(1/floats.Dot(p.step, p.fall), dense.ByColumn(n, 1, p.fall), 1, curvature)
	}
	free := s.freeMask(at)
	if free == nil {
		free = slices.Repeat([]float64{1}, n)
	}
	// A coordinate near a wall that the step would cross is taken to the wall and held there.
	step, held := make([]float64, n), make([]float64, n)
	for blocked := true; blocked; {
		dense.Serial.Symv(-1, curvature, held, 0, product)
		floats.Add(product, at.gradient)
		s.dampedSolve(step, curvature, product, free)
		blocked = false
		for i, move := range step {
			if inside := s.clamp(i, at.x[i]+move); free[i] == 1 && inside != at.x[i]+move {
				free[i], held[i], blocked = 0, inside-at.x[i], true
				if held[i]*at.gradient[i] < 0 {
					held[i] = 0
				}
			}
		}
	}
	floats.Add(step, held)
	return step
}

// dampedSolve sets step = (curvature + damping)⁻¹·gradient in the free coordinates. Each
// coordinate has a damping of its own, raised only while it overshoots.
func (s *search) dampedSolve(step []float64, curvature dense.Matrix, gradient, free []float64) {
	n := len(step)
	system, damping := dense.New(n, n), make([]float64, n)
	for i, g := range gradient {
		damping[i] = 0.25*math.Abs(g)/s.reach + 1e-9*math.Abs(curvature.At(i, i)) + 1e-9
	}
	for range 60 {
		system.CopyFrom(curvature)
		system.ScaleRows(free)
		system.T().ScaleRows(free)
		for i, d := range damping {
			system.Set(i, i, system.At(i, i)+d)
		}
		floats.MulTo(step, gradient, free)
		if !dense.Serial.Cholesky(system) {
			for i := range damping {
				damping[i] = 4*damping[i] + 0.01*math.Abs(curvature.At(i, i))
			}
			continue
		}
		dense.Serial.CholeskySolveVec(system, step)
		if floats.Norm(step, math.Inf(1)) <= s.reach {
			return
		}
		for i, move := range step {
			if math.Abs(move) > s.reach {
				damping[i] *= max(1.5, math.Abs(move)/s.reach)
			}
		}
	}
}

func (s *search) clamp(i int, x float64) float64 {
	if s.Lower != nil {
		x = max(x, s.Lower[i])
	}
	if s.Upper != nil {
		x = min(x, s.Upper[i])
	}
	return x
}
