package model

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
)

// With further predictors the function of a [Conditional] is the main one, and [Conditional.Further] has them all.

func (p *Conditional) main(x rows.Matrix, scratch *rows.Scratch) rows.Matrix {
	if p.Split == nil || x == nil {
		return x
	}
	if scratch == nil {
		scratch = new(rows.Scratch)
	}
	return p.Split.Only(x, 0, 0, scratch)
}

// Marginals implements [posterior.Function].
func (p *Conditional) Marginals(x rows.Matrix, mean, variance []float64, scratch *rows.Scratch) {
	p.extended.Marginals(p.main(x, scratch), mean, variance, scratch)
}

// Covariance implements [posterior.Function].
func (p *Conditional) Covariance(ctx context.Context, a, b rows.Matrix) dense.Matrix {
	return p.extended.Covariance(ctx, p.main(a, nil), p.main(b, nil))
}

// DrawLatent implements [posterior.Sampler].
func (p *Conditional) DrawLatent(dst []float64, x rows.Matrix, random *rand.Rand) {
	p.extended.DrawLatent(dst, p.main(x, nil), random)
}

// Further implements [posterior.Split].
func (p *Conditional) Further() posterior.Predictors { return predictors{p.extended, p.Split} }

type predictors struct {
	whole *extended
	split *rows.Split
}

// Marginals implements [posterior.Predictors].
func (f predictors) Marginals(x rows.Matrix, mean, variance []float64, scratch *rows.Scratch) {
	n, _ := x.Dims()
	count := f.split.Predictors
	means, covariances, unused := scratch.Matrix(count, n), scratch.Matrix(count*count, n), scratch.Floats(n)
	for k := range count {
		f.whole.Marginals(f.split.Only(x, k, k, scratch), means.Row(k), covariances.Row(k*count+k), scratch)
		for l := range k {
			f.whole.Marginals(f.split.Only(x, k, l, scratch), unused, covariances.Row(k*count+l), scratch)
		}
	}
	f.split.Polarize(covariances)
	dense.ByRow(n, count, mean).CopyFrom(means.T())
	dense.ByRow(n, count*count, variance).CopyFrom(covariances.T())
}

// Sampler implements [posterior.Predictors].
func (f predictors) Sampler(x rows.Matrix) posterior.Drawer {
	apart := f.split.Apart(x)
	return func(dst []float64, random *rand.Rand) { f.whole.DrawLatent(dst, apart, random) }
}

// furtherCavities is [Conditional.Cavities] for all the predictors.
func (p *Conditional) furtherCavities(ctx context.Context, b *rows.Block, mean, variance []float64) error {
	if !p.q.Exact {
		return posterior.ErrNoCavity
	}
	scratch := rows.BorrowScratch()
	defer scratch.Release()
	p.Further().Marginals(b.X, mean, variance, scratch)
	solve.LeaveOut(p.q.Method, p.q.Site, b, mean, variance)
	return ctx.Err()
}

// eachGrouping calls add with the columns of the further predictors' fixed terms, or else of the true groupings.
func eachGrouping(l *formula.Layout, whole bool, add func(from, to int)) {
	for _, g := range l.Groupings {
		if g.Whole == whole {
			add(g.First, g.First+len(g.Levels)*len(g.Effects))
		}
	}
}

// unscaleFurther takes the rows of toUser that belong to further predictors out of the target's units.
func unscaleFurther(toUser *rows.Sparse, l *formula.Layout) {
	for j := 0; l.Split != nil && j < l.Columns; j++ {
		if _, values := toUser.Row(j); l.Split.Owner[j] > 0 {
			for e := range values {
				values[e] /= l.Scale
			}
		}
	}
}

// addScaleUnits takes the intercept of a log scale, among the values of the slots, to the target's units.
func (t *Table) addScaleUnits(values []float64) {
	at := t.population - t.FurtherFixed()
	for _, g := range t.Groupings {
		if !g.Whole {
			continue
		}
		for _, j := range g.Constant {
			if g.Predictor == "scale" {
				values[at+j] += math.Log(t.Scale)
			}
		}
		at += len(g.Effects)
	}
}

// furtherColumns lists those of the further predictors' fixed terms, which lie among the groups'.
func (m *model) furtherColumns() (columns []int) {
	for _, g := range m.Groupings {
		for j := 0; j < len(g.Effects) && g.Whole; j++ {
			columns = append(columns, g.First+j)
		}
	}
	return columns
}
