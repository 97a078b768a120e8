package linear

import (
	"context"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/vgauss/vgauss/covar"
	"github.com/vgauss/vgauss/infer"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/fit"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/rows"
	"github.com/vgauss/vgauss/site"
)

// Posterior is a fitted linear model. It is safe for concurrent use.
type Posterior struct {
	layout    *formula.Layout
	form      covar.Form       // the caller's own, if any
	mode      *infer.Posterior // at the reported hyperparameters
	nodes     []node           // the mixture over uncertain scales; nil if there are none
	cutSpread dense.Matrix     // see measureCuts
	report    fit.Report

	components []fit.Component
	table      func() *coefficientTable
}

// node is the posterior at one setting of the uncertain scales.
type node struct {
	weight float64
	*infer.Posterior
}

func (p *Posterior) mixture() []node {
	if p.nodes == nil {
		return []node{{1, p.mode}}
	}
	return p.nodes
}

// ready prepares a posterior for use.
func (p *Posterior) ready() *Posterior {
	for _, n := range p.mixture() {
		p.components = append(p.components, fit.Component{Weight: n.weight, Site: n.Site, Function: newFunction(n.Posterior, p.layout)})
	}
	p.table = sync.OnceValue(p.newTable)
	return p
}

// Report returns what the fit says of itself. The evidence is in the solver's units.
func (p *Posterior) Report() fit.Report {
	r := p.report
	r.Notes, r.Hyperparameters = slices.Clone(r.Notes), slices.Clone(r.Hyperparameters)
	return r
}

// Site returns the likelihood at the reported parameters, which is the one that goes with
// [Posterior.Cavities]. Those of the components differ from it if its scale is integrated over.
func (p *Posterior) Site() site.Site { return p.mode.Site }

// Prior names the prior of the ordinary coefficients, with the parameters that were not learned.
func (p *Posterior) Prior() string {
	switch prior := p.mode.Priors[0]; {
	case prior.Site == nil:
		return "flat"
	case prior.Separate:
		return "ard"
	case prior.Site.Name() == "gaussian":
		return "normal" + prior.Site.String()[len("gaussian"):]
	default:
		return prior.Site.String()
	}
}

// Components returns the posterior over the latent function, which the caller must not change.
func (p *Posterior) Components() []fit.Component { return p.components }

// Cavities fills in the leave-one-out marginals of f, offset included, for a block of training rows.
func (p *Posterior) Cavities(ctx context.Context, b *rows.Block, mean, variance []float64) error {
	if _, d := b.X.Dims(); d != p.layout.Columns {
		return fit.ErrNoCavity
	}
	return p.mode.Cavities(ctx, b, mean, variance)
}

// Store writes the posterior, but not its layout. Nothing is stored for a row.
func (p *Posterior) Store(b *modelfile.Bundle) {
	weights := []float64{}
	for i, n := range p.nodes {
		weights = append(weights, n.weight)
		n.Store(b.Sub("node" + strconv.Itoa(i)))
	}
	b.PutValue("report", p.report)
	b.PutValue("weights", weights)
	if p.cutSpread.Rows > 0 {
		b.PutMatrix("cut_spread", p.cutSpread)
	}
	p.mode.Store(b.Sub("mode"))
}

// Restore reads what Store wrote for a model with the given layout.
func Restore(b *modelfile.Bundle, layout *formula.Layout) (*Posterior, error) {
	p := &Posterior{layout: layout}
	b.Require(layout.ToUser != nil, "its columns are not those of a linear model")
	var weights []float64
	b.Value("report", &p.report)
	b.Value("weights", &weights)
	p.mode = restoreNode(b.Sub("mode"), layout)
	total := 0.0
	for i, weight := range weights {
		n := node{weight, restoreNode(b.Sub("node"+strconv.Itoa(i)), layout)}
		if b.Err() != nil || !b.Require(weight > 0 && n.Site.Traits() == p.mode.Site.Traits(), "its components do not match") {
			break
		}
		p.nodes, total = append(p.nodes, n), total+weight
	}
	if b.Require(len(weights) == 0 || math.Abs(total-1) < 1e-9, "the weights of its components do not add up to 1") && b.Has("cut_spread") {
		p.cutSpread = b.Matrix("cut_spread", modelfile.Any, len(p.mode.Mean)+len(cutsOf(p.mode.Site)))
	}
	if b.Err() != nil {
		return nil, b.Err()
	}
	return p.ready(), nil
}

func restoreNode(b *modelfile.Bundle, l *formula.Layout) *infer.Posterior {
	p, err := infer.Restore(b)
	if err != nil || !b.Require(p.Site != nil && len(p.Priors) >= firstEffectPrior+effects(l), "it lacks its likelihood or a prior") {
		return nil
	}
	traits, outputs, scales := p.Site.Traits(), p.Function().Outputs(), len(p.Priors[0].Scales)
	b.Require(len(p.Mean) == l.Columns*outputs && (traits.Target < site.Ordered || traits.Classes == len(l.Classes)) &&
		(!p.Priors[0].Separate && scales == 0 || scales == outputs*(len(l.Fixed)+l.Features-firstOrdinary(p))),
		"its coefficients do not match its columns")
	for _, prior := range p.Priors[firstEffectPrior:] {
		b.Require(scaleOf(prior.Site).Value > 0 && !slices.ContainsFunc(prior.Coefficients, func(j int) bool { return j >= l.Columns }),
			"a prior does not match its columns")
	}
	return p
}

// effects returns the number of group effects, each of which has its own scale.
func effects(l *formula.Layout) (count int) {
	for _, g := range l.Groupings {
		count += len(g.Effects)
	}
	return count
}

// firstOrdinary returns the first column under the ordinary prior: 1 if the intercept has its own.
func firstOrdinary(p *infer.Posterior) int {
	if slices.Equal(p.Priors[len(p.Priors)-1].Coefficients, []int{0}) {
		return 1
	}
	return 0
}
