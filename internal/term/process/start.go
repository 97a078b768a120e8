package process

import (
	"cmp"
	"fmt"
	"math"

	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

// findStart returns hyperparameters from which a climb on all rows is short.
func (s *search) findStart() (setting, error) {
	start := setting{fitMean: s.Units.Standardized && outputs(s.Site) == 1}
	if start.site, start.mean = startSite(s.Site, s.sample); !start.fitMean {
		start.mean = 0
	}
	p := s.newPilot(start)
	k, err := kernel.Parse(cmp.Or(s.Kernel, "se"), p.domain)
	if err != nil {
		return start, err
	}
	if s.blank = start.withKernel(k); s.blank.learned == nil {
		return s.blank, nil
	} else if outputs(s.Site) > 1 {
		return s.startClasses()
	}
	best, err := p.run(p.withPeriods(p.bare.withKernel(k)))
	if err == nil && s.Kernel == "" {
		best, err = p.weighSeries(best)
	}
	if err == nil && s.Kernel == "" {
		best, err = p.weighLevels(best)
	}
	if err != nil {
		return start, err
	}
	if s.gaussian() {
		best.site = p.guardScale(best.site, best)
		start = best.setting
	} else {
		start = p.handOver(best, start)
	}
	if s.Site.Traits().Target == site.Binary {
		start, s.blank = start.capped(50), s.blank.capped(50)
	}
	if scale, ok := s.blank.site.Parameter("scale"); ok { // any floor holds for later starts too
		guarded, _ := start.site.Parameter("scale")
		scale.Lower = guarded.Lower
		s.blank.site = s.blank.site.With(scale)
	}
	return start, nil
}

// startClasses starts a softmax, for which no regression stands in, by a sparse fit to a sample
// with the inducing inputs held still.
func (s *search) startClasses() (setting, error) {
	s.blank = s.blank.capped(10) // the iterations of each solve grow with the amplitude
	n := min(s.sample.Len(), pilotRows)
	e := effort{stage: fmt.Sprintf("start on %d rows", n), tolerance: 2e-3 * float64(n), iterations: min(s.iterations(20), 20)}
	best, err := s.climb(s.sparseSolver(rows.NewLocal(s.sample.Slice(0, n))), s.withInducing(s.blank), e)
	return best.setting, err
}

// capped returns h with no amplitude free to exceed its typical size by more than a factor. Separated
// classes would raise it far past where probabilities saturate.
func (h setting) capped(factor float64) setting {
	h.kernel, h.generous = h.kernel.With(h.kernel.Values()), nil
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
		if p.bare.site, p.bare.mean = startSite(noise, p.data); !start.fitMean {
			p.bare.mean = 0
		}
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
	from := reseeded(best.setting).editKernel(func(q kernel.Parameter) float64 {
		if q.Role == kernel.Amplitude {
			return max(q.Value, q.Typical-2)
		}
		return q.Value
	})
	start.kernel, start.learned, start.generous, start.site = from.kernel, from.learned, from.generous, p.guardScale(start.site, best)
	if start.site.Traits().Scaled {
		start.mean = from.mean
	}
	return start
}
