package solve

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
)

func TestAPullWidensDrawsAsItStretchesAGaussian(t *testing.T) {
	const n = 100_000
	covariance := []float64{1, 0.5, 0.5, 2}
	s, _ := covar.FromMatrix(dense.Serial, dense.ByRow(2, 2, slices.Clone(covariance)))
	pull := Pull{Slope: []float64{1, 0}, Size: 6, Rank: 3}
	draws, weights, listed, random := dense.New(n, 2), slices.Repeat([]float64{1.0 / n}, n), []int{0, 1}, rand.New(rand.NewPCG(1, 2))
	for i := range n {
		s.Draw(draws.Row(i), random)
	}
	centreDraws(draws, weights)
	stated := weightedMoments(dense.Serial, draws, weights, listed)
	pull.widen(dense.Serial, draws, weights, stated, listed, 1)
	found := weightedMoments(dense.Serial, draws, weights, listed)

	factor := pull.Stretch(&Posterior{Covariance: s, Exact: true}).Factors[0]
	if math.Abs(factor-3) > 1e-9 {
		t.Errorf("the factor is %v", factor)
	}
	for e, before := range covariance {
		want := before + (factor-1)*covariance[e/2]*covariance[e%2]
		if math.Abs(stated.cross.Data[e]/want-1) > 0.04 || math.Abs(found.cross.Data[e]/want-1) > 0.04 {
			t.Errorf("covariance %d is stated as %v and drawn as %v, want %v", e, stated.cross.Data[e], found.cross.Data[e], want)
		}
	}
	if least := pull.Size + slices.Min(draws.View(0, 0, n, 1).Clone().Data); least <= 0 || math.Abs(found.mean[0]) > 0.02 {
		t.Errorf("the least size is %v, and the mean has moved by %v", least, found.mean[0])
	}
}
