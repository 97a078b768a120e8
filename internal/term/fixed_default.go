package term

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// The default prior is on the function, as Zellner's is: its precision is a weighted sum of the rows' hhᵀ. So it does
// not depend on how the columns are coded, and it moves no effect from one to another.
//
// For measurements and counts the precision is mean(hhᵀ)/s², at s = 2.5. The data hardly feel it.
//
// For classes the coefficients come out too large, by a share near d/n, and a prior equal to the determinant of the
// information undoes that. If the predictor has the variance v across rows, the determinant is about (c + v)^(−d/2),
// where c is 2 for even classes. So the precision is d·cov(h)/s², and s is learned under a prior that makes s² = c + v.
//
// The predictor's mean has a deviation of at most widest·s. The rows of a rare level count for more, so that it has one
// of at most widestLevel·s.
const (
	rowsEach    = 2 // the fewest rows for each coefficient that can speak for themselves
	evenSpread  = 2 // c
	widest      = 5
	widestLevel = 2.5
)

// IsWide reports whether the rows are too few for the number of coefficients.
func (m Model) IsWide() bool { return m.Target.Weight < rowsEach*float64(fixed{m}.ordinary()) }

// DefaultJoint returns the part of the default prior that links coefficients, or nil if there is none.
func (m Model) DefaultJoint(ctx context.Context, source rows.Source) (*Joint, error) {
	f := fixed{m}
	if m.Prior != "" || m.PriorSite != nil || !m.Standardized || f.ordinary() == 0 {
		return nil, nil
	}
	// A long factor's own prior is dense. The function's treats its levels alike too, and is sparse, but needs a row each.
	const quick, affordable = cost.Budget / 5000, cost.Budget / 50
	var gram *solve.Gram
	if m.Features == 0 && (!m.IsWide() || m.Target.Weight >= float64(f.ordinary()) && levelWork(levelBlocks(m.Products)...) > quick) {
		var err error
		if gram, err = solve.NewGram(ctx, source, len(m.Fixed), site.Predictors(m.Likelihood)); err != nil {
			return nil, err
		}
	}
	if gram == nil {
		return f.levelPrior(affordable), nil
	}
	return functionPrior{f, gram}.make(ctx)
}

// functionPrior makes the prior on the function.
type functionPrior struct {
	fixed
	gram *solve.Gram
}

func (f functionPrior) make(ctx context.Context) (*Joint, error) {
	traits := f.Likelihood.Traits()
	p := &Joint{jointSettings: jointSettings{Name: "prior.scale", Rank: len(f.Fixed), Floor: weakScale, Ceiling: weakScale, Whole: true}}
	emphasis := solve.Emphasis{Wild: f.wild()}
	if traits.Target == site.Categorical {
		emphasis.Least = 1e-11 // only the prior holds what the classes share, and it must show beside the rounding of the rest
	}
	sums, err := f.gram.Sum(ctx, emphasis, f.Likelihood)
	if err != nil {
		return nil, err
	}
	strength, constant := 1.0, 0.0
	if traits.Target == site.Binary || traits.Target == site.Ordered {
		_, constant = f.Likelihood.Start(sums.Targets)
	}
	p.start = sums.Start
	if !f.gram.IsDense() && constant != 0 { // a sparse matrix cannot be centred, so the predictor is drawn to the best constant
		p.mean = make([]float64, len(f.Fixed))
		for _, j := range f.Constant {
			p.mean[j] = constant
		}
	}
	switch {
	case f.IsWide():
		strength, p.Floor, p.Ceiling, p.Shrinks = float64(f.ordinary()), leastSignal, f.ceiling(), true
	case traits.Classes > 0:
		strength, p.Floor, p.Ceiling, p.Added = float64(f.ordinary()), leastDeviation(traits, constant), 100, true
	case traits.Scaled && !traits.Quadratic: // its unit leaves out far targets, which the inputs may explain
		p.Ceiling = f.ceiling()
	}
	if p.Aliased, p.Empty = f.aliased(ctx, sums); !traits.Scaled && len(f.TwoValued) > 0 {
		emphasis.Metric, emphasis.Threshold = f.levelMetric(ctx, sums), widestLevel*widestLevel*strength/sums.Total
	}
	sums.Scale(strength / sums.Total)
	if emphasis.Metric != nil {
		rare, err := f.gram.Sum(ctx, emphasis, nil)
		if err != nil {
			return nil, err
		}
		sums.Add(1/(widestLevel*widestLevel), rare)
	}
	if f.gram.IsDense() && f.Constant != nil && (!traits.Scaled || f.IsWide()) {
		share := (1.0/(widest*widest)/sums.Total - 1) / sums.Total
		for i, sum := range sums.Columns {
			simd.Axpy(sums.Packed[f.gram.Index(i, 0):][:i+1], share*sum, sums.Columns)
		}
	}
	for _, j := range p.Aliased {
		sums.Packed[f.gram.Index(j, j)] += p.Floor * p.Floor / (widest * widest * weakScale * weakScale)
	}
	inverse, ok := f.gram.Invert(ctx, sums.Packed)
	if !ok {
		return nil, ctx.Err() // the columns are too extreme: independent priors will have to do
	}
	p.LogDet, p.solve = -inverse.LogDet(), inverse.Mul
	f.gram.Each(sums.Packed, p.add)
	return p, nil
}

// leastDeviation returns √c, given the constant predictor that fits best. A rare class has less information to lose.
func leastDeviation(traits site.Traits, constant float64) float64 {
	const logitPerProbit = 1.7
	unit := 1.0
	if traits.Link == site.ProbitLink {
		unit = logitPerProbit
	}
	if traits.Target != site.Binary {
		constant = 0
	}
	return min(math.Sqrt(evenSpread)*math.Cosh(unit*constant/2), widest) / unit
}

// ridged inverts the products after adding to each diagonal entry a multiple of itself: rounding, or more if that is too
// little, times what the given function returns.
func (f functionPrior) ridged(ctx context.Context, sums solve.Products, times func(column int) float64) (inverse covar.Covariance, added []float64) {
	added = make([]float64, len(f.Fixed))
	for rounding := 1e-13; rounding < 1; rounding *= 100 {
		packed := slices.Clone(sums.Packed)
		for j := range added {
			at := f.gram.Index(j, j)
			if added[j] = rounding * times(j) * packed[at]; !(added[j] > 1e-200) {
				added[j] = 1
			}
			packed[at] += added[j]
		}
		if inverse, ok := f.gram.Invert(ctx, packed); ok {
			return inverse, added
		}
	}
	return nil, nil
}

// aliased returns the columns that are combinations of others, and those of them that are zero. Only a ridge bounds them.
func (f functionPrior) aliased(ctx context.Context, sums solve.Products) (aliased, empty []int) {
	inverse, ridge := f.ridged(ctx, sums, func(int) float64 { return 1 })
	if inverse == nil {
		return nil, nil
	}
	share := make([]float64, len(ridge)) // the ridge's, of each coefficient's precision
	inverse.Diagonal(share)
	simd.Mul(share, share, ridge)
	for j, v := range share {
		if v > min(1e-4, 0.01/float64(len(share))) && (j > 0 || !f.HasIntercept()) {
			aliased = append(aliased, j)
		}
		if sums.Packed[f.gram.Index(j, j)] == 0 {
			empty = append(empty, j)
		}
	}
	return aliased, empty
}

// levelMetric gives a row its leverage on the columns of two values: about one over the rows of its rarest level.
func (f functionPrior) levelMetric(ctx context.Context, sums solve.Products) covar.Covariance {
	times := slices.Repeat([]float64{1e25}, len(f.Fixed)) // which takes a column out
	for _, j := range slices.Concat(f.Constant, f.TwoValued) {
		times[j] = 1e4
	}
	metric, _ := f.ridged(ctx, sums, func(j int) float64 { return times[j] })
	return metric
}
