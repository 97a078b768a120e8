package linear

import (
	"cmp"
	"context"
	"encoding/gob"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
)

// A model's priors are that of the ordinary coefficients, then one for each group effect, and last
// the intercept's if it has its own.
const firstEffectPrior = 1

const (
	weakScale      = 2.5 // of the default prior where the rows are plenty
	interceptScale = 10

	fewCoefficients = 10
	plentyOfRows    = 100 // for each coefficient

	// A learned scale lets the inputs together move the predictor by at least so many of its
	// units. Without a floor it falls to zero on weak data, and every interval with it.
	leastSignal = 0.5
	// With no more rows than coefficients that much signal would pass for noise, and widen every prediction.
	leastWideSignal = 0.2
	negligible      = 1e-3 // the floor of a scale that may as well be zero
)

// PriorNames lists the priors that [Options] may name.
func PriorNames() []string {
	return []string{"normal", "ard", "laplace", "student_t", "cauchy", "flat"}
}

func learnedNormal() site.Site { return learning(site.Gaussian(1), 1) }

func learning(s site.Site, scale float64) site.Site {
	return s.With(site.Parameter{Name: "scale", Value: scale, Learned: true})
}

func scaleOf(s site.Site) site.Parameter {
	if s == nil {
		return site.Parameter{}
	}
	scale, _ := s.Parameter("scale")
	return scale
}

// parsePrior returns a prior with no site for "flat" and for the empty text.
func parsePrior(text string) (solve.Prior, error) {
	if text == "" {
		return solve.Prior{}, nil
	}
	call, err := spec.Parse(text)
	switch {
	case err != nil:
		return solve.Prior{}, err
	case call.Name == "flat":
		return solve.Prior{}, call.Allow()
	case call.Name == "ard":
		return solve.Prior{Site: learnedNormal(), Separate: true}, call.Allow()
	case !slices.Contains(PriorNames(), call.Name) && call.Name != "gaussian":
		return solve.Prior{}, spec.Unknown("prior", call.Name, PriorNames())
	}
	s, err := site.Parse(text)
	return solve.Prior{Site: s}, err
}

// ordinary returns the number of coefficients other than the intercept and the group effects.
func ordinary(l *formula.Layout) int {
	if l.HasIntercept() {
		return len(l.Fixed) + l.Features - 1
	}
	return len(l.Fixed) + l.Features
}

// defaultPrior is weak where the data can speak for themselves. Elsewhere it learns how small most
// coefficients are, with tails that leave the few large ones alone.
func defaultPrior(l *formula.Layout) (solve.Prior, error) {
	switch d := ordinary(l); {
	case d <= fewCoefficients || l.Target.Weight >= plentyOfRows*float64(d):
		return solve.Prior{Site: site.Gaussian(weakScale)}, nil
	case l.Features > 0:
		return parsePrior("normal")
	}
	return parsePrior("student_t(df=2)")
}

// predictorUnit is a large change in the linear predictor, in the solver's units.
func predictorUnit(s site.Site, l *formula.Layout) float64 {
	if !s.Traits().Scaled || l.Standardized {
		return 1
	}
	return cmp.Or(l.Target.Deviation, math.Abs(l.Target.Mean), 1)
}

// ceiling bounds a learned scale. Separated classes would otherwise drive it up without end.
func ceiling(s site.Site, l *formula.Layout) float64 {
	if s.Traits().Scaled {
		return 1e6 * predictorUnit(s, l)
	}
	return 10
}

func choosePriors(ctx context.Context, source rows.Source, o Options) ([]solve.Prior, error) {
	l, prior, err := o.Layout, solve.Prior{Site: o.PriorSite}, error(nil)
	if o.PriorSite == nil && o.Prior != "" {
		prior, err = parsePrior(o.Prior)
	} else if o.PriorSite == nil {
		prior, err = defaultPrior(l)
	}
	if err == nil && scaleOf(prior.Site).Learned {
		err = boundScale(ctx, &prior, source, o)
	}
	priors, unit := []solve.Prior{prior}, predictorUnit(o.Site, l)
	for _, g := range l.Groupings {
		for k := range g.Effects {
			effect := solve.Prior{Site: learning(site.Gaussian(1), unit/2), Floor: negligible * unit, Ceiling: ceiling(o.Site, l)}
			if o.Site.Traits().Scaled {
				effect.Floor *= negligible // the noise too may be far smaller than the target
			}
			for level := range g.Levels {
				effect.Coefficients = append(effect.Coefficients, g.First+level*len(g.Effects)+k)
			}
			priors = append(priors, effect)
		}
	}
	if l.HasIntercept() && l.Standardized && prior.Site != nil {
		priors = append(priors, solve.Prior{Coefficients: []int{0}, Site: site.Gaussian(interceptScale)})
	}
	return priors, err
}

// boundScale gives a learned scale its start and limits, from the length of a typical row.
func boundScale(ctx context.Context, prior *solve.Prior, source rows.Source, o Options) error {
	l := o.Layout
	length := math.Sqrt(float64(max(ordinary(l), 1)))
	if l.Features > 0 || !l.Standardized {
		sums, err := source.Sum(ctx, &lengthPass{Intercept: l.HasIntercept() && l.Standardized, Columns: len(l.Fixed) + l.Features})
		if err != nil {
			return err
		}
		length = cmp.Or(math.Sqrt(max(sums[0], 0)/sums[1]), 1)
	}
	even := predictorUnit(o.Site, l) / length // the scale at which a row's predictor moves by one unit
	prior.Site = learning(prior.Site, even)
	prior.Floor, prior.Ceiling = leastSignal*even, max(ceiling(o.Site, l), 100*even)
	if l.Standardized && l.Features == 0 {
		prior.Ceiling = ceiling(o.Site, l)
	}
	if prior.Separate {
		prior.Floor, prior.Charge = negligible*even, selectionCharge(l)
	} else if o.Site.Traits().Scaled && l.Target.Weight <= float64(ordinary(l)) {
		prior.Floor = leastWideSignal * even
	}
	return nil
}

// selectionCharge keeps separate scales from fitting the noise.
//
// The evidence alone keeps every coefficient with z² > 1. Among many, those kept by chance soak up the
// noise, and predictions become far too sure. The charge (T − 1)²/4T raises the threshold to T. Of n
// rows' noise, d useless columns then take the share d·P(χ²₃ > T)/n, and T holds that to a small one.
// With plenty of rows T is 1, and there is no charge.
func selectionCharge(l *formula.Layout) float64 {
	const share = 0.15
	t := max(1, distuv.ChiSquared{K: 3}.Quantile(max(0, 1-share*l.Target.Weight/float64(max(ordinary(l), 1)))))
	return (t - 1) * (t - 1) / (4 * t)
}

func init() { gob.Register(&lengthPass{}) }

// lengthPass sums the squared lengths of the rows' leading columns, and the rows' weights.
type lengthPass struct {
	Columns   int
	Intercept bool // is left out
}

func (*lengthPass) Size() int { return 2 }

func (p *lengthPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	squares, weight := scratch.Floats(b.Len()), scratch.Floats(b.Len())
	if sparse, ok := b.X.(*rows.Sparse); ok {
		for i := range squares {
			index, values := sparse.Row(i)
			end, _ := slices.BinarySearch(index, int32(p.Columns))
			squares[i] = simd.Dot(values[:end], values[:end])
		}
	} else {
		x := rows.AsDense(b.X).View(0, 0, b.Len(), p.Columns)
		dense.RowDots(squares, x, x)
	}
	if p.Intercept {
		simd.Affine(squares, 1, squares, -1)
	}
	simd.Fill(weight, 1)
	copy(weight, b.Weight)
	if b.Trials != nil {
		simd.Mul(weight, weight, b.Trials)
	}
	reply[0] += simd.Dot(squares, weight)
	reply[1] += simd.Sum(weight)
}

// priorTerms returns each coefficient's posterior variance, and the slope and curvature of its prior.
func priorTerms(p *solve.Posterior, columns int) (variance []float64, terms site.Terms) {
	variance, terms = make([]float64, len(p.Mean)), site.NewTerms(len(p.Mean))
	p.Covariance.Diagonal(variance)
	expect := func(s site.Site, from, to int) {
		s.Expect(site.Batch{Mean: p.Mean[from:to], Variance: variance[from:to]}, terms.Slice(from, to))
	}
	for first := 0; first < len(p.Mean); first += columns {
		if general := p.Priors[0]; general.Site != nil {
			expect(general.Site, first, first+columns)
		}
		normal := func(j int, scale float64) {
			terms.Curvature[first+j], terms.Slope[first+j] = 1/(scale*scale), -p.Mean[first+j]/(scale*scale)
		}
		scales := p.Priors[0].Scales // for one class after another
		for k, scale := range scales[first*len(scales)/len(p.Mean):][:columns*len(scales)/len(p.Mean)] {
			normal(firstOrdinary(p)+k, scale)
		}
		for _, prior := range p.Priors[firstEffectPrior:] {
			for _, j := range prior.Coefficients {
				normal(j, scaleOf(prior.Site).Value)
			}
		}
	}
	return variance, terms
}
