package site

import "math"

// betaBracket is the probability, as a density of f, that a beta variable lies in (lo, hi). The incomplete beta function
// has no simple derivatives in its shapes, so they are taken by differences.
type betaBracket struct {
	beta   *beta
	lo, hi float64
}

const betaStep = 1e-3

func (b betaBracket) observe(_, _ float64) observation {
	end := b.lo
	if end <= 0 {
		end = b.hi
	}
	bend := b.beta.bend(min(max(end, 1e-9), 1-1e-9), math.Inf(1))
	return observation{centre: bend.at, width: bend.width}
}

func (b betaBracket) log(_ observation, f float64) float64 {
	first, second := b.beta.shapes(f)
	near, far := b.hi, b.lo
	if max(b.lo, 0)+min(b.hi, 1) > 2*sigmoid(f) { // the upper tail keeps more digits, and is the lower one of 1 − y
		first, second, near, far = second, first, 1-b.lo, 1-b.hi
	}
	logP := logBetaCDF(first, second, near)
	return logP + math.Log(-math.Expm1(logBetaCDF(first, second, far)-logP))
}

// logBetaCDF sums the hypergeometric series where the probability itself would underflow.
func logBetaCDF(a, b, x float64) float64 {
	if !(x > 0 && x < 1) {
		return math.Log(min(max(x, 0), 1))
	}
	if p := betaCDF(a, b, x); p >= leastTail || x >= a/(a+b) {
		return math.Log(p)
	}
	sum := 1.0
	for k, term := 0.0, 1.0; term > 1e-16*sum && k < 1e5; k++ {
		term *= x * (a + b + k) / (a + 1 + k)
		sum += term
	}
	whole, _ := math.Lgamma(a + b)
	own, _ := math.Lgamma(a + 1)
	other, _ := math.Lgamma(b)
	return whole - own - other + a*math.Log(x) + b*math.Log1p(-x) + math.Log(sum)
}

func (b betaBracket) derivatives(o observation, f float64) expectation {
	step := betaStep * o.width
	below, at, above := b.log(o, f-step), b.log(o, f), b.log(o, f+step)
	return expectation{at, (above - below) / (2 * step), (2*at - above - below) / (step * step)}
}

// censor serves the rows of b that are censored or enter late.
func (b *beta) censor(rows Batch, g given, out Terms) {
	censor(rows, out, g.score[spreadSlot], func(i int, lo, hi float64) (sum expectation, score float64) {
		with := func(change float64) betaBracket {
			return betaBracket{&beta{precision{value: b.value * math.Exp(at(g.shift[spreadSlot], i, 0)+change)}}, lo, hi}
		}
		own, wider, narrower := with(0), with(-betaStep), with(betaStep)
		o := own.observe(0, 1)
		gaussianNodes(rows.Mean[i], math.Sqrt(rows.Variance[i]), feature{o.centre, o.width}, func(f, w float64) {
			sum, score = sum.plus(w, own.derivatives(o, f)), score+w*(narrower.log(o, f)-wider.log(o, f))/(2*betaStep)
		})
		return sum, score
	})
}
