package vgauss

import (
	"cmp"
	"context"
	"errors"

	"github.com/vgauss/vgauss/internal/assess"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/model"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/table"
)

// Assessment sets a model's predictions beside known targets. It holds the numbers that a report draws.
type Assessment struct {
	// Training says that the rows are those that the model was fitted to. LeaveOneOut says that each
	// was then predicted from all the others, which not every model allows.
	Training, LeaveOneOut bool

	Rows       int      // that could be used
	LogDensity Estimate // added over those rows
	Findings   Findings // why others could not

	// Sample holds every row or, of more than 20,000, that many spread evenly, in the table's order.
	// Surprising holds those of lowest density among all rows, the lowest first.
	Sample, Surprising []CheckedRow

	// Effects holds those of the dozen most relevant inputs, the greatest first, and Inputs counts all.
	Effects []Effect
	Inputs  int

	// Misfits holds what the tests along every input found, by kind, the clearest first.
	Misfits []Misfit

	// Survival has a curve for each third of the rows, from those predicted to fail first, if the target is censored on the right.
	Survival []SurvivalCurve

	// Spreads holds, by a coefficient's name, the scale of its column: what makes coefficients
	// comparable. An intercept or a cut point has none.
	Spreads map[string]float64
	// Predictors holds, likewise, the further predictor of each coefficient that belongs to one.
	Predictors map[string]string

	// Exact says that nothing was approximated. If not, Importance is the check of the approximation,
	// unless the model allows none.
	Exact      bool
	Importance *Importance
}

// CheckedRow is one row's prediction beside its target.
type CheckedRow struct {
	Row            int // counted from 1
	Weight, Trials float64

	// Observed is the target: for classes an index of [Model.Classes], and with trials the share of
	// successes. Predicted is its expected value or, under an identity link, its centre or quantile.
	// For a softmax or an ordinal target it is the likeliest class, and Probabilities holds each one's.
	Observed, Predicted float64
	Probabilities       []float64

	// A censored target lies between Observed and Limit, which may be infinite; any other's Limit is Observed. The row
	// was watched from Entry, which is −Inf unless it entered late.
	Limit, Entry float64

	LogDensity float64
	// PIT is the randomised probability integral transform: uniform if predictions are calibrated.
	PIT float64
	// Tail is the probability of a target at least as far out on either side; for a class, of that class.
	Tail float64
}

// NormalScore is the residual on a common scale: standard normal if the model is right, whatever
// the likelihood. It goes no further out than about 7, and is NaN under a custom likelihood.
func (c CheckedRow) NormalScore() float64 { return assess.Row(c).NormalScore() }

// Estimate is a sum over rows with its standard error.
type Estimate struct{ Value, SE float64 }

// Effect is how the prediction changes when one input is set to each of its values, averaged over a sample of the
// rows, which keep their other inputs and their groups.
type Effect struct {
	Input string
	Time  bool // X is in days since 1970

	// X holds rising values of the input. For a category they count from 0, and Levels names them.
	X             []float64
	Levels        []string
	OmittedLevels int // the rarest, if there are many

	// Curves has one for each class of a softmax or an ordinal target, and otherwise only one.
	Curves []Curve

	// Interacts says that the average hides most of what the input does to single rows.
	Interacts bool
	// Misfit says that the rows stray from the curves, along this input, by more than chance.
	Misfit bool
}

// Curve is an average prediction with its credible band at each X of an effect: the target's centre, or the
// probability of a class.
type Curve struct {
	Centre, Lower, Upper []float64

	// Rows holds the curves of a few single rows, if they differ much from the average.
	Rows [][]float64

	// DataX and DataY are the curve moved by residuals: those of single rows under an identity link, and otherwise
	// the average of neighbouring rows.
	DataX, DataY []float64
}

// Misfit is a way in which rows contradict a model, beyond chance and by enough to matter.
//
//	Kind      Observed and Expected are
//	"mean"    the average target (or share of Class; of ordered classes, the place) in the worst range of Input
//	"spread"  the ratio of the widest scatter of the residuals, in that range, to the narrowest; and 1
//	"serial"  the correlation of each residual with the next; and 0
//	"zeros"   the number of counts that are 0
type Misfit struct {
	// Input is empty for a spread that follows the predictions, and for correlation in the order of the table.
	Kind, Input, Class string
	From, To           string // the range
	Observed, Expected float64

	// Formula, and Flags of "vgauss fit", say what to fit instead. Either may be empty.
	Formula, Flags string
}

// Assess checks the model against the rows of t, with bands of the probability level. It tells by
// itself whether they are the training rows.
func (m *Model) Assess(ctx context.Context, t *table.Table, level float64) (*Assessment, error) {
	if err := CheckLevel(level); err != nil {
		return nil, err
	}
	observed, err := m.observe(ctx, t)
	if err != nil {
		return nil, err
	}
	if observed.Len() == 0 {
		return nil, noRows(observed.Findings, "rows to report on")
	}
	subject := m.subject()
	a := &Assessment{Rows: observed.Len(), Findings: observed.Findings, Spreads: subject.Spreads(), Predictors: subject.Predictors()}
	densities, err := m.densities(ctx, a, observed)
	if err != nil {
		return nil, err
	}
	result, err := subject.Check(ctx, assess.Data{
		Table: t, Observed: observed, LogDensity: densities, Training: a.Training, LeaveOneOut: a.LeaveOneOut,
		Formula: cmp.Or(m.record.Formula, m.recipe.Target.Name+" ~ …"),
	}, level)
	if err != nil {
		return nil, err
	}
	row := func(r assess.Row) CheckedRow { return CheckedRow(r) }
	a.LogDensity, a.Sample, a.Surprising = Estimate(result.LogDensity), convert(result.Sample, row), convert(result.Surprising, row)
	a.Effects = convert(result.Effects, func(e assess.Effect) Effect {
		return Effect{e.Input, e.Time, e.X, e.Levels, e.OmittedLevels, convert(e.Curves, func(c assess.Curve) Curve { return Curve(c) }), e.Interacts, e.Misfit}
	})
	a.Inputs, a.Misfits = result.Inputs, convert(result.Misfits, func(f assess.Misfit) Misfit { return Misfit(f) })
	curves, err := subject.SurvivalCurves(ctx, t, observed)
	if err != nil {
		return nil, err
	}
	a.Survival = convert(curves, func(c assess.SurvivalCurve) SurvivalCurve { return SurvivalCurve(c) })
	return a, m.assessApproximation(ctx, a, observed.Source)
}

func (m *Model) subject() *assess.Model {
	return assess.NewModel(m.recipe, m.posterior, m.coefficients)
}

// convert makes public values of internal ones.
func convert[T, U any](list []T, one func(T) U) (converted []U) {
	for _, item := range list {
		converted = append(converted, one(item))
	}
	return converted
}

// densities returns the log predictive density of every row, and notes in a which rows they are.
func (m *Model) densities(ctx context.Context, a *Assessment, observed *formula.Encoded) ([]float64, error) {
	err := m.recognizeRows(ctx, observed)
	if err != nil && !errors.Is(err, errOtherRows) {
		return nil, err
	}
	a.Training = err == nil
	if a.Training {
		held, err := m.holdOut(ctx, trainingOf(observed))
		a.LeaveOneOut = held.total() != nil
		if a.LeaveOneOut || err != nil {
			return held.logDensity, err
		}
	}
	densities := make([]float64, observed.Len())
	return densities, m.posterior.Each(ctx, observed.Source, func(f *posterior.Predictor, first int, b *rows.Block, scratch *rows.Scratch) {
		f.Load(b, scratch)
		for i, density := range f.LogDensities(b, scratch) {
			densities[first+i] = density - m.logUnit(b, i)
		}
	})
}

// assessApproximation runs the importance check on the training rows, with fewer draws the more
// there are. Given other rows it can only repeat what the fit found.
func (m *Model) assessApproximation(ctx context.Context, a *Assessment, source *rows.Local) (err error) {
	a.Importance = m.record.Checks.Importance
	p, ok := m.posterior.Mode.(*model.Conditional)
	if !ok {
		r := m.posterior.Mode.Report()
		a.Exact = m.record.Model == "gp" && m.traits.Quadratic && r.Inducing == 0 && r.Nearest == 0
		return nil
	}
	if a.Exact = p.IsExact(); a.Training && !a.Exact && m.posterior.Correction == nil {
		const budget = 5e9
		draws := min(max(budget/drawCost(a.Rows, p.Dimension()), 100), 4000)
		a.Importance, err = m.importance(ctx, source, int(draws), 0)
	}
	return err
}
