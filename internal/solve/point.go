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
	risks   *partial         // under cox, whose rows are in its order

	// Under a softmax these hold each row's weight, in the line of its class and by itself.
	classes dense.Matrix
	weight  []float64
}

func newPointRows(t Term, risks *partial, folded *folded) *pointRows {
	p := &pointRows{risks: risks}
	switch {
	case risks != nil:
		p.Block = risks.block
	case folded != nil:
		p.Block = folded.kept
	default:
		p.Block = t.Source.(*rows.Local).Whole()
	}
	own := []rows.Matrix{p.X}
	if t.split != nil {
		own = ownRows(t.split, p.Block, new(rows.Scratch))
	}
	for _, h := range own {
		p.designs = append(p.designs, rows.Prepare(h))
	}
	if k := site.Predictors(t.Site); k > 1 {
		p.classes, p.weight = dense.New(k, p.Len()), p.FillWeights(make([]float64, p.Len()))
		for i, class := range p.Y {
			p.classes.Set(int(class), i, p.weight[i])
		}
	}
	return p
}

// add adds to the values and to the slopes, unless either is empty, the likelihood at each row of w under its own site.
func (p *pointRows) add(ops, slopeOps dense.Ops, values []float64, slopes, w dense.Matrix, sites []site.Site, scratch *rows.Scratch) {
	n, k := p.Len(), max(p.classes.Rows, 1)
	lines, columns := w.Rows*k, w.Cols/k
	latent, pulls := scratch.Matrix(len(p.designs), lines*n), scratch.Matrix(len(p.designs), lines*n)
	for j, h := range p.designs {
		h.Mul(ops, dense.ByRow(lines, n, latent.Data[j*lines*n:]), dense.ByRow(lines, columns, w.Data), scratch)
	}
	at, out := observe(p.Block, nil, nil), site.Terms{Value: scratch.Floats(n), Curvature: scratch.Floats(n)}
	for c, s := range sites {
		if at.Mean, out.Slope = latent.Data[c*k*n:][:k*n], pulls.Data[c*k*n:][:k*n]; p.Offset != nil {
			simd.Add(at.Mean[:n], at.Mean, p.Offset)
		}
		switch {
		case p.risks != nil:
			clear(out.Value)
			out.Value[0], _ = p.risks.atPoint(out.Slope, at.Mean, scratch)
		case k > 1:
			p.softmax(out.Value, dense.ByRow(k, n, out.Slope), dense.ByRow(k, n, at.Mean), out.Curvature)
		case latent.Rows > 1:
			f, a := linesOf(latent.View(0, c*n, latent.Rows, n)), linesOf(pulls.View(0, c*n, latent.Rows, n))
			site.ExpectJoint(s, observeJoint(p.Block, f, make([][]float64, len(f)*len(f)), scratch), site.JointTerms{Value: out.Value, Slope: a})
		case values == nil:
			site.SlopesAt(s, &at, &out)
		default:
			site.AtPoints(s, &at, &out)
		}
		if values != nil {
			values[c] += simd.Sum(out.Value)
		}
	}
	for j := 0; j < len(p.designs) && slopes.Rows > 0; j++ {
		p.designs[j].AddMulT(slopeOps, dense.ByRow(lines, columns, slopes.Data), dense.ByRow(lines, n, pulls.Data[j*lines*n:]), scratch)
	}
}

// softmax fills terms that add up to the log likelihood, given a line of f for each class, and its slopes. It overwrites the rest.
func (p *pointRows) softmax(value []float64, slopes, f dense.Matrix, spare []float64) {
	own := simd.Dot(f.Data, p.classes.Data)
	site.NormalizeLines(linesOf(f), value, spare)
	for k := range f.Rows {
		simd.Mul(f.Row(k), f.Row(k), p.weight)
	}
	simd.Sub(slopes.Data, p.classes.Data, f.Data)
	simd.Mul(value, value, p.weight)
	simd.Affine(value, -1, value, own/float64(len(value)))
}

// atPoint returns the priors' log density at w, without the couplings, and fills its slope. The diagonal is what
// [priors.startPrecision] gives.
func (p *priors) atPoint(slope, w, diagonal []float64, scratch *rows.Scratch) float64 {
	x := p.normalSlope(slope, w, diagonal, scratch)
	for _, r := range p.runs {
		clear(slope[r.from:r.to])
	}
	value := p.constant + simd.Dot(slope, x)/2
	for _, r := range p.runs {
		value += simd.Sum(p.runAt(r, true, slope, w, scratch))
	}
	return value
}

// slopeAt is [priors.atPoint] for the slope alone.
func (p *priors) slopeAt(slope, w, diagonal []float64, scratch *rows.Scratch) {
	p.normalSlope(slope, w, diagonal, scratch)
	for _, r := range p.runs {
		if !p.sets[r.set].isNormal {
			p.runAt(r, false, slope, w, scratch)
		}
	}
}

// normalSlope fills the slope that normal priors of the given precisions have, and returns w less their mean.
func (p *priors) normalSlope(slope, w, diagonal []float64, scratch *rows.Scratch) (x []float64) {
	if x = w; p.centre != nil {
		x = scratch.Floats(len(w))
		p.centred(x, w)
	}
	simd.NormalSlope(slope, x, diagonal)
	return x
}

// runAt fills the slopes of a run's sites, and returns their values if those are wanted.
func (p *priors) runAt(r run, wantsValue bool, slope, w []float64, scratch *rows.Scratch) []float64 {
	var at site.Batch
	var out site.Terms
	s, n := &p.sets[r.set], r.to-r.from
	at.Mean, out.Value, out.Slope, out.Curvature = w[r.from:r.to], scratch.Floats(n), slope[r.from:r.to], scratch.Floats(n)
	switch {
	case s.Separate:
		at.Variance = make([]float64, n)
		applyScaled(site.Rule{}, s.Site, s.Scales[r.before:], at, out)
	case wantsValue:
		site.AtPoints(s.Site, &at, &out)
	default:
		site.SlopesAt(s.Site, &at, &out)
	}
	return out.Value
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
