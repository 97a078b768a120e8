package solve

import (
	"math"
	"testing"
)

// The values here come from a separate implementation in NumPy.

func TestLinearReferenceValues(t *testing.T) {
	for _, c := range []struct {
		file, likelihood, prior, method string
		rows                            int
		evidence                        float64
		means, deviations               []float64
	}{
		{"a9a_train.libsvm.gz", "logistic", "gaussian(scale=1)", "gkl", 0, -10724.996, nil, nil},
		{"a9a_train.libsvm.gz", "logistic", "gaussian(scale=1)", "gkl", 16000, -5373.659, nil, nil},
		{
			"wells.csv", "logistic", "gaussian(scale=1)", "gkl", 0, -1974.611,
			[]float64{-0.1554, 0.4674, -0.00899, -0.1241, 0.0425}, []float64{0.0991, 0.0415, 0.00105, 0.0767, 0.00958},
		},
		{"wells.csv", "probit", "gaussian(scale=1)", "gkl", 0, -1977.988, []float64{-0.0843, 0.2767, -0.00547, -0.0796, 0.0266}, nil},
		{"roaches.csv", "poisson", "gaussian(scale=1)", "gkl", 0, -6117.820, []float64{3.0874, 0.00699, -0.5156, -0.3791}, nil},
		{"sonar.csv", "logistic", "gaussian(scale=5)", "gkl", 0, -115.682, nil, nil},
		{"sonar.csv", "logistic", "gaussian(scale=5)", "vb", 0, -124.287, nil, nil},
		{"sonar.csv", "logistic", "gaussian(scale=5)", "laplace", 0, -116.993, nil, nil},
		{"sonar.csv", "logistic", "gaussian(scale=5)", "ep", 0, -115.534, nil, nil},
	} {
		t.Run(c.file+" "+c.likelihood+" "+c.method, func(t *testing.T) {
			b := load(t, c.file, true)
			if c.rows > 0 {
				b = b.Slice(0, c.rows)
			}
			p := converged(t, problemOf(b, c.likelihood, c.prior), by(c.method))
			t.Log(p.Report.Evaluations, "evaluations")
			near(t, "the evidence", p.Report.LogEvidence, c.evidence, 0.001)
			if c.means != nil {
				allNear(t, "the mean", p.Mean, c.means, 1e-4)
			}
			for j, want := range c.deviations {
				near(t, "a deviation", math.Sqrt(variancesOf(p)[j]), want, 1e-4)
			}
		})
	}
}

func TestProcessReferenceValues(t *testing.T) {
	for _, c := range []struct {
		file               string
		length, amplitude  float64
		likelihood, method string
		evidence           float64
	}{
		{"neal_train.csv", 1, 1, "gaussian(scale=0.2)", "gkl", -36.789},
		{"neal_train.csv", 1, 1, "student_t(df=4,scale=0.1)", "gkl", 14.795},
		{"neal_train.csv", 1, 1, "laplace(scale=0.1)", "gkl", 3.635},
		{"coal.csv", 20, 1, "poisson", "gkl", -175.180},
		{"ionosphere.csv", 3, 10, "logistic", "gkl", -104.939},
		{"ionosphere.csv", 3, 10, "logistic", "vb", -168.809},
		{"ionosphere.csv", 3, 10, "logistic", "laplace", -102.554},
		{"ionosphere.csv", 3, 10, "logistic", "ep", -99.051},
	} {
		t.Run(c.file+" "+c.likelihood+" "+c.method, func(t *testing.T) {
			b := load(t, c.file, false)
			l := latentOf(t, squaredExponential(b.X, c.length, c.amplitude), b, siteOf(c.likelihood), by(c.method))
			t.Log(l.Report.Evaluations, "evaluations")
			near(t, "the evidence", l.Report.LogEvidence, c.evidence, 0.02)
		})
	}
}
