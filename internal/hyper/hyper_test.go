package hyper

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/dense"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.6g, want %.6g ± %.2g", what, got, want, tolerance)
	}
}

// function is an objective with a closed form.
type function func(theta []float64) float64

func (f function) Solve(_ context.Context, theta, gradient []float64, _ float64) (Solution, error) {
	fd.Gradient(gradient, f, theta, &fd.Settings{Formula: fd.Central})
	return Solution{Bound: f(theta)}, nil
}
func (function) Keep(context.Context)                             {}
func (function) Information(context.Context) (dense.Matrix, bool) { return dense.Matrix{}, false }

func integrated(t *testing.T, f function, parameters ...Parameter) (*Distribution, []Node) {
	t.Helper()
	plan := Plan{MostNodes: 1000, MostSolves: 10000}
	for i := range parameters {
		parameters[i].Information = 1
		plan.Readouts = append(plan.Readouts, Readout{Transform: Identity, First: i, Unit: 1})
	}
	mode, err := Search(t.Context(), f, parameters, Settings{Tolerance: 1e-6})
	if err != nil || !mode.Converged {
		t.Fatal(mode, err)
	}
	d, nodes, err := Integrate(t.Context(), f, parameters, mode, plan)
	if err != nil || !d.Valid(len(nodes)) {
		t.Fatal(d, err)
	}
	return d, nodes
}

var free = Parameter{Lower: -20, Upper: 20}

// With ν degrees of freedom, ν/σ² is χ², and the mixture of normals is Student's t.
func TestNoiseIsInverseChiSquared(t *testing.T) {
	for _, nu := range []float64{3, 8, 30, 90, 1000} {
		d, nodes := integrated(t, func(x []float64) float64 { return -nu*x[0] - nu/2*math.Exp(-2*x[0]) }, free)
		got, sd := d.Intervals(0.95)[0], 1/math.Sqrt(2*nu)
		for p, value := range map[float64]float64{0.5: got.Median, 0.975: got.Lower, 0.025: got.Upper} {
			near(t, "a quantile", value, math.Log(nu/distuv.ChiSquared{K: nu}.Quantile(p))/2, 0.08*sd)
		}
		if (nodes == nil) != (nu > 100) {
			t.Errorf("%v degrees of freedom get %d nodes", nu, len(nodes))
		}
		covered, limit := 0.0, distuv.StudentsT{Sigma: 1, Nu: nu}.Quantile(0.975)
		for _, node := range nodes {
			covered += node.Weight * distuv.UnitNormal.CDF(limit/math.Exp(node.Theta[0]))
		}
		if nodes != nil {
			near(t, "the probability below t's quantile", covered, 0.975, 0.002)
		}
	}
}

// The eight schools of Rubin (1981), against a fine grid.
func TestAScaleThatMayBeZero(t *testing.T) {
	y, se := []float64{28, 8, -3, 7, -1, 1, 18, 12}, []float64{15, 10, 16, 11, 9, 11, 10, 18}
	evidence := func(x []float64) (sum float64) {
		weights := make([]float64, len(y))
		for i := range y {
			weights[i] = 1 / (se[i]*se[i] + math.Exp(2*x[0]))
		}
		mean, total := stat.Mean(y, weights), 0.0
		for i, w := range weights {
			sum, total = sum+math.Log(w)/2-w*(y[i]-mean)*(y[i]-mean)/2, total+w
		}
		return sum - math.Log(total)/2
	}
	prior := WeakScale(10)
	d, _ := integrated(t, evidence, Parameter{Lower: -12, Upper: 12, Prior: prior})
	var grid, weights []float64
	for x := -12.0; x < 12; x += 0.002 {
		logPrior, _ := prior(x)
		grid, weights = append(grid, x), append(weights, math.Exp(evidence([]float64{x})+logPrior))
	}
	got := d.Intervals(0.95)[0]
	for p, value := range map[float64]float64{0.5: got.Median, 0.025: got.Lower, 0.975: got.Upper} {
		near(t, "a quantile of the log scale", value, stat.Quantile(p, stat.Empirical, grid, weights), 0.03)
	}
}

func TestALimitTruncatesThePosterior(t *testing.T) {
	d, nodes := integrated(t, func(x []float64) float64 { return -(x[0] + 1) * (x[0] + 1) / 2 }, Parameter{Value: 1, Lower: 0, Upper: 20})
	below := distuv.UnitNormal.CDF(1)
	near(t, "the median", d.Intervals(0.9)[0].Median, distuv.UnitNormal.Quantile((1+below)/2)-1, 0.01)
	if slices.ContainsFunc(nodes, func(n Node) bool { return n.Theta[0] < 0 }) {
		t.Errorf("a node is past the limit: %v", nodes)
	}
}

// Nodes and draws have the moments of a correlated normal posterior, whatever its dimension.
func TestAnyNumberOfParameters(t *testing.T) {
	for _, p := range []int{2, 3, 5, 20} {
		random, root := rand.New(rand.NewPCG(1, uint64(p))), mat.NewDense(p, 2*p, nil)
		root.Apply(func(int, int, float64) float64 { return 0.4 * random.NormFloat64() / math.Sqrt(float64(2*p)) }, root)
		var covariance, precision mat.SymDense
		var factor mat.Cholesky
		covariance.SymOuterK(1, root)
		if !factor.Factorize(&covariance) || factor.InverseTo(&precision) != nil {
			t.Fatal("the covariance is singular")
		}
		d, nodes := integrated(t, func(x []float64) float64 {
			return -mat.Inner(mat.NewVecDense(p, x), &precision, mat.NewVecDense(p, x)) / 2
		}, slices.Repeat([]Parameter{free}, p)...)
		if len(nodes) > max(usualNodes, 2*p+4) {
			t.Errorf("%d parameters get %d nodes", p, len(nodes))
		}
		weights, mixed := make([]float64, len(nodes)), mat.NewSymDense(p, nil)
		for c, node := range nodes {
			weights[c] = node.Weight
			mixed.SymRankOne(mixed, node.Weight, mat.NewVecDense(p, node.Theta))
		}
		draws, components := mat.NewDense(4000, p, nil), distuv.NewCategorical(weights, random)
		for i := range 4000 {
			d.Draw(draws.RawRowView(i), weights, int(components.Rand()), random)
		}
		var drawn mat.SymDense
		stat.CovarianceMatrix(&drawn, draws, nil)
		if !mat.EqualApprox(mixed, &covariance, 0.005) || !mat.EqualApprox(&drawn, &covariance, 0.035) {
			t.Errorf("%d parameters: the variance is %v at the nodes and %v in draws, want %v", p, mixed.At(0, 0), drawn.At(0, 0), covariance.At(0, 0))
		}
	}
}

func TestSlopes(t *testing.T) {
	priors := []Prior{Normal(1, 2), HalfStudent(3, 2), noise(2, 1), ofShape(WeakScale(1)), CovarianceParameters(4, free)[5].Prior}
	for _, prior := range priors {
		for _, x := range []float64{-3, 0.2, 2} {
			_, slope := prior(x)
			near(t, "a prior's slope", slope, fd.Derivative(func(x float64) float64 { v, _ := prior(x); return v }, x, &fd.Settings{Formula: fd.Central}), 1e-6)
		}
	}
	theta := []float64{0.1, -0.5, 0.7, 0.2, 0.3, -1.2, 0.5, 2, -0.4, 0.9}
	for p := range theta {
		row, slope := CovarianceRootSlope(CovarianceRoot(4, theta), theta, p)
		for at := range 16 {
			want := fd.Derivative(func(x float64) float64 {
				return CovarianceRoot(4, slices.Replace(slices.Clone(theta), p, p+1, x)).Data[at]
			}, theta[p], &fd.Settings{Formula: fd.Central})
			got := 0.0
			if at/4 == row {
				got = slope[at%4]
			}
			near(t, "the root's slope", got, want, 1e-6)
		}
	}
}

// Under a uniform correlation matrix of order k, every correlation has the variance 1/(k + 1).
func TestCorrelationsAreExchangeable(t *testing.T) {
	d, _ := integrated(t, func([]float64) float64 { return 0 }, CovarianceParameters(3, Parameter{Lower: -9, Upper: 9, Prior: Normal(0, 1)})...)
	unit := dense.Identity(3)
	d.Readouts = nil
	for _, pair := range [][2]int{{0, 1}, {0, 2}, {1, 2}} {
		d.Readouts = append(d.Readouts, Readout{Transform: Correlation, Unit: 1, Left: unit.Row(pair[0]), Right: unit.Row(pair[1])})
	}
	for _, interval := range d.Intervals(0.8) {
		near(t, "the upper limit", interval.Upper, 2*distuv.Beta{Alpha: 1.5, Beta: 1.5}.Quantile(0.9)-1, 0.03)
	}
}

// shifting is an objective whose means move by so many deviations for a unit step in any parameter.
type shifting struct {
	function
	rate float64
}

func (s shifting) Solve(ctx context.Context, theta, gradient []float64, tolerance float64) (Solution, error) {
	solution, err := s.function.Solve(ctx, theta, gradient, tolerance)
	solution.Shift = s.rate * math.Hypot(theta[0], theta[1])
	return solution, err
}

// Two well-known parameters that shift the means get nodes of their true covariance, with no solves to spare and a poor guess.
func TestParametersThatShiftTheMeansGetNodesAtAnyCost(t *testing.T) {
	const a, b, c = 2e4, -1e4, 1e4 // the precision, whose inverse is [1 1; 1 2]/10⁴
	f := function(func(x []float64) float64 { return -(a*x[0]*x[0] + 2*b*x[0]*x[1] + c*x[1]*x[1] + a*x[2]*x[2]) / 2 })
	parameters := slices.Repeat([]Parameter{{Lower: -1, Upper: 1, Information: 3e4, Shifts: true}}, 3)
	parameters[2].Shifts = false
	mode, plan := Mode{Theta: make([]float64, 3), Gradient: make([]float64, 3)}, Plan{MostNodes: FewestNodes(parameters)}
	if _, nodes, err := Integrate(t.Context(), shifting{f, 1}, parameters, mode, plan); err != nil || nodes != nil {
		t.Errorf("shifts of a hundredth of a deviation get %d nodes: %v", len(nodes), err)
	}
	_, nodes, err := Integrate(t.Context(), shifting{f, 100}, parameters, mode, plan)
	if err != nil {
		t.Fatal(err)
	}
	for pair, want := range map[[2]int]float64{{0, 0}: 1, {0, 1}: 1, {1, 1}: 2} {
		got := 0.0
		for _, node := range nodes {
			got += 1e4 * node.Weight * node.Theta[pair[0]] * node.Theta[pair[1]]
		}
		near(t, "a covariance of the nodes", got, want, 0.02)
	}
}
