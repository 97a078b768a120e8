package solve

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/sparse"
	"github.com/vgauss/vgauss/site"
)

// Request says how a posterior may be corrected.
type Request struct {
	Budget       float64 // of work
	Grouping     Span    // the one with the most levels, if any
	PreferChains bool    // even where quadrature would do

	Pull func(mean []float64) Pull // may be nil
}

// corrector holds what the ways to correct a mixture share.
type corrector struct {
	Request
	problem Problem
	options Options
	mixture *Mixture

	model  *model
	size   covar.Size
	layout layout        // of the whole precision
	factor cost.Estimate // of its root
	whole  []int         // see matchedWhole
	solver *solver       // on that layout; nil until it is needed
	folded *folded       // nil if the chains visit every row

	// The hyperparameters that are sampled have these places, and this guess of their posterior.
	parameters        []hyper.Parameter
	sampled           []int
	first, deviations []float64
	isGap             []bool // the logarithm of one between cut points
}

// Correct finds the exact posterior of a problem that [Integrate] has fitted with these options, and replaces the mixture's
// nodes and hyperparameters with ones that match it. If that fails, or would take more work than the budget, it changes
// nothing and the error is one of package posterior's reasons.
func Correct(ctx context.Context, problem Problem, options Options, mixture *Mixture, request Request) (correction *posterior.Correction, err error) {
	c := &corrector{Request: request, problem: mixture.Mode.Refit(problem, !options.Optimize), options: options, mixture: mixture}
	if c.model, err = c.newModel(dense.On(ctx)); err != nil {
		return nil, err
	}
	if _, local := c.model.size(); !local {
		return nil, posterior.ErrRemote
	}
	c.chooseSampled()
	if err := c.chooseLayout(ctx); err != nil {
		return nil, err
	}
	ways := []func(context.Context) (*posterior.Correction, error){c.byQuadrature, c.byChains}
	if c.PreferChains {
		slices.Reverse(ways)
	}
	failure := posterior.ErrTooLong
	for _, way := range ways {
		correction, err = way(ctx)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil:
			return correction, nil
		case !errors.Is(err, posterior.ErrTooLong) && !errors.Is(err, errUnsuited):
			failure = posterior.ErrNotMixed
		}
	}
	return nil, failure
}

// newModel returns one at the mode.
func (c *corrector) newModel(ops dense.Ops) (*model, error) {
	m, err := newModel(ops, c.problem, Method{})
	if err == nil && !c.options.Optimize {
		m.setHyperparameters(c.mixture.theta)
	}
	return m, err
}

// ownModel is newModel once that has succeeded.
func (c *corrector) ownModel() *model {
	m, _ := c.newModel(dense.Serial)
	return m
}

// chooseSampled takes the hyperparameters that are integrated, and any cut points.
func (c *corrector) chooseSampled() {
	const wideGap = 4 // under a scale of so many units, the prior of the gaps between cut points is nearly flat
	c.parameters = c.model.hyperparameters()
	var deviations []float64
	if fitted := c.mixture.Hyperparameters; fitted != nil {
		deviations = fitted.Deviations()
	}
	likelihood := c.model.terms[0].Site
	for i, p := range c.parameters {
		if p.Role == hyper.Variational {
			continue
		}
		deviation := 1 / math.Sqrt(p.Information)
		if deviations != nil {
			deviation, deviations = deviations[0], deviations[1:]
		}
		isCut := i < likelihood.NumFree() && likelihood.Traits().Target == site.Ordered
		isGap := isCut && (i > 0 || !likelihood.Parameters()[0].Learned)
		if isGap {
			c.parameters[i].Prior = hyper.WeakScale(wideGap)
		}
		if isCut || p.Role == hyper.Integrated {
			c.sampled, c.first, c.deviations = append(c.sampled, i), append(c.first, c.clamp(i, p.Value)), append(c.deviations, deviation)
			c.isGap = append(c.isGap, isGap)
		}
	}
}

// clamp brings hyperparameter i within its limits.
func (c *corrector) clamp(i int, x float64) float64 {
	return min(max(x, c.parameters[i].Lower), c.parameters[i].Upper)
}

// theta returns all hyperparameters, given the sampled ones. The others are at the mode.
func (c *corrector) theta(sampled []float64) []float64 {
	theta := make([]float64, len(c.parameters))
	for i, p := range c.parameters {
		theta[i] = p.Value
	}
	for k, i := range c.sampled {
		theta[i] = c.clamp(i, sampled[k])
	}
	return theta
}

// logHyperprior returns that of the sampled hyperparameters, and adds its slopes unless those are nil.
func (c *corrector) logHyperprior(sampled, slopes []float64) (logDensity float64) {
	for k, x := range sampled {
		p := c.parameters[c.sampled[k]]
		if !(p.Lower <= x && x <= p.Upper) {
			return math.Inf(-1)
		}
		if p.Prior == nil {
			continue
		}
		value, slope := p.Prior(x)
		if logDensity += value; slopes != nil {
			slopes[k] += slope
		}
	}
	return logDensity
}

// chooseLayout finds one of the whole precision.
func (c *corrector) chooseLayout(ctx context.Context) (err error) {
	const few = 64 // coefficients, all of whose covariances are worth matching
	m, mode, d := c.model, c.mixture.Mode, float64(c.model.d)
	if c.size, err = m.measure(ctx); err != nil {
		return err
	}
	c.layout = &denseLayout{Columns: c.size.Coefficients, Outputs: m.outputs(), form: covar.Full{}}
	c.factor = cost.Estimate{Work: d * d * (d/2 + cost.Entry), Bytes: 8 * d * d}
	if inverse, isSparse := mode.Covariance.(*sparse.Inverse); isSparse && d > few {
		c.layout, c.factor = &sparseLayout{inverse.Pattern, inverse.Analysis()}, inverse.Analysis().Cost
	} else if !mode.Exact {
		options := c.options
		options.Form, options.IndependentClasses = covar.Full{}, false
		system, err := m.trySparse(ctx, &options, c.factor, c.factor)
		if err != nil {
			return err
		}
		if system != nil {
			c.layout = system.(*primal).layout
			c.factor = c.layout.(*sparseLayout).analysis.Cost
		}
	}
	c.whole = c.matchedWhole()
	return nil
}

// suitsCorrector reports whether s is what [corrector.solveMode] would make on a dense layout.
func (s *solver) suitsCorrector() bool {
	p, isPrimal := s.system.(*primal)
	if !isPrimal || !s.converged || s.options.Method != (Method{}) || p.risks != nil {
		return false
	}
	l, isDense := p.layout.(*denseLayout)
	return isDense && l.isInverse() && !l.Independent
}

// solveMode fits the mode again on the layout, unless the fit's own solver is still there.
func (c *corrector) solveMode(ctx context.Context) (err error) {
	if _, isDense := c.layout.(*denseLayout); isDense && c.mixture.solver != nil {
		c.solver = c.mixture.solver
		return nil
	}
	m := c.ownModel()
	system := newPrimal(dense.On(ctx), m, c.layout)
	if m.terms[0].Site.Traits().Hazard {
		sets, err := newRiskSets(ctx, m.terms[0].Source.(*rows.Local).Whole())
		if err != nil {
			return err
		}
		_, isDense := c.layout.(*denseLayout)
		system.risks = newPartial(sets, isDense)
	}
	c.solver, err = startSolver(ctx, m, system, Options{Form: covar.Full{}, Start: c.mixture.Mode})
	if err != nil {
		return err
	}
	return c.solver.solve(ctx, hyper.NodeTolerance)
}

// fitAt returns the Gaussian fit at the given sampled hyperparameters, or nil if that is the mode and is exact.
func (c *corrector) fitAt(ctx context.Context, sampled []float64) (*Posterior, error) {
	if c.sampled == nil && c.mixture.Mode.Exact {
		return nil, nil
	}
	if err := mustBeFinite(c.solver.moveTo(ctx, c.theta(sampled))); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return c.solver.posterior(ctx, hyper.NodeTolerance)
}

// monitored lists the coefficients of the leading and further columns or, if none lead, all of them.
func (m *model) monitored(o Options) (coefficients []int) {
	columns := m.d / m.outputs()
	for j := range m.d {
		if o.Leading == 0 || j%columns < o.Leading || slices.Contains(o.Further, j) {
			coefficients = append(coefficients, j)
		}
	}
	return coefficients
}
