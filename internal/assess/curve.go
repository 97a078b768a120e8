package assess

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Effect is how the prediction changes with one input while the others stay at typical values: a
// number at its median, a category at its commonest level, a sparse feature at its mean.
type Effect struct {
	Input string
	Time  bool // X is in days since 1970

	// X holds rising values of the input. For a category they count from 0, and Levels names them.
	X      []float64
	Levels []string

	// Curves has one for each class of a softmax or an ordinal target, and otherwise only one.
	Curves []Curve

	// Misfit says that the rows stray from the curves, along this input, by more than chance.
	Misfit bool

	size float64 // of the change in the latent function, over the rows
}

// Curve is a prediction with its credible band at each X of an effect: the target's centre, or the
// probability of a class.
type Curve struct {
	Centre, Lower, Upper []float64

	// DataX and DataY are the data as they would be with the other inputs at their typical values:
	// single rows under an identity link, and otherwise averages of neighbouring rows.
	DataX, DataY []float64
}

const mostEffects = 12

// effects returns the greatest effects, over the checked rows of t.
func (m *Model) effects(ctx context.Context, t *table.Table, checked []Row, level float64) ([]Effect, error) {
	if len(checked) == 0 {
		return nil, nil
	}
	chosen := make([]int, len(checked))
	for i, c := range checked {
		chosen[i] = c.Row - 1
	}
	sample := t.Select(chosen)
	fitted, err := m.fittedValues(ctx, sample)
	if err != nil {
		return nil, err
	}
	typical := m.typicalRow(sample)
	axes := m.axes(sample)
	effects := make([]Effect, len(axes))
	for k, axis := range axes {
		e := &effects[k]
		*e = axis.grid(len(axes))
		latent, err := m.trace(ctx, e, axis.vary(typical, e.X), level)
		if err != nil {
			return nil, err
		}
		e.size = e.spread(latent, axis.values)
		e.Misfit = strays(axis.values, checked, e.Levels != nil) && !m.traits.Quantile
		for c := range e.Curves {
			m.placeData(e, c, axis.values, checked, fitted[c])
		}
	}
	effects = slices.DeleteFunc(effects, func(e Effect) bool { return len(e.X) < 2 })
	slices.SortStableFunc(effects, func(a, b Effect) int { return cmp.Compare(b.size, a.size) })
	return effects[:min(len(effects), mostEffects)], nil
}

func (m *Model) curveCount() int {
	if m.manyClasses() {
		return m.traits.Classes
	}
	return 1
}

// fittedValues returns, for each curve of an effect, its centre at every row of t.
func (m *Model) fittedValues(ctx context.Context, t *table.Table) ([][]float64, error) {
	queries, err := m.Recipe.Queries(ctx, t)
	if err != nil {
		return nil, err
	}
	fitted := make([][]float64, m.curveCount())
	for c := range fitted {
		fitted[c] = make([]float64, t.Len())
	}
	return fitted, m.Posterior.Each(ctx, queries.Source, func(f *posterior.Predictor, first int, b *rows.Block, scratch *rows.Scratch) {
		f.Load(b, scratch)
		for i := range b.Len() {
			for c := range fitted {
				fitted[c][queries.TableRow(first+i)] = m.centre(f, i, c)
			}
		}
	})
}

func (m *Model) centre(f *posterior.Predictor, i, curve int) float64 {
	switch {
	case m.manyClasses():
		return f.ClassProbabilities(i)[curve]
	case m.traits.Target == site.Binary:
		return f.Predictive(i, 1).Probability()
	}
	latent, _ := f.Predictive(i, 1).LatentMoments()
	return m.unlink(m.userValue(latent))
}

// unlink takes a latent value to the centre of a target that is no class.
func (m *Model) unlink(latent float64) float64 {
	if m.traits.Link == site.LogLink {
		return math.Exp(latent)
	}
	return latent
}

// trace fills the curves of e from the rows of grid, one for each X, and drops any X at which the
// formula is undefined. It returns each latent function along X.
func (m *Model) trace(ctx context.Context, e *Effect, grid *table.Table, level float64) ([][]float64, error) {
	queries, err := m.Recipe.Queries(ctx, grid)
	if err != nil {
		return nil, err
	}
	n := queries.Len()
	for i := range n {
		e.X[i] = e.X[queries.TableRow(i)]
	}
	e.X, e.Curves = e.X[:n], make([]Curve, m.curveCount())
	for c := range e.Curves {
		e.Curves[c] = Curve{Centre: make([]float64, n), Lower: make([]float64, n), Upper: make([]float64, n)}
	}
	latent := make([][]float64, m.Posterior.Mode.Outputs())
	for k := range latent {
		latent[k] = make([]float64, n)
	}
	return latent, m.Posterior.Each(ctx, queries.Source, func(f *posterior.Predictor, first int, b *rows.Block, scratch *rows.Scratch) {
		f.Load(b, scratch)
		for i := range b.Len() {
			for c := range e.Curves {
				curve := &e.Curves[c]
				curve.Centre[first+i] = m.centre(f, i, c)
				curve.Lower[first+i], curve.Upper[first+i] = m.band(f, i, c, level)
			}
			mean := scratch.Floats(len(latent))
			f.Moments(i, mean, scratch.Floats(len(latent)*len(latent)))
			for k := range latent {
				latent[k][first+i] = mean[k] - valueOr(b.Offset, i, 0)
			}
		}
	})
}

// band returns the credible interval of a curve at loaded row i.
func (m *Model) band(f *posterior.Predictor, i, curve int, level float64) (lower, upper float64) {
	if m.traits.Target == site.Categorical {
		return m.softmaxBand(f, i, curve, level)
	}
	dist := f.Predictive(i, 1)
	if m.traits.Target == site.Binary {
		return dist.ProbabilityInterval(level)
	}
	from, to := dist.LatentInterval(level)
	if m.traits.Target != site.Ordered {
		return m.unlink(m.userValue(from)), m.unlink(m.userValue(to))
	}
	// A middle class is likeliest somewhere inside the interval, not at an end.
	lower, upper = 1, 0
	probabilities := make([]float64, m.traits.Classes)
	for _, latent := range floats.Span(make([]float64, 17), from, to) {
		known := site.Predictive{Components: []site.Component{{Weight: 1, Site: m.Posterior.Mode.Site(), Mean: latent}}}
		known.ClassProbabilities(probabilities)
		lower, upper = min(lower, probabilities[curve]), max(upper, probabilities[curve])
	}
	return lower, upper
}

// softmaxBand takes the log odds of a class, f_class − log Σ exp f_other, as linear in f.
func (m *Model) softmaxBand(f *posterior.Predictor, i, class int, level float64) (lower, upper float64) {
	k := m.traits.Classes
	slope, covariance := make([]float64, k), make([]float64, k*k)
	f.Moments(i, slope, covariance)
	own := slope[class]
	slope[class] = math.Inf(-1)
	others := floats.LogSumExp(slope)
	for j, mean := range slope {
		slope[j] = -math.Exp(mean - others)
	}
	slope[class] = 1
	variance := 0.0
	for j, s := range slope {
		variance += s * floats.Dot(covariance[j*k:][:k], slope)
	}
	reach := distuv.UnitNormal.Quantile((1+level)/2) * math.Sqrt(max(variance, 0))
	return sigmoid(own - others - reach), sigmoid(own - others + reach)
}

func sigmoid(logOdds float64) float64 { return 1 / (1 + math.Exp(-logOdds)) }
