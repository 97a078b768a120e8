package vdmgp

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/site"
)

// Store adds the posterior to a bundle. Nothing in it grows with the rows.
func (p *Conditional) Store(b *modelfile.Bundle, _ bool) {
	b.PutValue("site", site.Stored{Site: p.model.site})
	b.PutValue("log_amplitude", p.model.logAmplitude)
	b.PutFloats("weights", p.Weights)
	b.PutMatrix("form", p.Form)
	if p.sharesProjection {
		return
	}
	b.PutValue("description", p.description)
	b.PutFloats("column_centre", p.columns.centre)
	b.PutFloats("column_scale", p.columns.scale)
	b.PutMatrix("projection_mean", p.model.mean)
	b.PutMatrix("projection_log_variance", p.model.logVariance)
	b.PutMatrix("inducing", p.model.inducing)
	b.PutMatrix("frame", p.frame)
	if p.Diagonal {
		axes := make([]int32, len(p.model.axes))
		for k, j := range p.model.axes {
			axes[k] = int32(j)
		}
		b.PutInts("axes", axes)
	}
}

// Restorer reads a model for rows of d columns.
func Restorer(d int) posterior.Restorer {
	return func(b *modelfile.Bundle, mode posterior.Conditional) posterior.Conditional {
		if shared, ok := mode.(*Conditional); ok && !b.Has("description") {
			return shared.restoreNode(b)
		}
		p, _ := Restore(b, d)
		return p
	}
}

func (p *Conditional) restoreNode(b *modelfile.Bundle) *Conditional {
	var stored site.Stored
	var logAmplitude float64
	b.Value("site", &stored)
	b.Value("log_amplitude", &logAmplitude)
	weights, form := b.Floats("weights", len(p.Weights)), b.Matrix("form", len(p.Weights), len(p.Weights))
	b.Require(stored.Site != nil && finite(weights, form.Data, []float64{math.Exp(2 * logAmplitude)}), "a node is not one that a fit gives")
	return p.node(logAmplitude, stored.Site, weights, form)
}

func finite(lists ...[]float64) bool {
	return !slices.ContainsFunc(slices.Concat(lists...), func(v float64) bool { return math.IsNaN(v - v) })
}

// Restore reads what Store wrote, for rows of d columns.
func Restore(b *modelfile.Bundle, d int) (*Conditional, error) {
	p, m := new(Conditional), new(model)
	var stored site.Stored
	b.Value("description", &p.description)
	b.Value("site", &stored)
	b.Value("log_amplitude", &m.logAmplitude)
	k, width := len(p.Roles), d
	if p.Diagonal {
		width, m.axes = 1, []int{}
		for _, j := range b.Ints("axes", k, d) {
			m.axes = append(m.axes, int(j))
		}
	}
	centre, scale, weights := b.Floats("column_centre", d), b.Floats("column_scale", d), b.Floats("weights", modelfile.Any)
	m.mean, m.logVariance = b.Matrix("projection_mean", k, width), b.Matrix("projection_log_variance", k, width)
	m.inducing, m.site = b.Matrix("inducing", len(weights), k), stored.Site
	form := b.Matrix("form", len(weights), len(weights))
	p.frame = b.Matrix("frame", k, k)
	o := Options{Site: m.site, Dimensions: k, Inducing: len(weights), PointEstimate: p.PointEstimate}
	sound := finite(centre, scale, weights, form.Data, p.frame.Data, m.mean.Data, m.logVariance.Data, m.inducing.Data, []float64{math.Exp(2 * m.logAmplitude)})
	if !b.Require(sound && m.site != nil && len(p.Units.Columns) == d && len(weights) > 0 && o.check(1, d) == nil, "its projection is not one that a fit gives") {
		return nil, b.Err()
	}
	p.model, p.columns = m, newColumns(centre, scale)
	p.function = &function{m.geometry(p.columns, p.PointEstimate), math.Exp(m.logAmplitude), weights, form}
	return p, nil
}
