package process

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/site"
)

// setting is one setting of everything that is learned by maximising the bound.
type setting struct {
	kernel   *kernel.Kernel
	site     site.Site
	mean     float64
	fitMean  bool
	inducing dense.Matrix // empty in an exact fit

	// learned lists the kernel's parameters that move; those of one group move together.
	learned [][]int
	// generous lists the amplitudes that are learned as large as the rows allow.
	generous []int
}

// withKernel returns h with kernel k, all of whose free parameters are learned.
func (h setting) withKernel(k *kernel.Kernel) setting {
	h.kernel, h.learned, h.generous = k, nil, nil
	for _, i := range k.Free() {
		h.learned = append(h.learned, []int{i})
	}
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
	for _, i := range slices.Concat(h.learned...) {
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

// vector returns the start with its box. The inducing coordinates are displacements, so 0.
func (l layout) vector() (x, lower, upper []float64) {
	for _, group := range l.start.learned {
		p := l.start.kernel.Parameters[group[0]]
		x, lower, upper = append(x, p.Value), append(lower, p.Lower), append(upper, p.Upper)
	}
	theta, below, above := l.start.site.Free()
	x, lower, upper = append(x, theta...), append(lower, below...), append(upper, above...)
	if l.start.fitMean {
		x = append(x, l.start.mean)
	}
	x = append(x, make([]float64, l.start.inducing.Rows*len(l.moves))...)
	unbounded := len(x) - len(lower)
	return x, append(lower, slices.Repeat([]float64{math.Inf(-1)}, unbounded)...), append(upper, slices.Repeat([]float64{math.Inf(1)}, unbounded)...)
}

func (l layout) setting(x []float64) setting {
	h, values := l.start, l.start.kernel.Values()
	for k, group := range h.learned {
		for _, i := range group {
			values[i] = x[k] + (h.kernel.Parameters[i].Value - h.kernel.Parameters[group[0]].Value)
		}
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
	for k, group := range h.learned {
		dst[k] = 0
		for _, i := range group {
			dst[k] += slopes[i]
		}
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
