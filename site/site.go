package site

import "fmt"

// Site is a likelihood term or a prior term, with values for its parameters.
// Methods that change something return a new Site. Make one with [Parse], a
// constructor such as [Gaussian], or [FromFunc].
type Site interface {
	// Name is the name that Parse takes, or "custom".
	Name() string
	// String gives the name and the fixed parameters, in Parse's grammar.
	String() string
	// Traits describes the target and the shape of the site.
	Traits() Traits

	// Parameters lists the parameters, fixed and learned.
	Parameters() []Parameter
	// Parameter finds one by name.
	Parameter(name string) (Parameter, bool)
	// With replaces the parameter of the same name, and panics if there is none.
	// Bounds left at zero are kept, as are the gaps between later cut points.
	With(p Parameter) Site
	// Fixed holds every parameter at its present value.
	Fixed() Site
	// Rescale is the same site for a target multiplied by factor > 0.
	Rescale(factor float64) Site
	// WithClasses sets the number of classes of an ordinal or softmax site.
	// Other sites are returned as they are.
	WithClasses(classes int) Site

	// NumFree counts the learned parameters.
	NumFree() int
	// Free gives the learned parameters on the scale on which they are
	// optimised (the logarithm of a positive one), with their bounds.
	Free() (theta, lower, upper []float64)
	// WithFree is the inverse of Free.
	WithFree(theta []float64) Site

	// Check says why y cannot be observed, or returns nil. Classes count from
	// zero; trials is 1 where there are none.
	Check(y, trials float64) error
	// Summarize adds a block's statistics to sum, of length SummarySize(site).
	// Sums of separate blocks add. All but y may be nil.
	Summarize(sum, y, trials, weight, offset []float64)
	// Start gives the learned parameters a starting value and bounds that suit
	// the summarised data, and returns a constant f (offset apart) that fits it.
	Start(sum []float64) (started Site, f float64)

	// LogDensity is log φ(f) for the observation y, with every constant.
	LogDensity(y, trials, f float64) float64
	// Expect fills out with the expectations of log φ under b's marginals.
	// An expectation too small for a float64 is −Inf.
	Expect(b Batch, out Terms)

	concrete() *member
}

// Link maps the target's mean, or its classes' probabilities, to f.
type Link string

// The links.
const (
	IdentityLink Link = "identity"
	LogLink      Link = "log"
	LogitLink    Link = "logit"
	ProbitLink   Link = "probit"
	CloglogLink  Link = "cloglog"
	SoftmaxLink  Link = "softmax"
)

// Target is the kind of value that a likelihood describes.
type Target int

// The kinds of target.
const (
	Real        Target = iota // any finite number
	Positive                  // above zero
	NonNegative               // zero, which has a probability of its own, or above
	Proportion                // between 0 and 1, and neither
	Count                     // 0, 1, 2, …
	Binary                    // 0 or 1; with trials, the number of successes
	Ordered                   // an ordered class, from 0
	Categorical               // a class, from 0; f has one entry a class
)

// Discrete reports whether LogDensity is the log of a probability.
func (t Target) Discrete() bool { return t >= Count }

// Traits is what a caller must know of a site to prepare data for it.
type Traits struct {
	Link   Link
	Target Target
	// Classes is 2 for a Binary target, the number set by WithClasses for an
	// Ordered or Categorical one, and otherwise 0.
	Classes int
	// Scaled says that the target may be centred and scaled; see Site.Rescale.
	Scaled bool
	// LogConcave says that log φ is concave in f, so that λ ≥ 0.
	LogConcave bool
	// Quadratic says that log φ is quadratic in f: every method is exact.
	Quadratic bool
	// Quantile says that f is a quantile of the target, not its centre.
	Quantile bool
	// Indirect says that the target's mean is not the link's inverse at f alone.
	Indirect bool
	// Censored says that rows may have a limit or a late entry; see [Censored].
	Censored bool
	// Hazard says that f is a log hazard ratio, which is fitted by the partial likelihood; see [Cox].
	Hazard bool
}

// Batch holds rows of observations and the marginals of their f, offset
// included. Mean sets the number of rows, and each must pass Site.Check.
type Batch struct {
	Y        []float64 // nil means zeros, as for a prior
	Trials   []float64 // nil means ones
	Weight   []float64 // nil means ones; 2 is a repeated row
	Mean     []float64
	Variance []float64 // at least 0; Laplace's rule does not read it

	// Limit and Entry are for a [Censored] site. The target lies between Y and Limit, which is Y if it was seen, and
	// infinite if it is bounded on one side only; nil means Y. A row is in the data only because its target is above
	// Entry; nil means −Inf.
	Limit, Entry []float64
	// Stratum numbers the baseline of each row under [Cox]; nil means the first.
	Stratum []float64

	// Shift and Precision are ν and λ of each row's present Gaussian site,
	// exp(νf − λf²/2), weight included. Only EP reads them; nil means zeros,
	// which makes the marginals the cavities.
	Shift, Precision []float64
}

// Terms receives a rule's results, each multiplied by its row's weight. The
// first three have an entry a row, and must not overlap the Batch.
type Terms struct {
	Value     []float64 // I
	Slope     []float64 // a; the Gaussian site has ν = a + λm
	Curvature []float64 // λ
	// Gradient, unless nil, has NumFree entries, and ∂ΣI/∂θ is added to it.
	Gradient []float64
}

// NewTerms allocates Terms for n rows, with no gradient.
func NewTerms(n int) Terms {
	all := make([]float64, 3*n)
	return Terms{Value: all[:n:n], Slope: all[n : 2*n : 2*n], Curvature: all[2*n:]}
}

// Slice is rows lo to hi−1 of b.
func (b Batch) Slice(lo, hi int) Batch {
	return Batch{
		Y: cut(b.Y, lo, hi), Trials: cut(b.Trials, lo, hi), Weight: cut(b.Weight, lo, hi),
		Mean: b.Mean[lo:hi], Variance: cut(b.Variance, lo, hi),
		Limit: cut(b.Limit, lo, hi), Entry: cut(b.Entry, lo, hi), Stratum: cut(b.Stratum, lo, hi),
		Shift: cut(b.Shift, lo, hi), Precision: cut(b.Precision, lo, hi),
	}
}

// Slice is rows lo to hi−1 of t, with the same Gradient.
func (t Terms) Slice(lo, hi int) Terms {
	return Terms{t.Value[lo:hi], t.Slope[lo:hi], t.Curvature[lo:hi], t.Gradient}
}

func (t *Terms) row(i int) expectation { return expectation{t.Value[i], t.Slope[i], t.Curvature[i]} }

func (t *Terms) set(i int, e expectation) {
	t.Value[i], t.Slope[i], t.Curvature[i] = e.value, e.slope, e.curvature
}

// weigh multiplies each row by its weight. A row of weight zero is absent, even
// if its value is infinite.
func (t *Terms) weigh(weight []float64) {
	for i, w := range weight {
		if w == 0 {
			t.set(i, expectation{})
			continue
		}
		t.Value[i] *= w
		t.Slope[i] *= w
		t.Curvature[i] *= w
	}
}

// expectation is one row's I, a and λ.
type expectation struct{ value, slope, curvature float64 }

func (e expectation) plus(weight float64, f expectation) expectation {
	return expectation{e.value + weight*f.value, e.slope + weight*f.slope, e.curvature + weight*f.curvature}
}

// mirrored turns the expectation of g at −m into that of g(−f) at m.
func (e expectation) mirrored() expectation { return expectation{e.value, -e.slope, e.curvature} }

func cut(x []float64, lo, hi int) []float64 {
	if x == nil {
		return nil
	}
	return x[lo:hi]
}

// at is x[i], or otherwise if x is nil.
func at(x []float64, i int, otherwise float64) float64 {
	if x == nil {
		return otherwise
	}
	return x[i]
}

func misuse(format string, args ...any) string { return "site: " + fmt.Sprintf(format, args...) }
