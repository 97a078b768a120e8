package solve

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/sparse"
)

// With many groups the precision is sparse, and its stretch restores the variances that the dense one gives, also to an
// input that is constant within groups.
func TestSparseCoxMatchesDense(t *testing.T) {
	const groups, each, leading = 600, 4, 3
	random, x := rand.New(rand.NewPCG(1, 2)), &rows.Sparse{Cols: leading + groups, Starts: []int{0}}
	b := &rows.Block{X: x}
	for g := range int32(groups) {
		shared, frailty := random.NormFloat64(), 0.6*random.NormFloat64()
		for range each {
			own := random.NormFloat64()
			x.Index, x.Values = append(x.Index, 0, 1, 2, leading+g), append(x.Values, 1, own, shared, 1)
			x.Starts = append(x.Starts, len(x.Index))
			time := math.Ceil(200 * random.ExpFloat64() / math.Exp(own+shared+frailty))
			b.Y, b.Limit, b.Stratum = append(b.Y, time), append(b.Limit, max(time, math.Inf(random.IntN(4)-3))), append(b.Stratum, float64(g%2))
		}
	}
	problem := problemOf(b, "cox", "normal(scale=0.6)")
	full, thin := converged(t, problem, Options{}), converged(t, problem, Options{Factors: true, Leading: leading})
	if _, isSparse := thin.Covariance.(*sparse.Inverse); !isSparse || full.Stretch.Factors != nil {
		t.Fatalf("the covariances are a %T and a %T", full.Covariance, thin.Covariance)
	}
	variance, spread := variancesOf(thin), make([]float64, x.Cols)
	for k, factor := range thin.Stretch.Factors {
		thin.Covariance.Mul(spread, thin.Stretch.Directions.Row(k))
		simd.Mul(spread, spread, spread)
		simd.Axpy(variance, factor-1, spread)
	}
	for j, want := range variancesOf(full)[1 : leading+5] {
		near(t, "a mean", thin.Mean[1+j], full.Mean[1+j], 0.1*math.Sqrt(want))
		near(t, "a variance", variance[1+j]/want, 1, 0.02)
	}
	near(t, "the evidence", thin.Report.LogEvidence, full.Report.LogEvidence, 2.5)
}
