package hyper

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Node is a setting of θ at which a fit joins the mixture.
type Node struct {
	Weight float64
	Theta  []float64
}

// Plan says what [Integrate] is to return, and what it may spend.
type Plan struct {
	Readouts  []Readout
	MostNodes int // if solves take the ordinary effort
	// AlwaysShifts allows [FewestNodes] where MostNodes does not, for the parameters that shift the means and no others.
	AlwaysShifts bool
	// MostSolves bounds the solves that explore the posterior. The least known parameters get them first, and
	// the others a normal marginal.
	MostSolves int

	// Visit, unless nil, has the nodes checked against the posterior and moved towards it, by at most MostMoves
	// further solves. It is called for each in turn, when the objective has just been solved there.
	Visit     func(Node) error
	MostMoves int
}

// NodeTolerance is how many nats a solve away from the mode may leave.
const NodeTolerance = 1e-3

// wellKnown is the width of a posterior below which ignoring it shortens a 95% interval by under 1%: that of the
// logarithm of a scale with 100 degrees of freedom.
const wellKnown = 0.07

// explorer holds the normal approximation to the posterior of the parameters that are not variational.
type explorer struct {
	posterior
	mode       Mode
	active     []int        // their places in θ
	covariance dense.Matrix // in that order
	shifts     []float64    // of the fit's means, in their deviations, for a unit step in each
	onlyShifts bool         // get nodes
	solvesLeft int          // of ordinary effort
	solves     int          // made so far
	last       Solution
}

// Integrate approximates the posterior of θ around the mode, whose state the objective has kept. The nodes are
// nil if every parameter is so well known that the mode will do.
func Integrate(ctx context.Context, o Objective, parameters []Parameter, mode Mode, plan Plan) (*Distribution, []Node, error) {
	e := &explorer{posterior: posterior{Objective: o, parameters: parameters}, mode: mode, solvesLeft: plan.MostSolves}
	for i, p := range parameters {
		if p.Role != Variational {
			e.active = append(e.active, i)
		}
	}
	if !slices.ContainsFunc(parameters, func(p Parameter) bool { return p.Role == Integrated }) {
		return nil, nil, nil
	}
	if err := e.approximate(ctx); err != nil {
		return nil, nil, err
	}
	marginals := make([]marginal, len(e.active))
	for j := range marginals {
		marginals[j] = e.quadratic(j).marginal()
	}
	for _, j := range e.widestFirst(marginals) {
		if e.effect(j, marginals[j]).width > wellKnown && e.solvesLeft >= 2 {
			p, err := e.profile(ctx, j)
			if err != nil {
				return nil, nil, err
			}
			marginals[j] = p.marginal()
		}
	}
	if fewest := FewestNodes(parameters); plan.AlwaysShifts && plan.MostNodes < fewest && e.anyShifts(marginals) {
		plan.MostNodes, e.onlyShifts = fewest, true
	}
	d, effects := e.distribution(marginals, plan.Readouts)
	affordable := plan.MostNodes * (1 + e.solves) / (1 + plan.MostSolves - e.solvesLeft) // at the mean effort so far
	nodes := e.nodes(d, effects, max(affordable, min(plan.MostNodes, FewestNodes(parameters))))
	if plan.Visit == nil {
		return d, nodes, nil
	}
	return d, nodes, e.refine(ctx, d, nodes, plan)
}

// FewestNodes is how many a plan should allow, whatever they cost. Fewer could not tell apart two parameters' shifts.
func FewestNodes(parameters []Parameter) int {
	const each = 3
	return each * max(1, len(slices.DeleteFunc(slices.Clone(parameters), func(p Parameter) bool { return !p.Shifts })))
}

// effect returns that of active parameter j.
func (e *explorer) effect(j int, m marginal) effect {
	p, deviation := e.parameters[e.active[j]], (m.at(1)-m.at(-1))/2
	if p.Role != Integrated {
		return effect{}
	}
	if e.onlyShifts {
		return effect{shift: e.shifts[j] * deviation}
	}
	return effect{width: cmp.Or(p.Influence, 1) * deviation, shift: e.shifts[j] * deviation}
}

// anyShifts reports whether a parameter needs nodes for its shift alone.
func (e *explorer) anyShifts(marginals []marginal) bool {
	for j, m := range marginals {
		if (effect{shift: e.effect(j, m).shift}).size() > wellKnown {
			return true
		}
	}
	return false
}

func (e *explorer) widestFirst(marginals []marginal) []int {
	order := make([]int, len(marginals))
	for j := range order {
		order[j] = j
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(e.effect(b, marginals[b]).size(), e.effect(a, marginals[a]).size())
	})
	return order
}

// evaluate returns the log posterior, less that at the mode, and its gradient in the active parameters, which
// are displaced from the mode by shift. It clamps shift to their limits.
func (e *explorer) evaluate(ctx context.Context, shift []float64) (logDensity float64, gradient []float64, err error) {
	theta, all := slices.Clone(e.mode.Theta), make([]float64, len(e.mode.Theta))
	for j, i := range e.active {
		theta[i] = e.parameters[i].clamp(theta[i] + shift[j])
		shift[j] = theta[i] - e.mode.Theta[i]
	}
	solution, err := e.Solve(ctx, theta, all, NodeTolerance)
	e.last, e.solves, e.solvesLeft = solution, e.solves+1, e.solvesLeft-max(solution.Effort, 1)
	logDensity = solution.Bound + e.addPrior(theta, all) - e.mode.Score
	for _, i := range e.active {
		gradient = append(gradient, all[i])
	}
	if math.IsNaN(logDensity + simd.Sum(gradient)) {
		logDensity = math.Inf(-1)
	}
	return logDensity, gradient, err
}

// approximate sets the covariance from the curvature at the mode.
func (e *explorer) approximate(ctx context.Context) error {
	n := len(e.active)
	curvature := dense.New(n, n)
	for j, i := range e.active {
		curvature.Set(j, j, e.parameters[i].Information+e.priorCurvature(i, e.mode.Theta[i]))
		for k := 0; k <= j && e.mode.Information.Rows > 0; k++ {
			curvature.Set(j, k, e.mode.Information.At(i, e.active[k]))
		}
	}
	curvature.MirrorLower()
	e.shifts = make([]float64, n)
	if err := e.difference(ctx, curvature, !e.mode.accurate && e.solvesLeft >= n); err != nil {
		return err
	}
	// A parameter that presses against a limit is about exponential, with the variance 1/slope².
	for j, i := range e.active {
		curvature.Set(j, j, curvature.At(j, j)+math.Pow(e.pressure(i), 2))
	}
	e.covariance = boundedInverse(curvature)
	return nil
}

// pressure is the slope of the log posterior in a parameter that a limit holds back, and else 0.
func (e *explorer) pressure(i int) float64 {
	p, x, slope := e.parameters[i], e.mode.Theta[i], e.mode.Gradient[i]
	if slope < 0 && x <= p.Lower || slope > 0 && x >= p.Upper {
		return slope
	}
	return 0
}

// difference replaces an estimate of the curvature with differences of the gradient, over about one conditional deviation:
// in all parameters, or else in those that shift the means, which an estimate leaves out.
func (e *explorer) difference(ctx context.Context, curvature dense.Matrix, all bool) error {
	const longest, mostDeviations = 0.3, 3
	deviation := func(j int) float64 { return 1 / math.Sqrt(max(curvature.At(j, j), 0)) }
	isWanted := func(j int) bool { return all || e.parameters[e.active[j]].Shifts }
	for j := range e.active {
		if !isWanted(j) {
			continue
		}
		step := min(longest, deviation(j))
		if err := e.differenceRow(ctx, curvature, j, step); err != nil {
			return err
		}
		if step > mostDeviations*deviation(j) { // the estimate was far out
			if err := e.differenceRow(ctx, curvature, j, deviation(j)); err != nil {
				return err
			}
		}
	}
	for j := range curvature.Rows {
		for k := range j {
			if isWanted(j) && isWanted(k) {
				curvature.Set(j, k, (curvature.At(j, k)+curvature.At(k, j))/2)
			} else if isWanted(k) {
				curvature.Set(j, k, curvature.At(k, j))
			}
		}
	}
	return nil
}

func (e *explorer) differenceRow(ctx context.Context, curvature dense.Matrix, j int, step float64) error {
	shift := make([]float64, len(e.active))
	shift[j] = step
	if i := e.active[j]; e.mode.Theta[i]+step > e.parameters[i].Upper {
		shift[j] = -step
	}
	logDensity, gradient, err := e.evaluate(ctx, shift)
	if err != nil || shift[j] == 0 || math.IsInf(logDensity, -1) {
		return err
	}
	for k, slope := range gradient {
		curvature.Set(j, k, (e.mode.Gradient[e.active[k]]-slope)/shift[j])
	}
	if e.parameters[e.active[j]].Shifts {
		e.shifts[j] = e.last.Shift / math.Abs(shift[j])
	}
	return nil
}

// boundedInverse inverts a symmetric lower triangle, with no deviation above a few units in any direction.
func boundedInverse(curvature dense.Matrix) dense.Matrix {
	const flattest = 0.1
	values, vectors, ok := dense.SymmetricEigen(curvature)
	if !ok {
		return dense.Identity(curvature.Rows)
	}
	for i, v := range values {
		values[i] = 1 / max(v, flattest)
	}
	inverse := dense.New(len(values), len(values))
	dense.Serial.SyrkWeighted(1, vectors, values, 0, inverse)
	inverse.MirrorLower()
	return inverse
}

// distribution joins the marginals, the widest first, by the correlations of the normal approximation.
func (e *explorer) distribution(marginals []marginal, readouts []Readout) (d *Distribution, effects []effect) {
	order := e.widestFirst(marginals)
	d, root := &Distribution{}, dense.New(len(order), len(order))
	for a, j := range order {
		for b, k := range order[:a+1] {
			root.Set(a, b, e.covariance.At(j, k)/math.Sqrt(e.covariance.At(j, j)*e.covariance.At(k, k)))
		}
	}
	if !dense.Serial.Cholesky(root) {
		root = dense.Identity(len(order))
	}
	for a, j := range order {
		d.Axes = append(d.Axes, Axis{Coordinate: j, Quantiles: marginals[j], Loadings: root.Row(a)[:a+1]})
		effects = append(effects, e.effect(j, marginals[j]))
	}
	d.Readouts = Renumber(readouts, e.active)
	return d, effects
}

// nodes lays a rule over the axes that are not well known, and records it in d.
func (e *explorer) nodes(d *Distribution, effects []effect, most int) []Node {
	uncertain := 0
	for uncertain < len(effects) && effects[uncertain].size() > wellKnown {
		uncertain++
	}
	if uncertain == 0 || most < 2 {
		return nil
	}
	var weights []float64
	d.Nodes, weights = normalRule(effects[:uncertain], most)
	nodes := make([]Node, len(weights))
	for c, x := range d.Nodes {
		nodes[c] = Node{weights[c], slices.Clone(e.mode.Theta)}
		for j, value := range d.at(x) {
			nodes[c].Theta[e.active[j]] = value
		}
	}
	return nodes
}
