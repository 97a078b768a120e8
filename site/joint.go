package site

import "github.com/vgauss/vgauss/internal/simd"

// JointBatch is a [Batch] for a likelihood of K predictors. Each line has an entry for each row.
type JointBatch struct {
	Y, Weight, Trials, Limit, Entry []float64
	Mean                            [][]float64 // a line for each predictor
	// Covariance has a line for each pair of predictors, row-major; nil stands for zeros.
	Covariance [][]float64
}

// JointTerms are the [Terms] of a likelihood of K predictors, each multiplied by its row's weight. They must not
// overlap the batch.
type JointTerms struct {
	Value []float64   // I
	Slope [][]float64 // ∂I/∂m, a line for each predictor
	// Curvature is Λ = −2·∂I/∂V, laid out as the covariance is. Only the lines that are not nil are filled.
	Curvature [][]float64
	Gradient  []float64 // as in [Terms]
}

// jointDensity is a density of several predictors.
type jointDensity interface {
	predictors(classes int) int
	// expectJoint ignores the weights.
	expectJoint(b JointBatch, out JointTerms)
}

// Predictors returns the number of latent values that s takes from every column: the classes of a softmax, and
// otherwise 1, as for nil. [Further] predictors have columns of their own.
func Predictors(s Site) int {
	if s != nil {
		if joint, ok := s.concrete().density.(jointDensity); ok {
			return joint.predictors(s.Traits().Classes)
		}
	}
	return 1
}

// ExpectJoint is [Site.Expect] for a likelihood of several predictors. The value may be a lower bound on the expectation.
func ExpectJoint(s Site, b JointBatch, out JointTerms) {
	if joint, ok := s.concrete().density.(jointDensity); ok {
		joint.expectJoint(b, out)
	} else {
		s.concrete().expectFurther(b, out)
	}
	for _, lines := range [][][]float64{{out.Value}, out.Slope, out.Curvature} {
		for _, line := range lines {
			if line != nil && b.Weight != nil {
				simd.Mul(line, line, b.Weight)
			}
		}
	}
}
