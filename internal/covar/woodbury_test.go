package covar

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
)

// The sites have precisions of each sign and of zero, on rows and on coefficients.
func TestExactCovariancesAgreeWithGonum(t *testing.T) {
	t.Run("dense", func(t *testing.T) {
		agreeWithGonum(t, func(m dense.Matrix) rows.Matrix { return rows.Dense{Matrix: m} })
	})
	t.Run("sparse", func(t *testing.T) { agreeWithGonum(t, func(m dense.Matrix) rows.Matrix { return rows.Compress(m) }) })
}

func agreeWithGonum(t *testing.T, asRows func(dense.Matrix) rows.Matrix) {
	const n, d = 5, 6
	random := rand.New(rand.NewPCG(1, 1))
	all := dense.New(n+d, d)
	fillNormal(all.Data[:n*d], random)
	all.View(n, 0, d, d).AddDiagonal(1)
	sites := Sites{
		Shift: make([]float64, n+d), Precision: []float64{3, -0.02, 0, 5, 40, 2, 0, 1, -0.1, 1, 3},
		Mean: make([]float64, n+d), Variance: make([]float64, n+d),
	}
	fillNormal(sites.Shift, random)
	var a, want, marginals mat.Dense
	a.Product(all.Gonum().T(), mat.NewDiagDense(n+d, sites.Precision), all.Gonum())
	woodbury, ok := NewWoodbury(dense.Serial, asRows(all.View(0, 0, n, d)), sites)
	if err := want.Inverse(&a); err != nil || !ok {
		t.Fatal(err, ok)
	}
	marginals.Product(all.Gonum(), &want, all.Gonum().T())
	var mean mat.VecDense
	mean.MulVec(&marginals, mat.NewVecDense(n+d, sites.Shift))
	if !floats.EqualApprox(sites.Mean, mean.RawVector().Data, 1e-10) || !mat.EqualApprox(mat.NewDiagDense(n+d, sites.Variance), marginals.DiagView(), 1e-10) {
		t.Errorf("the marginals are %v and %v", sites.Mean, sites.Variance)
	}

	full, _ := Full{}.Best(dense.Serial, Dense{dense.FromGonum(&a)}, nil)
	for _, s := range []Covariance{woodbury, full, Blocks{full.(*Cholesky)}} {
		variance, product, draws := make([]float64, n+d), dense.New(d, d), dense.New(20000, d)
		s.Variances(variance, asRows(all), new(rows.Scratch))
		for j := range d {
			s.Mul(product.Row(j), all.Row(n+j))
		}
		for i := range draws.Rows {
			s.Draw(draws.Row(i), random)
		}
		var sampled mat.SymDense
		stat.CovarianceMatrix(&sampled, draws.Gonum(), nil)
		if !floats.EqualApprox(variance, sites.Variance, 1e-10) || !mat.EqualApprox(product.Gonum(), &want, 1e-10) ||
			math.Abs(s.LogDet()-math.Log(mat.Det(&want))) > 1e-10 || !mat.EqualApprox(&sampled, &want, 5*mat.Max(&want)*math.Sqrt(2/float64(draws.Rows))) {
			t.Errorf("%T differs", s)
		}
	}

	sites.Precision[1] = -10
	if _, ok := NewWoodbury(dense.Serial, asRows(all.View(0, 0, n, d)), sites); ok {
		t.Error("an indefinite precision is inverted")
	}
}
