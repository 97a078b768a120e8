package site

import (
	"math"
	"strings"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"
)

func poissonReference(y, f float64) float64 { return distuv.Poisson{Lambda: math.Exp(f)}.LogProb(y) }

func cloglogReference(trials float64) func(y, f float64) float64 {
	return func(y, f float64) float64 {
		return combin.LogGeneralizedBinomial(trials, y) + y*math.Log(1-math.Exp(-math.Exp(f))) - (trials-y)*math.Exp(f)
	}
}

func logNormalReference(y, f float64) float64 { return distuv.LogNormal{Mu: f, Sigma: 0.6}.LogProb(y) }

func logLogisticReference(y, f float64) float64 {
	odds := math.Pow(y/math.Exp(f), 5)
	return math.Log(5 * odds / (y * (1 + odds) * (1 + odds)))
}

func betaReference(y, f float64) float64 {
	return distuv.Beta{Alpha: 12 * sigmoid(f), Beta: 12 * sigmoid(-f)}.LogProb(y)
}

func betaBinomialReference(y, f float64) float64 {
	a, b := 4*sigmoid(f), 4*sigmoid(-f)
	return combin.LogGeneralizedBinomial(30, y) + mathext.Lbeta(a+y, b+30-y) - mathext.Lbeta(a, b)
}

// tweedieReference adds up over the number of amounts.
func tweedieReference(y, f float64) float64 {
	const dispersion, power = 1.5, 1.4
	count := distuv.Poisson{Lambda: math.Exp((2-power)*f) / (dispersion * (2 - power))}
	if y == 0 {
		return count.LogProb(0)
	}
	sum := math.Inf(-1)
	for j := 1.0; j < 200; j++ {
		total := distuv.Gamma{Alpha: j * (2 - power) / (power - 1), Beta: math.Exp((1-power)*f) / (dispersion * (power - 1))}
		sum = logAddExp(sum, count.LogProb(j)+total.LogProb(y))
	}
	return sum
}

// zerosExample is for a site with zero=0.3.
func zerosExample(text string, base func(y, f float64) float64) example {
	s, hurdle := must(Parse(text)), strings.HasPrefix(text, "hurdle")
	return example{s, []float64{0, 1, 0, 9}, 1, func(y, f float64) float64 {
		none := 0.0
		if s.Traits().Target == Count {
			none = math.Exp(base(0, f))
		}
		switch {
		case hurdle && y == 0:
			return math.Log(0.3)
		case hurdle:
			return math.Log(0.7/(1-none)) + base(y, f)
		case y == 0:
			return math.Log(0.3 + 0.7*none)
		}
		return math.Log(0.7) + base(y, f)
	}, "gle"}
}
