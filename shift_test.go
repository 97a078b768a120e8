package vgauss_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

// excessZeros returns negative binomial counts y of shape 2, of which a share that z sets are made zero, in groups g of that scale.
func excessZeros(n, groups int, scale, slope float64) *table.Table {
	random := rand.New(rand.NewPCG(5, 6))
	y, z, g, effects := make([]float64, n), make([]float64, n), make([]string, n), make([]float64, groups)
	for k := range effects {
		effects[k] = scale * random.NormFloat64()
	}
	for i := range y {
		z[i], g[i] = random.NormFloat64(), strconv.Itoa(i%groups)
		rate := distuv.Gamma{Alpha: 2, Beta: 2 / math.Exp(1+effects[i%groups]), Src: random}.Rand()
		if random.Float64() > sigmoid(slope*z[i]-0.5) {
			y[i] = distuv.Poisson{Lambda: rate, Src: random}.Rand()
		}
	}
	return &table.Table{Columns: []table.Column{table.Numbers("y", y), table.Numbers("z", z), table.Strings("g", g)}}
}

func excessZeroDensity(y, logMean, logShape, zeroOdds float64) float64 {
	lgamma := func(x float64) float64 { v, _ := math.Lgamma(x); return v }
	k, p := math.Exp(logShape), sigmoid(logShape-logMean)
	count := math.Exp(lgamma(y+k) - lgamma(k) - lgamma(y+1) + k*math.Log(p) + y*math.Log1p(-p))
	return math.Log(sigmoid(-zeroOdds)*count + sigmoid(zeroOdds)*(1-min(y, 1)))
}

// On many rows a likelihood's parameters are well known, and still make up much of the coefficients' uncertainty.
// The intervals are then those of the observed information of all parameters together.
func TestCoefficientsShareTheUncertaintyOfTheLikelihood(t *testing.T) {
	const n = 8000
	random, time, seen := rand.New(rand.NewPCG(7, 8)), make([]float64, n), make([]float64, n)
	for i := range time {
		event, end := math.Sqrt(random.ExpFloat64()), random.Float64()
		time[i], seen[i] = min(event, end), max(math.Copysign(1, end-event), 0)
	}
	plain, varying := excessZeros(n, 1, 0, 0), excessZeros(n, 1, 0, 1)
	for _, c := range []struct {
		likelihood, formula string
		data                *table.Table
		density             func(row int, x []float64) float64 // of the coefficients, and then of the logarithms or log odds of the rest
	}{
		{
			"weibull", "Surv(time, seen) ~ 1", &table.Table{Columns: []table.Column{table.Numbers("time", time), table.Numbers("seen", seen)}},
			func(i int, x []float64) float64 {
				u := (math.Log(time[i]) - x[0]) / math.Exp(x[1])
				return seen[i]*(u-x[1]) - math.Exp(u)
			},
		},
		{"zero_inflated_negative_binomial", "y ~ 1", plain, func(i int, x []float64) float64 {
			return excessZeroDensity(plain.Columns[0].Numbers[i], x[0], x[1], x[2])
		}},
		{"zero_inflated_negative_binomial", "y ~ 1; zero ~ z", varying, func(i int, x []float64) float64 {
			return excessZeroDensity(varying.Columns[0].Numbers[i], x[0], x[3], x[1]+x[2]*varying.Columns[1].Numbers[i])
		}},
	} {
		s := summarize(must(vgauss.Fit(t.Context(), c.data, vgauss.Options{Formula: c.formula, Likelihood: c.likelihood})))
		var x []float64
		for _, own := range s.Coefficients {
			x = append(x, own.Mean)
		}
		for _, h := range s.Hyperparameters {
			if h.Name == "likelihood.zero" {
				x = append(x, math.Log(h.Value/(1-h.Value)))
			} else if h.Learned {
				x = append(x, math.Log(h.Value))
			}
		}
		var information mat.SymDense
		var covariance mat.Dense
		fd.Hessian(&information, func(x []float64) (sum float64) {
			for i := range n {
				sum -= c.density(i, x)
			}
			return sum
		}, x, &fd.Settings{Formula: fd.Central, Step: 1e-3})
		if err := covariance.Inverse(&information); err != nil || s.Correction != nil {
			t.Fatal(c.formula, err, s.Correction)
		}
		for j, own := range s.Coefficients {
			sd := math.Sqrt(covariance.At(j, j))
			near(t, c.formula+": the deviation of "+own.Name, own.SD, sd, 0.04*sd)
			near(t, c.formula+": the interval of "+own.Name, own.Upper-own.Lower, 3.92*sd, 0.04*3.92*sd)
		}
	}
}

// With no solves to spare, a process must still measure how well its likelihood is known. Here it is flat, as the linear model is.
func TestAProcessGetsTheIntervalsOfItsLikelihood(t *testing.T) {
	data, o := excessZeros(700, 1, 0, 0), vgauss.Options{Formula: "y ~ z", Likelihood: "zero_inflated_negative_binomial"}
	want := summarize(must(vgauss.Fit(t.Context(), data, o))).Hyperparameters
	o.Model, o.Kernel = "gp", "se"
	for k, got := range summarize(must(vgauss.Fit(t.Context(), data, o))).Hyperparameters[:2] {
		width := math.Log(*want[k].Upper / *want[k].Lower)
		near(t, "the width of "+got.Name, math.Log(*got.Upper / *got.Lower), width, 0.2*width)
	}
}
