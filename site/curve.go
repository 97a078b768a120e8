package site

import (
	"math"
	"sync"
)

// curves holds interpolants of costly functions of s/width alone, such as a
// quantile of noise plus a Gaussian. A piece is built when first needed, and is
// a pure function of its key, so results do not depend on the order of calls.
type curves struct {
	mutex  sync.RWMutex
	pieces map[pieceKey]*[pieceTerms]float64
}

type pieceKey struct {
	label float64 // names the function
	piece int     // covers half a doubling of the ratio
}

const (
	pieceTerms = 12
	maxPieces  = 1 << 12
)

// at interpolates exact at ratio, which is first limited to [1e-10, 1e100].
func (c *curves) at(label, ratio float64, exact func(ratio float64) float64) float64 {
	x := 2 / math.Ln2 * math.Log(min(max(ratio, 1e-10), 1e100))
	start := math.Floor(x)
	key := pieceKey{label, int(start)}
	c.mutex.RLock()
	series := c.pieces[key]
	c.mutex.RUnlock()
	if series == nil {
		series = chebyshev(func(t float64) float64 { return exact(math.Exp2((start + (t+1)/2) / 2)) })
		c.mutex.Lock()
		if c.pieces == nil || len(c.pieces) >= maxPieces {
			c.pieces = map[pieceKey]*[pieceTerms]float64{}
		}
		c.pieces[key] = series
		c.mutex.Unlock()
	}
	t, b1, b2 := 2*(x-start)-1, 0.0, 0.0
	for k := pieceTerms - 1; k > 0; k-- {
		b1, b2 = series[k]-b2+2*t*b1, b1
	}
	return series[0]/2 + t*b1 - b2
}

// chebyshev interpolates f on [−1, 1]; the first coefficient is doubled.
func chebyshev(f func(float64) float64) *[pieceTerms]float64 {
	var series [pieceTerms]float64
	for j := range pieceTerms {
		angle := math.Pi * (float64(j) + 0.5) / pieceTerms
		value := 2 * f(math.Cos(angle)) / pieceTerms
		for k := range series {
			series[k] += value * math.Cos(float64(k)*angle)
		}
	}
	return &series
}

// quantile is that of y when f is N(0, v), for noise of about the given width.
func (c *curves) quantile(d observable, width, p, v float64) float64 {
	return c.invert(func(y, v float64) float64 { return d.cdf(y, 1, 0, v) }, width, p, v)
}

func (c *curves) invert(cdf func(x, v float64) float64, width, p, v float64) float64 {
	return c.at(p, math.Sqrt(v)/width, func(ratio float64) float64 {
		s := ratio * width
		return solveCDF(func(x float64) float64 { return cdf(x, s*s) }, p, normalQuantile(p)*(width+s), width+s)
	})
}
