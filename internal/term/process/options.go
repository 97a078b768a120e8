package process

import (
	"errors"
	"fmt"
	"math"

	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
)

// Options describe a model and its fit. Only Site is required.
type Options struct {
	Site   site.Site // a fixed scale is in the solver's units
	Method solve.Method

	// Kernel is in the grammar of package kernel, which may name the Custom kernels. Left empty
	// it is "se", or for a single input whichever of that and trend + season + short-term has
	// more evidence.
	Kernel string
	Custom []kernel.Custom

	// Inducing is the number of inducing inputs of a sparse fit. With 0 the fit is exact unless
	// the rows are too many, or whatever their number if Exact is set.
	Inducing int
	Exact    bool

	Units rows.Units
	hyper.Control
}

const (
	maxColumns = 2000

	fewestInducing = 100 // that an automatic choice makes do with, however smooth the pilot

	// The most rows that are fitted exactly by default, and the inducing inputs used beyond them.
	exactGaussianRows, gaussianInducing = 5000, 512
	exactOtherRows, otherInducing       = 2000, 256

	// One Gaussian joins the classes of a softmax if they, or their weights, are no more than these.
	jointClasses, jointWeights = 8, 512
)

// independentClasses reports whether each class, with m weights, gets a Gaussian of its own. A joint
// one would cost as many times more as there are classes, and then leave few weights to each.
func independentClasses(classes, m int) bool {
	return classes > jointClasses && classes*m > jointWeights
}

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

// inducingFor returns the most inducing inputs to use for n rows, or 0 for an exact fit. It
// refuses a fit that memory cannot hold.
func (o Options) inducingFor(n int) (int, error) {
	classes := outputs(o.Site)
	exactRows, automatic, matrices := exactOtherRows, otherInducing, 5.0
	if o.gaussian() {
		exactRows, automatic, matrices = exactGaussianRows, gaussianInducing, 3
	}
	if classes > 1 {
		each := jointWeights / classes
		if classes > jointClasses {
			each = max(2*each, 2*classes)
		}
		exactRows, automatic = 0, max(min(each, n/4, 128), 32)
	}
	m := min(o.Inducing, n)
	switch {
	case m == 0 && o.Exact && classes > 1:
		m = n
	case m == 0 && !o.Exact && n > exactRows:
		m = min(automatic, n)
	}
	if m == 0 {
		return 0, checkExactMemory(n, matrices)
	}
	entries := math.Pow(float64(m*classes), 2)
	if independentClasses(classes, m) {
		entries /= float64(classes)
	}
	if need := 8 * 16 * entries; need > 0.9*memory.Limit() {
		return 0, fmt.Errorf("%d inducing inputs need %s of memory; choose fewer with --inducing", m, memory.Format(need))
	}
	return m, nil
}

// checkExactMemory refuses so many n×n matrices if they would not fit.
func checkExactMemory(n int, matrices float64) error {
	if need := 8 * matrices * float64(n) * float64(n); need > 0.9*memory.Limit() {
		return fmt.Errorf("an exact fit to %d rows needs %s of memory; make it sparse with --inducing", n, memory.Format(need))
	}
	return nil
}
