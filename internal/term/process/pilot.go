package process

import (
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/warp"
)

const (
	pilotRatio      = 2.5 // between the rows of one pilot and the next
	fewestPilotRows = 250 // that the first pilot may have, however wide they are
)

// pilot is the exact regression problem on which starts are tried: the fit's own rows, or their
// stand-ins under another likelihood.
type pilot struct {
	*search
	unwarped *rows.Block
	data     *rows.Block // those rows under the warps
	warps    warp.Set    // that draw in strays
	bare     setting     // without a kernel
	domain   kernel.Domain
	repeats  bool // enough rows repeat to mislead a learned scale; data has each once

	long bool // data holds the latest rows: see long.go

	time      axis
	symmetric []warp.Input // the warps that would remove the inputs' skewness, or nil
}

// sizes returns the rows of each pilot, rising to all that there are.
func (p pilot) sizes() []int {
	var sizes []int
	first := float64(max(p.pilotRows(firstPilot), fewestPilotRows))
	for n := float64(p.data.Len()); ; n /= pilotRatio {
		sizes = append(sizes, int(n))
		if n <= first {
			slices.Reverse(sizes)
			return sizes
		}
	}
}

// run fits more and more rows. It searches afresh from blank until it finds a clear signal, and
// from then on only follows it.
func (p pilot) run(blank setting) (best optimum, err error) {
	const clearGain = 0.05 // nats a row
	found := false
	for i, n := range p.sizes() {
		if i > 0 && !p.worthFitting(n, found) {
			if len(best.learned) < len(blank.learned) { // more rows may want what was screened out
				best.setting = withAllInputs(best.setting)
			}
			break
		}
		data := p.data.Slice(0, n)
		on := newRegression(data)
		e := effort{stage: fmt.Sprintf("start on %d rows", n), rows: n, tolerance: 0.1, iterations: min(p.iterations(40), 40)}
		if found || n > p.pilotRows(largestPilot) {
			e.tolerance = 2e-3 * float64(n)
			best, err = p.maximize(on, withAllInputs(best.setting), e)
		} else {
			best, err = p.explore(on, blank, e)
		}
		if err != nil {
			return best, err
		}
		found = best.bound-noiseEvidence(data, blank) > best.chanceGain()+clearGain*float64(n)
	}
	return best, nil
}

// worthFitting reports whether a pilot on n rows would pay, given whether a smaller one found a signal.
func (p pilot) worthFitting(n int, found bool) bool {
	isTheFit := p.gaussian() && p.size == 0 && n == p.data.Len()
	return n <= p.pilotRows(largestPilot) && (!found || !isTheFit && n <= p.pilotRows(usualPilot)*5/4)
}

// noiseEvidence is that of the rows as Gaussian noise about the constant of h, of the best size
// unless h fixes it.
func noiseEvidence(data *rows.Block, h setting) float64 {
	weight, squares := 0.0, 0.0
	for i, y := range data.Y {
		w := at(data.Weight, i, 1)
		weight, squares = weight+w, squares+w*math.Pow(y-at(data.Offset, i, 0)-h.mean, 2)
	}
	variance := noiseVariance(h.site)
	if h.site.NumFree() > 0 {
		variance = max(squares/weight, 1e-300)
	}
	return -(weight*math.Log(2*math.Pi*variance) + squares/variance) / 2
}

// explore searches from long length-scales and from the best of some shorter ones, and then gives the
// inputs that were dropped on the way another chance.
func (p pilot) explore(on solver, blank setting, e effort) (best optimum, err error) {
	if best, err = p.better(on, best, blank, e); err != nil {
		return best, err
	}
	if blank.lengthscales() != nil {
		short, highest := blank, math.Inf(-1)
		for _, factor := range []float64{0.3, 0.1, 0.03, 0.01} {
			p.evaluations++
			start := blank.shift(kernel.Lengthscale, factor)
			bound, err := on.solve(p.ctx, start)
			if err != nil {
				return best, err
			}
			if bound > highest {
				short, highest = start, bound
			}
		}
		if best, err = p.better(on, best, short, e); err != nil {
			return best, err
		}
	}
	if best.function == nil {
		return best, errStart
	}
	for range 3 {
		start, before := shortened(best.setting), best
		if slices.Equal(start.kernel.Values(), best.kernel.Values()) {
			break
		}
		best, err = p.better(on, best, start, e)
		if err != nil || !best.beats(before, 1) {
			break
		}
	}
	return best, err
}
