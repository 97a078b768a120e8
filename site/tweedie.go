package site

import (
	"math"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// Tweedie is the likelihood of a y ≥ 0 with mean μ = e^f and variance dispersion·μ^power, for a power between 1 and 2:
// the sum of a Poisson number of gamma amounts, which is exactly 0 if there are none.
func Tweedie(dispersion, power float64) Site { return tweedieFamily.fixed(dispersion, power) }

var tweedieFamily = &family{
	name:   "tweedie",
	traits: Traits{Link: LogLink, Target: NonNegative, LogConcave: true},
	parameters: []Parameter{
		{Name: "dispersion", Value: 1, Learned: true, Lower: 1e-30, Upper: 1e30},
		{Name: "power", Value: 1.5, Learned: true, Lower: 1.05, Upper: 1.99, domain: fraction, origin: 1},
	},
	density: func(p []Parameter) density { return newTweedie(p[0].Value, p[1].Value) },
	start: func(s summary, p []Parameter) float64 {
		mean := max(s.mean(), 1e-30)
		unit := math.Pow(mean, 2-p[1].Value)
		p[0].Value, p[0].Lower, p[0].Upper = unit/s.momentShape(), unit/1e8, unit*1e8
		return math.Log(mean)
	},
}

// tweedie has log φ = y·μ^(1−p)/(d·(1−p)) − μ^(2−p)/(d·(2−p)) + log(Σⱼ Wⱼ/y) for the dispersion d and the power p, where
// Wⱼ = zʲ/(j!·Γ(jα)) is the part of j amounts, each of shape α (Dunn and Smyth 2005).
type tweedie struct {
	dispersion, power, shape float64
	logZ                     float64 // at y = 1
	small                    func() *[128]tweedieTerm
}

// tweedieTerm holds log(j!·Γ(jα)) and its derivative in α.
type tweedieTerm struct{ value, slope float64 }

func newTweedie(dispersion, power float64) *tweedie {
	t := &tweedie{dispersion: dispersion, power: power, shape: (2 - power) / (power - 1)}
	t.logZ = -t.shape*math.Log((power-1)*dispersion) - math.Log((2-power)*dispersion)
	t.small = sync.OnceValue(func() *[128]tweedieTerm {
		var table [128]tweedieTerm
		for j := 1; j < len(table); j++ {
			table[j] = t.term(float64(j))
		}
		return &table
	})
	return t
}

func (t *tweedie) term(j float64) tweedieTerm {
	factorial, _, _ := logGamma(j + 1)
	lg, digamma, _ := logGamma(j * t.shape)
	return tweedieTerm{factorial + lg, j * digamma}
}

// rate is the expected number of amounts whose total has the given log mean.
func (t *tweedie) rate(f float64) float64 {
	return math.Exp((2-t.power)*f) / (t.dispersion * (2 - t.power))
}

// sumAround visits the whole numbers j ≥ 1 on each side of a peak of the given width, until visit reports a negligible
// term. Across a wide peak it takes only every so many, with that weight: the trapezoid rule.
func sumAround(peak, width float64, visit func(j, weight float64) (matters bool)) {
	const mostSteps = 200
	start, step := max(math.Round(peak), 1), max(math.Floor(width/2), 1)
	if peak < 12*width {
		step = 1
	}
	for _, way := range [...]struct{ j, step float64 }{{start, step}, {start - step, -step}} {
		for k := 0.0; k < mostSteps+24*width/step && way.j > 0 && visit(way.j, step); k++ {
			way.j += way.step
		}
	}
}

// series returns log(Σⱼ Wⱼ/y), and its derivatives in the log dispersion and the power.
func (t *tweedie) series(logY float64) (value, byDispersion, byPower float64) {
	table, logZ, peak := t.small(), t.logZ+t.shape*logY, min(t.rate(logY), 1e15)
	var top, sum, count, slope float64
	sumAround(peak, math.Sqrt(peak/(1+t.shape)), func(j, weight float64) bool {
		var term tweedieTerm
		if isIndex(j, len(table)) {
			term = table[int(j)]
		} else {
			term = t.term(j)
		}
		if sum == 0 {
			top = j*logZ - term.value
		}
		w := weight * math.Exp(j*logZ-term.value-top)
		sum, count, slope = sum+w, count+w*j, slope+w*term.slope
		return w > 1e-14*sum
	})
	count, slope = count/sum, slope/sum
	excess := t.power - 1
	byShape := count*(logY-math.Log(excess*t.dispersion)) - slope
	return top + math.Log(sum) - logY, -(1 + t.shape) * count, count*(1/(2-t.power)-t.shape/excess) - byShape/(excess*excess)
}

func (t *tweedie) observe(y, _ float64) observation {
	if y == 0 {
		return observation{centre: -math.Log(t.rate(0)) / (2 - t.power), width: 1}
	}
	o := observation{y: y, centre: math.Log(y), width: 1}
	o.constant, _, _ = t.series(o.centre)
	return o
}

// terms is the expectation without the series, with its derivative in the power.
func (t *tweedie) terms(y, m, v float64) (e expectation, byPower float64) {
	for _, part := range [...]struct{ k, factor float64 }{{1 - t.power, y}, {2 - t.power, -1}} {
		if k := part.k; part.factor != 0 {
			slope := part.factor * math.Exp(k*(m+k*v/2)) / t.dispersion
			e, byPower = e.plus(slope, expectation{1 / k, 1, -k}), byPower+slope/k*(1/k-m-k*v)
		}
	}
	return e, byPower
}

func (t *tweedie) log(o observation, f float64) float64 { return t.derivatives(o, f).value }

func (t *tweedie) derivatives(o observation, f float64) expectation {
	e, _ := t.terms(o.y, f, 0)
	e.value += o.constant
	return e
}

func (t *tweedie) expectGiven(b Batch, g given, out Terms, _ *workspace) {
	for i, m := range b.Mean {
		e, byPower := t.terms(at(b.Y, i, 0), m, b.Variance[i])
		byDispersion := -e.value
		if y := at(b.Y, i, 0); y > 0 {
			value, dispersion, power := t.series(math.Log(y))
			e.value, byDispersion, byPower = e.value+value, byDispersion+dispersion, byPower+power
		}
		out.set(i, e)
		g.score[spreadSlot][i], g.score[fractionSlot][i] = byDispersion, byPower*(t.power-1)*(2-t.power)
	}
}

func (t *tweedie) moments(_, m, v float64) (mean, variance float64) {
	mean, variance = logNormalMoments(m, v, 0)
	return mean, variance + t.dispersion*math.Exp(t.power*(m+t.power*v/2))
}

// amount is the scale of each gamma amount.
func (t *tweedie) amount(f float64) float64 {
	return t.dispersion * (t.power - 1) * math.Exp((t.power-1)*f)
}

func (t *tweedie) cdf(y, _, m, v float64) float64 {
	if y < 0 {
		return 0
	}
	bend := feature{t.observe(0, 1).centre, 1}
	if y > 0 {
		bend = feature{math.Log(y), min(1, 2*math.Sqrt(t.dispersion*math.Pow(y, t.power-2)))}
	}
	return average(func(f float64) float64 {
		f = min(max(f, -300), 300)
		rate, x := min(t.rate(f), 1e15), y/t.amount(f)
		sum, logRate := math.Exp(-rate), math.Log(rate)
		if y > 0 {
			sumAround(rate, math.Sqrt(rate*min(1, 1/t.shape)), func(j, weight float64) bool {
				o := poisson{}.observe(j, 1)
				mass := weight * math.Exp(poissonTerms(o, logRate, 0, rate).value)
				sum += mass * gammaCDF(j*t.shape, x)
				return mass > 1e-13*min(rate, 1)
			})
		}
		return sum
	}, m, v, bend)
}

// gammaCDF is the regularised incomplete gamma function, by Wilson and Hilferty's formula for a huge shape.
func gammaCDF(shape, x float64) float64 {
	if shape > 1e7 {
		return normalCDF((math.Cbrt(x/shape) - 1 + 1/(9*shape)) * 3 * math.Sqrt(shape))
	}
	if !(x < 1e300) {
		return min(x, 1)
	}
	return mathext.GammaIncReg(shape, x)
}

func (t *tweedie) draw(rng *rand.Rand, _, f float64) float64 {
	count := drawPoisson(rng, t.rate(f))
	if count == 0 {
		return 0
	}
	return t.amount(f) * distuv.Gamma{Alpha: count * t.shape, Beta: 1, Src: rng}.Rand()
}
