package posterior

import (
	"context"
	"math"
	"math/rand/v2"
	"strconv"
	"sync"

	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/modelfile"
)

// Posterior is a fitted model. It never changes, and is safe for concurrent use.
type Posterior struct {
	// Mode is the fit at the most probable hyperparameters. The evidence and the report are its.
	Mode Conditional
	// Hyperparameters is their posterior. It is nil if none was learned, or if they were only optimised.
	Hyperparameters *hyper.Distribution
	// Correction is nil unless the mixture and the hyperparameters were matched to draws from the exact posterior.
	Correction *Correction

	nodes      []Component // nil if the mode is the whole mixture
	components []Component
	centre     *Posterior // see [Posterior.SetCorrection]
	weights    []float64
	predictors sync.Pool
}

// Component is one part of the mixture.
type Component struct {
	Weight float64
	Conditional
}

// New returns the mixture of the nodes, which are in the distribution's order, or the mode alone if there are none.
func New(mode Conditional, hyperparameters *hyper.Distribution, nodes []Component) *Posterior {
	p := &Posterior{Mode: mode, Hyperparameters: hyperparameters, nodes: nodes, components: nodes}
	if nodes == nil {
		p.components = []Component{{1, mode}}
	}
	for _, c := range p.components {
		p.weights = append(p.weights, c.Weight)
	}
	p.predictors.New = func() any { return p.NewPredictor() }
	return p
}

// Components returns the mixture, which the caller must not change. Whatever uses one component uses them all.
func (p *Posterior) Components() []Component { return p.components }

// DrawComponent returns the index of a component, drawn by its weight.
func (p *Posterior) DrawComponent(random *rand.Rand) (c int) {
	for u := random.Float64(); c < len(p.weights)-1 && u >= p.weights[c]; c++ {
		u -= p.weights[c]
	}
	return c
}

// DrawHyperparameters fills dst with a draw of each readout of the hyperparameters, given the component drawn.
func (p *Posterior) DrawHyperparameters(dst []float64, component int, random *rand.Rand) {
	if p.Hyperparameters != nil {
		p.Hyperparameters.Draw(dst, p.weights, component, random)
	}
}

// Update returns the posterior given more rows. The hyperparameters keep their distribution, unless it was corrected.
func (p *Posterior) Update(ctx context.Context, more Addition) (*Posterior, error) {
	if r, ok := p.Mode.(Resampler); ok && p.Correction != nil {
		return r.Resample(ctx, more)
	}
	mode, err := p.Mode.Update(ctx, more)
	if err != nil {
		return nil, err
	}
	more.Mode = mode
	var nodes []Component
	for _, node := range p.nodes {
		if node.Conditional, err = node.Update(ctx, more); err != nil {
			return nil, err
		}
		nodes = append(nodes, node)
	}
	return New(mode, p.Hyperparameters, nodes), nil
}

// Store writes the posterior.
func (p *Posterior) Store(b *modelfile.Bundle) {
	p.Mode.Store(b, true)
	for i, node := range p.nodes {
		node.Store(b.Sub("node"+strconv.Itoa(i)), false)
	}
	if p.nodes != nil {
		b.PutValue("node_weights", p.weights)
	}
	if p.Hyperparameters != nil {
		b.PutValue("hyperparameters", p.Hyperparameters)
	}
	if p.Correction != nil {
		b.PutValue("correction", p.Correction)
		p.centre.Mode.Store(b.Sub("centre"), false)
	}
}

// Restorer reads what [Conditional.Store] wrote. The mode is nil while the mode itself is read. A failure is left in b.
type Restorer func(b *modelfile.Bundle, mode Conditional) Conditional

// Restore reads what Store wrote.
func Restore(b *modelfile.Bundle, restore Restorer) (*Posterior, error) {
	mode := restore(b, nil)
	var weights []float64
	if b.Has("node_weights") {
		b.Value("node_weights", &weights)
	}
	var nodes []Component
	total := 0.0
	for i := 0; i < len(weights) && b.Err() == nil; i++ {
		node := Component{weights[i], restore(b.Sub("node"+strconv.Itoa(i)), mode)}
		b.Require(b.Err() != nil || node.Weight > 0 && node.Site().Traits() == mode.Site().Traits(), "its components do not match")
		nodes, total = append(nodes, node), total+node.Weight
	}
	b.Require(nodes == nil || math.Abs(total-1) < 1e-9, "the weights of its components do not add up to 1")
	var hyperparameters *hyper.Distribution
	if b.Has("hyperparameters") {
		b.Value("hyperparameters", &hyperparameters)
		b.Require(hyperparameters != nil && hyperparameters.Valid(len(nodes)), "the posterior of its hyperparameters is damaged")
	}
	var correction Correction
	var centre Conditional
	if b.Has("correction") && b.Err() == nil {
		b.Value("correction", &correction)
		centre = restore(b.Sub("centre"), mode)
		b.Require(b.Err() != nil || centre.Site().Traits() == mode.Site().Traits(), "its components do not match")
	}
	if b.Err() != nil {
		return nil, b.Err()
	}
	p := New(mode, hyperparameters, nodes)
	if centre != nil {
		p.SetCorrection(&correction, centre)
	}
	return p, nil
}
