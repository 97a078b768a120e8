package process

import (
	"cmp"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// integrate returns the posterior of the hyperparameters about their mode, and the fits to mix.
func (s *search) integrate(best optimum) (*hyper.Distribution, []posterior.Component, error) {
	if s.Optimize {
		return nil, nil, nil
	}
	on := s.solverFor(best.setting)
	on.resume(best.function)
	if best.mode.Information.Rows == 0 { // the search moved the inducing inputs too, and had no use for it
		var err error
		if best, err = s.maximize(on, best.setting, effort{tolerance: hyper.NodeTolerance}); err != nil {
			return nil, nil, err
		}
	}
	for k := range best.learned {
		// The less the rows tell of a length-scale, the less the fit changes with it.
		if i := best.learned[k]; best.kernel.Parameters[i].Role == kernel.Lengthscale {
			best.parameters[k].Influence = min(1, math.Exp(best.kernel.Parameters[i].Typical-best.kernel.Parameters[i].Value)*10)
		}
	}
	shape := s.shapeOf(best.setting)
	plan := hyper.Afford(len(best.parameters), float64(shape.rows), shape.evaluation().Work, shape.node())
	plan.Readouts = s.readouts(best.setting)
	o := &objective{search: s, on: on, layout: layout{start: best.setting}}
	distribution, nodes, err := hyper.Integrate(s.ctx, o, best.parameters, best.mode, plan)
	if err != nil {
		return nil, nil, err
	}
	var components []posterior.Component
	for c, node := range nodes {
		at, err := o.fitNode(best, node.Theta, distribution.Nodes[c])
		if err != nil {
			return nil, nil, err
		}
		components = append(components, posterior.Component{Weight: node.Weight, Conditional: s.conditional(at)})
	}
	return distribution, components, nil
}

// fitNode returns the fit at theta, which has the standard normal scores x. There a normal posterior would have
// fallen by ‖x‖²/2. Where the true one has fallen much further, as beside a curved ridge, the node is drawn towards
// the mode until it has not.
func (o *objective) fitNode(best optimum, theta, x []float64) (optimum, error) {
	const roughly, mostTries = 0.1, 4
	allowed, shift := 2+simd.Dot(x, x), make([]float64, len(theta))
	simd.Sub(shift, theta, best.mode.Theta)
	o.inner.options.Tolerance = roughly
	for range mostTries {
		o.evaluations++
		o.on.resume(best.function)
		at := optimum{setting: o.layout.setting(theta)}
		bound, err := o.on.solve(o.ctx, at.setting)
		if err != nil {
			return at, err
		}
		fall := best.mode.Score - bound - at.lengthscalePrior().logDensity
		for i, p := range best.parameters {
			if p.Prior != nil {
				logDensity, _ := p.Prior(theta[i])
				fall -= logDensity
			}
		}
		if fall <= allowed {
			return o.nodeAt(at)
		}
		simd.Scale(shift, max(0.3, 0.8*math.Sqrt(allowed/fall)), shift)
		simd.Add(theta, best.mode.Theta, shift)
	}
	return o.nodeAt(best)
}

// nodeAt returns the fit by the chosen method at the setting last solved for, or at that of a fit given.
func (o *objective) nodeAt(at optimum) (_ optimum, err error) {
	r, isRegression := o.on.(*regression)
	switch {
	case isRegression: // its sites are known, and the rest follows from them
		at.function = regressionNode(at.setting, r.data)
	case at.function == nil:
		at.function = o.on.keep(o.ctx)
	}
	if !o.gaussian() && o.Method.Rule != o.inner.options.Method.Rule {
		searching := o.inner.options
		at, err = o.settleOn(o.on, at)
		o.inner.options = searching
	}
	if e, ok := at.function.(*exact); ok {
		at.function = e.sitesOnly()
	}
	return at, cmp.Or(err, at.function.prepare(o.ctx))
}

// readouts names what is learned, as the report does.
func (s *search) readouts(h setting) []hyper.Readout {
	readouts := hyper.SiteReadouts(h.site, len(h.learned), s.Units.TargetScale)
	if cuts := h.site.Parameters(); h.site.Traits().Target == site.Ordered && h.site.NumFree() == len(cuts)-1 && !cuts[0].Learned {
		for k, cut := range cuts[1:] {
			readouts = append(readouts, hyper.Readout{
				Name: "likelihood." + cut.Name, Transform: hyper.Cumulative, First: len(h.learned),
				Centre: cuts[0].Value, Unit: 1, Left: slices.Repeat([]float64{1}, k+1),
			})
		}
	}
	if h.fitMean {
		readouts = append(readouts, hyper.Readout{
			Name: "mean", Transform: hyper.Identity, First: layout{start: h}.size() - 1, Centre: s.Units.TargetCentre, Unit: s.Units.TargetScale,
		})
	}
	for k, i := range h.learned {
		p := h.kernel.Parameters[i]
		readouts = append(readouts, hyper.Readout{Name: p.Name, Transform: hyper.Exponential, First: k, Unit: p.Unit})
	}
	return readouts
}
