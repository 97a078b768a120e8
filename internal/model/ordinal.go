package model

import (
	"context"
	"encoding/gob"
	"math"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/term"
	"github.com/vgauss/vgauss/site"
)

// anchorCuts learns an ordinal site's first cut point if no intercept can take its place.
func anchorCuts(s site.Site, l *formula.Layout) site.Site {
	if s.Traits().Target != site.Ordered || l.Constant != nil {
		return s
	}
	return s.With(site.Parameter{Name: "cut1", Learned: true})
}

// cutsOf returns the cut points of an ordinal site, and nil for any other.
func cutsOf(s site.Site) (cuts []float64) {
	if s.Traits().Target == site.Ordered {
		for _, p := range s.Parameters() {
			cuts = append(cuts, p.Value)
		}
	}
	return cuts
}

// measureCuts returns the uncertainty that comes from learning ordinal cut points, by a quadratic
// approximation to the bound. Each row of the result is one standard deviation of an independent
// change: in the coefficients, and then in the cut points.
//
// With the precision [A −C; −Cᵀ T] of coefficients and cut points, the latter have the covariance
// (T − CᵀSC)⁻¹, and the coefficients follow them by S·C.
func measureCuts(ctx context.Context, source rows.Source, p *solve.Posterior) (dense.Matrix, error) {
	cuts, d, learned := cutsOf(p.Site), len(p.Mean), p.Site.NumFree()
	if cuts == nil || learned == 0 || !p.Exact {
		return dense.Matrix{}, nil
	}
	reply, err := source.Sum(ctx, &cutPass{Mean: p.Mean, Covariance: p.Covariance, Cuts: cuts})
	if err != nil {
		return dense.Matrix{}, err
	}
	ops, held := dense.On(ctx), len(cuts)-learned // the first is held if there is an intercept
	coupling, precision := viewCutSums(reply, d, len(cuts))
	for k := 1; k < len(cuts); k++ {
		if precision.At(k, k-1) == 0 { // the class between them has no rows, so they move as one
			tie(precision, k, 1e4*(1+precision.At(k, k)))
		}
	}
	coupling, precision = coupling.View(held, 0, learned, d), precision.View(held, held, learned, learned)
	spread := dense.New(learned, d+len(cuts))
	for k := range learned {
		p.Covariance.Mul(spread.Row(k)[:d], coupling.Row(k))
		spread.Set(k, d+held+k, 1)
	}
	ops.Gemm(-1, spread.View(0, 0, learned, d), coupling.T(), 1, precision)
	for k := range learned { // a weak prior, for the cut beside a class that has no rows
		precision.Set(k, k, precision.At(k, k)+1.0/(term.InterceptScale*term.InterceptScale))
	}
	if !ops.Cholesky(precision) {
		return dense.Matrix{}, ctx.Err()
	}
	ops.SolveLeft(dense.Lower(precision), spread)
	return spread, ctx.Err()
}

// tie adds a curvature in the gap below cut point k.
func tie(precision dense.Matrix, k int, curvature float64) {
	precision.Set(k, k, precision.At(k, k)+curvature)
	precision.Set(k-1, k-1, precision.At(k-1, k-1)+curvature)
	precision.Set(k, k-1, precision.At(k, k-1)-curvature)
}

func init() { gob.Register(&cutPass{}) }

// cutPass sums Cᵀ and the lower triangle of T. A row's likelihood is
// σ(upper − f)·σ(f − lower)·(1 − e^(lower − upper)) for the cut points beside its class.
type cutPass struct {
	Mean, Cuts []float64
	Covariance covar.Covariance
}

func viewCutSums(reply []float64, d, cuts int) (coupling, precision dense.Matrix) {
	return dense.ByRow(cuts, d, reply), dense.ByRow(cuts, cuts, reply[cuts*d:])
}

func (p *cutPass) Size() int { return len(p.Cuts) * (len(p.Mean) + len(p.Cuts)) }

func (p *cutPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	n, last := b.Len(), len(p.Cuts)-1
	coupling, precision := viewCutSums(reply, len(p.Mean), len(p.Cuts))
	mean, variance, gap, weight := scratch.Floats(n), scratch.Floats(n), scratch.Floats(n), scratch.Floats(n)
	rows.Mul(mean, b.X, p.Mean)
	p.Covariance.Variances(variance, b.X, scratch)
	b.Shift(mean, variance)
	b.FillWeights(weight)
	terms := site.Terms{Value: scratch.Floats(n), Slope: scratch.Floats(n), Curvature: scratch.Floats(n)}
	for side := -1; side <= 0; side++ { // the cut below each class, then the one above
		for i, class := range b.Y {
			gap[i] = mean[i] - p.Cuts[min(max(int(class)+side, 0), last)]
		}
		site.Logistic().Expect(site.Batch{Weight: weight, Mean: gap, Variance: variance}, terms)
		for i, class := range b.Y {
			if k := int(class) + side; k >= 0 && k <= last {
				b.X.AddRow(coupling.Row(k), i, terms.Curvature[i])
				precision.Set(k, k, precision.At(k, k)+terms.Curvature[i])
			}
		}
	}
	for i, class := range b.Y {
		if k := int(class); k > 0 && k <= last {
			half := math.Sinh((p.Cuts[k] - p.Cuts[k-1]) / 2)
			tie(precision, k, weight[i]/(4*half*half))
		}
	}
}
