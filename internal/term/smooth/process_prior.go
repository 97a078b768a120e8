package smooth

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// processPrior is Q = K(θ)⁻¹ at the nodes of a process. θ holds the logarithms of the kernel's free parameters.
type processPrior struct {
	Setting
	basis  *process
	kernel *kernel.Kernel
	free   []int
}

// jitter bounds Q, whose rounding would otherwise show under a very smooth kernel.
const jitter = 1e-7

func oneThread() context.Context { return parallel.WithThreads(context.Background(), 1) }

func factorOf(g kernel.Gram) (l dense.Matrix, ok bool) {
	l = dense.New(g.X.Rows, g.X.Rows)
	g.Fill(oneThread(), l)
	return l, dense.Serial.Cholesky(l)
}

func (p *process) Prior(s Setting) Prior {
	k, _ := p.kernel(p.Kernel, s) // it has been read before
	return &processPrior{s, p, k, k.Free()}
}

// Parameters starts the length-scales short, from where the evidence leads up to long ones more surely than the other way.
func (p *processPrior) Parameters() (parameters []hyper.Parameter) {
	for _, i := range p.free {
		own := p.kernel.Parameters[i]
		parameter := hyper.Parameter{Value: own.Value, Lower: own.Lower, Upper: own.Upper, Prior: hyper.Normal(own.Typical, 1.5), Information: p.Deviation.Information}
		switch own.Role {
		case kernel.Amplitude:
			parameter.Prior = hyper.HalfStudent(3, math.Exp(own.Typical))
		case kernel.Lengthscale:
			parameter.Value = max(own.Value-1, own.Lower)
		default:
		}
		parameters = append(parameters, parameter)
	}
	return parameters
}

func (p *processPrior) Readouts() (readouts []hyper.Readout) {
	for k, i := range p.free {
		own := p.kernel.Parameters[i]
		readouts = append(readouts, hyper.Readout{Name: strings.TrimPrefix(own.Name, "kernel."), Transform: hyper.Exponential, First: k, Unit: own.Unit})
	}
	return readouts
}

func (p *processPrior) Entries() (i, j []int32) { return lowerTriangle(p.basis.nodes().Rows) }

func (p *processPrior) gram(theta []float64) kernel.Gram {
	values := p.kernel.Values()
	for k, i := range p.free {
		values[i] = theta[k]
	}
	return kernel.Gram{Kernel: p.kernel.With(values), X: p.basis.nodes(), Jitter: jitter}
}

func (p *processPrior) Precision(dst, theta []float64) float64 {
	l, ok := factorOf(p.gram(theta))
	if !ok {
		return math.Inf(-1)
	}
	logDet := -dense.CholeskyLogDet(l)
	dense.Serial.CholeskyInverse(l)
	pack(dst, l)
	return logDet
}

// AddGradient adds −½·tr(R·∂K), for R = L⁻ᵀ·(I − L⁻¹·M·L⁻ᵀ)·L⁻¹ and the second moments M.
func (p *processPrior) AddGradient(dst, theta, moments []float64) {
	g := p.gram(theta)
	l, ok := factorOf(g)
	if !ok {
		return
	}
	r, root := unpack(l.Rows, moments), dense.Lower(l)
	dense.Serial.SolveLeft(root, r)
	dense.Serial.SolveRight(r, root.T())
	r.Scale(-1)
	r.AddDiagonal(1)
	dense.Serial.SolveLeft(root.T(), r)
	dense.Serial.SolveRight(r, root)
	gradient := g.Gradient(oneThread(), make([]float64, l.Rows), r)
	for k, i := range p.free {
		dst[k] += gradient[i]
	}
}

// Tangent is ∂K·K⁻¹·w.
func (p *processPrior) Tangent(dst, theta []float64, k int, w []float64) {
	g, solved := p.gram(theta), slices.Clone(w)
	if l, ok := factorOf(g); ok {
		dense.Serial.CholeskySolveVec(l, solved)
		tangents := g.Tangents(oneThread(), solved)
		for i := range dst {
			dst[i] = tangents.At(i, p.free[k])
		}
	}
}

// Resolves reports whether the landmarks are closer together than every length-scale.
func (p *processPrior) Resolves(theta []float64) bool {
	return !slices.ContainsFunc(p.gram(theta).Kernel.Parameters, func(own kernel.Parameter) bool {
		return own.Role == kernel.Lengthscale && math.Exp(own.Value) < 1.5*p.basis.Radius
	})
}

// Given is kriging from the nodes.
func (p *processPrior) Given(theta []float64) Conditional {
	g := p.gram(theta)
	l, _ := factorOf(g)
	return func(at Points) (*rows.Sparse, func(i, j int) float64) {
		scratch := new(rows.Scratch)
		x, whitened, variances := p.basis.scaledPoints(at, scratch), dense.New(at.Len, l.Rows), make([]float64, at.Len)
		g.Kernel.Against(g.X, scratch).Cross(whitened, x)
		g.Kernel.Against(x, scratch).Variances(variances)
		dense.Serial.SolveRight(whitened, dense.Lower(l).T())
		means := whitened.Clone()
		dense.Serial.SolveRight(means, dense.Lower(l))
		return rows.AsSparse(rows.Dense{Matrix: means}), func(i, j int) float64 {
			prior := variances[i] * (1 + jitter)
			if !slices.Equal(x.Row(i), x.Row(j)) {
				scratch.Reset()
				one := scratch.Matrix(1, 1)
				g.Kernel.Against(x.View(j, 0, 1, x.Cols), scratch).Cross(one, x.View(i, 0, 1, x.Cols))
				prior = one.Data[0]
			}
			return prior - simd.Dot(whitened.Row(i), whitened.Row(j))
		}
	}
}
