package gp

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/kernel"
	"github.com/vgauss/vgauss/site"
)

// hyper is one setting of everything that is learned by maximising the bound.
type hyper struct {
	kernel   *kernel.Kernel
	site     site.Site
	mean     float64
	fitMean  bool
	inducing dense.Matrix // empty in an exact fit
}

// gradient is that of the bound in each part of a hyper, fixed kernel parameters included.
type gradient struct {
	kernel, site []float64
	mean         float64
	inducing     dense.Matrix
}

// editKernel returns h after a change to the value of each kernel parameter that is learned.
func (h hyper) editKernel(value func(p kernel.Parameter) float64) hyper {
	values := h.kernel.Values()
	for _, i := range h.kernel.Free() {
		p := h.kernel.Parameters[i]
		values[i] = min(max(value(p), p.Lower), p.Upper)
	}
	h.kernel = h.kernel.With(values)
	return h
}

// shift returns h with every learned parameter of the role multiplied by factor.
func (h hyper) shift(role kernel.Role, factor float64) hyper {
	return h.editKernel(func(p kernel.Parameter) float64 {
		if p.Role == role {
			return p.Value + math.Log(factor)
		}
		return p.Value
	})
}

// layout arranges what is learned in one vector: the kernel's free parameters, the site's, the
// mean, and then the inducing inputs if they move.
type layout struct {
	start hyper
	free  []int
	steps []float64 // for each column, the distance that an inducing coordinate of 1 stands for; nil if they stay
}

// size counts the coordinates before the inducing inputs.
func (l layout) size() int {
	n := len(l.free) + l.start.site.NumFree()
	if l.start.fitMean {
		n++
	}
	return n
}

// vector returns the start with its box. The inducing coordinates are displacements, so 0.
func (l layout) vector() (x, lower, upper []float64) {
	for _, i := range l.free {
		p := l.start.kernel.Parameters[i]
		x, lower, upper = append(x, p.Value), append(lower, p.Lower), append(upper, p.Upper)
	}
	theta, below, above := l.start.site.Free()
	x, lower, upper = append(x, theta...), append(lower, below...), append(upper, above...)
	if l.start.fitMean {
		x = append(x, l.start.mean)
	}
	x = append(x, make([]float64, l.start.inducing.Rows*len(l.steps))...)
	unbounded := len(x) - len(lower)
	return x, append(lower, slices.Repeat([]float64{math.Inf(-1)}, unbounded)...), append(upper, slices.Repeat([]float64{math.Inf(1)}, unbounded)...)
}

func (l layout) hyper(x []float64) hyper {
	h, values := l.start, l.start.kernel.Values()
	for k, i := range l.free {
		values[i] = x[k]
	}
	h.kernel = h.kernel.With(values)
	h.site = h.site.WithFree(x[len(l.free):][:h.site.NumFree()])
	if h.fitMean {
		h.mean = x[l.size()-1]
	}
	if l.steps != nil {
		h.inducing = h.inducing.Clone()
		for i, move := range x[l.size():] {
			h.inducing.Data[i] += move * l.steps[i%len(l.steps)]
		}
	}
	return h
}

func (l layout) flatten(dst []float64, g gradient) {
	for k, i := range l.free {
		dst[k] = g.kernel[i]
	}
	copy(dst[len(l.free):], g.site)
	if l.start.fitMean {
		dst[l.size()-1] = g.mean
	}
	for i := range dst[l.size():] {
		dst[l.size()+i] = g.inducing.Data[i] * l.steps[i%len(l.steps)]
	}
}
