package gp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/kernel"
	"github.com/vgauss/vgauss/rows"
	"github.com/vgauss/vgauss/site"
)

const (
	pilotFirst = 400  // the most rows of the first pilot fit
	pilotRows  = 1000 // where pilots end, if the fit itself is not exact regression
	pilotLimit = 2500 // the most rows of any pilot
	pilotRatio = 2.5  // between the rows of one pilot and the next
)

// pilot is the exact regression problem on which starts are tried: the fit's own rows, or their
// stand-ins under another likelihood.
type pilot struct {
	*search
	data   *rows.Block
	blank  hyper // without a kernel
	domain kernel.Domain
}

// findStart returns hyperparameters from which a climb on all rows is short.
func (s *search) findStart() (hyper, error) {
	start := hyper{fitMean: s.Units.Standardized && outputs(s.Site) == 1}
	if start.site, start.mean = startSite(s.Site, s.sample); !start.fitMean {
		start.mean = 0
	}
	p := s.newPilot(start)
	var err error
	if start.kernel, err = p.parse(cmp.Or(s.Kernel, "se")); err != nil || len(start.kernel.Free()) == 0 || outputs(s.Site) > 1 {
		return start, err
	}
	best, err := p.run(start.kernel)
	if err == nil && s.Kernel == "" {
		best, err = p.weighSeries(best)
	}
	if err != nil || s.gaussian() {
		return best.hyper, err
	}
	return s.handOver(best.hyper, start), nil
}

func (s *search) newPilot(start hyper) pilot {
	p := pilot{search: s, data: s.sample, blank: start, domain: kernel.Domain{Units: s.Units, Custom: s.Custom, Amplitude: 2}}
	if !s.Units.Standardized {
		p.domain.Spread = spreads(s.sample)
	}
	if outputs(s.Site) > 1 {
		return p
	}
	if !s.gaussian() {
		p.data = workingRows(s.sample, start.site)
		noise := site.Gaussian(1).With(site.Parameter{Name: "scale", Value: 1, Learned: true})
		if p.blank.site, p.blank.mean = startSite(noise, p.data); !start.fitMean {
			p.blank.mean = 0
		}
	}
	p.domain.Amplitude = deviationAbout(p.data, p.blank.mean)
	return p
}

func (p pilot) parse(text string) (*kernel.Kernel, error) {
	k, err := kernel.Parse(text, p.domain)
	if err != nil {
		return nil, err
	}
	return hyper{kernel: k}.editKernel(func(q kernel.Parameter) float64 {
		if q.Role == kernel.Period {
			period, _ := p.period(q.Column)
			return math.Log(period)
		}
		return q.Value
	}).kernel, nil
}

// sizes returns the rows of each pilot, rising to all that there are.
func (p pilot) sizes() []int {
	var sizes []int
	for n := float64(p.data.Len()); ; n /= pilotRatio {
		if sizes = append(sizes, int(n)); n <= tune("first", pilotFirst)*1.25 {
			slices.Reverse(sizes)
			return sizes
		}
	}
}

// run fits kernel k to more and more rows. It searches afresh until it finds a signal, and from
// then on only follows it.
func (p pilot) run(k *kernel.Kernel) (best optimum, err error) {
	blank, found := p.blank, false
	blank.kernel = k
	for i, n := range p.sizes() {
		isFit := p.gaussian() && p.size == 0 && n == p.data.Len()
		if i > 0 && (n > pilotLimit || found && (isFit || n > pilotRows*1.25)) {
			break
		}
		data := p.data.Slice(0, n)
		on := newRegression(data)
		e := effort{stage: fmt.Sprintf("start on %d rows", n), tolerance: tune("ptol", 0.1), iterations: min(p.iterations(40), 40)}
		if found {
			best, err = p.climb(on, reseeded(best.hyper), e)
		} else {
			best, err = p.explore(on, blank, e)
		}
		if err != nil {
			return best, err
		}
		found = best.bound-noiseEvidence(data, blank) > chanceGain(best.hyper)+tune("found", 0.05)*float64(n)
	}
	return best, nil
}

// noiseEvidence is that of the rows as Gaussian noise about the constant of h, of the best size
// unless h fixes it.
func noiseEvidence(data *rows.Block, h hyper) float64 {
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

// explore climbs from the two best of a range of length-scales, and then gives the inputs that
// were dropped on the way another chance.
func (p pilot) explore(on solver, blank hyper, e effort) (best optimum, err error) {
	var starts []optimum
	for _, factor := range []float64{1, 0.3, 0.1, 0.03, 0.01} {
		start := optimum{hyper: blank.shift(kernel.Lengthscale, factor)}
		p.evaluations++
		if start.score, err = on.solve(p.ctx, start.hyper); err != nil {
			return best, err
		}
		starts = append(starts, start)
	}
	slices.SortStableFunc(starts, func(a, b optimum) int { return cmp.Compare(b.score, a.score) })
	best.score = math.Inf(-1)
	for _, start := range starts[:int(tune("starts", 2))] {
		if best, err = p.challenge(on, best, start.hyper, e); err != nil {
			return best, err
		}
	}
	if best.process == nil {
		return best, errStart
	}
	for range int(tune("rounds", 3)) {
		start, before := reseeded(best.hyper), best.score
		if slices.Equal(start.kernel.Values(), best.kernel.Values()) {
			break
		}
		if best, err = p.challenge(on, best, start, e); err != nil || best.score < before+1 {
			break
		}
	}
	return best, err
}

// challenge climbs from start and returns the better of the result and best.
func (s *search) challenge(on solver, best optimum, start hyper, e effort) (optimum, error) {
	other, err := s.climb(on, start, e)
	if err == nil && other.score > best.score {
		return other, nil
	}
	if errors.Is(err, errStart) {
		err = nil
	}
	return best, err
}

// reseeded returns h with each length-scale that has run away brought back to where the bound
// feels it again.
func reseeded(h hyper) hyper {
	return h.editKernel(func(p kernel.Parameter) float64 {
		if p.Role == kernel.Lengthscale && p.Value > p.Typical+math.Log(tune("away", 10)) {
			return p.Typical + math.Log(tune("back", 3))
		}
		return p.Value
	})
}

// revive climbs again if a length-scale that has run away is wanted after all. The slope in log ℓ
// vanishes out there, but that in 1/ℓ² does not, and its ratio to the curvature is a score test.
func (s *search) revive(on solver, best optimum, e effort) (optimum, error) {
	for best.converged && best.curvature.Data != nil {
		values, promise := best.kernel.Values(), 0.0
		for k, i := range best.kernel.Free() {
			p, slope, curvature := best.kernel.Parameters[i], best.slope[k], best.curvature.At(k, k)
			if gain := slope * slope / (2 * curvature); p.Role == kernel.Lengthscale && slope < -curvature && curvature > 0 && gain > 0.5 {
				// A Newton step in 1/ℓ².
				values[i], promise = max(p.Value-math.Log1p(-2*slope/curvature)/2, min(p.Value, p.Typical)), promise+gain
			}
		}
		if promise == 0 {
			break
		}
		start, before := best.hyper, best.score
		start.kernel = start.kernel.With(values)
		var err error
		e.floor = best.bound
		if best, err = s.challenge(on, best, start, e); err != nil || best.score < before+0.5 {
			return best, err
		}
	}
	return best, nil
}

// handOver returns the start of a fit under a likelihood that is not Gaussian, from its pilot's result.
func (s *search) handOver(from, start hyper) hyper {
	start.kernel = reseeded(from).editKernel(func(p kernel.Parameter) float64 {
		if p.Role == kernel.Amplitude {
			return max(p.Value, p.Typical-2)
		}
		return p.Value
	}).kernel
	if !start.site.Traits().Scaled {
		return start
	}
	start.mean = from.mean
	if scale, ok := start.site.Parameter("scale"); ok && scale.Learned {
		scale.Value = min(max(0.6*math.Sqrt(noiseVariance(from.site)), scale.Lower), scale.Upper)
		start.site = start.site.With(scale)
	}
	return start
}
