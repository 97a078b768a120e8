package process

import (
	"errors"
	"fmt"

	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/internal/warp"
	"github.com/vgauss/vgauss/site"
)

// Options describe a model and its fit. Only Site is required.
type Options struct {
	Site   site.Site // a fixed scale is in the solver's units
	Method solve.Method

	// Kernel is in the grammar of package kernel, which may name the Custom kernels. Left empty, it is chosen by evidence.
	Kernel string
	Custom []kernel.Custom

	// Inducing is the number of inducing inputs of a sparse fit. With 0 the fit is exact unless
	// the rows are too many, or whatever their number if Exact is set.
	Inducing int
	Exact    bool

	// Nearest, unless 0, has each row conditioned on so many neighbours.
	Nearest int

	// Warp, unless nil, lets the fit warp its target and its inputs, and choose its smoothness.
	Warp warp.Apply

	// ConstantNoise keeps Gaussian noise the same in all rows, whatever the evidence.
	ConstantNoise bool

	Correct posterior.Policy

	// ModeOnly stops at the mode of the hyperparameters, under their priors, for a caller that fits many times.
	ModeOnly bool

	Units rows.Units
	hyper.Control
}

const maxColumns = 2000

func (o Options) gaussian() bool { return o.Site.Traits().Quadratic }

// outputs is the number of latent functions.
func outputs(s site.Site) int {
	if traits := s.Traits(); traits.Target == site.Categorical {
		return traits.Classes
	}
	return 1
}

// check validates the options for n rows of d columns, and names unnamed columns.
func (o *Options) check(n, d int) error {
	switch {
	case o.Site == nil:
		return errors.New("gp: Options.Site is nil")
	case o.Inducing < 0:
		return spec.Errorf("--inducing must be at least 1, not %d", o.Inducing)
	case o.Inducing > 0 && o.Exact:
		return spec.Errorf("an exact fit has no inducing inputs")
	case o.Nearest < 0 || o.Nearest > mostNearest:
		return spec.Errorf("--nearest must be from 1 to %d, not %d", mostNearest, o.Nearest)
	case o.Nearest > 0 && (o.Inducing > 0 || o.Exact):
		return spec.Errorf("--nearest and --inducing are two ways to approximate a fit; give one")
	case o.Nearest > 0 && outputs(o.Site) > 1:
		return spec.Errorf("--nearest does not take a softmax; use --inducing")
	case n == 0:
		return errors.New("there are no rows to fit")
	case d == 0:
		return errors.New("a Gaussian process needs at least one input")
	case d > maxColumns:
		return fmt.Errorf("a Gaussian process takes at most %d columns, not %d; use --model linear", maxColumns, d)
	case o.Units.Columns != nil && len(o.Units.Columns) != d:
		return fmt.Errorf("gp: Units describes %d columns, but the rows have %d", len(o.Units.Columns), d)
	}
	o.Units = o.Units.Completed(d)
	return o.Method.Check(o.Site)
}
