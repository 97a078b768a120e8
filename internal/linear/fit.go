package linear

import (
	"context"
	"errors"
	"fmt"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// Options describe a linear model. Site and Layout are required.
type Options struct {
	Site   site.Site // a fixed scale is in the solver's units
	Layout *formula.Layout

	// Prior is "normal", "laplace", "student_t" or "cauchy", with arguments, or "ard" or "flat".
	// Left empty it suits the number of rows and coefficients. PriorSite, if set, takes its place.
	Prior     string
	PriorSite site.Site

	// Covariance is in the grammar of [covar.Parse]. Form, if set, takes its place.
	Covariance string
	Form       covar.Form

	Method solve.Method
	hyper.Control
}

// Validate reports a prior or a covariance that cannot be understood, without needing any data.
func (o Options) Validate() error {
	_, err := parsePrior(o.Prior)
	if err == nil {
		_, err = covar.Parse(o.Covariance)
	}
	return err
}

// Fit approximates the posterior given the rows of source.
func Fit(ctx context.Context, source rows.Source, o Options) (*posterior.Posterior, error) {
	if o.Site == nil || o.Layout == nil {
		return nil, errors.New("a linear model needs a site and a layout")
	}
	if err := checkColumns(source, o.Layout); err != nil {
		return nil, err
	}
	n, d := source.Dims()
	if _, err := covar.Choose(covar.Diagonal{}, covar.Size{Rows: n, Coefficients: d, NonZeros: 1}); err != nil {
		return nil, err // not even the least form fits, and the priors alone might not
	}
	priors, err := choosePriors(ctx, source, o)
	if err != nil {
		return nil, err
	}
	form, err := chooseForm(ctx, source, o)
	if err != nil {
		return nil, err
	}
	s := solver{
		problem: solve.Problem{Source: source, Site: anchorCuts(o.Site, o.Layout), Priors: priors},
		options: solve.Options{Form: form, Method: o.Method, Control: o.Control},
	}
	mode, err := solve.Fit(ctx, s.problem, s.options)
	if err != nil {
		return nil, err
	}
	p := newConditional(mode, o.Layout, o.Form)
	nodes, err := s.integrate(ctx, mode, o.Layout)
	if err != nil {
		return nil, err
	}
	if p.cutSpread, err = measureCuts(ctx, source, mode); err != nil {
		return nil, err
	}
	p.describe()
	p.report.Evaluations += s.evaluations
	if !mode.Exact {
		p.noteConstraint(form == covar.Auto{})
	}
	p.noteFloors(o.Prior != "" || o.PriorSite != nil, nodes != nil)
	return posterior.New(p, nil, nodes), nil
}

func checkColumns(source rows.Source, layout *formula.Layout) error {
	switch _, d := source.Dims(); {
	case d > layout.Columns && len(layout.Groupings) > 0:
		return errors.New("the rows have groups that the model was not fitted to; fit it afresh to all the rows")
	case d != layout.Columns:
		return fmt.Errorf("the rows have %d columns, and the model %d", d, layout.Columns)
	}
	return nil
}
