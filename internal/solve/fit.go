package solve

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// Fit approximates the problem's posterior at the mode of its hyperparameters. At the iteration limit it returns the
// best state, marked as not converged.
func Fit(ctx context.Context, problem Problem, options Options) (*Posterior, error) {
	mixture, err := fit(ctx, problem, options, false)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return mixture.Mode, nil
}

// Mixture is a posterior that is integrated over the hyperparameters.
type Mixture struct {
	Mode            *Posterior
	Hyperparameters *hyper.Distribution // nil if there are none, or they were only optimised
	Nodes           []Node              // nil if the mode will do

	// Centre is set by [Correct]: the Gaussian fit at the mean of the sampled hyperparameters, if there are any.
	Centre *Posterior
	// Draws is set if it samples: some draws of the coefficients and then the learned cut points, less their mean.
	Draws dense.Matrix

	// Gap is how far the mode's posterior is from any Gaussian. It is zero unless [Options.Check] is set, and the covariance is exact.
	Gap Gap
	// FurtherGap is the largest, for each of its coefficients, that a further predictor has by itself. Its few may hold the whole.
	FurtherGap float64

	theta  []float64 // at the mode
	solver *solver   // the fit's own, if [Correct] is likely to want it
}

// Node is the fit at one setting of the hyperparameters.
type Node struct {
	Weight float64
	*Posterior

	// CutSpread is set by [Correct] under an ordinal likelihood. Each row is one standard deviation of an independent change
	// that the covariance leaves out: in the coefficients, and then in the cut points.
	CutSpread dense.Matrix

	gap float64 // see [Mixture.GapSpread]
}

// Integrate is [Fit], followed by fits at other values of the hyperparameters that are uncertain.
func Integrate(ctx context.Context, problem Problem, options Options) (*Mixture, error) {
	mixture, err := fit(ctx, problem, options, !options.Optimize)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return mixture, nil
}

func fit(ctx context.Context, problem Problem, options Options, integrate bool) (*Mixture, error) {
	m, err := newModel(dense.On(ctx), problem, options.Method)
	if err != nil {
		return nil, err
	}
	if start := options.Start; start != nil && len(start.Mean) != m.d {
		return nil, fmt.Errorf("the start has %d coefficients, and the problem %d", len(start.Mean), m.d)
	}
	if options.Start == nil {
		if err := m.checkTargets(); err != nil {
			return nil, err
		}
	}
	learns := len(m.hyperparameters()) > 0
	if learns && !m.method.learns() || len(m.priors.flat) > 0 && m.method.Method != site.GKL && m.method.Lanczos == 0 {
		return fitAfterBound(ctx, problem, options, integrate)
	}
	return m.fit(ctx, options, integrate)
}

func (m *model) fit(ctx context.Context, options Options, integrate bool) (*Mixture, error) {
	s, err := newSolver(ctx, m, options)
	if err != nil {
		return nil, err
	}
	defer s.forget()
	learns := len(s.parameters) > 0
	tolerance, mode := cmp.Or(options.Tolerance, s.tolerance(learns)), hyper.Mode{Converged: true}
	if learns {
		if err = s.approach(ctx, max(tolerance, 1e-6)); err != nil {
			return nil, err
		}
		if mode, err = s.learn(ctx, max(tolerance, 1e-6)); err != nil {
			return nil, err
		}
	}
	mixture, mode, err := s.finishAndCheck(ctx, mode, tolerance)
	if err != nil {
		return nil, err
	}
	p := mixture.Mode
	p.Report.Converged = p.Report.Converged && mode.Converged
	if !learns && mixture.isFar() && s.suitsCorrector() {
		mixture.solver = s
	}
	if learns && integrate && p.Report.Converged {
		err = s.integrate(ctx, mixture, mode)
	}
	return mixture, cmp.Or(err, ctx.Err())
}

// finishAndCheck is finish, and measures the gap if that is asked for. A Gaussian that is far from the posterior is not
// worth its last digits, so they wait for the check.
func (s *solver) finishAndCheck(ctx context.Context, mode hyper.Mode, tolerance float64) (m *Mixture, _ hyper.Mode, err error) {
	checks, first := s.options.Check && !s.model.quadratic(), tolerance
	if checks && len(s.parameters) == 0 && s.options.Form.Traits().Exact(s.model.d) {
		first = max(tolerance, hyper.NodeTolerance)
	}
	m = new(Mixture)
	m.Mode, mode, err = s.finish(ctx, mode, first)
	if m.theta = s.theta; err == nil && checks && m.Mode.Exact {
		if m.Gap, err = s.gap(ctx, m.Mode, true); err == nil {
			m.FurtherGap, err = s.furtherGap(ctx, m.Mode)
		}
	}
	if err == nil && first > tolerance && !m.isFar() {
		m.Mode, err = s.posterior(ctx, tolerance)
	}
	return m, mode, err
}

// finish returns the posterior once the hyperparameters are learned. Allowing for a constrained form may move them.
func (s *solver) finish(ctx context.Context, mode hyper.Mode, tolerance float64) (p *Posterior, _ hyper.Mode, err error) {
	var left *missed
	constrained, isConstrained := s.system.(perturbed)
	switch free, isFree := s.system.(*matrixFree); {
	case isFree && s.model.method.Lanczos > 0:
		err = free.alternate(ctx, s.iteration, tolerance)
	case isConstrained && s.options.Check && !s.options.Form.Traits().Exact(s.model.d):
		if err = s.solve(ctx, tolerance); err == nil && s.converged {
			left, mode, err = s.correctVariances(ctx, constrained, mode, tolerance)
		}
	}
	if err == nil {
		p, err = s.posterior(ctx, tolerance)
	}
	if err == nil && left != nil {
		p.Missed, p.MissedShare, p.Report.Probes = left.reported(), left.shareInRows(ctx), left.draws
	}
	return p, mode, err
}

func newSolver(ctx context.Context, m *model, options Options) (*solver, error) {
	system, err := m.chooseSystem(ctx, &options)
	if err != nil {
		return nil, err
	}
	return startSolver(ctx, m, system, options)
}

func startSolver(ctx context.Context, m *model, system system, options Options) (*solver, error) {
	if share := m.pilotRows(ctx, system, options); share != nil {
		if s, ok := startFromPilot(ctx, m, system.(*primal), share, options); ok {
			return s, nil
		}
	}
	if err := system.start(ctx, options.Start); err != nil {
		return nil, err
	}
	return evaluateStart(ctx, m, system, options)
}

// evaluateStart returns the solver of a system whose accepted state is set.
func evaluateStart(ctx context.Context, m *model, system system, options Options) (*solver, error) {
	isExact := m.quadratic() && options.Form == covar.Full{} && m.method.Lanczos == 0
	s := &solver{iteration: newIteration(system, m.method, isExact, options.Control), system: system, model: m, options: options}
	s.lenient = !options.Form.Traits().Concave
	if options.Start == nil {
		s.evaluations++ // the start costs as much
	}
	s.parameters, s.charges = m.hyperparameters(), m.charges()
	for _, p := range s.parameters {
		s.theta = append(s.theta, p.Value)
	}
	return s, mustBeFinite(s.restart(ctx))
}

// posterior finishes the iteration at the present hyperparameters, and returns its result.
func (s *solver) posterior(ctx context.Context, tolerance float64) (*Posterior, error) {
	if err := s.solve(ctx, tolerance); err != nil {
		return nil, err
	}
	p, err := s.system.posterior(ctx, s.converged && s.step == 1)
	if err != nil {
		return nil, err
	}
	form := s.options.Form
	p.Exact = p.Exact || s.model.outputs() == 1 && form.Traits().Exact(s.model.d)
	s.report(&p.Report, s.options.Method)
	p.Method, p.Report.Covariance = s.options.Method, cmp.Or(p.Report.Covariance, form.String())
	s.model.describe(p)
	p.Report.IsLowerBound = p.Report.IsLowerBound && !s.model.terms[0].Site.Traits().Hazard
	return p, nil
}

// integrate adds to the mixture the distribution of the hyperparameters, and the fits at its nodes. The iteration is at the mode.
func (s *solver) integrate(ctx context.Context, mixture *Mixture, mode hyper.Mode) error {
	if !slices.ContainsFunc(s.parameters, func(p hyper.Parameter) bool { return p.Role == hyper.Integrated }) {
		return nil
	}
	s.control = hyper.Control{}
	s.forget()
	if err := s.expandAtMode(ctx, mode); err != nil {
		return err
	}
	mode, err := hyper.Refresh(ctx, s, s.parameters, mode)
	if err != nil {
		return err
	}
	distribution, nodes, err := hyper.Integrate(ctx, s, s.parameters, mode, s.plan())
	if err != nil {
		return err
	}
	mixture.Hyperparameters = distribution
	for _, node := range nodes {
		if err := s.moveTowards(ctx, node.Theta, mode.Theta); err != nil {
			return err
		}
		p, err := s.posterior(ctx, hyper.NodeTolerance)
		if err != nil {
			return err
		}
		p.Missed, p.MissedShare = mixture.Mode.Missed, mixture.Mode.MissedShare
		mixture.Nodes = append(mixture.Nodes, Node{Weight: node.Weight, Posterior: p})
		if err := s.addNodeGap(ctx, mixture); err != nil {
			return err
		}
	}
	mixture.Mode.Report.Evaluations = s.evaluations
	return nil
}

// moveTowards moves to theta or, if the algebra has too few digits there, as near to it from the mode as it can.
func (s *solver) moveTowards(ctx context.Context, theta, mode []float64) error {
	const mostHalvings = 8
	theta = slices.Clone(theta)
	for range mostHalvings {
		if finite, err := s.moveTo(ctx, theta); finite || err != nil {
			return err
		}
		simd.Axpby(theta, 0.5, mode, 0.5)
	}
	return mustBeFinite(s.moveTo(ctx, mode))
}

// plan lets the integration take a second or two, or a few times what a quick search took, and the nodes a modest share
// of memory.
func (s *solver) plan() hyper.Plan {
	const (
		quickSearch = 20      // evaluations
		heldShare   = 1.0 / 8 // of a solver's memory that a posterior holds
		mostBytes   = 1 << 28
	)
	each, searched := s.model.cost, float64(s.evaluations)
	n, _ := s.model.size()
	work := stepWork*each.Work + cost.Density*float64(n*s.model.outputs()+s.model.d)
	solves := max(2*cost.Budget/work, searched+2*min(searched, quickSearch)) / evaluationsEach
	nodes := min(max(solves/2, float64(hyper.FewestNodes(s.parameters))), mostBytes/(heldShare*each.Bytes), 1<<10)
	return hyper.Plan{Readouts: s.model.readouts(), MostSolves: int(min(solves, 1<<20)), MostNodes: int(nodes)}
}

// stepWork is that of a step over that of its evaluation: it factorises twice, and keeps the history.
const stepWork = 4

// cheapWork is that of an evaluation that takes about a millisecond.
const cheapWork = cost.Budget / 1000

// tolerance is tighter where the evidence is not at a maximum, and so feels an error in q at first
// order, and where evaluations cost next to nothing. A first fit at given hyperparameters, which
// later ones start from and are compared with, then goes on to rounding. It is looser for a form in
// which the bound is not concave, whose last hundredths of a nat come slowly and change no prediction.
func (s *solver) tolerance(learns bool) float64 {
	m, form := s.model, s.options.Form.Traits()
	n, _ := m.size()
	d := float64(m.d)
	switch cheap := d*(d+50)*(float64(n)+d) < cheapWork; {
	case !form.Concave && m.method.Method != site.LaplaceMethod:
		return 1e-4 * min(d, 100)
	case cheap && (learns || !form.Exact(m.d)):
		return 1e-7
	case cheap && s.options.Start == nil:
		return 1e-12
	case cheap || m.method.Method == site.LaplaceMethod:
		return 1e-9
	}
	return defaultTolerance
}

// fitAfterBound runs G-KL first, which finds out an improper posterior and learns the
// hyperparameters for a method that cannot, and then the chosen method from there.
func fitAfterBound(ctx context.Context, problem Problem, options Options, integrate bool) (*Mixture, error) {
	first, learns := options, options.Method.learns()
	first.Method = Method{}
	if options.Method.Lanczos > 0 {
		first.Form = covar.Auto{}
	}
	bounds, err := fit(ctx, problem, first, integrate && !learns)
	if err != nil {
		return nil, err
	}
	from := func(bound *Posterior) (*Mixture, error) {
		m, err := newModel(dense.On(ctx), bound.Refit(problem, learns), options.Method)
		if err != nil {
			return nil, err
		}
		options.Start = bound
		mixture, err := m.fit(ctx, options, integrate)
		if err != nil {
			return nil, err
		}
		p := mixture.Mode
		if !learns {
			p.Site, p.Terms, p.Priors = bound.Site, bound.Terms, bound.Priors
		}
		p.Report.Evaluations += bound.Report.Evaluations
		p.Report.Converged = p.Report.Converged && bound.Report.Converged
		return mixture, nil
	}
	mixture, err := from(bounds.Mode)
	if err != nil || learns {
		return mixture, err
	}
	mixture.Hyperparameters, mixture.theta, options.Progress = bounds.Hyperparameters, bounds.theta, nil
	for _, node := range bounds.Nodes {
		own, err := from(node.Posterior)
		if err != nil {
			return nil, err
		}
		mixture.Nodes = append(mixture.Nodes, Node{Weight: node.Weight, Posterior: own.Mode})
	}
	return mixture, nil
}
