package site

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// jointRow is one row's I, slopes and curvatures, given a root of the covariance.
func jointRow(s Site, row Batch, mean []float64, root *mat.Dense) (value float64, slope, curvature []float64) {
	var covariance mat.Dense
	covariance.Mul(root, root.T())
	lines := func(values []float64) (all [][]float64) {
		for i := range values {
			all = append(all, values[i:i+1])
		}
		return all
	}
	values, slope, curvature := []float64{0}, make([]float64, len(mean)), make([]float64, len(mean)*len(mean))
	ExpectJoint(s, JointBatch{Y: row.Y, Trials: row.Trials, Limit: row.Limit, Entry: row.Entry, Mean: lines(mean), Covariance: lines(covariance.RawMatrix().Data)},
		JointTerms{Value: values, Slope: lines(slope), Curvature: lines(curvature)})
	return values[0], slope, curvature
}

// The expectation is a product rule over log densities, and its derivatives are the moments of the same.
func TestFurtherPredictorsMatchBruteForce(t *testing.T) {
	for _, c := range []struct {
		name    string
		further []string
		y, n    float64
	}{
		{"gaussian", []string{"scale"}, 1.1, 1}, {"student_t", []string{"scale"}, 1.1, 1}, {"weibull", []string{"scale"}, 1.1, 1},
		{"gamma", []string{"shape"}, 2, 1}, {"negative_binomial", []string{"shape"}, 4, 1}, {"beta", []string{"precision"}, 0.3, 1},
		{"beta_binomial", []string{"precision"}, 3, 10}, {"zero_inflated_poisson", []string{"zero"}, 0, 1},
		{"zero_inflated_negative_binomial", []string{"shape", "zero"}, 0, 1}, {"hurdle_negative_binomial", []string{"shape", "zero"}, 2, 1},
		{"hurdle_lognormal", []string{"scale", "zero"}, 2, 1},
	} {
		s, k := must(Parse(c.name)), 1+len(c.further)
		for _, name := range c.further {
			s = must(Vary(s, name))
		}
		mean := []float64{0.4, 0.3, -0.6}[:k]
		root := mat.DenseCopyOf(mat.NewDense(3, 3, []float64{0.3, 0, 0, 0.1, 0.2, 0, -0.2, 0.1, 0.5}).Slice(0, k, 0, k))
		var inverse mat.Dense
		if err := inverse.Inverse(root); err != nil {
			t.Fatal(err)
		}
		rule, want, first, second := hermiteRules()[8], 0.0, mat.NewVecDense(k, nil), mat.NewDense(k, k, nil)
		for at := range int(math.Pow(float64(len(rule)), float64(k))) {
			z, f, w := mat.NewVecDense(k, nil), mat.NewVecDense(k, nil), 1.0
			for j := range k {
				z.SetVec(j, rule[at%len(rule)].x)
				w, at = w*rule[at%len(rule)].w, at/len(rule)
			}
			f.MulVec(root, z)
			f.AddVec(f, mat.NewVecDense(k, mean))
			w *= Given(s, f.RawVector().Data[1:]).LogDensity(c.y, c.n, f.AtVec(0))
			want += w
			first.AddScaledVec(first, w, z)
			second.RankOne(second, -w, z, z)
		}
		for j := range k {
			second.Set(j, j, second.At(j, j)+want)
		}
		var slopes, curvatures mat.Dense
		slopes.Mul(inverse.T(), first)
		curvatures.Product(inverse.T(), second, &inverse)
		for _, share := range []float64{1, 0.2} {
			var covariance mat.Dense
			covariance.Mul(root, root.T())
			covariance.Scale(share*share, &covariance)
			got, parts := []float64{0}, AppendComponents(nil, 1, s, mean, covariance.RawMatrix().Data)
			LogPredictive(got, s, Batch{Y: []float64{c.y}, Trials: []float64{c.n}, Mean: mean, Variance: covariance.RawMatrix().Data})
			if want := (Predictive{parts, c.n}).LogDensity(c.y); !near(got[0], want, 1e-5) {
				t.Errorf("%s: the log predictive density is %v, want %v", c.name, got[0], want)
			}
		}
		value, slope, curvature := jointRow(s, Batch{Y: []float64{c.y}, Trials: []float64{c.n}}, mean, root)
		if !near(value, want, 1e-7) || !mat.EqualApprox(mat.NewDense(k, 1, slope), &slopes, 1e-6) || !mat.EqualApprox(mat.NewDense(k, k, curvature), &curvatures, 1e-5) {
			t.Errorf("%s: got %v, %v, %v; want %v, %v, %v", c.name, value, slope, curvature, want, slopes.RawMatrix().Data, curvatures.RawMatrix().Data)
		}
	}
}

// A censored row's likelihood is a difference of the distribution function, over the chance of surviving to its entry.
func TestCensoredRowsMatchBruteForce(t *testing.T) {
	inf, cox := math.Inf(1), must(Cox(Baseline{[]float64{0.7, 2}, []float64{0.2, 1.5}, []float64{0, 0}}))
	for _, plain := range []Site{Gaussian(0.8), StudentT(4, 0.6), Quantile(0.3, 0.5), Gamma(2), LogNormal(0.7), Weibull(0.8), LogLogistic(0.5), Beta(6), cox} {
		s := learning(must(Censored(plain)))
		for _, row := range [][3]float64{{1.5, inf, -inf}, {1.5, inf, 0.5}, {1.5, 1.5, 0.5}, {1.5, -inf, -inf}, {0.9, 2.5, -inf}} {
			if plain == cox && row[1] != inf && row[1] != row[0] {
				continue
			}
			if plain.Traits().Target == Proportion {
				row = [3]float64{row[0] / 3, row[1] / 3, row[2] / 3}
			}
			const m, sd = 0.2, 0.25
			b := Batch{Y: row[:1], Limit: row[1:2], Entry: row[2:], Mean: []float64{m}, Variance: []float64{sd * sd}}
			var want expectation
			predictive := 0.0
			bruteForce(6.5, []float64{(row[0] - m) / sd, (row[1] - m) / sd, (row[2] - m) / sd}, func(z, w float64) {
				cdf := func(y float64) float64 {
					if math.IsInf(y, 0) {
						return max(math.Copysign(1, y), 0)
					}
					return Predictive{Components: []Component{{1, plain, m + sd*z, 0}}}.CDF(y)
				}
				p := math.Abs(cdf(row[0]) - cdf(row[1]))
				if row[0] == row[1] {
					p = math.Exp(plain.LogDensity(row[0], 1, m+sd*z))
				}
				p = max(p, 1e-16) / (1 - cdf(row[2]))
				want, predictive = want.plus(w*normalPDF(z)*math.Log(p), expectation{1, z / sd, (1 - z*z) / (sd * sd)}), predictive+w*normalPDF(z)*p
			})
			out, logs := NewTerms(1), []float64{0}
			out.Gradient = make([]float64, s.NumFree())
			s.Expect(b, out)
			if LogPredictive(logs, s, b); !out.row(0).near(want, 1e-4) || !near(out.Value[0], want.value, 1e-5) || !near(logs[0], math.Log(predictive), 1e-5) {
				t.Errorf("%v at %v: got %v and %v, want %v and %v", s, row, out.row(0), logs[0], want, math.Log(predictive))
			}
			theta, _, _ := s.Free()
			for j, got := range out.Gradient {
				want := difference(func(x float64) float64 {
					s.WithFree([]float64{x}).Expect(b, Terms{Value: logs, Slope: out.Slope, Curvature: out.Curvature})
					return logs[0]
				}, theta[j], 1e-2)
				if !near(got, want, 1e-5) {
					t.Errorf("%v at %v: the gradient is %v, want %v", s, row, got, want)
				}
			}
		}
	}
}
