package process

import (
	"math"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/site"
)

// setting is one setting of everything that is learned by maximising the bound.
type setting struct {
	kernel   *kernel.Kernel
	site     site.Site
	mean     float64
	fitMean  bool
	inducing dense.Matrix   // empty unless the fit is sparse
	near     *neighbourhood // nil unless it is by nearest neighbours

	units
	learned    []int               // the kernel's parameters that move
	priors     map[int]hyper.Prior // of those whose prior is not the default
	noisePrior hyper.Prior         // unless it is the default
}

// withKernel returns h with kernel k, all of whose free parameters are learned under the default priors.
func (h setting) withKernel(k *kernel.Kernel) setting {
	h.kernel, h.learned, h.priors, h.noisePrior = k, k.Free(), nil, nil
	return h
}

// gradient is that of the bound in each part of a setting, fixed kernel parameters included.
type gradient struct {
	kernel, site []float64
	mean         float64
	inducing     dense.Matrix
}

// editKernel returns h after a change to the value of each kernel parameter that is learned.
func (h setting) editKernel(value func(p kernel.Parameter) float64) setting {
	values := h.kernel.Values()
	for _, i := range h.learned {
		p := h.kernel.Parameters[i]
		values[i] = min(max(value(p), p.Lower), p.Upper)
	}
	h.kernel = h.kernel.With(values)
	return h
}

// shift returns h with every learned parameter of the role multiplied by factor.
func (h setting) shift(role kernel.Role, factor float64) setting {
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
	start setting
	moves []move // of each inducing input; nil if they stay
}

// size counts the coordinates before the inducing inputs.
func (l layout) size() int {
	n := len(l.start.learned) + l.start.site.NumFree()
	if l.start.fitMean {
		n++
	}
	return n
}

// setting returns that of the vector x, whose inducing coordinates are displacements.
func (l layout) setting(x []float64) setting {
	h, values := l.start, l.start.kernel.Values()
	for k, i := range h.learned {
		values[i] = x[k]
	}
	h.kernel = h.kernel.With(values)
	h.site = h.site.WithFree(x[len(l.start.learned):][:h.site.NumFree()])
	if h.fitMean {
		h.mean = x[l.size()-1]
	}
	if l.moves != nil {
		h.inducing = h.inducing.Clone()
		for i, distance := range x[l.size():] {
			along := l.moves[i%len(l.moves)]
			h.inducing.Row(i / len(l.moves))[along.column] += distance * along.unit
		}
	}
	return h
}

// gather turns slopes in all the kernel's parameters into slopes in what is learned.
func (h setting) gather(dst, slopes []float64) {
	for k, i := range h.learned {
		dst[k] = slopes[i]
	}
}

func (l layout) flatten(dst []float64, g gradient) {
	l.start.gather(dst, g.kernel)
	copy(dst[len(l.start.learned):], g.site)
	if l.start.fitMean {
		dst[l.size()-1] = g.mean
	}
	for i := range dst[l.size():] {
		along := l.moves[i%len(l.moves)]
		dst[l.size()+i] = g.inducing.At(i/len(l.moves), along.column) * along.unit
	}
}
