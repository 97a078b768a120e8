package vdmgp

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/site"
)

// Store adds the posterior to a bundle. Nothing in it grows with the rows.
func (p *Posterior) Store(b *modelfile.Bundle, _ bool) {
	b.PutValue("description", p.description)
	b.PutValue("site", site.Stored{Site: p.model.site})
	b.PutValue("log_amplitude", p.model.logAmplitude)
	b.PutFloats("column_centre", p.columns.centre)
	b.PutFloats("column_scale", p.columns.scale)
	b.PutMatrix("projection_mean", p.model.mean)
	b.PutMatrix("projection_log_variance", p.model.logVariance)
	b.PutMatrix("inducing", p.model.inducing)
	b.PutMatrix("frame", p.frame)
	b.PutFloats("weights", p.function.Weights)
	b.PutMatrix("form", p.function.Form)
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
	return func(b *modelfile.Bundle, _ posterior.Conditional) posterior.Conditional {
		p, _ := Restore(b, d)
		return p
	}
}

// Restore reads what Store wrote, for rows of d columns.
func Restore(b *modelfile.Bundle, d int) (*Posterior, error) {
	p, m := new(Posterior), new(model)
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
	numbers := slices.Concat(centre, scale, weights, form.Data, p.frame.Data, m.mean.Data, m.logVariance.Data, m.inducing.Data)
	finite := !slices.ContainsFunc(append(numbers, math.Exp(2*m.logAmplitude)), func(v float64) bool { return math.IsNaN(v - v) })
	if !b.Require(finite && m.site != nil && len(p.Units.Columns) == d && len(weights) > 0 && o.check(1, d) == nil, "its projection is not one that a fit gives") {
		return nil, b.Err()
	}
	p.model, p.columns = m, newColumns(centre, scale)
	p.function = &function{m.geometry(p.columns, p.PointEstimate), math.Exp(m.logAmplitude), weights, form}
	return p, nil
}
