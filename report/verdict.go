package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/internal/assess"
	"github.com/vgauss/vgauss/internal/diagnose"
	"github.com/vgauss/vgauss/site"
)

// grade is how a check came out, and the class that styles it.
type grade string

const (
	good    grade = "good"
	unknown grade = "unknown"
	caution grade = "caution"
	bad     grade = "bad"
)

// finding is one line of the verdict. A check speaks up only of what is both beyond chance and
// large enough to matter, so that neither ten rows nor a million raise false alarms.
type finding struct {
	Grade      grade
	Lead, Text string
	Remedy     string // flags of a fit that should mend it
}

func found(g grade, lead, format string, args ...any) finding {
	return finding{Grade: g, Lead: lead, Text: fmt.Sprintf(format, args...)}
}

func (p *Page) verdict() []finding {
	var list []finding
	if !p.Summary.Converged {
		list = append(list, found(bad, "The fit has not converged.", "Fit again with a higher --max-iterations."))
	}
	a := p.Assessment
	switch rows := a.Sample; {
	case len(rows) < 5:
		list = append(list, found(unknown, "There are too few rows to check predictions.", ""))
	case a.Training && !a.LeaveOneOut:
		list = append(list, found(unknown, "Its predictions were not checked.", "These are rows that it has seen, and it has no leave-one-out."))
	case p.classifies():
		list = append(list, p.classSkill(), p.classCalibration())
		list = append(append(list, p.misfits()...), p.outlierFinding())
	case p.traits.Quantile:
		list = append(list, p.quantileCalibration())
	case math.IsNaN(rows[0].PIT):
		list = append(list, p.skill())
	default:
		list = append(list, p.skill(), p.calibration())
		list = append(append(list, p.misfits()...), p.outlierFinding())
	}
	return append(list, p.approximation())
}

func overall(findings []finding) finding {
	has := func(g grade) bool { return slices.ContainsFunc(findings, func(f finding) bool { return f.Grade == g }) }
	switch {
	case has(bad):
		return finding{Grade: bad, Lead: "Do not rely on this fit as it stands"}
	case has(caution):
		return finding{Grade: caution, Lead: "Use this fit with care"}
	case findings[0].Grade == unknown:
		return finding{Grade: unknown, Lead: "These rows cannot show whether the fit is good"}
	case has(unknown):
		return finding{Grade: good, Lead: "This fit passes the checks that could be run"}
	}
	return finding{Grade: good, Lead: "This fit passes its checks"}
}

func (p *Page) skill() finding {
	if p.traits.Censored {
		return p.orderSkill()
	}
	rows := p.Assessment.Sample
	centre := mean(rows, observed)
	squared := mean(rows, func(c checkedRow) float64 { return (c.Observed - c.Predicted) * (c.Observed - c.Predicted) })
	explained := 1 - squared/mean(rows, func(c checkedRow) float64 { return (c.Observed - centre) * (c.Observed - centre) })
	size := figures(rounded(math.Sqrt(squared), math.Sqrt(squared)))
	if !(explained > 0.005) {
		return found(caution, "It predicts no better than the mean.", "Its root mean square error is %s.", size)
	}
	return found(good, fmt.Sprintf("It explains %s of the variance of %s.", share(min(explained, 0.999)), shortened(p.Summary.Target)),
		"Its root mean square error is %s.", size)
}

func (p *Page) classSkill() finding {
	var scorer diagnose.Scorer
	for _, c := range p.Assessment.Sample {
		scorer.AddClass(int(c.Observed), probabilities(c), c.LogDensity, c.Weight)
	}
	scores, shares := scorer.Scores(), p.classWeights()
	floats.Scale(1/floats.Sum(shares), shares)
	lead := fmt.Sprintf("It picks the right class for %s of rows.", share(1-scores.ErrorRate))
	if math.IsNaN(scores.AUC) {
		return found(unknown, lead, "They are all of one class.")
	}
	text := fmt.Sprintf("Always picking the commonest would get %s. The area under the ROC curve is %.2f.", share(slices.Max(shares)), scores.AUC)
	if scores.AUC < 0.55 {
		return finding{Grade: caution, Lead: "It hardly tells the classes apart.", Text: lead + " " + text}
	}
	return finding{Grade: good, Lead: lead, Text: text}
}

// strayed reports whether a share of the sample is off its aim by three standard errors and by least.
func (p *Page) strayed(share, aim, least float64) bool {
	return math.Abs(share-aim) > max(least, 3*math.Sqrt(aim*(1-aim)/effectiveRows(p.Assessment.Sample)))
}

func (p *Page) calibration() finding {
	rows, level := p.Assessment.Sample, p.Summary.Level
	covered := shareOf(rows, func(c checkedRow) bool { return math.Abs(c.PIT-0.5) <= level/2 })
	text := fmt.Sprintf("Its %s intervals hold %s of the targets.", percent(level), share(covered))
	switch off := p.strayed(covered, level, 0.4*min(level, 1-level)); {
	case off && covered < level-0.1:
		return finding{Grade: bad, Lead: "Its intervals are much too narrow.", Text: text + p.widerLikelihood()}
	case off && covered < level:
		return finding{Grade: caution, Lead: "Its intervals are too narrow.", Text: text + p.widerLikelihood()}
	case off:
		return finding{Grade: caution, Lead: "Its intervals are wider than they need be.", Text: text}
	case p.pitDistance() > max(0.06, 1.8/math.Sqrt(effectiveRows(rows))):
		return finding{Grade: caution, Lead: "The noise does not have the shape that the likelihood gives it.", Text: text + " Intervals of other widths will be off. Try another likelihood, or transform the target."}
	case slices.ContainsFunc(p.Assessment.Misfits, func(m vgauss.Misfit) bool { return m.Kind == "spread" }):
		return finding{Grade: good, Lead: "Its intervals are right on average.", Text: text}
	}
	return finding{Grade: good, Lead: "Its intervals are honest.", Text: text}
}

// widerLikelihood suggests a likelihood with heavier tails, if there is one.
func (p *Page) widerLikelihood() string {
	if wider := assess.WiderLikelihood(p.Summary.Likelihood.Name); wider != "" {
		return " Try --likelihood " + wider + "."
	}
	return ""
}

func (p *Page) quantileCalibration() finding {
	h := p.Summary.Hyperparameters
	q := h[slices.IndexFunc(h, func(h vgauss.Hyperparameter) bool { return h.Name == "likelihood.q" })].Value
	below := shareOf(p.Assessment.Sample, func(c checkedRow) bool { return c.Observed <= c.Predicted })
	text := fmt.Sprintf("%s of the targets lie below it, and %s should.", share(below), percent(q))
	if p.strayed(below, q, 0.2*min(q, 1-q)) {
		return finding{Grade: caution, Lead: "The fitted quantile is off.", Text: text}
	}
	return finding{Grade: good, Lead: "The fitted quantile is honest.", Text: text}
}

func (p *Page) classCalibration() finding {
	var gap, rows, chiSquared float64
	bins := p.reliabilityBins()
	for _, b := range bins {
		miss := b.observed - b.predicted
		gap, rows = gap+b.rows*math.Abs(miss), rows+b.rows
		chiSquared += b.rows * miss * miss / max(b.predicted*(1-b.predicted), 1/b.rows)
	}
	text := fmt.Sprintf("They are %.1f percentage points from how often things happen, on average", 100*gap/rows)
	switch {
	case distuv.ChiSquared{K: float64(len(bins))}.Survival(chiSquared) > 0.002:
		return finding{Grade: good, Lead: "Its probabilities are honest.", Text: text + ", which chance explains."}
	case gap/rows < 0.025:
		return finding{Grade: good, Lead: "Its probabilities are honest.", Text: text + "."}
	case gap/rows < 0.15:
		return finding{Grade: caution, Lead: "Its probabilities are off.", Text: text + "."}
	}
	return finding{Grade: bad, Lead: "Its probabilities are far off.", Text: text + "."}
}

func (p *Page) outlierFinding() finding {
	outliers := p.outliers()
	if len(outliers) == 0 {
		return found(good, "No row is an outlier.", "")
	}
	tails := each(outliers, func(c checkedRow) float64 { return c.Tail })
	worst, rows := outliers[floats.MinIdx(tails)], float64(p.Assessment.Rows)
	count := many(len(outliers), "row")
	if p.sampled() {
		count = "At least " + count
	}
	lead, text := count+map[bool]string{true: " stands out.", false: " stand out."}[len(outliers) == 1], fmt.Sprintf("Row %d had a chance of %s", worst.Row, chance(worst.Tail))
	switch {
	case len(outliers) < 4 && worst.Tail*rows > 0.005:
		return found(good, lead, "%s, which is not unusual among %s rows.", text, grouped(p.Assessment.Rows))
	case p.traits.Target == site.Real && len(outliers) > 1:
		return found(caution, lead, "%s.%s", text, p.widerLikelihood())
	}
	return found(caution, lead, "%s.", text)
}

func (p *Page) approximation() finding {
	a := p.Assessment
	switch c := a.Importance; {
	case p.Summary.Correction != nil && p.Summary.Correction.Method == "hmc":
		return found(good, "The posterior was corrected by sampling.", "Hamiltonian Monte Carlo made at least %s effective draws, with R-hat at most %.3f.",
			grouped(int(p.Summary.Correction.EffectiveDraws)), p.Summary.Correction.RHat)
	case p.Summary.Correction != nil && p.Summary.Correction.Method == "quadrature":
		return found(good, "The posterior was corrected by quadrature.", "The groups' effects were integrated out, and the result is as good as %s draws.",
			grouped(int(p.Summary.Correction.EffectiveDraws)))
	case p.Summary.Correction != nil && p.Summary.Correction.Method == "ep":
		return found(good, "The posterior was corrected by expectation propagation.", "That matches its means and variances, hyperparameters included.")
	case a.Exact:
		return found(good, "The posterior is exact.", "Given the hyperparameters, nothing was approximated.")
	case c != nil && c.Poor:
		return found(caution, "Its intervals are in doubt:", "%s.", c.Advice())
	case c != nil:
		return found(good, "The Gaussian approximation is good.", "Weighed against the true posterior, %s draws from it count for %s.",
			grouped(c.Draws), grouped(int(c.EffectiveDraws)))
	case p.traits.Hazard:
		return found(unknown, "The approximation was not checked.", "There is no such check of a partial likelihood.")
	case p.Summary.Model == "linear" && !a.Training:
		return found(unknown, "The approximation was not checked.", "That needs the training rows.")
	}
	return found(unknown, "The approximation was not checked.", "Importance sampling says nothing in so many dimensions.")
}
