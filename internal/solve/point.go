package solve

import (
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// pointRows gives the log likelihood and its slope at a few known sets of coefficients at once, very many times.
type pointRows struct {
	*rows.Block
	designs []*rows.Prepared // of each predictor that has columns of its own

	// Under a softmax these hold each row's weight, in the line of its class and by itself.
	classes dense.Matrix
	weight  []float64
}

func newPointRows(t Term) *pointRows {
	p := &pointRows{Block: t.Source.(*rows.Local).Whole()}
	own := []rows.Matrix{p.X}
	if t.split != nil {
		own = ownRows(t.split, p.Block, new(rows.Scratch))
	}
	for _, h := range own {
		p.designs = append(p.designs, rows.Prepare(h))
	}
	if k := site.Predictors(t.Site); k > 1 {
		p.classes, p.weight = dense.New(k, p.Len()), slices.Repeat([]float64{1}, p.Len())
		copy(p.weight, p.Weight)
		for i, class := range p.Y {
			p.classes.Set(int(class), i, p.weight[i])
		}
	}
	return p
}

// add adds to the values, and to the slopes unless they are empty, the likelihood at each row of w under its own site.
func (p *pointRows) add(ops dense.Ops, values []float64, slopes, w dense.Matrix, sites []site.Site, scratch *rows.Scratch) {
	n, k := p.Len(), max(p.classes.Rows, 1)
	byClass := func(m dense.Matrix) dense.Matrix { return dense.ByRow(m.Rows*k, m.Cols/k, m.Data) }
	size := w.Rows * k * n
	latent, pulls := scratch.Matrix(len(p.designs), size), scratch.Matrix(len(p.designs), size)
	for j, h := range p.designs {
		h.Mul(ops, dense.ByRow(w.Rows*k, n, latent.Row(j)), byClass(w), scratch)
	}
	value, spare := scratch.Floats(n), scratch.Floats(n)
	for c, s := range sites {
		f, a := latent.View(0, c*k*n, latent.Rows, k*n), pulls.View(0, c*k*n, latent.Rows, k*n)
		if p.Offset != nil {
			simd.Add(f.Data[:n], f.Data, p.Offset)
		}
		switch {
		case k > 1:
			values[c] += p.softmax(dense.ByRow(k, n, a.Row(0)), dense.ByRow(k, n, f.Row(0)), value, spare)
			continue
		case f.Rows > 1:
			site.ExpectJoint(s, observeJoint(p.Block, linesOf(f), make([][]float64, f.Rows*f.Rows), scratch), site.JointTerms{Value: value, Slope: linesOf(a)})
		default:
			site.AtPoints(s, observe(p.Block, f.Row(0), nil), site.Terms{Value: value, Slope: a.Row(0), Curvature: spare})
		}
		values[c] += simd.Sum(value)
	}
	for j := 0; j < len(p.designs) && slopes.Rows > 0; j++ {
		p.designs[j].AddMulT(ops, byClass(slopes), dense.ByRow(w.Rows*k, n, pulls.Row(j)), scratch)
	}
}

// softmax returns the log likelihood, given a line of f for each class, and fills its slopes. It overwrites the rest.
func (p *pointRows) softmax(slopes, f dense.Matrix, logTotal, spare []float64) float64 {
	own := simd.Dot(f.Data, p.classes.Data)
	site.NormalizeLines(linesOf(f), logTotal, spare)
	for k := range f.Rows {
		simd.Mul(f.Row(k), f.Row(k), p.weight)
	}
	simd.Sub(slopes.Data, p.classes.Data, f.Data)
	return own - simd.Dot(logTotal, p.weight)
}

// atPoint returns the priors' log density at w, without the couplings, and fills its slope. The diagonal is what
// [priors.startPrecision] gives.
func (p *priors) atPoint(slope, w, diagonal []float64, scratch *rows.Scratch) float64 {
	x := scratch.Floats(len(w))
	p.centred(x, w)
	simd.Mul(slope, x, diagonal)
	simd.Scale(slope, -1, slope)
	for _, r := range p.runs {
		clear(slope[r.from:r.to])
	}
	value := p.constant + simd.Dot(slope, x)/2
	for _, r := range p.runs {
		s, n := &p.sets[r.set], r.to-r.from
		at, out := site.Batch{Mean: w[r.from:r.to]}, site.Terms{Value: x[:n], Slope: slope[r.from:r.to], Curvature: scratch.Floats(n)}
		if s.Separate {
			at.Variance = make([]float64, n)
			applyScaled(site.Rule{}, s.Site, s.Scales[r.before:], at, out)
		} else {
			site.AtPoints(s.Site, at, out)
		}
		value += simd.Sum(out.Value)
	}
	return value
}

// centred sets dst to w less the mean of the Gaussian priors.
func (g *gaussians) centred(dst, w []float64) {
	copy(dst, w)
	if g.centre != nil {
		simd.Sub(dst, dst, g.centre)
	}
}

// preparedCouplings returns minus the couplings of one output, as a symmetric matrix.
func (p *priors) preparedCouplings() *rows.Prepared {
	h, own := &rows.Sparse{Cols: p.columns, Starts: make([]int, p.columns+1)}, make([][]int, p.columns)
	for c, i := range p.left {
		if j := p.right[c]; int(i) < p.columns {
			own[i], own[j] = append(own[i], c), append(own[j], c)
		}
	}
	for i, list := range own {
		other := func(c int) int32 { return p.left[c] + p.right[c] - int32(i) }
		slices.SortFunc(list, func(a, b int) int { return int(other(a) - other(b)) })
		for _, c := range list {
			h.Index, h.Values = append(h.Index, other(c)), append(h.Values, -p.coupling[c])
		}
		h.Starts[i+1] = len(h.Index)
	}
	return rows.Prepare(h)
}
