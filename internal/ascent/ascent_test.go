package ascent

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize/functions"

	"github.com/vgauss/vgauss/internal/dense"
)

func rosenbrock(x, gradient []float64) (float64, error) {
	var f functions.ExtendedRosenbrock
	f.Grad(gradient, x)
	floats.Scale(-1, gradient)
	return -f.Func(x), nil
}

func TestMaximize(t *testing.T) {
	calls := 0
	rejecting := func(x, gradient []float64) (float64, error) {
		if calls++; calls%7 == 2 {
			return math.NaN(), nil
		}
		return rosenbrock(x, gradient)
	}
	for name, c := range map[string]struct {
		objective Objective
		upper     []float64
		want      []float64
	}{
		"free":           {rosenbrock, nil, []float64{1, 1}},
		"in a box":       {rosenbrock, []float64{0.5, 9}, []float64{0.5, 0.25}},
		"rejected steps": {rejecting, nil, []float64{1, 1}},
	} {
		got, err := Maximize(c.objective, []float64{-1.2, 1}, Settings{Upper: c.upper, Tolerance: 1e-10})
		if err != nil || !got.Converged || !floats.EqualApprox(got.X, c.want, 1e-4) || got.Evaluations > 80 {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestExactCurvatureNeedsOneStep(t *testing.T) {
	curvature := []float64{1e-3, 1, 1e6}
	quadratic := func(x, gradient []float64) (float64, error) {
		floats.Scale(-1, floats.MulTo(gradient, curvature, x))
		return floats.Dot(gradient, x) / 2, nil
	}
	got, _ := Maximize(quadratic, []float64{1, 1, 1}, Settings{Precondition: func(v []float64) { floats.Div(v, curvature) }})
	if !got.Converged || got.Evaluations != 2 {
		t.Errorf("%+v", got)
	}
}

func TestIterationLimitIsNotConvergence(t *testing.T) {
	got, _ := Maximize(rosenbrock, []float64{-1.2, 1}, Settings{MaxIterations: 2})
	if got.Converged || got.Iterations != 2 || got.Value <= -24.2 {
		t.Errorf("%+v", got)
	}
}

// The curvature given is Gauss and Newton's, which leaves out a term.
func TestRoughCurvatureInABox(t *testing.T) {
	var last, here float64
	objective := func(x, gradient []float64) (float64, error) {
		last = x[0]
		return rosenbrock(x, gradient)
	}
	got, err := Maximize(objective, []float64{-1.2, 1}, Settings{
		Upper: []float64{0.5, 9}, Tolerance: 1e-10, Memory: 2,
		Accepted:  func(int, float64) bool { here = last; return true },
		Curvature: func() dense.Matrix { return dense.ByRow(2, 2, []float64{2 + 800*here*here, 0, -400 * here, 200}) },
	})
	if err != nil || !got.Converged || !floats.EqualApprox(got.X, []float64{0.5, 0.25}, 1e-4) || got.Evaluations > 40 {
		t.Errorf("%+v, %v", got, err)
	}
}
