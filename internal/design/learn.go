package design

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// To learn is to reduce the mean log loss of the candidates themselves. Under the model the best rows for that are
// extreme, or near a class boundary, but no model is right and such rows mislead it most. Three things keep the picks
// near the candidates' own distribution:
//
//   - every target is taken to be as informative as the average one, so that the choice does not follow the fit's errors;
//   - a row is valued as if its noise grew with its leverage, as the error of a wrong form does away from the data;
//   - each pick is the best of a few random candidates. Tilting random choice gains variance in the first order, and
//     costs bias only in the second.
const (
	distrust        = 4   // the noise added at the median leverage, against the likelihood's own
	contenders      = 16  // for each pick
	referenceValues = 512 // the most latent values over which the loss is averaged
)

// reference holds what one component needs to weigh a measurement by what it teaches of other rows.
type reference struct {
	first, count int // the rows, among the candidates

	cross       dense.Matrix // the covariance of every latent value with those of these rows, before any pick
	information []float64    // of each of these rows, outputs × outputs

	typical   []observation // the stand-ins for an average target
	inflation []float64     // of their noise, for each candidate
}

// averageOver makes the goal to learn about the candidates from the first on, which must be in random order.
func (p *Pool) averageOver(ctx context.Context, first int) {
	x, n, j := p.candidates.X, p.candidates.Len(), p.newJudge()
	for c := range p.beliefs {
		b := &p.beliefs[c]
		k := b.outputs
		r := &reference{first: first, count: min(n-first, max(referenceValues/k, 32)), inflation: make([]float64, n)}
		r.cross, r.information = b.Covariance(ctx, x, x.Slice(first, first+r.count)).Clone(), make([]float64, r.count*k*k)
		average := mat.NewSymDense(k, nil)
		for i := range r.count {
			own := r.information[i*k*k:][:k*k]
			j.information(own, b, first+i)
			simd.Axpy(average.RawSymmetric().Data, 1/float64(r.count), own)
		}
		r.typical = observationsOf(average)
		for i := range r.inflation {
			_, variance := b.span(i, 1)
			r.inflation[i] = simd.Dot(variance, average.RawSymmetric().Data)
		}
		median := slices.Sorted(slices.Values(r.inflation))[n/2]
		simd.Affine(r.inflation, distrust/max(median, 1e-300), r.inflation, 1)
		b.reference = r
	}
}

// information fills dst with the precision with which the target of row i measures its latent values.
func (j *judge) information(dst []float64, b *belief, i int) {
	mean, variance := b.span(i, 1)
	if j.averager == nil {
		j.single[0] = site.Component{Weight: 1, Site: b.Site(), Mean: mean[0], Variance: variance[0]}
		dst[0] = 1 / WorkingNoise(site.Predictive{Components: j.single})
		return
	}
	// A softmax's Fisher information is diag(p) − ppᵀ.
	p := j.floats(b.outputs)
	j.averager.Probabilities(p, mean, variance)
	for k, pk := range p {
		simd.Scale(dst[k*len(p):][:len(p)], -pk, p)
		dst[k*len(p)+k] += pk
	}
}

// observationsOf returns independent observations whose precisions add up to the given one.
func observationsOf(precision *mat.SymDense) (list []observation) {
	var eigen mat.EigenSym
	var vectors mat.Dense
	if !eigen.Factorize(precision, true) {
		return nil
	}
	eigen.VectorsTo(&vectors)
	for k, value := range eigen.Values(nil) {
		if value > 1e-9*precision.Trace() {
			list = append(list, observation{mat.Col(nil, k, &vectors), 1 / value})
		}
	}
	return list
}

// quadratic returns xᵀ·a·x.
func quadratic(a, x []float64) (sum float64) {
	for i, xi := range x {
		sum += xi * floats.Dot(a[i*len(x):][:len(x)], x)
	}
	return sum
}

// lossReduction returns the fall in the other rows' mean log loss that measuring row i should bring. To second order,
// a row's loss is ½·tr(information·covariance), and an observation takes c·cᵀ/total variance from that covariance.
func (j *judge) lossReduction(b *belief, i int) (fall float64) {
	r, k := b.reference, b.outputs
	_, variance := b.span(i, 1)
	c, others := j.floats(r.cross.Cols), r.count
	self := i - r.first
	if self >= 0 && self < r.count {
		others = max(others-1, 1)
	}
	for _, o := range r.typical {
		dense.Serial.Gemv(1, r.cross.View(i*k, 0, k, len(c)).T(), o.direction, 0, c)
		for _, u := range b.downdates {
			simd.Axpy(c, -simd.Dot(u[i*k:][:k], o.direction), u[r.first*k:])
		}
		if self >= 0 && self < r.count {
			clear(c[self*k:][:k])
		}
		sum := 0.0
		if k == 1 {
			sum = simd.Dot3(c, c, r.information)
		}
		for row := 0; row < r.count && k > 1; row++ {
			sum += quadratic(r.information[row*k*k:][:k*k], c[row*k:][:k])
		}
		fall += sum / (quadratic(variance, o.direction) + r.inflation[i]*o.noise)
	}
	return fall / float64(2*others)
}
