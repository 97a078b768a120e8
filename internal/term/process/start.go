package process

import (
	"cmp"
	"fmt"
	"math"

	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

// findStart returns hyperparameters from which a search on all rows is short.
func (s *search) findStart() (setting, error) {
	start := setting{fitMean: s.Units.Standardized && outputs(s.Site) == 1}
	start = start.startedOn(s.Site, s.sample)
	p := s.newPilot(start)
	k, err := kernel.Parse(cmp.Or(s.Kernel, "se"), p.domain)
	if err != nil {
		return start, err
	}
	if start = start.withKernel(k); start.learned == nil {
		return start, nil
	} else if outputs(s.Site) > 1 {
		return s.startClasses(start)
	}
	best, err := p.run(p.withPeriods(p.bare.withKernel(k)))
	if err == nil && s.Kernel == "" && !s.Optimize {
		best, err = p.weighSeries(best)
	}
	if err == nil && s.Kernel == "" && !s.Optimize {
		best, err = p.weighLevels(best)
	}
	if err != nil {
		return start, err
	}
	if s.gaussian() {
		best.site = p.startScale(best.site, best)
		start = best.setting
	} else {
		start = p.handOver(best, start)
	}
	if s.Site.Traits().Target == site.Binary {
		start = start.capped(50)
	}
	return start, nil
}

// startedOn returns h with the likelihood s, a constant mean and the priors' units, all started from the rows of b.
func (h setting) startedOn(s site.Site, b *rows.Block) setting {
	h.site, h.mean = startSite(s, b)
	if !h.fitMean {
		h.mean = 0
	}
	h.units = units{centre: h.mean, spread: 2}
	if s.Traits().Scaled {
		h.spread = deviationAbout(b, h.mean)
	}
	return h
}

// startClasses starts a softmax, for which no regression stands in, by a sparse fit to a sample
// with the inducing inputs held still.
func (s *search) startClasses(start setting) (setting, error) {
	start = start.capped(10) // the iterations of each solve grow with the amplitude
	n := min(s.sample.Len(), s.pilotRows(usualPilot))
	e := effort{stage: fmt.Sprintf("start on %d rows", n), tolerance: 2e-3 * float64(n), iterations: min(s.iterations(20), 20)}
	best, err := s.maximize(s.sparseSolver(rows.NewLocal(s.sample.Slice(0, n))), s.withInducing(start), e)
	return best.setting, err
}

// capped returns h with no amplitude free to exceed its typical size by more than a factor. Separated
// classes would raise it far past where probabilities saturate.
func (h setting) capped(factor float64) setting {
	h.kernel = h.kernel.With(h.kernel.Values())
	for i := range h.kernel.Parameters {
		if p := &h.kernel.Parameters[i]; p.Role == kernel.Amplitude && !p.Fixed {
			p.Upper = p.Typical + math.Log(factor)
			p.Value = min(p.Value, p.Upper)
		}
	}
	return h
}

func (s *search) newPilot(start setting) pilot {
	p := pilot{search: s, data: s.sample, bare: start, domain: kernel.Domain{Units: s.Units, Custom: s.Custom, Amplitude: 2}}
	if !s.Units.Standardized {
		p.domain.Spread = spreads(s.sample)
	}
	if outputs(s.Site) > 1 {
		return p
	}
	p.data, p.repeats = distinctRows(s.sample)
	if !s.gaussian() {
		p.data = workingRows(p.data, start.site)
		noise := site.Gaussian(1).With(site.Parameter{Name: "scale", Value: 1, Learned: true})
		p.bare = p.bare.startedOn(noise, p.data)
		if s.Site.Traits().Target.Discrete() { // labels are never free of noise, however neatly they repeat
			scale, _ := p.bare.site.Parameter("scale")
			scale.Lower = scale.Value * 0.7
			p.bare.site = p.bare.site.With(scale)
		}
	}
	p.domain.Amplitude = deviationAbout(p.data, p.bare.mean)
	return p
}

// handOver returns the start of a fit under a likelihood that is not Gaussian, from its pilot's result.
func (p pilot) handOver(best optimum, start setting) setting {
	from := shortened(best.setting).editKernel(func(q kernel.Parameter) float64 {
		if q.Role == kernel.Amplitude {
			return max(q.Value, q.Typical-2)
		}
		return q.Value
	})
	start.kernel, start.learned, start.priors, start.site = from.kernel, from.learned, from.priors, p.startScale(start.site, best)
	if start.site.Traits().Scaled {
		start.mean, start.units = from.mean, from.units
	}
	return start
}
