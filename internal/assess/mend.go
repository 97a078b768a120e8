package assess

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// The functions here return a formula, flags for "fit", or both, under which a misfit should go away.

// mendMean chooses, among some bases for a curve, the one whose score test gains most by BIC.
func (s *inspector) mendMean(a axis, channel int) (text, flags string) {
	switch {
	case a.levels != nil:
		return "", ""
	case s.Coefficients() == nil:
		return "", s.otherKernel()
	case a.feature || a.kind == table.Time:
		return "", "--model gp"
	}
	name, n := formula.Quote(a.name), float64(len(a.x))
	best := math.Inf(-1)
	for _, basis := range bases(a, name) {
		var terms []string
		columns := dense.New(2+len(basis), len(a.x))
		simd.Fill(columns.Row(0), 1)
		copy(columns.Row(1), a.x)
		for j, term := range basis {
			terms = append(terms, term.text)
			for i, x := range a.x {
				columns.Set(2+j, i, term.at(x))
			}
		}
		if gain := -n*math.Log1p(-s.explained(a, channel, columns)) - float64(len(basis))*math.Log(n); gain > best {
			best, text = gain, s.adding(terms)
		}
	}
	return text, ""
}

type term struct {
	text string
	at   func(x float64) float64
}

// bases returns a quadratic, a cubic, a logarithm, and broken lines with knots at three and at seven quantiles.
func bases(a axis, name string) [][]term {
	centre := stat.Mean(a.x, nil)
	power := func(p float64) term {
		return term{fmt.Sprintf("I(%s^%g)", name, p), func(x float64) float64 { return math.Pow(x-centre, p) }}
	}
	all := [][]term{{power(2)}, {power(2), power(3)}}
	if a.x[0] > 0 && a.x[len(a.x)-1] > 3*a.x[0] { // over a shorter range it is a quadratic
		all = append(all, []term{{"log(" + name + ")", math.Log}})
	}
	kinds := slices.Compact(slices.Clone(a.x))
	for _, parts := range []int{4, 8} {
		var knots []float64
		for k := 1; k < parts; k++ {
			// The quantiles are halfway between those of the rows and of the distinct values, of which one may be very common.
			knots = append(knots, a.round(a.x[k*len(a.x)/parts]/2+kinds[k*len(kinds)/parts]/2))
		}
		var broken []term
		for _, knot := range slices.Compact(knots) {
			text := strings.Replace(fmt.Sprintf("abs(%s - %s)", name, formula.ShowNumber(knot)), " - -", " + ", 1)
			broken = append(broken, term{text, func(x float64) float64 { return math.Abs(x - knot) }})
		}
		all = append(all, broken)
	}
	return all
}

// explained returns the share of the scores' variance that a regression on some columns removes, by Gram–Schmidt.
func (s *inspector) explained(a axis, channel int, columns dense.Matrix) float64 {
	values, information := make([]float64, len(a.rows)), make([]float64, len(a.rows))
	for k, i := range a.rows {
		values[k], information[k] = s.residuals[i].scores[channel].value, s.residuals[i].scores[channel].information
	}
	statistic := 0.0
	for j := range columns.Rows {
		c := columns.Row(j)
		before := simd.Dot3(c, c, information)
		for earlier := range j {
			simd.Axpy(c, -simd.Dot3(c, columns.Row(earlier), information), columns.Row(earlier))
		}
		norm := simd.Dot3(c, c, information)
		if !(norm > 1e-20*before) {
			clear(c)
			continue
		}
		simd.Scale(c, 1/math.Sqrt(norm), c)
		statistic += math.Pow(simd.Dot(c, values), 2)
	}
	return min(statistic*stat.Mean(information, nil)/simd.Dot(values, values), 1-1e-9)
}

// adding returns the formula with those of the terms that it lacks.
func (s *inspector) adding(terms []string) string {
	terms = slices.DeleteFunc(terms, func(term string) bool { return strings.Contains(s.formula, term) })
	if len(terms) == 0 {
		return ""
	}
	return s.formula + " + " + strings.Join(terms, " + ")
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

// mendSpread takes logarithms if the spread grows with the predictions, and otherwise lets the tails be heavier.
func (s *inspector) mendSpread() (text, flags string) {
	predicted, sizes, positive := make([]float64, len(s.checked)), make([]float64, len(s.checked)), true
	for i, c := range s.checked {
		predicted[i], sizes[i], positive = c.Predicted, math.Abs(c.NormalScore()), positive && c.Observed > 0
	}
	if s.traits.Target == site.Real && positive && stat.Correlation(predicted, sizes, nil) > 0.1 {
		return s.withTarget("log(%s)"), ""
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

// mendSerial adds a rough process along the axis, which is an AR(1) that allows gaps.
func (s *inspector) mendSerial(a axis) (text, flags string) {
	smooth := "se"
	if s.Coefficients() != nil {
		smooth = "linear"
	}
	return "", fmt.Sprintf("--model gp --kernel '%s + matern12(%s)'", smooth, formula.Quote(a.name))
}

// mendZeros lets a Poisson vary more, or else models the zeros by themselves.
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
	return s.withTarget("I(%s > 0)"), "--likelihood logistic"
}
