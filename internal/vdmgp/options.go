package vdmgp

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/internal/warp"
	"github.com/vgauss/vgauss/site"
)

// Limits on a fit.
const (
	MaxInputs     = 5000
	MaxDimensions = 64
	MaxInducing   = 512
)

// Options choose the model. Only Site and Units are needed.
type Options struct {
	Site    site.Site
	Units   rows.Units
	Control hyper.Control

	// Warp, unless nil, lets the fit draw in the stray values of its inputs.
	Warp warp.Apply

	// Dimensions is the most directions that VDMGP may use, and the number that SPGP-DR does use. With 0 the data decides.
	Dimensions int
	// Inducing is the number of inducing points. With 0 the data decides.
	Inducing int
	// Projection is "full", the default, or "diagonal": each direction is then one input.
	Projection string
	// ProjectionPrior is "row_column", the default, "row" or "gamma(shape, rate)".
	ProjectionPrior string
	// PointEstimate chooses SPGP-DR: the projection and the inducing points maximise FITC's likelihood.
	PointEstimate bool
}

// Projections lists the values of [Options.Projection], the default first.
func Projections() []string { return []string{"full", "diagonal"} }

// ProjectionPriors lists the names in [Options.ProjectionPrior], the default first.
func ProjectionPriors() []string { return []string{"row_column", "row", "gamma"} }

func (o *Options) diagonal() bool { return o.Projection == "diagonal" }

func (o *Options) check(n, d int) error {
	switch {
	case o.Projection != "" && o.Projection != "full" && !o.diagonal():
		return spec.Unknown("projection", o.Projection, Projections())
	case o.Dimensions < 0 || o.Dimensions > MaxDimensions:
		return spec.Errorf("--dimensions must be from 1 to %d, not %d", MaxDimensions, o.Dimensions)
	case o.Inducing < 0 || o.Inducing > MaxInducing:
		return spec.Errorf("--inducing must be from 1 to %d for this model, not %d: its cost grows with the square", MaxInducing, o.Inducing)
	case o.PointEstimate && o.ProjectionPrior != "":
		return spec.Errorf("spgp-dr has no prior on its projection")
	case o.PointEstimate && !o.Site.Traits().Quadratic:
		return spec.Errorf("spgp-dr takes only the gaussian likelihood, not %s; vdmgp takes more", o.Site.Name())
	case ruleFor(o.Site).Check(o.Site) != nil:
		return spec.Errorf("vdmgp needs a likelihood with a quadratic lower bound, such as student_t, laplace or logistic; "+
			"%s has none, so use --model gp", o.Site.Name())
	case n == 0:
		return errors.New("there are no rows")
	case d == 0:
		return errors.New("there are no inputs to project")
	case d > MaxInputs:
		return fmt.Errorf("this model takes at most %d input columns, not %d", MaxInputs, d)
	}
	return nil
}

func (o *Options) priorText() string { return cmp.Or(o.ProjectionPrior, ProjectionPriors()[0]) }
