package process

import (
	"fmt"
	"math"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/site"
)

// shape holds the sizes that decide what a fit costs.
type shape struct {
	rows, outputs  int
	terms, columns int     // of the kernel; a column counts in each term that reads it
	inducing       int     // 0 for an exact fit
	states         int     // of an exact fit in state-space form, and otherwise 0
	nearest        int     // the parents of each row in a nearest-neighbour fit, and otherwise 0
	factorWork     float64 // of the precision of its knots
	iterates       bool    // the noise is not Gaussian, so a solve takes several iterations
	propagates     bool    // by EP
}

const (
	innerIterations = 4    // of a solve that starts from a nearby one
	callWork        = 1e6  // of the calls and allocations of the smallest solve
	entryWork       = 40   // of one entry of a kernel matrix, beside its columns
	columnWork      = 3    // of each column in such an entry
	mostInducing    = 1024 // inducing values that are chosen automatically: their covariance is 8 MB of the model file
	fewestInducing  = 100  // that an automatic choice makes do with, however smooth the pilot

	// One Gaussian joins the classes of a softmax if they, or their weights, are no more than these.
	jointClasses, jointWeights = 8, 512
)

func newShape(s site.Site, rows, columns int) shape {
	return shape{rows: rows, terms: 1, columns: columns, outputs: outputs(s), iterates: !s.Traits().Quadratic}
}

func (s *search) shapeOf(h setting) shape {
	size, _ := newShape(h.site, s.rows(), len(s.Units.Columns)).with(h.inducing.Rows).withKernel(h.kernel)
	size.propagates = s.inner.isCorrecting
	if h.near != nil {
		size.nearest = min(h.near.nearest, size.rows)
		if h.near.latent != nil {
			size.factorWork = h.near.latent.Cost().Work
		}
	}
	return size
}

func (s shape) with(inducing int) shape {
	s.inducing = inducing
	return s
}

// independentClasses reports whether each class, with m weights, gets a Gaussian of its own. A joint
// one would cost as many times more as there are classes, and then leave few weights to each.
func independentClasses(classes, m int) bool {
	return classes > jointClasses && classes*m > jointWeights
}

// covarianceSize counts the entries of the covariance of a sparse fit's weights.
func (s shape) covarianceSize() float64 {
	entries := math.Pow(float64(s.inducing*s.outputs), 2)
	if independentClasses(s.outputs, s.inducing) {
		entries /= float64(s.outputs)
	}
	return entries
}

// evaluation is the cost of the bound with its gradient and curvature.
func (s shape) evaluation() cost.Estimate {
	if s.propagates { // which takes more iterations, integrates over each row's cavity, and holds all features
		const slowness, tiltWork = 2, 20 * cost.Density
		s.propagates = false
		plain, n := s.evaluation(), float64(s.rows)
		return cost.Estimate{Work: slowness * (plain.Work + innerIterations*n*tiltWork), Bytes: plain.Bytes + 16*n*float64(s.inducing)}
	}
	n, m, entry := float64(s.rows), float64(s.inducing), float64(entryWork*s.terms+columnWork*s.columns)
	if s.nearest > 0 {
		return s.neighbours()
	}
	if m == 0 && s.states > 0 {
		return s.recursion()
	}
	if m == 0 {
		algebra, matrices := n*n*n/2, 3.0
		if s.iterates {
			algebra, matrices = algebra*innerIterations+n*cost.Density*innerIterations, 5
		}
		return cost.Estimate{Work: callWork + algebra + 3*n*n*entry, Bytes: 8 * matrices * n * n}
	}
	entries := s.covarianceSize()
	pass := n*(1.5*entries+3*m*entry) + 4*entries*math.Sqrt(entries)
	if s.iterates {
		pass *= innerIterations
		if s.outputs > 1 { // the classes share the features, and their products are symmetric
			pass /= 2
		}
	}
	return cost.Estimate{Work: callWork + pass, Bytes: 8 * 16 * entries}
}

// node is the cost of fitting one more component of the mixture, and the bytes that it adds to the model file.
func (s shape) node() cost.Estimate {
	work := s.evaluation().Work
	switch {
	case s.inducing > 0:
		return cost.Estimate{Work: work / 2, Bytes: 8 * s.covarianceSize()}
	case s.iterates:
		return cost.Estimate{Work: work, Bytes: 16 * float64(s.rows)}
	}
	return cost.Estimate{Work: work / 2, Bytes: 1}
}

// mostWithin returns the largest count up to limit whose work is within the budget, or 1.
func mostWithin(budget float64, limit int, work func(count int) float64) int {
	low, high := 1, limit
	for low < high {
		if middle := (low + high + 1) / 2; work(middle) <= budget {
			low = middle
		} else {
			high = middle - 1
		}
	}
	return low
}

// The shares of the budget that an evaluation of an exact fit may take, and one of a sparse fit, which needs more of
// them to place its inducing inputs; and all of the steps that do that.
const exactShare, sparseShare, placingShare = 1.4, 0.25, 3

// inducingFor returns the most inducing inputs to use for n rows, or 0 for an exact fit. A fit is exact while an
// evaluation is within its share. Beyond that it takes as many inducing inputs as it can afford, so
// that accuracy falls off gradually. It refuses a fit that memory cannot hold.
func (o Options) inducingFor(n int) (int, error) {
	s := newShape(o.Site, n, len(o.Units.Columns))
	m := min(o.Inducing, n)
	if m == 0 {
		m = s.automaticInducing()
		if s.outputs == 1 && (o.Exact || cost.Machine().Choose(s.evaluation().Times(s.slowness()/exactShare), cost.Estimate{}) == 0) {
			return 0, checkExactMemory(s)
		}
		if o.Exact {
			m = n
		}
	}
	if need := s.with(m).evaluation().Bytes; need > 0.9*memory.Limit() {
		return 0, fmt.Errorf("%d inducing inputs need %s of memory; choose fewer with --inducing", m, memory.Format(need))
	}
	return m, nil
}

// slowness is how many times more evaluations a search takes than it would under Gaussian noise.
func (s shape) slowness() float64 {
	if s.iterates && s.outputs == 1 {
		return 2.5
	}
	return 1
}

// automaticInducing returns as many inducing inputs as their share of the budget allows, but no fewer than pay for
// themselves however many the rows.
func (s shape) automaticInducing() int {
	fewest, most := 512, mostInducing
	switch {
	case s.outputs > 1: // few rows would take an exact fit, which a softmax lacks
		each := jointWeights / s.outputs
		if s.outputs > jointClasses {
			each = max(2*each, 2*s.outputs)
		}
		fewest, most = max(min(each, s.rows/4, 128), 32), min(s.rows/8, mostInducing/s.outputs)
	case s.iterates:
		fewest = 256
	}
	work := func(m int) float64 { return s.with(m).evaluation().Work * s.slowness() }
	return min(max(mostWithin(sparseShare*cost.Budget, most, work), fewest), s.rows)
}

// checkExactMemory refuses an exact fit that would not fit.
func checkExactMemory(s shape) error {
	if need := s.evaluation().Bytes; need > 0.9*memory.Limit() {
		return fmt.Errorf("an exact fit to %d rows needs %s of memory; make it sparse with --inducing", s.rows, memory.Format(need))
	}
	return nil
}

// pilotRows returns the most rows of an exact regression whose evaluation takes the given share of the budget.
func (s *search) pilotRows(share float64) int {
	return mostWithin(share*cost.Budget, math.MaxInt32, func(n int) float64 {
		return shape{rows: n, terms: 1, columns: len(s.Units.Columns)}.evaluation().Work
	})
}

// The shares of the budget that an evaluation takes: in the first pilot, which tries several starts; where kernels are compared; in the last
// one, if it finds a signal; and at most.
const firstPilot, comparingPilot, usualPilot, largestPilot = 1.0 / 2000, 1.0 / 120, 1.0 / 50, 1.0 / 5
