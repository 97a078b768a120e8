package assess

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// The functions here return a formula, flags for "fit", or both, under which a misfit should go away.

// mendMean adds a smooth of the input or, if there is one, lets it bend more.
func (s *inspector) mendMean(a axis) (text, flags string) {
	switch {
	case a.levels != nil:
		return "", ""
	case s.Coefficients() == nil:
		return "", s.otherKernel()
	case a.feature:
		return "", "--model gp"
	}
	name, values := formula.Quote(a.name), len(slices.Compact(slices.Clone(a.x)))
	present := regexp.MustCompile(`\bs\(\s*` + regexp.QuoteMeta(name) + `\s*(,\s*k\s*=\s*(\d+)\s*)?\)`).FindStringSubmatch(s.formula)
	switch {
	case values <= 10: // too few for a smooth
		return s.adding("factor(" + name + ")"), ""
	case present == nil:
		return s.adding("s(" + name + ")"), ""
	}
	size, _ := strconv.Atoi(cmp.Or(present[2], "10"))
	if size >= min(values, 100) {
		return "", "--model gp"
	}
	return strings.Replace(s.formula, present[0], fmt.Sprintf("s(%s, k = %d)", name, min(3*size, values, 100)), 1), ""
}

// adding returns the formula with one more term in its main predictor.
func (s *inspector) adding(term string) string {
	parts := formula.Parts(s.formula)
	parts[0] += " + " + term
	return strings.Join(parts, "; ")
}

func (s *inspector) otherKernel() string {
	if r := s.Posterior.Mode.Report(); r.Inducing > 0 {
		return "--inducing " + strconv.Itoa(2*r.Inducing)
	}
	return "--kernel 'se + matern12'"
}

// withTarget returns the formula with another left side, in which %s stands for the present one.
func (s *inspector) withTarget(format string) string {
	left, right, _ := strings.Cut(s.formula, "~")
	return fmt.Sprintf(format, strings.TrimSpace(left)) + " ~" + right
}

// mendSpread takes logarithms if the spread grows with the predictions, and otherwise lets it follow the input, or
// the tails be heavier.
func (s *inspector) mendSpread(a axis) (text, flags string) {
	predicted, sizes, positive := make([]float64, len(s.checked)), make([]float64, len(s.checked)), true
	for i, c := range s.checked {
		predicted[i], sizes[i], positive = c.Predicted, math.Abs(c.NormalScore()), positive && c.Observed > 0
	}
	if s.traits.Target == site.Real && !s.traits.Censored && positive && stat.Correlation(predicted, sizes, nil) > 0.1 {
		return s.withTarget("log(%s)"), ""
	}
	for _, p := range s.Posterior.Mode.Site().Parameters() {
		if a.input != nil && !a.feature && s.Coefficients() != nil && (p.Learned || p.Varies) && p.Name != "zero" && slices.Contains(site.PredictorNames(), p.Name) {
			term := formula.Quote(a.name)
			if a.levels == nil && len(slices.Compact(slices.Clone(a.x))) > 10 {
				term = "s(" + term + ")"
			}
			return WithPredictor(s.formula, p.Name, term), ""
		}
	}
	if wider := WiderLikelihood(s.Posterior.Mode.Site().Name()); wider != "" {
		return "", "--likelihood " + wider
	}
	return "", ""
}

// WiderLikelihood names one with heavier tails, if there is one.
func WiderLikelihood(name string) string {
	return map[string]string{"gaussian": "student_t", "poisson": "negative_binomial"}[name]
}

// mendSerial adds an AR(1) along the axis, which in a kernel is a Matérn ½. If the axis is neither a date
// nor the order of the table, the cause is more likely a curve that bends faster than the bins.
func (s *inspector) mendSerial(a axis) (text, flags string) {
	if a.kind != table.Time && !slices.IsSorted(a.rows) {
		return s.mendMean(a)
	}
	name := formula.Quote(a.name)
	if s.Coefficients() == nil {
		return "", "--kernel 'se + matern12(" + name + ")'"
	}
	if term := "ar1(" + name + ")"; !strings.Contains(s.formula, term) {
		return s.adding(term), ""
	}
	return s.mendMean(a)
}

// mendZeros lets a Poisson vary more, or else gives the zeros a probability of their own.
func (s *inspector) mendZeros(excess bool) (text, flags string) {
	var positive []float64
	for _, c := range s.checked {
		if c.Observed > 0 {
			positive = append(positive, c.NormalScore())
		}
	}
	// If the other counts are too scattered as well, the zeros are no separate kind.
	if excess && s.Posterior.Mode.Site().Name() == "poisson" && stat.StdDev(positive, nil) > 1.2 {
		return "", "--likelihood negative_binomial"
	}
	// A hurdle allows for too few zeros as well as too many.
	name := strings.TrimPrefix(s.Posterior.Mode.Site().Name(), "zero_inflated_")
	if strings.HasPrefix(name, "hurdle_") {
		return "", ""
	}
	if excess && !s.traits.Indirect {
		return "", "--likelihood zero_inflated_" + name
	}
	return "", "--likelihood hurdle_" + name
}

// WithPredictor returns a formula with a further predictor, or with one more term in it.
func WithPredictor(text, predictor, term string) string {
	parts := formula.Parts(text)
	for k := 1; k < len(parts); k++ {
		if left, _, _ := strings.Cut(parts[k], "~"); strings.TrimSpace(left) == predictor {
			parts[k] += " + " + term
			return strings.Join(parts, "; ")
		}
	}
	return strings.Join(append(parts, predictor+" ~ "+term), "; ")
}
