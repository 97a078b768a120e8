package noise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Residuals holds rows in random order, each as the others predict it. A residual has the variance Function + Noise·e²ᵍ.
type Residuals struct {
	X       dense.Matrix
	Columns []rows.Column

	Squares, Function, Noise []float64
}

const (
	// The log Bayes factors that the first term and a later one must have, beyond the cost of naming them.
	decisive, useful = 4, 1

	mostFeatures = 256
	// A term's amplitude lies between these.
	faintest, strongest = 0.03, 2
)

// degrees lists the degrees of freedom that the residuals may have.
var degrees = []float64{3, 4, 6, 10, 20, 60}

// learner fits g by Fisher scoring. The first feature is the constant.
type learner struct {
	Residuals
	ops dense.Ops

	terms      []Term
	amplitudes []float64
	features   dense.Matrix
	beta       []float64
	df         float64

	score, information []float64    // of each row, in g
	factor             dense.Matrix // of the coefficients' precision
	work               [3][]float64
}

// Learn returns the model of the noise with the mean of g over the rows, or nil if the noise is as good as constant.
func Learn(ctx context.Context, r Residuals) (_ *Model, level float64) {
	n := r.X.Rows
	if n == 0 {
		return nil, 0
	}
	l := &learner{Residuals: r, ops: dense.On(ctx), features: dense.New(1, n), beta: []float64{0}, df: 10}
	for _, line := range []*[]float64{&l.score, &l.information, &l.work[0], &l.work[1], &l.work[2]} {
		*line = make([]float64, n)
	}
	simd.Fill(l.features.Data, 1)
	m, evidence, candidates := new(Model), l.fit(), singleTerms(r.X, r.Columns)
	for wanted := float64(decisive); len(candidates) > 0 && ctx.Err() == nil; wanted = useful {
		best, amplitude, gain := l.bestOf(ctx, candidates)
		naming := math.Log(float64(len(candidates)))
		if !(gain-naming > useful) {
			break
		}
		wider := l.with(candidates[best], amplitude, m)
		next := wider.fit()
		if !(next-evidence-naming > wanted) {
			break
		}
		for _, t := range l.terms {
			if len(t.Axes) == 1 && len(candidates[best].Axes) == 1 {
				candidates = append(candidates, surface(t, candidates[best]))
			}
		}
		l, evidence, candidates = wider, next, slices.Delete(candidates, best, best+1)
		m.Complexity += naming
	}
	if l.terms == nil {
		return nil, 0
	}
	size := len(l.beta) - 1
	// The constant comes first, so the rest of the factor is that of the others with it integrated out.
	m.Terms, m.Centre, m.Mean, m.DF, m.Factor = l.terms, m.Centre[:size], l.beta[1:], l.df, l.factor.View(1, 1, size, size).Clone()
	m.Factor.ZeroUpper()
	m.Complexity += l.occam()
	return m, l.beta[0]
}

// with returns the learner of one more term, whose features' means it appends to the model's.
func (l *learner) with(t Term, amplitude float64, m *Model) *learner {
	wider, n, old := *l, l.X.Rows, len(l.beta)
	wider.terms, wider.amplitudes = append(slices.Clone(l.terms), t), append(slices.Clone(l.amplitudes), amplitude)
	wider.beta, wider.features = slices.Concat(l.beta, make([]float64, t.size())), dense.New(old+t.size(), n)
	copy(wider.features.Data, l.features.Data)
	t.fill(wider.features.View(old, 0, t.size(), n), l.X, new(rows.Scratch))
	for k := old; k < len(wider.beta); k++ {
		line := wider.features.Row(k)
		centre := simd.Sum(line) / float64(n)
		simd.Affine(line, 1, line, -centre)
		m.Centre = append(m.Centre, centre)
	}
	return &wider
}

// evaluate returns the log likelihood at the given coefficients, and fills the rows' scores and information.
func (l *learner) evaluate(beta []float64, df float64) float64 {
	share, total, z := l.work[0], l.work[1], l.work[2]
	l.ops.Gemv(1, l.features.T(), beta, 0, share)
	simd.Clamp(share, share, -30, 30)
	simd.ExpAffine(share, 2, share, 0)
	simd.Mul(share, share, l.Noise)
	simd.Add(total, share, l.Function)
	simd.Div(share, share, total)
	simd.Div(z, l.Squares, total)
	simd.Scale(z, 1/(df-2), z)
	for i, a := range share {
		l.score[i], l.information[i] = a*((df+1)*z[i]/(1+z[i])-1), a*a*2*df/(df+3)
	}
	simd.Log(total, total)
	simd.Log1p(z, z)
	upper, _ := math.Lgamma((df + 1) / 2)
	lower, _ := math.Lgamma(df / 2)
	return float64(len(z))*(upper-lower-math.Log(df-2)/2) - (simd.Sum(total)+(df+1)*simd.Sum(z))/2
}

// precisions returns the prior's, of each coefficient.
func (l *learner) precisions() []float64 {
	all := []float64{1}
	for k, t := range l.terms {
		all = append(all, slices.Repeat([]float64{1 / (l.amplitudes[k] * l.amplitudes[k])}, t.size())...)
	}
	return all
}

// occam is what the evidence lacks of the likelihood at the mode, by Laplace's method, beside the constant's part.
func (l *learner) occam() (nats float64) {
	for k, precision := range l.precisions()[1:] {
		nats += (precision*l.beta[k+1]*l.beta[k+1]-math.Log(precision))/2 + math.Log(l.factor.At(k+1, k+1))
	}
	return nats
}

// fit takes turns at the coefficients, the amplitudes and the degrees of freedom, and returns the log evidence.
func (l *learner) fit() (evidence float64) {
	const mostSteps, settled = 30, 0.05
	for step := range mostSteps {
		before := evidence
		if step%2 == 1 {
			values := make([]float64, len(degrees))
			for k, df := range degrees {
				values[k] = l.evaluate(l.beta, df)
			}
			l.df = degrees[floats.MaxIdx(values)]
		}
		if step > 0 {
			l.updateAmplitudes()
		}
		likelihood, ok := l.step()
		if !ok {
			return math.Inf(-1)
		}
		if evidence = likelihood - l.occam(); step > 1 && math.Abs(evidence-before) < settled {
			break
		}
	}
	return evidence
}

// step takes one damped step in the coefficients, and returns the log likelihood.
func (l *learner) step() (likelihood float64, ok bool) {
	size, precisions := len(l.beta), l.precisions()
	start, move := l.evaluate(l.beta, l.df)-simd.Dot3(l.beta, l.beta, precisions)/2, make([]float64, size)
	l.factor = dense.New(size, size)
	l.ops.SyrkWeighted(1, l.features, l.information, 0, l.factor)
	l.ops.Gemv(1, l.features, l.score, 0, move)
	for k, precision := range precisions {
		l.factor.Set(k, k, l.factor.At(k, k)+precision)
		move[k] -= precision * l.beta[k]
	}
	if !l.ops.Cholesky(l.factor) {
		return 0, false
	}
	l.ops.CholeskySolveVec(l.factor, move)
	for length := 1.0; length > 1e-3; length /= 2 {
		trial := slices.Clone(l.beta)
		simd.Axpy(trial, length, move)
		likelihood = l.evaluate(trial, l.df)
		if likelihood-simd.Dot3(trial, trial, precisions)/2 >= start {
			l.beta = trial
			return likelihood, true
		}
	}
	return l.evaluate(l.beta, l.df), true
}

// updateAmplitudes is MacKay's rule: a term's variance is its squared coefficients over their effective number.
func (l *learner) updateAmplitudes() {
	covariance, at := l.factor.Clone(), 1
	l.ops.CholeskyInverse(covariance)
	for k, t := range l.terms {
		own, effective := l.beta[at:][:t.size()], 1e-9
		for range own {
			effective += max(1-covariance.At(at, at)/(l.amplitudes[k]*l.amplitudes[k]), 0)
			at++
		}
		l.amplitudes[k] = min(max(math.Sqrt(simd.Dot(own, own)/effective), faintest), strongest)
	}
}

// bestOf returns the candidate that would gain the most evidence, to second order, with its best amplitude.
func (l *learner) bestOf(ctx context.Context, candidates []Term) (best int, amplitude, gain float64) {
	gains, amplitudes := make([]float64, len(candidates)), make([]float64, len(candidates))
	parallel.For(parallel.Threads(ctx), len(candidates), func(_, k int) {
		if t := candidates[k]; len(l.beta)+t.size() <= mostFeatures {
			gains[k], amplitudes[k] = l.gainOf(t)
		}
	})
	best = floats.MaxIdx(gains)
	return best, amplitudes[best], gains[best]
}

// gainOf maximises ½·uᵀ(H + I/τ²)⁻¹u − ½·log det(I + τ²H) over the amplitude τ, for a term's score u and information H.
func (l *learner) gainOf(t Term) (gain, amplitude float64) {
	scratch := rows.BorrowScratch()
	defer scratch.Release()
	size, h, total := t.size(), features([]Term{t}, l.X, scratch), simd.Sum(l.information)
	for k := range size {
		simd.Affine(h.Row(k), 1, h.Row(k), -simd.Dot(h.Row(k), l.information)/total)
	}
	information, factor, score, solved := dense.New(size, size), scratch.Matrix(size, size), make([]float64, size), scratch.Floats(size)
	dense.Serial.SyrkWeighted(1, h, l.information, 0, information)
	dense.Serial.Gemv(1, h, l.score, 0, score)
	for tau := faintest; tau < strongest; tau *= 2 {
		factor.CopyFrom(information)
		factor.Scale(tau * tau)
		factor.AddDiagonal(1)
		if !dense.Serial.Cholesky(factor) {
			break
		}
		simd.Scale(solved, tau, score)
		dense.Serial.SolveVec(dense.Lower(factor), solved)
		if own := (simd.Dot(solved, solved) - dense.CholeskyLogDet(factor)) / 2; own > gain {
			gain, amplitude = own, tau
		}
	}
	return gain, amplitude
}
