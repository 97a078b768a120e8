package solve

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

func init() { gob.Register(&softmaxPass{}) }

// classPair is the part of S that links class K to class L ≤ K. Only its symmetric part counts in
// hᵀ·S·h, and Half holds that as a lower triangle, unless the class has a covariance of its Own.
type classPair struct {
	K, L int
	Half dense.Matrix
	Own  covar.Covariance
}

// classPairs cuts up a covariance over all classes. Independent classes have no pairs but their own.
func classPairs(s covar.Covariance, classes int) []classPair {
	var pairs []classPair
	if blocks, independent := s.(covar.Blocks); independent && len(blocks) == classes {
		for k, block := range blocks {
			pairs = append(pairs, classPair{K: k, L: k, Own: block})
		}
		return pairs
	}
	d := s.Dim() / classes
	if diagonal, ok := s.(*covar.Structured); ok && diagonal.Root == nil && diagonal.Panel.Cols == 0 && diagonal.Independent != nil {
		for k := range classes {
			pairs = append(pairs, classPair{K: k, L: k, Own: &covar.Structured{Order: d, Independent: diagonal.Independent[k*d:][:d]}})
		}
		return pairs
	}
	all := explicit(s)
	for k := range classes {
		for l := range k + 1 {
			link := all.View(k*d, l*d, d, d)
			half := link.T().Clone()
			for i := range d {
				simd.Axpby(half.Row(i), 0.5, link.Row(i), 0.5)
			}
			pairs = append(pairs, classPair{K: k, L: l, Half: half})
		}
	}
	return pairs
}

// classMarginals holds, for a block of rows, a line of means for each class and a line of
// covariances for each pair.
type classMarginals struct {
	pairs            []classPair
	means, variances dense.Matrix
}

func newClassMarginals(h rows.Matrix, mean []float64, pairs []classPair, scratch *rows.Scratch) classMarginals {
	n, d := h.Dims()
	m := classMarginals{pairs, scratch.Matrix(len(mean)/d, n), scratch.Matrix(len(pairs), n)}
	for k := range m.means.Rows {
		rows.Mul(m.means.Row(k), h, mean[k*d:][:d])
	}
	if len(pairs) == 0 || pairs[0].Own != nil {
		for p, pair := range pairs {
			pair.Own.Variances(m.variances.Row(p), h, scratch)
		}
		return m
	}
	if sparse, ok := h.(*rows.Sparse); ok {
		for p, pair := range pairs {
			sparse.Quadratic(m.variances.Row(p), pair.Half)
		}
		return m
	}
	x, product := scratch.Matrix(d, n), scratch.Matrix(d, n)
	x.CopyFrom(rows.AsDense(h).T())
	for p, pair := range pairs {
		dense.Serial.GemmLeft(2, dense.Lower(pair.Half), x, 0, product)
		for j := range d {
			simd.Axpy(product.Row(j), -pair.Half.At(j, j), x.Row(j))
		}
		dense.RowDots(m.variances.Row(p), product.T(), x.T())
	}
	return m
}

// row fills the means of row i and their covariance.
func (m classMarginals) row(i int, mean, cov []float64) {
	clear(cov)
	for k := range mean {
		mean[k] = m.means.At(k, i)
	}
	for p, pair := range m.pairs {
		v := m.variances.At(p, i)
		cov[pair.K*len(mean)+pair.L], cov[pair.L*len(mean)+pair.K] = v, v
	}
}

// lines returns the marginals of the block's latent values.
func (m classMarginals) lines(b *rows.Block, scratch *rows.Scratch) site.SoftmaxLines {
	classes := m.means.Rows
	cov := make([][]float64, classes*classes)
	for p, pair := range m.pairs {
		cov[pair.K*classes+pair.L], cov[pair.L*classes+pair.K] = m.variances.Row(p), m.variances.Row(p)
	}
	return softmaxLines(b, linesOf(m.means), cov, scratch)
}

// softmaxLines adds the block's Extra to the marginals of hᵀw.
func softmaxLines(b *rows.Block, mean, cov [][]float64, scratch *rows.Scratch) site.SoftmaxLines {
	for at := 0; at < len(cov) && b.Extra != nil; at += len(mean) + 1 {
		widened := scratch.Floats(len(b.Y))
		simd.Add(widened, cov[at], b.Extra)
		cov[at] = widened
	}
	return site.SoftmaxLines{Class: b.Y, Mean: mean, Covariance: cov}
}

func linesOf(m dense.Matrix) [][]float64 {
	lines := make([][]float64, m.Rows)
	for i := range lines {
		lines[i] = m.Row(i)
	}
	return lines
}

// softmaxPass is the sitePass of a softmax. Its reply holds a Gram matrix for each pair, the
// slopes, and the totals.
type softmaxPass struct {
	Classes int
	Mean    []float64
	Pairs   []classPair
}

func (p *softmaxPass) Size() int {
	d := len(p.Mean) / p.Classes
	return len(p.Pairs)*d*d + len(p.Mean) + 2
}

func (p *softmaxPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	classes, d := p.Classes, len(p.Mean)/p.Classes
	slope, totals := reply[len(p.Pairs)*d*d:], reply[len(reply)-2:]
	marginals := newClassMarginals(b.X, p.Mean, p.Pairs, scratch)
	n := b.Len()
	value, shares := scratch.Floats(n), linesOf(scratch.Matrix(classes, n))
	site.NewSoftmaxBound(classes).Lines(value, shares, marginals.lines(b, scratch))
	weight := b.Weight
	if weight == nil {
		weight = scratch.Floats(n)
		simd.Fill(weight, 1)
	}
	totals[totalValue] += simd.Dot(value, weight)
	// The slopes and curvatures take the place of the means and covariances.
	for k, share := range shares {
		simd.Mul(marginals.means.Row(k), share, weight)
	}
	for at, pair := range p.Pairs {
		lambda, weighted, copies := value, marginals.means.Row(pair.K), 2.0
		simd.Mul(lambda, weighted, shares[pair.L])
		if simd.Scale(lambda, -1, lambda); pair.K == pair.L {
			simd.Add(lambda, lambda, weighted)
			copies = 1
		}
		totals[totalTrace] += copies * simd.Dot(lambda, marginals.variances.Row(at))
		copy(marginals.variances.Row(at), lambda)
	}
	marginals.means.Scale(-1)
	for i, y := range b.Y {
		marginals.means.Row(int(y))[i] += weight[i]
	}
	for k := range classes {
		rows.AddMulT(slope[k*d:][:d], b.X, marginals.means.Row(k))
	}
	for at := range p.Pairs {
		rows.AddGram(dense.ByRow(d, d, reply[at*d*d:]), b.X, marginals.variances.Row(at))
	}
}

// entry is x[i], or otherwise if x is nil.
func entry(x []float64, i int, otherwise float64) float64 {
	if x == nil {
		return otherwise
	}
	return x[i]
}

// sumSoftmax returns a softmax term's sums, with the precision in blocks of the given width.
func sumSoftmax(ctx context.Context, source rows.Source, classes, width int, mean []float64, cov covar.Covariance) (sums, error) {
	pass := &softmaxPass{Classes: classes, Mean: mean, Pairs: classPairs(cov, classes)}
	reply, err := source.Sum(ctx, pass)
	if err != nil {
		return sums{}, err
	}
	d, tail := len(mean)/classes, reply[len(reply)-len(mean)-2:]
	out := sums{gram: dense.New(len(mean), width), slope: tail[:len(mean)], totals: new([4]float64)}
	copy(out.totals[:], tail[len(mean):])
	for at, pair := range pass.Pairs {
		gram := dense.ByRow(d, d, reply[at*d*d:])
		if pair.K != pair.L {
			gram.MirrorLower()
		}
		out.gram.View(pair.K*d, pair.L*d%width, d, d).CopyFrom(gram)
	}
	return out, nil
}

// addSoftmaxStart adds to precision the curvature at equal probabilities, given HᵀH.
func addSoftmaxStart(precision, gram dense.Matrix) {
	d := gram.Rows
	classes := precision.Rows / d
	share := 1 / float64(classes)
	whole := gram.Clone()
	whole.MirrorLower()
	for k := range classes {
		for i := range d {
			row := precision.Row(k*d + i)
			simd.Axpy(row[k*d%precision.Cols:][:d], share*(1-share), gram.Row(i))
			for l := 0; l < k && precision.Cols > d; l++ {
				simd.Axpy(row[l*d:][:d], -share*share, whole.Row(i))
			}
		}
	}
}

// centreClasses moves each column's means by one amount for all classes, which no likelihood sees,
// to where Gaussian priors of the given precisions like them best. Independent classes would
// otherwise only creep there.
func centreClasses(mean, precision []float64, classes int) {
	d := len(mean) / classes
	pull, total := make([]float64, d), make([]float64, d)
	for k := range classes {
		simd.AddMul(pull, precision[k*d:], mean[k*d:])
		simd.Add(total, total, precision[k*d:])
	}
	simd.Div(pull, pull, total)
	for k := range classes {
		simd.Sub(mean[k*d:][:d], mean[k*d:], pull)
	}
}

// newSoftmax returns the system with the richest covariance that the form allows and that is quick,
// or not much slower than the next: one joint Gaussian, independent classes, or the diagonal.
func newSoftmax(ctx context.Context, m *model, options Options) (system, error) {
	if len(m.priors.flat) > 0 {
		return nil, fmt.Errorf("a softmax fixes only the differences between classes, so %w", ErrImproper)
	}
	const (
		budget     = 5e10 // multiply-adds in one evaluation: about a second
		sparseCost = 30   // of a sparse entry, in multiply-adds
		bytesEach  = 96   // for an entry of the precision, of which many copies are held
	)
	size, err := m.measure(ctx)
	if err != nil {
		return nil, err
	}
	n, all, classes, columns := float64(size.Rows), float64(m.d), float64(m.outputs()), float64(m.d/m.outputs())
	entries := cmp.Or(float64(size.NonZeros)/n, columns)
	pair := n * min(columns*columns, 2*sparseCost*entries*entries)
	joint := classes*classes*pair/2 + all*all*all/2
	independent := classes * (pair + columns*columns*columns/2)
	diagonal := 8 * sparseCost * n * entries * classes
	need := bytesEach * classes * columns * columns

	_, local := m.size()
	ops, form := dense.On(ctx), options.Form
	switch {
	case options.IndependentClasses:
	case form == covar.Full{} && joint <= max(budget, 4*independent) && independent <= max(budget, 10*diagonal) && classes*need <= memory.Limit():
		return newPrimal(ops, m, Options{Form: form}), nil
	case local && (form == covar.Diagonal{} || need > memory.Limit() || entries < columns && independent > max(budget/10, diagonal)):
		return newClasswise(ops, m), nil
	case need > memory.Limit():
		return nil, fmt.Errorf("a softmax of %v classes on %v columns needs about %s of memory, and there is %s: with the rows in this process, diagonal fits",
			classes, columns, memory.Format(need), memory.Format(memory.Limit()))
	}
	p := newPrimal(ops, m, Options{Form: covar.Full{}})
	p.Width = int(columns)
	return p, nil
}
