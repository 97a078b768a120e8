package process

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
)

// hasSignal reports whether best is clearly better than a constant function. That decides a note, and nothing else.
func (s *search) hasSignal(best optimum) (bool, error) {
	const decisive = 2 // nats
	if !best.converged || !slices.ContainsFunc(best.kernel.Parameters, func(p kernel.Parameter) bool { return p.Role == kernel.Amplitude && !p.Fixed }) {
		return true, nil
	}
	const nothing = -100 // the logarithm of an amplitude
	values := best.kernel.Values()
	for i, p := range best.kernel.Parameters {
		if p.Role == kernel.Amplitude && !p.Fixed {
			values[i] = nothing
		}
	}
	flat := best.withKernel(best.kernel.With(values)).startedOn(s.Site, s.sample)
	if s.gaussian() && s.size == 0 && !best.kernel.PinsAmplitude() && best.bound-noiseEvidence(s.sample, flat) > best.chanceGain()+decisive {
		return true, nil // no search can do better than that closed form
	}
	// With no amplitude left, one inducing input is as good as all.
	flat.near = nil
	flat.inducing, flat.learned = rows.AsDense(s.sample.X).View(0, 0, 1, len(s.Units.Columns)), nil
	constant, err := s.maximize(s.sparseSolver(s.source), flat, effort{stage: "noise alone", tolerance: 0.01, iterations: 50})
	return best.bound-constant.bound > best.chanceGain()+decisive, err
}

// chanceGain is about the evidence that the length-scales would gain on noise, in nats: the cost of naming the
// inputs in use, and one for the value of each after the first, as Akaike has it.
func (h setting) chanceGain() float64 {
	places, used := h.lengthscales(), 0.0
	for _, k := range places {
		if h.logRatio(k) < math.Log(3) {
			used++
		}
	}
	return combin.LogGeneralizedBinomial(float64(len(places)), used) + max(used-1, 0)
}
