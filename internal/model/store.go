package model

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/term"
	"github.com/vgauss/vgauss/site"
)

// Store implements [posterior.Conditional]. Nothing is stored for a row.
func (p *Conditional) Store(b *modelfile.Bundle, isMode bool) {
	if p.cutSpread.Rows > 0 {
		b.PutMatrix("cut_spread", p.cutSpread)
	}
	if !isMode {
		p.q.Store(b)
		return
	}
	b.PutValue("report", p.report)
	if p.policy != "" {
		again := resampling{p.policy, p.optimized, p.Model.Prior}
		if p.PriorSite != nil {
			again.Prior = p.Prior()
		}
		b.PutValue("resampling", again)
	}
	p.skews.store(b.Sub("skews"))
	p.robust.store(b.Sub("intervals"))
	if p.Joint != nil {
		p.Joint.Store(b.Sub("prior"))
	}
	p.Others.Store(b.Sub("further_prior"))
	p.q.Store(b.Sub("mode"))
}

// Restorer reads a model with the given layout.
func Restorer(layout *formula.Layout) posterior.Restorer {
	return func(b *modelfile.Bundle, mode posterior.Conditional) posterior.Conditional {
		own := b
		if mode == nil {
			own = b.Sub("mode")
		}
		q, err := solve.Restore(own)
		if err != nil || !b.Require(layout.ToUser != nil && q.Site != nil && len(q.Priors) > 0, "it lacks its columns, its likelihood or its prior") {
			return nil
		}
		var m *model
		var again resampling
		if b.Has("resampling") {
			b.Value("resampling", &again)
		}
		if mode == nil {
			m = newModel(term.Model{
				Layout: layout, Likelihood: q.Site, Prior: again.Prior,
				Joint: term.RestoreJoint(b.Sub("prior"), layout), Others: term.RestoreFurther(b.Sub("further_prior"), layout),
			}, nil)
			m.robust = restoreRobustness(b.Sub("intervals"), len(q.Mean))
		} else {
			m = mode.(*Conditional).model
		}
		if q.Theta == nil {
			migrateGroupScales(q, layout)
		}
		if !b.Require(m.suits(q), "its coefficients or priors do not match its columns") {
			return nil
		}
		p := m.conditional(q)
		if mode == nil {
			b.Value("report", &p.report)
			p.policy, p.optimized, p.skews = again.Correct, again.Optimized, restoreSkews(b.Sub("skews"))
		}
		if b.Has("cut_spread") {
			p.cutSpread = b.Matrix("cut_spread", modelfile.Any, len(q.Mean)+len(cutsOf(q.Site)))
		}
		return p
	}
}

// migrateGroupScales reads format 1, in which each group effect has a normal site of its own after the first prior.
func migrateGroupScales(q *solve.Posterior, layout *formula.Layout) {
	for _, g := range layout.Groupings {
		var theta []float64
		for len(theta) < len(g.Effects) && len(q.Priors) > 1 {
			theta, q.Priors = append(theta, math.Log(term.ScaleOf(q.Priors[1].Site).Value)), slices.Delete(q.Priors, 1, 2)
		}
		q.Theta = append(q.Theta, theta)
	}
}

// suits reports whether a stored posterior is safe to use with the model.
func (m *model) suits(q *solve.Posterior) bool {
	const largest = 300 // the exponential of a hyperparameter must be finite
	traits, outputs, scales := q.Site.Traits(), site.Predictors(q.Site), len(q.Priors[0].Scales)
	if latents := site.Latents(q.Site); m.Split == nil && latents > outputs || m.Split != nil && m.Split.Predictors != latents {
		return false
	}
	valid := len(q.Mean) == m.Columns*outputs && (traits.Target < site.Ordered || traits.Classes == len(m.Classes)) &&
		(!q.Priors[0].Separate && scales == 0 || scales == outputs*(len(m.Fixed)+m.Features-term.FirstOrdinary(q.Priors))) &&
		len(q.Theta) == len(m.gaussians)
	for k := 0; valid && k < len(q.Theta); k++ {
		valid = len(q.Theta[k]) == len(m.gaussians[k].Parameters()) &&
			!slices.ContainsFunc(q.Theta[k], func(x float64) bool { return !(math.Abs(x) < largest) })
	}
	for _, prior := range q.Priors {
		valid = valid && !slices.ContainsFunc(prior.Coefficients, func(j int) bool { return j >= m.Columns })
	}
	return valid
}
