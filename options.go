package vgauss

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/covar"
	"github.com/vgauss/vgauss/infer"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/model"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/kernel"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Options say what to fit. Each is the command line's flag of the same name, takes the same
// values, and has the same default when left empty. Only Target or Formula is needed.
type Options struct {
	Target  string `json:"target,omitempty"`
	Formula string `json:"formula,omitempty"` // in R's notation, such as "y ~ x + (1 | g)"

	Model      string `json:"model,omitempty"`      // "linear", "gp", "vdmgp" or "spgp-dr"
	Likelihood string `json:"likelihood,omitempty"` // such as "student_t(df=4)"; chosen from the target if empty
	Method     string `json:"method,omitempty"`     // "gkl", "laplace", "vb(k)" or "ep(power)"

	// Hyperparameters is "integrate", or "optimize" to maximise the bound with no hyperprior.
	Hyperparameters string `json:"hyperparameters,omitempty"`

	// Correct is "auto", which corrects the posterior if it is far from Gaussian, "never" or "always".
	Correct string `json:"correct,omitempty"`

	// Intervals is "auto", "model", or "robust" for the data's own spread: the sandwich. Only a linear model has that.
	Intervals string `json:"intervals,omitempty"`

	Prior      string `json:"prior,omitempty"`      // of a linear model, such as "normal(scale=1)"
	Covariance string `json:"covariance,omitempty"` // of a linear model, such as "chevron(k=50)"

	// PriorOn gives single coefficients their own priors, in the data's units, as in "treat=normal(mean=0, scale=1)".
	PriorOn []string `json:"prior_on,omitempty"`

	Kernel          string `json:"kernel,omitempty"`    // of a GP, such as "se + periodic(year, period=1)"
	Transform       string `json:"transform,omitempty"` // of a GP's target and inputs: "auto" or "none"
	Inducing        int    `json:"inducing,omitempty"`
	Nearest         int    `json:"nearest,omitempty"` // the neighbours on which a GP conditions each row
	Dimensions      int    `json:"dimensions,omitempty"`
	Projection      string `json:"projection,omitempty"`
	ProjectionPrior string `json:"projection_prior,omitempty"`

	// Each of these names a column, which is then no input.
	Weights  string   `json:"weights,omitempty"`
	SE       string   `json:"se,omitempty"` // each row's known standard error
	Offset   string   `json:"offset,omitempty"`
	Exposure string   `json:"exposure,omitempty"`
	Trials   string   `json:"trials,omitempty"`
	Ignore   []string `json:"ignore,omitempty"`

	// WeightKind is "frequency", "precision" or "sampling". Left empty, the weights must look like repeats.
	WeightKind string `json:"weight_kind,omitempty"`

	Positive string   `json:"positive,omitempty"` // the positive one of two classes
	Levels   []string `json:"levels,omitempty"`   // the classes, in order

	Neighbours [][2]string `json:"neighbours,omitempty"` // the pairs of neighbouring regions of a term mrf(region)

	Missing string `json:"missing,omitempty"` // "drop", "impute" or "error"

	NoIntercept   bool `json:"no_intercept,omitempty"`
	NoStandardize bool `json:"no_standardize,omitempty"`

	Seed          uint64 `json:"seed,omitempty"`
	MaxIterations int    `json:"max_iterations,omitempty"`
	Threads       int    `json:"threads,omitempty"` // 0 uses every core; the result is the same for any number

	// Strict is Missing "error".
	Strict bool `json:"-"`

	// Progress, unless nil, is called after each iteration, with the bound in the target's units.
	Progress func(Progress) `json:"-"`

	Custom Custom `json:"-"`
}

// Progress is the state of a running fit.
type Progress = infer.Progress

// Custom holds the parts of a model that only Go code can give. Each takes the place of the option
// of the same name. A model with a part made from a Go function cannot be saved.
type Custom struct {
	Likelihood site.Site // see site.FromFunc
	Prior      site.Site
	Covariance covar.Form      // such as a covar.Mask, or a covar.Custom
	Kernels    []kernel.Custom // Options.Kernel may use their names
}

// Validate reports what is wrong with the options, as far as that is known without the data.
func (o *Options) Validate() error {
	_, err := o.parse()
	return err
}

// Reading tells a reader the only columns that the fit uses, or nil if it may use any, and those
// that are text whatever they look like.
func (o *Options) Reading() (use []string, kinds map[string]table.Kind) {
	return o.request(false).Reading()
}

// choices are the options that need no data, parsed.
type choices struct {
	kind       *kind
	likelihood site.Site // nil if the target is to decide
	method     solve.Method
}

func (o *Options) parse() (c choices, err error) {
	if c.kind, err = o.kind(); err != nil {
		return c, err
	}
	if c.likelihood = o.Custom.Likelihood; c.likelihood == nil && o.Likelihood != "" {
		if c.likelihood, err = site.Parse(o.Likelihood); err != nil {
			return c, err
		}
	}
	if ways := []string{"integrate", "optimize"}; o.Hyperparameters != "" && !slices.Contains(ways, o.Hyperparameters) {
		return c, spec.Unknown("treatment of hyperparameters", o.Hyperparameters, ways)
	}
	if ways := []string{"auto", "never", "always"}; o.Correct != "" && !slices.Contains(ways, o.Correct) {
		return c, spec.Unknown("policy of correction", o.Correct, ways)
	}
	if ways := []string{"auto", "none"}; o.Transform != "" && !slices.Contains(ways, o.Transform) {
		return c, spec.Unknown("transform", o.Transform, ways)
	}
	if o.Intervals != "" && !slices.Contains(model.IntervalNames(), o.Intervals) {
		return c, spec.Unknown("kind of intervals", o.Intervals, model.IntervalNames())
	}
	if c.method, err = solve.ParseMethod(o.Method); err != nil {
		return c, err
	}
	return c, cmp.Or(o.request(false).Validate(), model.Options{
		Prior: o.Prior, PriorOn: o.PriorOn, Covariance: o.Covariance, Correct: o.policy(), Intervals: o.Intervals,
	}.Validate())
}

func (o *Options) policy() posterior.Policy {
	return cmp.Or(posterior.Policy(o.Correct), posterior.Auto)
}

// kind returns the kind of model asked for, having checked that it takes every option given.
func (o *Options) kind() (*kind, error) {
	e, err := findKind(cmp.Or(strings.ToLower(o.Model), "linear"))
	if err != nil {
		return nil, err
	}
	for _, option := range []struct {
		flag  string
		given bool
	}{
		{"prior", o.Prior != "" || o.Custom.Prior != nil},
		{"prior-on", len(o.PriorOn) > 0},
		{"covariance", o.Covariance != "" && o.Covariance != "auto" || o.Custom.Covariance != nil},
		{"method", o.Method != "" && o.Method != "gkl"},
		{"correct", o.Correct == "always"},
		{"no-intercept", o.NoIntercept && !o.NoStandardize}, // a GP has a constant mean unless it is on raw values
		{"intervals robust", o.Intervals == model.RobustIntervals},
		{"kernel", o.Kernel != ""},
		{"inducing", o.Inducing != 0},
		{"nearest", o.Nearest != 0},
		{"dimensions", o.Dimensions != 0},
		{"projection", o.Projection != "" && o.Projection != "full"},
		{"projection-prior", o.ProjectionPrior != ""},
	} {
		if option.given && !slices.Contains(e.flags, option.flag) {
			return nil, spec.Errorf("--%s has no meaning for --model %s", option.flag, e.name)
		}
	}
	if min(o.Inducing, o.Dimensions, o.MaxIterations, o.Threads) < 0 {
		return nil, spec.Errorf("--inducing, --dimensions, --max-iterations and --threads cannot be negative")
	}
	return e, nil
}

func (o *Options) request(forKernel bool) formula.Request {
	return formula.Request{
		Target: o.Target, Formula: o.Formula,
		Weights: o.Weights, Offset: o.Offset, Exposure: o.Exposure, Trials: o.Trials, Ignore: o.Ignore,
		Positive: o.Positive, Levels: o.Levels, Missing: o.Missing, Neighbours: o.Neighbours,
		WeightKind: o.WeightKind, SE: o.SE,
		NoIntercept: o.NoIntercept, NoStandardize: o.NoStandardize, Kernel: forKernel,
		NewLevels: strings.EqualFold(o.Model, "gp"),
	}
}
