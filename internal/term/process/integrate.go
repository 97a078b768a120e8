package process

import (
	"cmp"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/site"
)

// average returns the posterior of the hyperparameters of best, which is the fit of the first structure, and the fits
// of all structures to mix. The structures share out the nodes and the work by their weights.
func (s *search) average(best optimum, structures []alternative) (*hyper.Distribution, []posterior.Component, error) {
	if s.Optimize || s.ModeOnly {
		return nil, nil, nil
	}
	total := 0.0
	for _, one := range structures {
		total += one.weight
	}
	distribution, components, err := s.integrate(best, 1/total)
	if err != nil || components == nil {
		return distribution, nil, err
	}
	own := distribution.Nodes
	for _, other := range structures[1:] {
		at, err := s.learn(other.start)
		if err != nil {
			return nil, nil, err
		}
		_, more, err := s.integrate(at, other.weight/total)
		if more == nil {
			at.function = regressionNode(at.setting, s.sample)
			more, err = []posterior.Component{{Weight: other.weight / total, Conditional: s.conditional(at)}}, cmp.Or(err, at.function.prepare(s.ctx))
		}
		if err != nil {
			return nil, nil, err
		}
		components = append(components, more...)
	}
	// A draw from another structure reports the hyperparameters of the first, independently.
	for len(distribution.Nodes) < len(components) {
		distribution.Nodes = append(distribution.Nodes, own[len(distribution.Nodes)%len(own)])
	}
	return distribution, components, nil
}

// integrate returns the posterior of the hyperparameters about their mode, and the fits that make up the given share
// of the mixture. Those are nil if the mode will do.
func (s *search) integrate(best optimum, share float64) (*hyper.Distribution, []posterior.Component, error) {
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
	plan := hyper.Afford(len(best.parameters), s.weight(), shape.evaluation().Work, shape.node())
	plan.MostNodes, plan.MostMoves = int(share*float64(plan.MostNodes)), int(share*float64(plan.MostMoves))
	plan.MostSolves = int(share * float64(plan.MostSolves))
	plan.Readouts = s.readouts(best.setting)
	o := &objective{search: s, on: on, layout: layout{start: best.setting}, kept: best}
	var components []posterior.Component
	plan.Visit = func(node hyper.Node) error {
		at, err := o.lastAsNode()
		components = append(components, posterior.Component{Weight: share * node.Weight, Conditional: s.conditional(at)})
		return err
	}
	mode := best.mode
	if !s.gaussian() && best.site.NumFree() > 0 { // their curvature comes from differences, which the search's rough gradient would spoil
		var err error
		if mode, err = hyper.Refresh(s.ctx, o, best.parameters, mode); err != nil {
			return nil, nil, err
		}
		if o.before, err = o.keptMarginals(); err != nil {
			return nil, nil, err
		}
		plan.AlwaysShifts = true
	}
	distribution, _, err := hyper.Integrate(s.ctx, o, best.parameters, mode, plan)
	return distribution, components, err
}

// lastAsNode returns the fit by the chosen method at the setting last solved for.
func (o *objective) lastAsNode() (at optimum, err error) {
	at = o.last
	if r, ok := o.on.(*regression); ok { // its sites are known, and the rest follows from them
		at.function = regressionNode(at.setting, r.data)
	} else {
		at.function = o.on.keep(o.ctx)
		defer o.on.resume(o.kept.function)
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
