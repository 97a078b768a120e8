package solve

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/simd"
)

// point is a state as three vectors of one length, or the difference of two such. The position holds natural
// parameters. The residual is the way to their fixed point, and also the objective's gradient in the moments.
type point struct{ position, residual, moments []float64 }

// newPoint returns one with moments of zero, whose position and residual are yet to be set.
func newPoint(n int) point { return point{memory.Floats(n), memory.Floats(n), memory.Zeros(n)} }

// release ends the use of a point.
func (p point) release() { memory.Recycle(p.position, p.residual, p.moments) }

// history holds the latest steps, newest first. The plain iteration ignores how the mean and the
// covariance act on each other, and crawls where they do so strongly, as when classes are nearly
// separated or tails heavy. The steps reveal the true curvature within their span; a Newton step
// there, and then a plain one, behave like conjugate gradients.
type history struct {
	last      point // empty after a change of hyperparameters
	steps     []point
	curvature [][]float64 // curvature[i][j] belongs to steps i and i+j

	weights []float64 // of the steps, to the top of their quadratic model
	gain    float64   // there
	cuts    float64   // halvings of the way there
}

const (
	historySteps  = 8
	historyFloats = 1 << 24 // fewer steps are kept if they would hold more
	staleRatio    = 1e4     // a step this many times the predicted gain was too long to tell the curvature here
)

func (h *history) succeed() { h.cuts = max(0, h.cuts-0.3) }

// fail follows a mixture that did not gain. Where plain steps are long the model was wrong. Where
// they must be short, the way leads along a narrow, curved ridge, and the mixture went too far.
func (h *history) fail(plainStep float64) {
	if h.cuts++; plainStep > 0.3 || h.cuts > 9 {
		h.keepSteps(0)
		*h = history{last: h.last}
	}
}

// keepSteps drops all but the newest n.
func (h *history) keepSteps(n int) {
	for _, step := range h.steps[n:] {
		step.release()
	}
	h.steps, h.curvature = h.steps[:n], h.curvature[:n]
}

// forgetLast follows a change of hyperparameters.
func (h *history) forgetLast() {
	h.last.release()
	h.last = point{}
}

// add records an accepted state.
func (h *history) add(p point, predictedGain float64) {
	step := h.last
	if h.last = p; step.position != nil {
		h.addStep(step)
	}
	h.weights, h.gain = h.newton(predictedGain)
}

// addStep turns the point before the last into the step between them.
func (h *history) addStep(step point) {
	p := h.last
	simd.Sub(step.position, p.position, step.position)
	simd.Sub(step.residual, p.residual, step.residual)
	simd.Sub(step.moments, p.moments, step.moments)
	h.keepSteps(min(len(h.steps), historySteps-1, max(1, historyFloats/(3*len(p.residual)))))
	h.steps = slices.Insert(h.steps, 0, step)
	row := make([]float64, len(h.steps))
	for j, other := range h.steps {
		row[j] = -(simd.Dot(step.moments, other.residual) + simd.Dot(step.residual, other.moments)) / 2
	}
	h.curvature = slices.Insert(h.curvature, 0, row)
}

// newton returns the weights of the steps that lead to the top of the quadratic model, and the
// gain there. A step that adds no concave direction to the newer ones gets no weight.
func (h *history) newton(predictedGain float64) (weights []float64, gain float64) {
	n := len(h.steps)
	factor, weights := dense.New(n, n), make([]float64, n)
	for i, step := range h.steps {
		row := factor.Row(i)
		for j := range i {
			row[j] = (h.curvature[j][i-j] - simd.Dot(row[:j], factor.Row(j))) / factor.At(j, j)
		}
		// An infinite pivot takes the step out of the solution.
		pivot := h.curvature[i][0] - simd.Dot(row[:i], row)
		if row[i] = math.Inf(1); pivot > 1e-4*math.Abs(h.curvature[i][0]) && h.curvature[i][0] < staleRatio*predictedGain {
			row[i] = math.Sqrt(pivot)
		}
		weights[i] = (simd.Dot(step.moments, h.last.residual) - simd.Dot(row[:i], weights)) / row[i]
	}
	gain = simd.Dot(weights, weights) / 2
	for i := n - 1; i >= 0; i-- {
		weights[i] /= factor.At(i, i)
		simd.Axpy(weights[:i], -weights[i], factor.Row(i))
	}
	return weights, gain
}

// mix returns the last point plus the weighted steps.
func (h *history) mix() point {
	share := math.Exp2(-h.cuts)
	n := len(h.last.position)
	p := point{position: memory.Floats(n), residual: memory.Floats(n)}
	copy(p.position, h.last.position)
	copy(p.residual, h.last.residual)
	for i, step := range h.steps {
		simd.Axpy(p.position, share*h.weights[i], step.position)
		simd.Axpy(p.residual, share*h.weights[i], step.residual)
	}
	return p
}
