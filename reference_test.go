package vgauss_test

import (
	"testing"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/internal/dataset"
	"github.com/vgauss/vgauss/read"
)

// The values come from a separate implementation in NumPy, or from the papers.
func TestReferenceEvidence(t *testing.T) {
	raw := func(o vgauss.Options) vgauss.Options {
		o.NoStandardize, o.Prior = true, "normal(scale=1)"
		return o
	}
	a9a := func(form string) vgauss.Options { return raw(vgauss.Options{NoIntercept: true, Covariance: form}) }
	sonar := func(method string) vgauss.Options {
		return vgauss.Options{Target: "class", NoStandardize: true, Prior: "normal(scale=5)", Method: method}
	}
	gp := func(target, kernel, likelihood, method string) vgauss.Options {
		return vgauss.Options{Target: target, Model: "gp", NoStandardize: true, Kernel: kernel, Likelihood: likelihood, Method: method}
	}
	const unit, wide = "se(lengthscale=1,amplitude=1)", "se(lengthscale=3,amplitude=10)"
	for _, c := range []struct {
		file    string
		rows    int // 0 for all
		options vgauss.Options
		want    float64
	}{
		{"a9a_train.libsvm.gz", 0, a9a("full"), -10724.996},
		{"a9a_train.libsvm.gz", 16000, a9a("full"), -5373.659},
		{"a9a_train.libsvm.gz", 0, a9a("chevron(k=80,reorder=false)"), -10725.253},
		{"a9a_train.libsvm.gz", 0, a9a("chevron(k=10,reorder=false)"), -10770.574},
		{"a9a_train.libsvm.gz", 0, a9a("banded(k=10,reorder=false)"), -10754.071},
		{"a9a_train.libsvm.gz", 0, a9a("diagonal"), -10776.700},
		{"a9a_train.libsvm.gz", 16000, a9a("chevron(k=80,reorder=false)"), -5373.915},
		{"wells.csv", 0, raw(vgauss.Options{Target: "switch"}), -1974.611},
		{"wells.csv", 0, raw(vgauss.Options{Target: "switch", Likelihood: "probit"}), -1977.988},
		{"roaches.csv", 0, raw(vgauss.Options{Target: "y", Likelihood: "poisson", Exposure: "exposure2"}), -6117.820},
		{"sonar.csv", 0, sonar("gkl"), -115.682},
		{"sonar.csv", 0, sonar("vb"), -124.287},
		{"sonar.csv", 0, sonar("laplace"), -116.993},
		{"sonar.csv", 0, sonar("ep"), -115.534},
		{"neal_train.csv", 0, gp("y", unit, "gaussian(scale=0.2)", ""), -36.789},
		{"neal_train.csv", 0, gp("y", unit, "student_t(df=4,scale=0.1)", ""), 14.795},
		{"neal_train.csv", 0, gp("y", unit, "laplace(scale=0.1)", ""), 3.635},
		{"coal.csv", 0, gp("disasters", "se(lengthscale=20,amplitude=1)", "poisson", ""), -175.180},
		{"ionosphere.csv", 0, gp("class", wide, "logistic", "gkl"), -104.939},
		{"ionosphere.csv", 0, gp("class", wide, "logistic", "vb"), -168.809},
		{"ionosphere.csv", 0, gp("class", wide, "logistic", "laplace"), -102.554},
		{"ionosphere.csv", 0, gp("class", wide, "logistic", "ep"), -99.051},
	} {
		t.Run(c.file, func(t *testing.T) {
			t.Parallel()
			data := must(read.File(t.Context(), dataset.Path(t, c.file), read.Options{}))
			if c.rows > 0 {
				data = data.Slice(0, c.rows)
			}
			s := summarize(must(vgauss.Fit(t.Context(), data, c.options)))
			near(t, "evidence", s.LogEvidence, c.want, map[string]float64{"linear": 0.005, "gp": 0.02}[s.Model])
			if isBound := s.Method == "gkl" || s.Method == "vb"; !s.Converged || s.IsLowerBound != isBound {
				t.Errorf("%s: converged %v, a bound %v", s.Method, s.Converged, s.IsLowerBound)
			}
		})
	}
}
