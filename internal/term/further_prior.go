package term

import (
	"context"
	"encoding/gob"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// FurtherPriors holds the prior on the function of each further predictor that has one, over its own fixed columns.
type FurtherPriors map[string]*Joint

// levelDeviation is that of the prior of a further predictor's mean over the rows. A scale may be many powers of ten below
// the target's spread. Data often bound a shape, a precision or the odds of a zero on one side only, and the prior must
// then hold the other.
func levelDeviation(predictor string) float64 {
	switch predictor {
	case "zero":
		return weakScale
	case "scale":
		return InterceptScale
	}
	return InterceptScale / 2
}

// DefaultFurther gives each further predictor the prior that the log odds of two even classes would have at s = 2.5: it
// varies by about that much across the rows, however many the columns and however they are coded.
func (m Model) DefaultFurther(ctx context.Context, source rows.Source) (FurtherPriors, error) {
	priors := FurtherPriors{}
	for _, g := range m.Groupings {
		if !g.Whole {
			continue
		}
		layout, own := *g.Own, windowSource{source, g.First, len(g.Effects)}
		layout.Target.Weight = math.Inf(1) // so that few rows change nothing
		p, err := Model{Layout: &layout, Likelihood: site.Logistic()}.DefaultJoint(ctx, own)
		if err == nil && p != nil && p.Whole {
			p.Floor, p.Ceiling, p.Added = weakScale, weakScale, false
			priors[g.Predictor], err = p, holdLevel(ctx, p, own, g)
		}
		if err != nil {
			return nil, err
		}
	}
	return priors, nil
}

// holdLevel narrows the prior of the predictor's mean, which a dense function prior leaves wide.
func holdLevel(ctx context.Context, p *Joint, own windowSource, g formula.Grouping) error {
	gram, err := solve.NewGram(ctx, own, own.count, 1)
	if gram == nil || !gram.IsDense() || g.Constant == nil {
		return err
	}
	sums, err := gram.Sum(ctx, solve.Emphasis{}, nil)
	if err != nil {
		return err
	}
	mean, spread, a := sums.Columns, make([]float64, own.count), dense.New(own.count, own.count)
	simd.Scale(mean, 1/sums.Total, mean)
	p.solve(spread, mean)
	present := 1 / simd.Dot(mean, spread)
	added := max(math.Pow(p.Floor/levelDeviation(g.Predictor), 2)-present, 0)
	for e, value := range p.values {
		a.Set(int(p.i[e]), int(p.j[e]), value)
	}
	dense.Serial.Syrk(added, rows.Vector(mean), 1, a)
	p.i, p.j, p.values, p.LogDet = nil, nil, nil, p.LogDet+math.Log1p(added/present)
	gram.Each(a.Data, p.add)
	return nil
}

// Store writes the priors.
func (f FurtherPriors) Store(b *modelfile.Bundle) {
	for _, name := range site.PredictorNames() {
		if f[name] != nil {
			f[name].Store(b.Sub(name))
		}
	}
}

// RestoreFurther reads those of a model with the given layout.
func RestoreFurther(b *modelfile.Bundle, l *formula.Layout) FurtherPriors {
	priors := FurtherPriors{}
	for _, g := range l.Groupings {
		if g.Whole {
			p := RestoreJoint(b.Sub(g.Predictor), g.Own)
			b.Require(p == nil || !p.isLearned(), "its prior is damaged")
			priors[g.Predictor] = p
		}
	}
	return priors
}

func init() { gob.Register(&windowPass{}) }

// windowSource is some columns of a source of compressed rows. It is only summed.
type windowSource struct {
	rows.Source
	first, count int
}

func (s windowSource) Dims() (n, d int) {
	n, _ = s.Source.Dims()
	return n, s.count
}

func (s windowSource) Sum(ctx context.Context, pass rows.Pass) ([]float64, error) {
	return s.Source.Sum(ctx, &windowPass{s.first, s.count, pass})
}

type windowPass struct {
	First, Count int
	Pass         rows.Pass
}

func (p *windowPass) Size() int { return p.Pass.Size() }

func (p *windowPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	h, n := rows.AsSparse(b.X), b.Len()
	entries := h.Starts[n] - h.Starts[0]
	x := &rows.Sparse{Cols: p.Count, Starts: scratch.Ints(n + 1), Index: scratch.Index(entries)[:0], Values: scratch.Floats(entries)[:0]}
	x.Starts[0] = 0
	for i := range n {
		index, values := h.Row(i)
		for k, _ := slices.BinarySearch(index, int32(p.First)); k < len(index) && int(index[k]) < p.First+p.Count; k++ {
			x.Index, x.Values = append(x.Index, index[k]-int32(p.First)), append(x.Values, values[k])
		}
		x.Starts[i+1] = len(x.Index)
	}
	even := scratch.Floats(n)
	simd.Fill(even, 0.5)
	p.Pass.Add(reply, &rows.Block{X: x, Y: even, Weight: b.Weight, Weighting: b.Weighting}, scratch)
}
