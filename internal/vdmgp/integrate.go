package vdmgp

import (
	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/posterior"
)

// integrate returns the mixture over the amplitude and the noise about best, whose conditional is mode. Each node has
// its own q(v), and shares q(W) and the inducing points.
func (s *search) integrate(o *objective, best *state, mode *Conditional) (*posterior.Posterior, error) {
	if s.Control.Optimize {
		return posterior.New(mode, nil, nil), nil
	}
	parameters, first := s.parameters(best.model, o.weight, effort{}), best.size()-1-best.site.NumFree()
	entries := float64(len(best.function.Form.Data))
	solve := 1e6 + o.weight*(entries*float64(10+best.dimensions())+cost.Fetch*float64(len(best.mean.Data)))
	// A node predicts a row as slowly as it fits one, so that its cost is counted for a thousand rows more.
	plan := hyper.Afford(len(parameters)-first, o.weight, solve, cost.Estimate{Work: solve * (1 + 1000/o.weight), Bytes: 8 * entries})
	plan.MostSolves = max(plan.MostSolves, len(parameters)-first) // the curvature is known only by differences
	plan.Readouts = append(hyper.SiteReadouts(best.site, first+1, s.Units.TargetScale),
		hyper.Readout{Name: "kernel.amplitude", Transform: hyper.Exponential, First: first, Unit: s.Units.TargetScale})
	f := &surface{search: s, of: o, shape: best.model, anchor: best.function, tolerance: hyper.NodeTolerance}
	distribution, nodes, err := hyper.Integrate(s.ctx, f, parameters, best.mode, plan)
	if err != nil {
		return nil, err
	}
	var components []posterior.Component
	for _, node := range nodes {
		at, err := o.evaluate(s.ctx, best.at(node.Theta), best.function, hyper.NodeTolerance, nil)
		if err != nil {
			return nil, err
		}
		if at.function == nil {
			at = best
		}
		components = append(components, posterior.Component{
			Weight: node.Weight, Conditional: mode.node(at.logAmplitude, at.site, at.function.Weights, at.function.Form),
		})
	}
	return posterior.New(mode, distribution, components), nil
}
