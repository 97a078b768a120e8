package site

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// Softmax is the likelihood P(y = k) ∝ exp(fₖ) of classes 0 to classes−1. As f has
// several entries, use ExpectJoint and ClassAverager in place of Expect,
// LogDensity and Predictive, which panic.
func Softmax(classes int) Site { return softmaxFamily.fixed().WithClasses(classes) }

var softmaxFamily = &family{
	name:            "softmax",
	traits:          Traits{Link: SoftmaxLink, Target: Categorical, LogConcave: true},
	classParameters: func(int) []Parameter { return nil },
	density:         func([]Parameter) density { return softmax{} },
}

type softmax struct{}

func (softmax) observe(y, _ float64) observation { return observation{y: y, width: 1} }

func (softmax) predictors(classes int) int { return max(classes, 1) }

// expectJoint gives the bound of [SoftmaxBound], whose slope is e_y − p and whose curvature is diag(p) − ppᵀ.
func (softmax) expectJoint(b JointBatch, out JointTerms) {
	p, classes := out.Slope, len(b.Mean)
	NewSoftmaxBound(classes).lines(out.Value, p, b)
	for at, line := range out.Curvature {
		if line == nil {
			continue
		}
		k, l := at/classes, at%classes
		simd.Mul(line, p[k], p[l])
		simd.Scale(line, -1, line)
		if k == l {
			simd.Add(line, line, p[k])
		}
	}
	for _, line := range p {
		simd.Scale(line, -1, line)
	}
	for i, class := range b.Y {
		p[int(class)][i]++
	}
}

func (softmax) log(observation, float64) float64 {
	panic(misuse("softmax has several outputs a row: use ExpectJoint or ClassAverager"))
}

// fewClasses is the length up to which a vector kernel costs more than it saves.
const fewClasses = 5

// normalize sets p to the softmax of f; Σ exp f is total·exp(top).
func normalize(p, f []float64) (top, total float64) {
	top = slices.Max(f)
	if len(f) <= fewClasses {
		for k, x := range f {
			if p[k] = 1; x != top {
				p[k] = math.Exp(x - top)
			}
			total += p[k]
		}
		for k := range f {
			p[k] /= total
		}
		return top, total
	}
	simd.ExpAffine(p, 1, f, -top)
	total = simd.Sum(p)
	simd.Scale(p, 1/total, p)
	return top, total
}

// DrawClass samples a class from its probabilities.
func DrawClass(rng *rand.Rand, probabilities []float64) int {
	u := rng.Float64()
	for k, p := range probabilities {
		if u -= p; u < 0 {
			return k
		}
	}
	return floats.MaxIdx(probabilities)
}

// SoftmaxBound evaluates a lower bound on E log softmax(f)ᵧ under N(m, V), from
//
//	E log Σₖ exp fₖ ≤ ½·pᵀVp + log Σₖ exp(mₖ + Vₖₖ/2 − (Vp)ₖ)
//
// which is tightest where p is the softmax of those exponents. It holds scratch
// space, so each goroutine needs its own.
type SoftmaxBound struct {
	classes                             int
	base, logits, trial, residual, step []float64
	pull, jacobian                      []float64
	spare                               []float64
	independent                         bool // the covariance in hand is diagonal
}

// NewSoftmaxBound returns a SoftmaxBound for so many classes.
func NewSoftmaxBound(classes int) *SoftmaxBound {
	vector := func() []float64 { return make([]float64, classes) }
	return &SoftmaxBound{
		classes: classes, base: vector(), logits: vector(), trial: vector(), residual: vector(), step: vector(), pull: vector(),
		jacobian: make([]float64, classes*classes),
	}
}

// Row returns the bound I for one row of the given class, and sets p. The
// covariance is full and row-major. The derivatives, before weighting, are
// ∂I/∂m = e_class − p and Λ = −2·∂I/∂V = diag(p) − ppᵀ.
func (b *SoftmaxBound) Row(class int, mean, covariance, p []float64) float64 {
	b.independent = true
	for k, m := range mean {
		b.base[k] = m + covariance[k*(b.classes+1)]/2
		b.independent = b.independent && !slices.ContainsFunc(covariance[k*b.classes:][:k], func(c float64) bool { return c != 0 })
	}
	copy(b.logits, mean)
	miss, plain := b.evaluate(b.logits, covariance, p), !b.independent
	for i := 0; i < 500 && miss > 1e-17; i++ {
		// Plain iteration costs K², and serves for as long as it converges fast.
		copy(b.step, b.residual)
		if !plain {
			b.newton(covariance, p)
		}
		next, length := b.try(1, covariance, p), 1.0
		if plain && !(next < 0.05*miss) {
			miss, plain = b.evaluate(b.logits, covariance, p), false
			continue
		}
		for !(next < (1-length/2)*miss) && length > 1e-12 {
			length /= 2
			next = b.try(length, covariance, p)
		}
		if !(next < miss) {
			b.evaluate(b.logits, covariance, p)
			break
		}
		miss, b.logits, b.trial = next, b.trial, b.logits
	}
	simd.Sub(b.trial, b.base, b.pull)
	top, total := normalize(b.step, b.trial)
	return mean[class] - simd.Dot(p, b.pull)/2 - top - math.Log(total)
}

func (b *SoftmaxBound) try(length float64, covariance, p []float64) float64 {
	for k, step := range b.step {
		b.trial[k] = b.logits[k] + length*step
	}
	return b.evaluate(b.trial, covariance, p)
}

// evaluate sets p = softmax(logits), pull = Vp and the residual of the condition
// logits = base − Vp + constant, and returns its squared length.
func (b *SoftmaxBound) evaluate(logits, covariance, p []float64) float64 {
	normalize(p, logits)
	shift, miss := 0.0, 0.0
	for k := range p {
		pull := 0.0
		if b.independent {
			pull = covariance[k*(len(p)+1)] * p[k]
		} else {
			for j, c := range covariance[k*len(p):][:len(p)] {
				pull += c * p[j]
			}
		}
		b.pull[k], b.residual[k] = pull, b.base[k]-pull-logits[k]
		shift += b.residual[k]
	}
	shift /= float64(len(p))
	for k := range p {
		b.residual[k] -= shift
		miss += b.residual[k] * b.residual[k]
	}
	return miss
}

// newton multiplies step by (I + VΛ)⁻¹.
func (b *SoftmaxBound) newton(covariance, p []float64) {
	n := b.classes
	if b.independent { // that is I + diag(pull) − pull·pᵀ, which Sherman and Morrison invert
		along, rest := 0.0, 0.0
		for k, pull := range b.pull {
			along, rest = along+p[k]*b.step[k]/(1+pull), rest+p[k]/(1+pull)
		}
		for k, pull := range b.pull {
			b.step[k] = (b.step[k] + pull*along/rest) / (1 + pull)
		}
		return
	}
	for j := range n {
		for k := range n {
			b.jacobian[j*n+k] = (covariance[j*n+k] - b.pull[j]) * p[k]
		}
		b.jacobian[j*n+j]++
	}
	dense.SolveSmall(n, b.jacobian, b.step)
}
