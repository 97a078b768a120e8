package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/site"
)

// mostLines is the most coefficients, inputs or hyperparameters that a summary lists.
const mostLines = 150

// Summary returns a summary as text, without its notes.
func Summary(s *vgauss.Summary) string {
	sections := []string{Plain(headline(s)) + "\n", coefficients(s), smooths(s), directions(s), inputs(s), hyperparameters(s), findings(s)}
	return strings.Join(slices.DeleteFunc(sections, func(text string) bool { return text == "" }), "\n")
}

var modelNames = map[string]string{"linear": "Linear model", "gp": "Gaussian process", "vdmgp": "VDMGP", "spgp-dr": "SPGP-DR"}

func headline(s *vgauss.Summary) string {
	target := s.Target
	if s.Positive != "" {
		target = fmt.Sprintf("%s (%s against %s)", s.Target, s.Positive, s.Classes[0])
	}
	return fmt.Sprintf("%s of %s: %s likelihood, %s link, %s", modelNames[s.Model], target, s.Likelihood.Name, s.Likelihood.Link, counted(s.Rows, "row"))
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func coefficients(s *vgauss.Summary) string {
	if len(s.Coefficients) == 0 {
		return ""
	}
	list, more := s.Coefficients, ""
	if len(list) > mostLines {
		list = clearest(s, 30)
		more = fmt.Sprintf("These are the %d of %d that lie most clearly away from no effect; --json lists all.\n", len(list), len(s.Coefficients))
	}
	var t textTable
	t.add("", centreName(s), "sd", percent((1-s.Level)/2), percent((1+s.Level)/2))
	for _, c := range list {
		t.add(c.Name, rounded(c.Mean, c.SD), rounded(c.SD, c.SD), rounded(c.Lower, c.SD), rounded(c.Upper, c.SD))
	}
	return t.String() + more
}

func centreName(s *vgauss.Summary) string {
	switch {
	case !s.Exponentiated:
		return "mean"
	case s.Likelihood.Link == site.LogLink:
		return "rate ratio"
	}
	return "odds ratio"
}

// clearest returns the n coefficients that lie most standard deviations from no effect.
func clearest(s *vgauss.Summary, n int) []vgauss.Coefficient {
	distance := func(c vgauss.Coefficient) float64 {
		if s.Exponentiated {
			return math.Abs(math.Log(c.Mean) * c.Mean / c.SD)
		}
		return math.Abs(c.Mean / c.SD)
	}
	order := func(a, b vgauss.Coefficient) int { return cmp.Compare(distance(b), distance(a)) }
	best := make([]vgauss.Coefficient, 0, n+1)
	for _, c := range s.Coefficients {
		if len(best) < n || order(c, best[n-1]) < 0 {
			at, _ := slices.BinarySearchFunc(best, c, order)
			best = slices.Insert(best, at, c)[:min(len(best)+1, n)]
		}
	}
	return best
}

// listed lays out a heading and at most mostLines of n lines.
func listed(heading []string, n int, line func(i int) []string) string {
	if n == 0 {
		return ""
	}
	t := textTable{heading}
	for i := range min(n, mostLines) {
		cells := line(i)
		t.add(cells[0], cells[1:]...)
	}
	if n > mostLines {
		return fmt.Sprintf("%sand %d more; --json lists all.\n", t, n-mostLines)
	}
	return t.String()
}

func smooths(s *vgauss.Summary) string {
	return listed([]string{"smooth", "edf"}, len(s.Smooths), func(i int) []string {
		return []string{s.Smooths[i].Name, fixed(s.Smooths[i].EDF, 1)}
	})
}

func inputs(s *vgauss.Summary) string {
	return listed([]string{"input", "relevance"}, len(s.Inputs), func(i int) []string {
		return []string{s.Inputs[i].Name, rounded(s.Inputs[i].Relevance, s.Inputs[0].Relevance)}
	})
}

func hyperparameters(s *vgauss.Summary) string {
	return listed(hyperparameterHeading(s), len(s.Hyperparameters), func(i int) []string {
		return hyperparameterCells(s.Hyperparameters[i])
	})
}

func hyperparameterHeading(s *vgauss.Summary) []string {
	if slices.ContainsFunc(s.Hyperparameters, func(h vgauss.Hyperparameter) bool { return h.Lower != nil }) {
		return []string{"hyperparameter", "value", percent((1 - s.Level) / 2), percent((1 + s.Level) / 2)}
	}
	return []string{"hyperparameter", "value"}
}

func hyperparameterCells(h vgauss.Hyperparameter) []string {
	if h.Lower != nil {
		precision := min(*h.Upper-*h.Lower, max(math.Abs(h.Value), *h.Upper/10))
		return []string{h.Name, rounded(h.Value, precision), rounded(*h.Lower, precision), rounded(*h.Upper, precision)}
	}
	if h.Learned {
		return []string{h.Name, number(h.Value), "learned"}
	}
	return []string{h.Name, significant(h.Value, 6), "fixed"}
}

func findings(s *vgauss.Summary) string {
	var b strings.Builder
	for _, line := range findingLines(s) {
		fmt.Fprintf(&b, "%-15s%s\n", line[0], Plain(line[1]))
	}
	return b.String()
}

// findingLines names and gives the evidence, the checks, and how the fit was made.
func findingLines(s *vgauss.Summary) (lines [][2]string) {
	line := func(name, format string, args ...any) {
		lines = append(lines, [2]string{name, fmt.Sprintf(format, args...)})
	}
	if s.IsLowerBound {
		line("log evidence", "%.3f or more (a lower bound)", s.LogEvidence)
	} else {
		line("log evidence", "about %.3f (not a bound)", s.LogEvidence)
	}
	switch c := s.Correction; {
	case c == nil:
	case c.Method == "variances":
		line("correction", "of the variances, from %d draws", c.Draws)
	case c.Method == "ep":
		line("correction", "by expectation propagation, hyperparameters included")
	case c.Method == "quadrature":
		line("correction", "by quadrature: %d nodes for each group, at %d points, as good as at least %.0f draws", c.Nodes, c.Draws, c.EffectiveDraws)
	default:
		line("correction", "by Hamiltonian Monte Carlo: %d draws, at least %.0f effective, R-hat at most %.3f", c.Draws, c.EffectiveDraws, c.RHat)
	}
	if c := s.Importance; c != nil {
		verdict := map[bool]string{false: "good", true: "poor"}[c.Poor]
		line("approximation", "%s: %.0f of %d draws effective, Pareto k̂ %.2f, corrected log evidence %.2f",
			verdict, c.EffectiveDraws, c.Draws, c.KHat, c.LogEvidence)
	}
	if loo := s.LOO; loo != nil {
		var rows []string
		for _, r := range loo.Surprising[:min(len(loo.Surprising), 5, 1+s.Rows/10)] {
			rows = append(rows, strconv.Itoa(r.Row))
		}
		line("leave-one-out", "%.1f ± %.1f; most surprising rows: %s", loo.ELPD, loo.SE, strings.Join(rows, ", "))
	}
	for _, t := range s.Transformations {
		line("transformed", "%s", t.Expression)
	}
	line("fit", "%s", strings.Join(method(s), ", "))
	return lines
}

func method(s *vgauss.Summary) []string {
	parts := []string{s.Method}
	add := func(given bool, text string) {
		if given {
			parts = append(parts, text)
		}
	}
	priorName, _, _ := strings.Cut(s.Prior, "(")
	add(s.Prior != "", priorName+" prior")
	add(s.Covariance != "", s.Covariance+" covariance")
	add(s.Intervals == "robust", "robust intervals")
	add(s.Kernel != "", "kernel "+s.Kernel)
	add(s.Inducing > 0, counted(s.Inducing, "inducing point"))
	add(s.Nearest > 0, counted(s.Nearest, "nearest neighbour"))
	add(s.Converged, "converged in "+counted(s.Evaluations, "evaluation"))
	add(!s.Converged, "NOT CONVERGED after "+counted(s.Evaluations, "evaluation"))
	return parts
}

// Score returns a score as text.
func Score(s *vgauss.Score) string {
	t := textTable{{"rows", strconv.Itoa(s.Rows)}}
	for _, measure := range s.Measures() {
		t.add(measure.Name, number(measure.Value))
	}
	return t.String()
}

// Comparison returns a comparison as text, without its notes.
func Comparison(c *vgauss.Comparison) string {
	optional := func(v *float64) string {
		if v == nil {
			return "none"
		}
		return fixed(*v, 1)
	}
	t := textTable{{"model", "difference", "se", "leave-one-out", "se", "log evidence"}}
	for _, m := range c.Models {
		t.add(m.Name, optional(m.Difference), optional(m.DifferenceSE), optional(m.ELPD), optional(m.SE), fixed(m.LogEvidence, 2))
	}
	return t.String()
}
