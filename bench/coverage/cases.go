package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// scenario is one way to make data. The interval that is checked is that of the first input.
type scenario struct {
	name, likelihood string
	rows             []int
	effects          []float64 // of the inputs, on the predictor
	inputs           func(random *rand.Rand, row int, x []float64)
	target           func(random *rand.Rand, f float64, x []float64) float64
}

func independent(random *rand.Rand, _ int, x []float64) {
	for j := range x {
		x[j] = random.NormFloat64()
	}
}

func halved(random *rand.Rand, _ int, x []float64) {
	for j := range x {
		x[j] = random.NormFloat64() / 2
	}
}

// confounded makes the first input follow the sum of the others.
func confounded(random *rand.Rand, row int, x []float64) {
	independent(random, row, x)
	x[0] /= 2
	for _, other := range x[1:] {
		x[0] += other / math.Sqrt(float64(len(x)-1))
	}
}

func nearCopies(random *rand.Rand, _ int, x []float64) {
	x[1] = 15 * random.NormFloat64()
	x[0] = x[1] + random.NormFloat64()/2
}

func treated(random *rand.Rand, row int, x []float64) {
	independent(random, row, x)
	x[0] = float64(row % 2)
}

func coded(random *rand.Rand, row int, x []float64) {
	if independent(random, row, x); row == 0 {
		x[0] = 9999
	}
}

func logisticNoise(random *rand.Rand) float64 {
	return math.Log(random.ExpFloat64() / random.ExpFloat64())
}

func normal(random *rand.Rand, f float64, _ []float64) float64 { return f + random.NormFloat64() }

func fanning(random *rand.Rand, f float64, x []float64) float64 { return f + x[0]*random.NormFloat64() }

func coin(intercept float64) func(*rand.Rand, float64, []float64) float64 {
	return func(random *rand.Rand, f float64, _ []float64) float64 {
		if intercept+f > logisticNoise(random) {
			return 1
		}
		return 0
	}
}

func count(random *rand.Rand, f float64, _ []float64) float64 {
	return distuv.Poisson{Lambda: math.Exp(0.5 + f), Src: random}.Rand()
}

func overdispersed(random *rand.Rand, f float64, x []float64) float64 {
	return count(random, f+math.Log(distuv.Gamma{Alpha: 2, Beta: 2, Src: random}.Rand()), x)
}

func grade(random *rand.Rand, f float64, _ []float64) float64 {
	below, _ := slices.BinarySearch([]float64{-1.5, 0, 1.5}, f+logisticNoise(random))
	return float64(below)
}

// class draws from three whose predictors are f, 0 and −f, by the largest after Gumbel noise.
func class(random *rand.Rand, f float64, _ []float64) float64 {
	scores := []float64{f, 0, -f}
	for k := range scores {
		scores[k] -= math.Log(random.ExpFloat64())
	}
	return float64(slices.Index(scores, slices.Max(scores)))
}

// effects returns first, and then rest for each of the others.
func effects(first float64, others int, rest float64) []float64 {
	return append([]float64{first}, slices.Repeat([]float64{rest}, others)...)
}

var (
	confounders = effects(0, 30, 1/math.Sqrt(30))

	scenarios = []scenario{
		{"no effect, but 30 confounders", "gaussian", []int{100, 1000}, confounders, confounded, normal},
		{"one effect among 35", "gaussian", []int{70, 350}, effects(1, 34, 0), independent, normal},
		{"the difference of two near copies", "gaussian", []int{60}, []float64{2, -2}, nearCopies, normal},
		{"noise in proportion to the input", "gaussian", []int{50, 500}, effects(1, 0, 0), independent, fanning},
		{"the same, among 10", "gaussian", []int{100, 500}, effects(1, 9, 0), independent, fanning},
		{"one effect among 35", "logistic", []int{105, 350}, effects(1, 34, 0), independent, coin(0)},
		{"35 small effects", "logistic", []int{105, 350}, effects(0.3, 34, 0.3), independent, coin(0)},
		{"one effect of 3 among 35 of sd 0.5", "logistic", []int{350}, effects(3, 34, 0), halved, coin(0)},
		{"one effect of 3 among 35", "logistic", []int{350}, effects(3, 34, 0), independent, coin(0)},
		{"no effect, but 30 confounders", "logistic", []int{1000}, confounders, confounded, coin(0)},
		{"a trial with 14 idle covariates", "logistic", []int{200}, effects(1, 14, 0), treated, coin(-0.5)},
		{"one agreeing row at 9999", "logistic", []int{300}, effects(2, 0, 0), coded, coin(0)},
		{"3 inputs", "logistic", []int{40}, effects(1.5, 2, 1), independent, coin(0)},
		{"one event in 25, 10 inputs", "logistic", []int{500}, effects(1, 9, 0), independent, coin(-3.6)},
		{"one effect among 20", "poisson", []int{100, 500}, effects(0.5, 19, 0), independent, count},
		{"no effect, but 30 confounders", "poisson", []int{300}, confounders, confounded, count},
		{"overdispersed counts", "poisson", []int{300}, effects(0.5, 4, 0.1), independent, overdispersed},
		{"one effect among 20", "negative_binomial", []int{100, 500}, effects(0.5, 19, 0), independent, overdispersed},
		{"one effect among 20", "ordinal", []int{100, 500}, effects(1, 19, 0), independent, grade},
		{"one effect among 10, 3 classes", "softmax", []int{150, 600}, effects(1, 9, 0), independent, class},
		{"one input", "quantile(q=0.5)", []int{100, 2000}, effects(1, 0, 0), independent, normal},
		{"one input", "quantile(q=0.9)", []int{200, 2000}, effects(1, 0, 0), independent, normal},
		{"one input", "quantile(q=0.99)", []int{200, 2000}, effects(1, 0, 0), independent, normal},
	}
)
