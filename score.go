package vgauss

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/assess"
	"github.com/vgauss/vgauss/internal/diagnose"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Score measures predictions against known targets. A measure that does not apply is NaN.
type Score struct {
	Rows int
	// NLPD is the mean negative log predictive density.
	NLPD float64
	// RMSE, NMSE and Coverage are for numbers. NMSE is the squared error over that of the training mean.
	RMSE, NMSE, Coverage float64
	// ErrorRate, AUC and Brier are for classes.
	ErrorRate, AUC, Brier float64
	// Concordance is Harrell's C, for a Surv() target, which has no measure but this and NLPD.
	Concordance float64

	Level    float64  // of the intervals whose Coverage is given
	Findings Findings // why rows were left out

	classes, censored bool
}

// Measure is one named number of a score.
type Measure struct {
	Name  string
	Value float64
}

// Measures returns those that apply to the model.
func (s *Score) Measures() []Measure {
	if s.censored {
		return []Measure{{"nlpd", s.NLPD}, {"concordance", s.Concordance}}
	}
	if s.classes {
		return []Measure{{"nlpd", s.NLPD}, {"error_rate", s.ErrorRate}, {"auc", s.AUC}, {"brier", s.Brier}}
	}
	return []Measure{{"nlpd", s.NLPD}, {"rmse", s.RMSE}, {"nmse", s.NMSE}, {"coverage", s.Coverage}, {"level", s.Level}}
}

// MarshalJSON gives the rows and the measures, with null for what is undefined.
func (s *Score) MarshalJSON() ([]byte, error) {
	fields := map[string]any{"rows": s.Rows}
	for _, measure := range s.Measures() {
		fields[measure.Name] = finiteOrNil(measure.Value)
	}
	return json.Marshal(fields)
}

func finiteOrNil(v float64) *float64 {
	if isFinite(v) {
		return &v
	}
	return nil
}

// Score scores the model on the rows of t, with intervals of the probability level.
func (m *Model) Score(ctx context.Context, t *table.Table, level float64) (*Score, error) {
	scorer := m.NewScorer(level)
	if err := scorer.Add(ctx, t); err != nil {
		return nil, err
	}
	return scorer.Score()
}

// Scorer scores a model on one batch of rows after another, in bounded memory unless its target is a Surv().
type Scorer struct {
	model    *Model
	level    float64
	sums     diagnose.Scorer
	findings Findings

	lifetimes []diagnose.Lifetime
}

// NewScorer returns a scorer with intervals of the probability level.
func (m *Model) NewScorer(level float64) *Scorer {
	return &Scorer{model: m, level: level, sums: diagnose.Scorer{Baseline: m.record.TargetMean}}
}

// outcome is a row's prediction beside its target.
type outcome struct {
	logDensity, point, covered float64
	probabilities              []float64
}

// Add scores the rows of t.
func (s *Scorer) Add(ctx context.Context, t *table.Table) error {
	m := s.model
	if err := CheckLevel(s.level); err != nil {
		return err
	}
	observed, err := m.observe(ctx, t)
	if err != nil {
		return err
	}
	outcomes := make([]outcome, observed.Len())
	err = m.posterior.Each(ctx, observed.Source, func(f *posterior.Predictor, first int, b *rows.Block, scratch *rows.Scratch) {
		f.Load(b, scratch)
		m.judge(f, outcomes[first:][:b.Len()], b, s.level, scratch)
	})
	if err != nil {
		return err
	}
	s.findings.Merge(observed.Findings)
	for i, o := range outcomes {
		y, weight := observed.Y[i], valueOr(counted(observed), i, 1)
		switch {
		case m.traits.Censored:
			s.sums.AddNumber(math.NaN(), math.NaN(), math.NaN(), o.logDensity, weight)
			s.addLifetime(observed, i, o.point)
		case m.manyClasses():
			s.sums.AddClass(int(y), o.probabilities, o.logDensity, weight)
		case m.traits.Target == site.Binary:
			s.sums.AddBinary(y, valueOr(observed.Trials, i, 1), o.point, o.logDensity, weight)
		default:
			s.sums.AddNumber(m.recipe.Observed(y), o.point, o.covered, o.logDensity, weight)
		}
	}
	return nil
}

// judge predicts the loaded rows of b.
func (m *Model) judge(f *posterior.Predictor, outcomes []outcome, b *rows.Block, level float64, scratch *rows.Scratch) {
	if m.manyClasses() {
		for i, class := range b.Y {
			probabilities := slices.Clone(f.ClassProbabilities(i))
			outcomes[i] = outcome{logDensity: math.Log(probabilities[int(class)]), probabilities: probabilities}
		}
		return
	}
	for i, logDensity := range f.LogDensities(b, scratch) {
		dist := f.Predictive(i, valueOr(b.Trials, i, 1))
		if m.traits.Censored {
			latent, _ := dist.LatentMoments()
			outcomes[i] = outcome{logDensity: logDensity - m.logUnit(b, i), point: latent}
			continue
		}
		outcomes[i] = outcome{logDensity: logDensity - math.Log(m.recipe.UserSlope(b.Y[i])), point: assess.Point(m.recipe, m.traits, dist)}
		if m.traits.Target != site.Binary {
			outcomes[i].covered = dist.Covers(b.Y[i], level)
		}
	}
}

// Score returns the score of the rows added so far. It is an error if none could be used.
func (s *Scorer) Score() (*Score, error) {
	scores := s.sums.Scores()
	if scores.Rows > 0 {
		return &Score{
			Rows: scores.Rows, NLPD: scores.NLPD, RMSE: scores.RMSE, NMSE: scores.NMSE, Coverage: scores.Coverage,
			ErrorRate: scores.ErrorRate, AUC: scores.AUC, Brier: scores.Brier,
			Concordance: diagnose.Concordance(slices.Clone(s.lifetimes)), censored: s.model.traits.Censored,
			Level: s.level, Findings: s.findings, classes: s.model.classes != nil,
		}, nil
	}
	return nil, noRows(s.findings, "rows to score")
}
