package vdmgp

import (
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

// Conditional is a fit at one amplitude and noise. It is safe for concurrent use.
type Conditional struct {
	description
	model   *model
	columns *columns
	*function
	frame dense.Matrix // K × K; see search.frame

	sharesProjection bool // with the mode, as a node does until an update refits it
}

// node returns the fit with the projection and the inducing points of p, at another amplitude and likelihood.
func (p *Conditional) node(logAmplitude float64, likelihood site.Site, weights []float64, form dense.Matrix) *Conditional {
	node, m := *p, *p.model
	m.logAmplitude, m.site = logAmplitude, likelihood
	node.model, node.function, node.sharesProjection = &m, &function{p.Geometry, math.Exp(logAmplitude), weights, form}, true
	return &node
}

// description is the part of a posterior that is stored as JSON.
type description struct {
	Summary       posterior.Report `json:"report"`
	Units         rows.Units       `json:"units"`
	Prior         string           `json:"prior"`
	PointEstimate bool             `json:"point_estimate"`
	Diagonal      bool             `json:"diagonal"`
	Roles         []Role           `json:"roles"` // of each direction
}

// Direction is one row of the projection.
type Direction struct {
	Role
	Loadings []Loading `json:"loadings"`
}

// Role says how much a direction matters.
type Role struct {
	// Strength is how far the fitted function moves when a row's coordinate is drawn anew, in the units of an
	// input's relevance.
	Strength float64 `json:"strength"`
	// Spread is the standard deviation of the coordinate, in length-scales.
	Spread float64 `json:"spread"`
	// Active says that the effect is not negligible: its variance is
	// at least 1% of the fitted function's, or 10% of the noise's.
	Active bool `json:"active"`
}

// Loading is the posterior of one entry of the projection, in length-scales for each of the column's own units.
type Loading struct {
	Name string  `json:"name"`
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
	// Standardized is the mean for each standard deviation of the column, which compares between columns.
	Standardized float64 `json:"standardized"`
}

// Report says how the fit went.
func (p *Conditional) Report() posterior.Report { return p.Summary }

// Site is the fitted likelihood, in scaled units.
func (p *Conditional) Site() site.Site { return p.model.site }

// Dimensions returns the number of directions.
func (p *Conditional) Dimensions() int { return p.model.dimensions() }

// ActiveDimensions counts the active directions.
func (p *Conditional) ActiveDimensions() (count int) {
	for _, role := range p.Roles {
		if role.Active {
			count++
		}
	}
	return count
}

// Directions lists the directions, strongest first. Loadings are in column order.
func (p *Conditional) Directions() []Direction {
	list := make([]Direction, p.Dimensions())
	mean, variance := turn(p.frame, p.Geometry.Mean, p.Geometry.Variance)
	for k := range list {
		list[k].Role = p.Roles[k]
		for j, c := range p.Units.Columns {
			if w, unit := mean.At(k, j), p.columns.scale[j]/c.Scale; w != 0 || !p.Diagonal {
				list[k].Loadings = append(list[k].Loadings, Loading{c.Name, w * unit, math.Sqrt(variance.At(k, j)) * unit, w})
			}
		}
	}
	return list
}

// Project fills the mean of each row's latent coordinates, row after row, in the order of Directions. The
// origin is the mean of the training rows.
func (p *Conditional) Project(x rows.Matrix, mean []float64) {
	n, _ := x.Dims()
	k := p.Dimensions()
	eachTile(n, func(from, to int, scratch *rows.Scratch) {
		t := p.Geometry.tile(x, from, to, scratch)
		dense.Serial.Gemm(1, t.a.T(), p.frame.T(), 0, dense.ByRow(t.n, k, mean[from*k:]))
	})
}
