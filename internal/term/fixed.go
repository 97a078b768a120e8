package term

import (
	"cmp"
	"context"
	"encoding/gob"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
)

// fixed is the ordinary coefficients and the intercept. Their priors are sites on single coefficients: first that of
// the ordinary ones, and then the intercept's if it has its own.
type fixed struct{ Model }

func fixedTerms(m Model) []Term {
	if m.Joint != nil {
		return []Term{fixed{m}, linked{m.Joint, m.Layout}}
	}
	return []Term{fixed{m}}
}

// linked is the ordinary coefficients that have a joint prior in place of sites.
type linked struct {
	*Joint
	layout *formula.Layout
}

// AddPrior implements [Term].
func (l linked) AddPrior(_ context.Context, p *solve.Problem) error {
	p.Gaussians = append(p.Gaussians, solve.Gaussian{Structure: l, Mean: l.Mean()})
	p.Start, l.start = l.start, nil
	return nil
}

// Mean returns the prior's mean over all columns, or nil for zeros.
func (l linked) Mean() []float64 {
	if !slices.ContainsFunc(l.mean, func(v float64) bool { return v != 0 }) {
		return nil
	}
	return slices.Concat(l.mean, make([]float64, l.layout.Columns-len(l.mean)))
}

const (
	weakScale = 2.5 // of the default prior where the rows are plenty
	// InterceptScale is that of the normal prior of an intercept or a cut point.
	InterceptScale = 10

	fewCoefficients = 10
	plentyOfRows    = 100 // for each coefficient

	// A learned scale lets the inputs together move the predictor by at least so many of its
	// units. Without a floor it falls to zero on weak data, and every interval with it.
	leastSignal = 0.5
	// With no more rows than coefficients that much signal would pass for noise, and widen every prediction.
	leastWideSignal = 0.2
)

// PriorNames lists the priors that a [Model] may name.
func PriorNames() []string {
	return []string{"normal", "ard", "laplace", "student_t", "cauchy", "flat"}
}

// CheckPrior reports a prior that cannot be understood.
func CheckPrior(text string) error {
	_, err := parsePrior(text)
	return err
}

func learning(s site.Site, scale float64) site.Site {
	return s.With(site.Parameter{Name: "scale", Value: scale, Learned: true})
}

// ScaleOf returns the scale of a site, which may be nil, or the zero value if it has none.
func ScaleOf(s site.Site) site.Parameter {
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
		return solve.Prior{Site: learning(site.Gaussian(1), 1), Separate: true}, call.Allow()
	case !slices.Contains(PriorNames(), call.Name) && call.Name != "gaussian":
		return solve.Prior{}, spec.Unknown("prior", call.Name, PriorNames())
	}
	s, err := site.Parse(text)
	return solve.Prior{Site: s}, err
}

// ordinary returns the number of coefficients other than the intercept.
func (f fixed) ordinary() int {
	if f.HasIntercept() {
		return len(f.Fixed) + f.Features - 1
	}
	return len(f.Fixed) + f.Features
}

// defaultPrior is that of the coefficients which no joint prior covers. It is weak where the data can speak for
// themselves. Elsewhere it learns how small most coefficients are, with tails that leave the few large ones alone.
func (f fixed) defaultPrior() (solve.Prior, error) {
	switch d := f.ordinary(); {
	case f.Joint != nil && f.Joint.covers() >= d && (f.Joint.Whole || f.Joint.Given == nil):
		return solve.Prior{}, nil
	case d <= fewCoefficients || f.Target.Weight >= plentyOfRows*float64(d):
		return solve.Prior{Site: site.Gaussian(weakScale)}, nil
	case f.Features > 0:
		return parsePrior("normal")
	}
	return parsePrior("student_t(df=2)")
}

// AddPrior implements [Term].
func (f fixed) AddPrior(ctx context.Context, p *solve.Problem) (err error) {
	prior := solve.Prior{Site: f.PriorSite}
	if f.PriorSite == nil && f.Prior != "" {
		prior, err = parsePrior(f.Prior)
	} else if f.PriorSite == nil {
		prior, err = f.defaultPrior()
	}
	if err == nil && ScaleOf(prior.Site).Learned {
		err = f.boundScale(ctx, &prior, p.Source)
	}
	p.Priors, p.Wild = append(p.Priors, prior), f.wild()
	if f.HasIntercept() && f.Standardized && (prior.Site != nil || f.Prior == "" && f.Joint != nil && !f.Joint.Whole) {
		p.Priors = append(p.Priors, solve.Prior{Coefficients: []int{0}, Site: site.Gaussian(InterceptScale)})
	}
	return err
}

func (f fixed) wild() solve.Wild { return solve.Wild{Limited: f.Wild, Limit: formula.WildDistance} }

// boundScale gives a learned scale its start, limits and prior, from the length of a typical row.
func (f fixed) boundScale(ctx context.Context, prior *solve.Prior, source rows.Source) error {
	length := math.Sqrt(float64(max(f.ordinary(), 1)))
	if f.Features > 0 || !f.Standardized {
		sums, err := source.Sum(ctx, &lengthPass{Intercept: f.HasIntercept() && f.Standardized, Columns: len(f.Fixed) + f.Features})
		if err != nil {
			return err
		}
		length = cmp.Or(math.Sqrt(max(sums[0], 0)/sums[1]), 1)
	}
	even := f.Unit() / length // the scale at which a row's predictor moves by one unit
	prior.Site = learning(prior.Site, even)
	prior.Floor, prior.Ceiling = leastSignal*even, max(f.ceiling(), 100*even)
	if f.Standardized && f.Features == 0 {
		prior.Ceiling = f.ceiling()
	}
	if prior.Separate {
		prior.Floor, prior.Charge = negligible*even, f.selectionCharge()
		return nil
	}
	prior.Name, prior.Hyperprior = "prior.scale", hyper.WeakScale(max(even, f.Unit()))
	if f.Likelihood.Traits().Scaled && f.Target.Weight <= float64(f.ordinary()) {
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
func (f fixed) selectionCharge() float64 {
	const share = 0.15
	t := max(1, distuv.ChiSquared{K: 3}.Quantile(max(0, 1-share*f.Target.Weight/float64(max(f.ordinary(), 1)))))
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
	b.FillWeights(weight)
	if b.Trials != nil {
		simd.Mul(weight, weight, b.Trials)
	}
	reply[0] += simd.Dot(squares, weight)
	reply[1] += simd.Sum(weight)
}
