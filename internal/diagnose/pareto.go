package diagnose

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	// PoorK is the Pareto shape above which importance sampling is unreliable.
	PoorK = 0.7
	// MinDraws is the fewest ratios from which a tail can be fitted.
	MinDraws = 25

	// rounding is the spread of log ratios below which q is taken to be exact.
	rounding = 1e-6
)

// Importance is what the ratios p̃(w)/q(w), on draws from q, say of q and of
// Z = ∫ p̃.
type Importance struct {
	// K is the Pareto shape k̂ of the largest ratios; 0 if they are all equal.
	K float64
	// LogEvidence estimates log Z. Its SE means little when K is above 0.5.
	LogEvidence Estimate
	// EffectiveDraws is the number of exact draws that the weighted ones are worth.
	EffectiveDraws float64
	// Weights are the smoothed ratios, in the order given, scaled to sum to 1.
	Weights []float64
}

// SmoothImportance is Pareto-smoothed importance sampling (Vehtari, Simpson,
// Gelman, Yao and Gabry): the largest ratios are replaced by the quantiles of a
// generalised Pareto distribution fitted to them. A log ratio may be −Inf.
func SmoothImportance(logRatios []float64) (Importance, error) {
	n := len(logRatios)
	if n < MinDraws {
		return Importance{}, fmt.Errorf("importance sampling needs at least %d draws, not %d", MinDraws, n)
	}
	top := slices.Max(logRatios)
	if math.IsNaN(top) || math.IsInf(top, 0) {
		return Importance{}, errors.New("the importance ratios are not finite")
	}
	sorted, order := make([]float64, n), make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(logRatios[i], logRatios[j]), i-j) })
	for i, draw := range order {
		sorted[i] = math.Exp(logRatios[draw] - top)
	}
	result := Importance{K: smoothTail(sorted), Weights: make([]float64, n)}
	average, sd := stat.MeanStdDev(sorted, nil)
	for i, ratio := range sorted {
		result.Weights[order[i]] = ratio / (average * float64(n))
	}
	result.LogEvidence = Estimate{top + math.Log(average), stat.StdErr(sd, float64(n)) / average}
	result.EffectiveDraws = 1 / floats.Dot(result.Weights, result.Weights)
	return result, nil
}

// smoothTail smooths ascending ratios whose largest is 1, and returns k̂.
func smoothTail(ratios []float64) float64 {
	n := float64(len(ratios))
	first := len(ratios) - int(math.Ceil(min(n/5, 3*math.Sqrt(n))))
	tail, threshold := ratios[first:], ratios[first-1]
	if threshold > 1-rounding {
		return 0
	}
	excess := slices.Clone(tail)
	floats.AddConst(-threshold, excess)
	k, scale := fitPareto(excess)
	for i := range tail {
		survival := 1 - (float64(i)+0.5)/float64(len(tail))
		tail[i] = min(threshold+scale*math.Expm1(-k*math.Log(survival))/k, 1)
	}
	return k
}

// fitPareto is Zhang and Stephens's (2009) estimate from ascending x ≥ 0: the
// posterior mean of θ = −k/scale on a grid, under the profile likelihood. The
// shape is then shrunk towards ½ as if by ten more points.
func fitPareto(x []float64) (k, scale float64) {
	n, largest := float64(len(x)), x[len(x)-1]
	// Ratios that underflow are as heavy a tail as a float64 can show.
	quartile := max(x[int(n/4+0.5)-1], 1e-290*largest)
	shape := func(theta float64) (k float64) {
		for _, v := range x {
			k += math.Log1p(-theta * v)
		}
		return k / n
	}
	thetas := make([]float64, 30+int(math.Sqrt(n)))
	logLikelihoods := make([]float64, len(thetas))
	for j := range thetas {
		thetas[j] = 1/largest + (1-math.Sqrt(float64(len(thetas))/(float64(j)+0.5)))/(3*quartile)
		k := shape(thetas[j])
		logLikelihoods[j] = n * (math.Log(-thetas[j]/k) - k - 1)
	}
	normaliser, theta := floats.LogSumExp(logLikelihoods), 0.0
	for j, candidate := range thetas {
		theta += candidate * math.Exp(logLikelihoods[j]-normaliser)
	}
	k = shape(theta)
	return (n*k + 10*0.5) / (n + 10), -k / theta
}
