package vdmgp

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// certain is a log variance whose exponential is 0.
const certain = -1000

// model is a point in the space that a fit searches. Its matrices are contiguous and row-major, and
// are not changed once the model is shared.
type model struct {
	// mean and logVariance describe q(W) for standardised columns. They are K × D, or K × 1 if the projection
	// is diagonal: then direction k lies along column axes[k]. A point estimate has logVariance certain.
	mean, logVariance dense.Matrix
	axes              []int
	inducing          dense.Matrix // m × K
	logAmplitude      float64
	site              site.Site
}

func (m *model) dimensions() int { return m.mean.Rows }

// columnOf returns the input that entry (k, j) multiplies.
func (m *model) columnOf(k, j int) int {
	if m.axes != nil {
		return m.axes[k]
	}
	return j
}

// eachEntry visits the free entries of W: at indexes the model's own matrices, and j is the input.
func (m *model) eachEntry(visit func(at, k, j int)) {
	for k := range m.mean.Rows {
		for c := range m.mean.Cols {
			visit(k*m.mean.Cols+c, k, m.columnOf(k, c))
		}
	}
}

func (m *model) variances() []float64 {
	v := make([]float64, len(m.logVariance.Data))
	simd.Exp(v, m.logVariance.Data)
	return v
}

// projection returns the K × d mean and variance of W.
func (m *model) projection(d int) (mean, variance dense.Matrix) {
	mean, variance = dense.New(m.dimensions(), d), dense.New(m.dimensions(), d)
	v := m.variances()
	m.eachEntry(func(at, k, j int) {
		mean.Set(k, j, m.mean.Data[at])
		variance.Set(k, j, v[at])
	})
	return mean, variance
}

func (m *model) geometry(c *columns, pooled bool) *geometry {
	mean, variance := m.projection(len(c.scale))
	return newGeometry(c.centre, c.scale, mean, variance, m.inducing, pooled)
}

// parameters views a flat vector, or its gradient, in the model's shapes.
type parameters struct {
	mean, logVariance, inducing dense.Matrix
	logAmplitude, site          []float64
}

func (m *model) size() int { return 2*len(m.mean.Data) + len(m.inducing.Data) + 1 + m.site.NumFree() }

func (m *model) view(x []float64) parameters {
	k, w, z := m.dimensions(), len(m.mean.Data), len(m.inducing.Data)
	return parameters{
		dense.ByRow(k, m.mean.Cols, x[:w]), dense.ByRow(k, m.mean.Cols, x[w:2*w]), dense.ByRow(m.inducing.Rows, k, x[2*w:2*w+z]),
		x[2*w+z:][:1], x[2*w+z+1:],
	}
}

func (m *model) flatten() []float64 {
	theta, _, _ := m.site.Free()
	return slices.Concat(m.mean.Data, m.logVariance.Data, m.inducing.Data, []float64{m.logAmplitude}, theta)
}

// at returns the model of the same shape with the parameters x.
func (m *model) at(x []float64) *model {
	p := m.view(slices.Clone(x))
	return &model{p.mean, p.logVariance, m.axes, p.inducing, p.logAmplitude[0], m.site.WithFree(p.site)}
}

// keep returns the model with only the given directions, in their order.
func (m *model) keep(directions []int) *model {
	out := *m
	out.mean, out.logVariance = selectRows(m.mean, directions), selectRows(m.logVariance, directions)
	out.inducing = selectRows(m.inducing.T(), directions).T().Clone()
	if len(directions) == 0 {
		out.inducing = dense.New(1, 0)
	}
	if m.axes != nil {
		out.axes = make([]int, len(directions))
		for i, k := range directions {
			out.axes[i] = m.axes[k]
		}
	}
	return &out
}

func selectRows(m dense.Matrix, chosen []int) dense.Matrix {
	out := dense.New(len(chosen), m.Cols)
	for i, from := range chosen {
		for j := range m.Cols {
			out.Set(i, j, m.At(from, j))
		}
	}
	return out
}

// aliveRatio is the signal ratio at which loadings stand clear of their uncertainty.
const aliveRatio = 2

// signalRatio returns Σμ²/Σv for direction k: how far the data has moved it from its prior.
func (m *model) signalRatio(k int) float64 {
	uncertainty := 0.0
	for _, v := range m.logVariance.Row(k) {
		uncertainty += math.Exp(v)
	}
	return simd.Dot(m.mean.Row(k), m.mean.Row(k)) / uncertainty
}
