package site

import (
	"slices"
	"sync"

	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/spec"
)

// Method is a way to turn a site into a Gaussian one.
type Method int

// The methods.
const (
	// GKL takes I = E log φ: a lower bound on the evidence.
	GKL Method = iota
	// LaplaceMethod takes log φ and its derivatives at the mean.
	LaplaceMethod
	// LocalBound takes I as the expectation of the best quadratic lower bound on
	// log φ. As for GKL, a and λ are its derivatives and the result is a bound.
	LocalBound
	// EP removes a row's present site (Batch.Shift, Batch.Precision) from its
	// marginal and matches moments. Slope and Curvature are the new, undamped
	// site; a row with no proper cavity keeps its site. I is scaled so that
	// ΣI − KL(q‖prior), the same sum as for GKL, is EP's evidence.
	EP
)

// String is the method's name on the command line.
func (m Method) String() string { return [...]string{"gkl", "laplace", "vb", "ep"}[m] }

// Rule is a method with its setting. The zero Rule is GKL.
type Rule struct {
	Method Method
	Power  float64 // EP's η, in (0, 1]; zero means 1
}

// IsBound reports whether the rule's evidence is a lower bound.
func (r Rule) IsBound() bool { return r.Method == GKL || r.Method == LocalBound }

// Check says why the rule has no meaning for s, or returns nil.
func (r Rule) Check(s Site) error {
	_, isSmooth := s.concrete().density.(smooth)
	_, hasBound := s.concrete().density.(superGaussian)
	reason := ""
	switch {
	case r.Method == GKL:
	case s.Traits().Target == Categorical:
		reason = "it has several outputs a row"
	case Latents(s) > 1:
		reason = "it has several predictors"
	case s.Traits().Censored:
		reason = "its target is censored"
	case r.Method == LaplaceMethod && !isSmooth:
		reason = "the method needs a second derivative everywhere"
	case r.Method == LocalBound && !hasBound:
		reason = "it has no tight quadratic lower bound"
	case r.Method == EP && !(r.Power >= 0 && r.Power <= 1):
		return spec.Errorf("the power of ep must be above 0 and at most 1, not %v", r.Power)
	}
	if reason == "" {
		return nil
	}
	return spec.Errorf("method %s cannot be used with %s: %s; use gkl", r.Method, s.Name(), reason)
}

// chunk is the number of rows evaluated together, small enough to stay in cache.
const chunk = 256

// workspace is scratch for one chunk.
type workspace struct {
	columns  [16][chunk]float64 // for an expecter
	index    [chunk]int
	perClass []float64
	nodes    [5][chunk]float64 // for expectByNodes
	terms    [3][chunk]float64 // for addDifferences
}

func (w *workspace) column(j, n int) []float64 { return w.columns[j][:n] }

func (w *workspace) zeros(j, n int) []float64 {
	clear(w.columns[j][:n])
	return w.columns[j][:n]
}

// noVariance makes expectations into the values at the mean.
var noVariance [chunk]float64

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Apply fills out for the rows of b. The pairing must pass Check.
func (r Rule) Apply(s Site, b Batch, out Terms) {
	m := s.concrete()
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	wanted := out.Gradient != nil && m.NumFree() > 0
	exact, hasExact := m.density.(differentiator)
	byScores := r.Method == GKL && m.byScores()
	hasExact = hasExact && r.Method == GKL || byScores
	for lo := 0; lo < len(b.Mean); lo += chunk {
		hi := min(lo+chunk, len(b.Mean))
		rows, terms := b.Slice(lo, hi), out.Slice(lo, hi)
		if byScores {
			m.applyByScores(rows, terms, w)
			continue
		}
		r.fill(m.density, rows, terms, w)
		if wanted && hasExact {
			exact.addGradient(rows, terms, w)
		}
	}
	if wanted && !hasExact {
		r.addDifferences(m, b, out.Gradient, w)
	}
}

// fill applies the rule to at most one chunk.
func (r Rule) fill(d density, b Batch, out Terms, w *workspace) {
	if r.Method == EP {
		r.propagate(d, b, out, w)
		return
	}
	if closed, ok := d.(expecter); ok && r.Method != LocalBound {
		if r.Method == LaplaceMethod {
			b.Variance = noVariance[:len(b.Mean)]
		}
		closed.expect(b, out, w)
	} else {
		for i, m := range b.Mean {
			out.set(i, r.row(d, b.observe(d, i), m, at(b.Variance, i, 0)))
		}
	}
	out.weigh(b.Weight)
}

func (r Rule) row(d density, o observation, m, v float64) expectation {
	switch r.Method {
	case LaplaceMethod:
		return d.(smooth).derivatives(o, m)
	case LocalBound:
		return d.(superGaussian).localBound(o, m, v)
	default:
		return expectByQuadrature(d, o, m, v)
	}
}

func (b *Batch) observe(d density, i int) observation {
	return d.observe(at(b.Y, i, 0), at(b.Trials, i, 1))
}

// addDifferences adds the gradient of ΣI by fourth-order central differences.
func (r Rule) addDifferences(m *member, b Batch, gradient []float64, w *workspace) {
	const step = 1e-3
	theta, _, _ := m.Free()
	terms := Terms{Value: w.terms[0][:], Slope: w.terms[1][:], Curvature: w.terms[2][:]}
	for j := range theta {
		total := func(shift float64) (sum float64) {
			moved := slices.Clone(theta)
			moved[j] += shift
			d := m.WithFree(moved).concrete().density
			for lo := 0; lo < len(b.Mean); lo += chunk {
				n := min(chunk, len(b.Mean)-lo)
				r.fill(d, b.Slice(lo, lo+n), terms.Slice(0, n), w)
				sum += simd.Sum(terms.Value[:n])
			}
			return sum
		}
		gradient[j] += (8*(total(step)-total(-step)) - (total(2*step) - total(-2*step))) / (12 * step)
	}
}
