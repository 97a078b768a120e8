package statespace

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/spec"
)

// Model is a kernel in state-space form.
type Model struct {
	Time   int // the column along which the state moves
	States int

	terms      []term
	parameters int
}

// term is one product of the kernel. Its features are 1 and the cosine and sine of each harmonic, all times a column
// if it has a linear factor. Each feature multiplies a Matérn process of its own. The states are those processes, and
// then each of their further levels in turn: see [transition].
type term struct {
	first, width, order int       // the first state, the features, and the states of each; a white term has none
	rate                float64   // √(2ν)/lengthscale, or 0 without a Matérn factor
	frequency           float64   // 2π/period
	column              int       // of the linear factor, or −1
	variances           []float64 // of each feature's process
	nugget              float64   // the variance that each observation has to itself, before the linear factor

	amplitudes                 []int // places among the kernel's parameters; the next three may be −1
	lengthscale, shape, period int
	learnsPeriod               bool
	shapeSlopes                []float64 // of the logarithms of the variances
}

// mostStates is far more than could be afforded. It bounds the work of finding that out.
const mostStates = 4096

// New returns the form of k with its diagonal raised by the share jitter, or false if it has none.
func New(k *kernel.Kernel, jitter float64) (*Model, bool) {
	m := &Model{Time: -1, parameters: len(k.Parameters)}
	all := products(&k.Root)
	for _, factors := range all {
		t, ok := m.newTerm(k, factors, jitter)
		if !ok {
			return nil, false
		}
		m.terms = append(m.terms, t)
		m.States += t.width * t.order
	}
	return m, m.Time >= 0 && m.States <= mostStates
}

// products multiplies out t, with a linear term as a sum over its columns. It returns nil if they are too many.
func products(t *kernel.Term) (all [][]*kernel.Term) {
	switch t.Family {
	case spec.Sum:
		for i := range t.Operands {
			own := products(&t.Operands[i])
			if own == nil {
				return nil
			}
			all = append(all, own...)
		}
	case spec.Product:
		all = [][]*kernel.Term{nil}
		for i := range t.Operands {
			before, own := all, products(&t.Operands[i])
			if len(before)*len(own) > mostStates {
				return nil
			}
			all = nil
			for _, a := range before {
				for _, b := range own {
					all = append(all, slices.Concat(a, b))
				}
			}
		}
	case "linear":
		for k := range t.Columns {
			all = append(all, []*kernel.Term{{Family: t.Family, Columns: t.Columns[k : k+1], Slots: [][]int{t.Slots[0][k : k+1]}}})
		}
	default:
		all = [][]*kernel.Term{{t}}
	}
	return all
}

var maternOrders = map[string]int{"matern12": 1, "matern32": 2, "matern52": 3}

// newTerm reads a product with at most one factor of each kind.
func (m *Model) newTerm(k *kernel.Kernel, factors []*kernel.Term, jitter float64) (term, bool) {
	t := term{first: m.States, order: 1, column: -1, lengthscale: -1, shape: -1, period: -1, variances: []float64{1}}
	variance, white := 1.0, false
	for _, f := range factors {
		t.amplitudes = append(t.amplitudes, f.Slots[0][0])
		variance *= math.Exp(2 * k.Parameters[f.Slots[0][0]].Value)
		switch order := maternOrders[f.Family]; {
		case f.IsCustom():
			return t, false
		case f.Family == "constant":
		case f.Family == "white":
			white = true
		case f.Family == "linear" && t.column < 0:
			t.column = f.Columns[0]
		case order > 0 && t.lengthscale < 0 && m.along(f):
			t.order, t.lengthscale = order, f.Slots[1][0]
			t.rate = math.Sqrt(float64(2*order-1)) * math.Exp(-k.Parameters[t.lengthscale].Value)
		case f.IsPeriodic() && t.period < 0 && m.along(f):
			t.shape, t.period = f.Slots[1][0], f.Slots[2][0]
			t.learnsPeriod = !k.Parameters[t.period].Fixed
			t.frequency = 2 * math.Pi * math.Exp(-k.Parameters[t.period].Value)
			shares, slopes := k.Harmonics(f, mostStates/2)
			if shares == nil {
				return t, false
			}
			t.variances, t.shapeSlopes = inPairs(shares), inPairs(slopes)
		default:
			return t, false
		}
	}
	simd.Scale(t.variances, variance, t.variances)
	t.width, t.nugget = len(t.variances), jitter*variance
	if white {
		t = term{order: 1, column: t.column, nugget: (1 + jitter) * variance, amplitudes: t.amplitudes, lengthscale: -1, shape: -1, period: -1}
	}
	return t, true
}

// along reports whether f reads the time alone. The first to ask says which column that is.
func (m *Model) along(f *kernel.Term) bool {
	if m.Time < 0 {
		m.Time = f.Columns[0]
	}
	return len(f.Columns) == 1 && f.Columns[0] == m.Time
}

// inPairs repeats all values but the first: once for a cosine, and once for a sine.
func inPairs(values []float64) []float64 {
	pairs := make([]float64, 2*len(values)-1)
	for f := range pairs {
		pairs[f] = values[(f+1)/2]
	}
	return pairs
}

// factor is the linear factor at the input x.
func (t *term) factor(x []float64) float64 {
	if t.column < 0 {
		return 1
	}
	return x[t.column]
}

// features fills those of t at the input x, whose time is given.
func (t *term) features(h []float64, time float64, x []float64) {
	const chains = 4 // of products that do not wait for each other
	h = h[:t.width]
	if len(h) == 0 {
		return
	}
	h[0] = t.factor(x)
	if len(h) == 1 {
		return
	}
	sin, cos := math.Sincos(t.frequency * time)
	c, s, f := 1.0, 0.0, 1
	for ; f < min(len(h), 2*chains); f += 2 {
		c, s = c*cos-s*sin, s*cos+c*sin
		h[f], h[f+1] = c*h[0], s*h[0]
	}
	for ; f+1 < len(h); f += 2 {
		re, im := h[f-2*chains], h[f+1-2*chains]
		h[f], h[f+1] = re*c-im*s, im*c+re*s
	}
}

// observe fills the entries of h that are not always zero, and returns the variance that the observation has to itself.
func (m *Model) observe(h, x []float64) (nugget float64) {
	for i := range m.terms {
		t := &m.terms[i]
		t.features(h[t.first:], x[m.Time], x)
		nugget += t.nugget * t.factor(x) * t.factor(x)
	}
	return nugget
}

// padded rounds a number of columns up to what [simd.Recur] takes.
func padded(columns int) int {
	return (columns + simd.RecursionColumns - 1) / simd.RecursionColumns * simd.RecursionColumns
}
