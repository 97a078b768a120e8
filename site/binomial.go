package site

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// binaryLink is a binomial likelihood's link.
type binaryLink interface {
	chance(f float64) float64
	inverse(chance float64) float64
	// meanChance is E chance(f) under N(m, v), with a small relative error.
	meanChance(m, v float64) float64
	// meanChances is the same for at most chunk rows.
	meanChances(dst, mean, variance []float64, w *workspace)
}

// chances is the part of a binaryLink that its mirror has.
type chances interface {
	chance(f float64) float64
	meanChance(m, v float64) float64
}

// mirror returns the link whose chance of success at −f is l's chance of failure at f.
func mirror(l binaryLink) chances {
	if _, isSkewed := l.(cloglog); isSkewed {
		return loglog{}
	}
	return l
}

// Chances sets dst[i] to the chance of success in one trial of a Binary target, when f is
// N(mean[i], variance[i]). It is [Predictive.Probability] for many rows.
func Chances(dst []float64, s Site, mean, variance []float64) {
	link := s.concrete().density.(binaryLink)
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	for lo := 0; lo < len(mean); lo += chunk {
		hi := min(lo+chunk, len(mean))
		link.meanChances(dst[lo:hi], mean[lo:hi], variance[lo:hi], w)
	}
}

func binomialMoments(l binaryLink, trials, m, v float64) (mean, variance float64) {
	p, q := l.meanChance(m, v), mirror(l).meanChance(-m, v)
	variance = trials * p * q
	if trials > 1 {
		rarer, side := p, chances(l)
		if q < p {
			rarer, side, m = q, mirror(l), -m
		}
		variance += trials * (trials - 1) * average(func(f float64) float64 {
			d := side.chance(f) - rarer
			return d * d
		}, m, v, feature{0, 1})
	}
	return trials * p, variance
}

func binomialCDF(l binaryLink, y, trials, m, v float64) float64 {
	y = math.Floor(y)
	switch {
	case y < 0:
		return 0
	case y >= trials:
		return 1
	case trials == 1:
		return mirror(l).meanChance(-m, v)
	}
	// At most y successes means that the (y+1)th smallest uniform is above the chance.
	a, b := y+1, trials-y
	p := a / (a + b)
	sd := math.Sqrt(p * (1 - p) / (a + b + 1))
	bend := feature{l.inverse(p), (l.inverse(p+sd/2) - l.inverse(p-sd/2))}
	return average(func(f float64) float64 { return betaCDF(b, a, mirror(l).chance(-f)) }, m, v, bend)
}

// binomialGuess is near the p quantile of the number of successes.
func binomialGuess(l binaryLink, p, trials, m, v float64) float64 {
	mean := trials * l.chance(m)
	z := normalQuantile(p)
	latent := trials*l.chance(m+z*math.Sqrt(v)) - mean
	return min(mean+math.Copysign(math.Sqrt(latent*latent+z*z*mean*mirror(l).chance(-m)), z), trials)
}

func drawBinomial(rng *rand.Rand, trials, chance float64) float64 {
	if trials == 0 || chance == 0 || chance == 1 {
		return trials * chance
	}
	return distuv.Binomial{N: trials, P: chance, Src: rng}.Rand()
}
