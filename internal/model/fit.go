package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/term"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Options describe a model. Site and Layout are required.
type Options struct {
	Site   site.Site // a fixed scale is in the solver's units
	Layout *formula.Layout

	// Prior and PriorSite are those of a [term.Model].
	Prior     string
	PriorSite site.Site
	PriorOn   []string // see [term.ParseGiven]

	// Covariance is in the grammar of [covar.Parse]. Form, if set, takes its place.
	Covariance string
	Form       covar.Form

	Method    solve.Method
	Correct   posterior.Policy // see [model.policy]
	Intervals string           // one of [IntervalNames]
	hyper.Control
}

// Validate reports a prior or a covariance that cannot be understood, without needing any data.
func (o Options) Validate() error {
	if err := term.CheckPrior(o.Prior); err != nil {
		return err
	}
	_, err := covar.Parse(o.Covariance)
	_, givenErr := term.ParseGiven(o.PriorOn)
	return cmp.Or(err, givenErr)
}

// Fit approximates the posterior given the rows of source.
func Fit(ctx context.Context, source rows.Source, o Options) (_ *posterior.Posterior, err error) {
	if err := checkColumns(source, o.Layout); err != nil {
		return nil, err
	}
	if o.Site.Traits().Hazard && !o.Layout.HasIntercept() {
		return nil, errors.New("cox has a baseline in place of an intercept, and there is none to take out: leave out 0, -1 and --no-intercept")
	}
	n, d := source.Dims()
	if _, err := covar.Choose(covar.Diagonal{}, covar.Size{Rows: n, Coefficients: d, NonZeros: 1}); err != nil {
		return nil, err // not even the least form fits, and the priors alone might not
	}
	form := o.Form
	if form == nil {
		if form, err = covar.Parse(o.Covariance); err != nil {
			return nil, err
		}
	}
	description := term.Model{Layout: o.Layout, Likelihood: o.Site, Prior: o.Prior, PriorSite: o.PriorSite}
	if description.Joint, err = description.DefaultJoint(ctx, source); err != nil {
		return nil, err
	}
	if description.Others, err = description.DefaultFurther(ctx, source); err != nil {
		return nil, err
	}
	given, err := term.ParseGiven(o.PriorOn)
	if err != nil {
		return nil, err
	}
	if description.Joint, err = description.WithGiven(given); err != nil {
		return nil, err
	}
	return newModel(description, o.Form).fit(ctx, source, form, o)
}

func (m *model) fit(ctx context.Context, source rows.Source, form covar.Form, o Options) (*posterior.Posterior, error) {
	policy, intervals := m.policy(form, o)
	problem := solve.Problem{
		Source: source, Split: m.Split, Site: anchorCuts(m.Likelihood, m.Layout), Weight: m.Target.Weight, Unit: m.Unit(), TargetScale: m.Scale,
	}
	for _, t := range m.terms {
		if err := t.AddPrior(ctx, &problem); err != nil {
			return nil, err
		}
	}
	options := m.options(form, o.Method)
	options.Control, options.Check = o.Control, policy == posterior.Auto
	mixture, err := solve.Integrate(ctx, problem, options)
	if errors.Is(err, solve.ErrNoEvents) {
		return nil, &table.Error{Column: m.Target.Name, Cause: err.Error()}
	}
	if err != nil {
		return nil, err
	}
	cutSpread, err := measureCuts(ctx, source, mixture.Mode)
	if err != nil {
		return nil, err
	}
	correction, failure, err := m.correct(ctx, policy, problem, options, mixture, cutSpread)
	if err != nil {
		return nil, err
	}
	centre, corrected := mixture.Mode, []solve.Node(nil)
	if correction != nil {
		centre, corrected = cmp.Or(mixture.Centre, centre), mixture.Nodes
	}
	m.robust.choice = intervals
	if err := m.settleIntervals(ctx, source, centre, corrected...); err != nil {
		return nil, err
	}
	mode := m.conditional(mixture.Mode)
	mode.cutSpread, mode.optimized = cutSpread, o.Optimize
	mode.describe(form == covar.Auto{})
	if err := m.NoteOutcomes(ctx, &mode.report, source, mixture.Mode); err != nil {
		return nil, err
	}
	if failure != "" {
		mode.report.Notef("%s", failure)
	}
	var nodes []posterior.Component
	for _, node := range mixture.Nodes {
		own := m.conditional(node.Posterior)
		own.cutSpread = node.CutSpread
		nodes = append(nodes, posterior.Component{Weight: node.Weight, Conditional: own})
	}
	p := posterior.New(mode, mixture.Hyperparameters, nodes)
	if correction != nil {
		mode.policy = policy
		p.SetCorrection(correction, m.conditional(centre))
	}
	if draws := mixture.Draws; draws.Rows > 0 {
		mode.skews = NewTable(p).measureSkews(ctx, draws, min(correction.EffectiveDraws, float64(draws.Rows)))
		memory.Recycle(draws.Data)
	}
	return p, ctx.Err()
}

// model is what the components of one posterior share.
type model struct {
	term.Model
	terms     []term.Term
	gaussians []term.Gaussian // among those
	form      covar.Form      // the caller's own, if any
	drawing   drawing
	robust    robustness
}

func newModel(description term.Model, form covar.Form) *model {
	m := &model{Model: description, terms: description.Terms(), form: form}
	for _, t := range m.terms {
		if gaussian, ok := t.(term.Gaussian); ok {
			m.gaussians = append(m.gaussians, gaussian)
		}
	}
	return m
}

// options tells the solver what the layout shows of the precision's shape.
func (m *model) options(form covar.Form, method solve.Method) solve.Options {
	o := solve.Options{Form: form, Method: method}
	o.Factors = m.Features == 0 && (len(m.Groupings)+len(m.Smooths) > 0 || slices.ContainsFunc(m.Fixed, func(c rows.Column) bool { return c.Indicator }))
	if m.Features == 0 && len(m.Groupings) > 0 {
		o.Leading = m.FirstGroup()
		if k := slices.IndexFunc(m.Smooths, func(s formula.Smooth) bool { return s.Series }); k >= 0 {
			o.Leading = m.Smooths[k].First
		}
	}
	o.Further = m.furtherColumns()
	return o
}

// held returns the problem of some rows at the hyperparameters of a fit.
func (m *model) held(source rows.Source, q *solve.Posterior) solve.Problem {
	problem := solve.Problem{Source: source, Split: m.Split}
	for _, t := range m.gaussians {
		prior := solve.Gaussian{Structure: t}
		if centred, ok := t.(interface{ Mean() []float64 }); ok {
			prior.Mean = centred.Mean()
		}
		problem.Gaussians = append(problem.Gaussians, prior)
	}
	return q.Refit(problem, false)
}

func checkColumns(source rows.Source, layout *formula.Layout) error {
	if _, d := source.Dims(); d != layout.Columns {
		return fmt.Errorf("the rows have %d columns, and the model %d", d, layout.Columns)
	}
	return nil
}

// describe makes the report. isAuto says that the form was left open.
func (p *Conditional) describe(isAuto bool) {
	r := p.q.Report
	r.Notes, r.Hyperparameters = slices.Clone(r.Notes), []posterior.Hyperparameter{}
	fit, theta := term.Fit{Posterior: p.q, Variance: make([]float64, len(p.q.Mean))}, p.q.Theta
	p.q.Covariance.Diagonal(fit.Variance)
	for _, t := range p.terms {
		if _, ok := t.(term.Gaussian); ok {
			fit.Theta, theta = theta[0], theta[1:]
		}
		t.Describe(&r, fit)
	}
	if _, ok := p.q.Covariance.(*covar.Woodbury); ok {
		r.Notef("with so few rows the covariance is held in terms of their inputs, in the model file too")
	}
	if p.q.Missed != nil {
		r.Notef("the covariance is constrained to %s to suit the size of the problem; deviations and scales are corrected for that", r.Covariance)
	} else if !p.q.Exact {
		reason := map[bool]string{true: " to suit the size of the problem"}[isAuto]
		r.Notef("the covariance is constrained to %s%s, which understates uncertainty", r.Covariance, reason)
	}
	if noise := term.ScaleOf(p.q.Site); noise.Learned && noise.Value <= 2*noise.Lower && p.Target.Deviation > 0 {
		cause := "the inputs give the target almost exactly"
		if !p.q.Site.Traits().Quadratic && 2*p.Target.Distinct <= min(p.Target.Rows, 2*formula.MaxClasses) {
			cause = "so many targets are tied that this likelihood takes the rest for outliers, and the intervals are too narrow; " +
				"use --likelihood gaussian, or ordinal for a few values"
		}
		r.Notef("the noise is at its floor: %s", cause)
	}
	if p.robust.note != "" {
		r.Notef("%s", p.robust.note)
	}
	p.report = r
}
