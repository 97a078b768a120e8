package solve

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

// model is a checked problem at the present hyperparameters, which every system reads anew at
// each evaluation. Their vector holds the free parameters of each term, then those of the priors.
type model struct {
	d        int    // coefficients: the columns, times the classes of a softmax
	terms    []Term // the likelihood first; the Gaussian factor last, as unit Gaussian sites on whitened rows
	priors   priors
	constant float64 // of the Gaussian factor
	method   Method
	shape    covar.Size
}

func newModel(ops dense.Ops, problem Problem, method Method) (*model, error) {
	m := &model{terms: slices.Clone(problem.Terms), method: method}
	if problem.Source != nil {
		m.terms = slices.Insert(m.terms, 0, Term{Site: problem.Site, Source: problem.Source})
	}
	if problem.Factor != nil {
		if err := m.addFactor(ops, problem.Factor); err != nil {
			return nil, err
		}
	}
	if len(m.terms) == 0 {
		return nil, errors.New("the problem has no rows and no Gaussian factor")
	}
	for i, t := range m.terms {
		if t.Site == nil || (t.Source == nil) == (t.Operator == nil) {
			return nil, errors.New("a term needs a site, and either a source or an operator")
		}
		n, d := t.dims()
		if i == 0 {
			m.d = d
		}
		if d != m.d || d == 0 {
			return nil, fmt.Errorf("all terms need the same columns, and at least one: got %d and %d", m.d, d)
		}
		if t.Y != nil && len(t.Y) != n {
			return nil, fmt.Errorf("a term has %d rows and %d targets", n, len(t.Y))
		}
		if err := method.Check(t.Site); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(m.terms, func(t Term) bool { return t.Site.Traits().Target == site.Categorical }) &&
		(len(m.terms) > 1 || m.outputs() < 2) {
		return nil, errors.New("a softmax needs at least two classes, and takes no further terms and no Gaussian factor")
	}
	columns := m.d
	m.d *= m.outputs()
	var err error
	m.priors, err = newPriors(problem.Priors, columns, m.outputs(), method, m.terms[0].Site.Traits().Scaled)
	if m.quadratic() {
		m.method = Method{Lanczos: method.Lanczos} // every method is exact
	}
	return m, err
}

// checkTargets names the first row that its site cannot observe, among those held in memory. A
// site with a scale takes any number.
func (m *model) checkTargets() error {
	for _, t := range m.terms {
		local, isLocal := t.Source.(*rows.Local)
		if !isLocal || local.Held() == nil || t.Site.Traits().Scaled {
			continue
		}
		b, passed := local.Held(), [2]float64{math.NaN(), math.NaN()}
		for i, y := range b.Y {
			if b.Trials == nil && (y-passed[0])*(y-passed[1]) == 0 { // one test, since which of two classes comes next is unpredictable
				continue
			}
			if err := t.Site.Check(y, entry(b.Trials, i, 1)); err != nil {
				return fmt.Errorf("row %d: %w", i+1, err)
			}
			passed = [2]float64{y, passed[0]}
		}
	}
	return nil
}

// addFactor uses N(w | μ, LLᵀ) = N(L⁻¹μ | L⁻¹w, I) / det L.
func (m *model) addFactor(ops dense.Ops, f *Factor) error {
	var whitener dense.Matrix
	switch {
	case f.whitener != nil:
		whitener = f.whitener.Root.Clone()
		ops.InvertLower(whitener)
		whitener = whitener.T()
		m.constant = -f.whitener.LogDet() / 2
	case f.Covariance == nil:
		return errors.New("the Gaussian factor has no covariance")
	default:
		whitener = dense.FromGonum(f.Covariance).Clone()
		if !ops.Cholesky(whitener) {
			return errors.New("the Gaussian factor's covariance is not positive definite")
		}
		m.constant = -dense.CholeskyLogDet(whitener) / 2
		ops.InvertLower(whitener)
		whitener.ZeroUpper()
	}
	y := make([]float64, whitener.Rows)
	if f.Mean != nil {
		if len(f.Mean) != len(y) {
			return fmt.Errorf("the Gaussian factor has %d means and a covariance of order %d", len(f.Mean), len(y))
		}
		ops.Gemv(1, whitener, f.Mean, 0, y)
	}
	m.terms = append(m.terms, Term{Site: site.Gaussian(1), Source: rows.NewLocal(&rows.Block{X: rows.Dense{Matrix: whitener}, Y: y})})
	return nil
}

func (t Term) dims() (n, d int) {
	if t.Operator != nil {
		return t.Operator.Dims()
	}
	return t.Source.Dims()
}

// source returns the term's rows, writing out those of an operator.
func (t Term) source(ops dense.Ops) rows.Source {
	switch op := t.Operator.(type) {
	case nil:
		return t.Source
	case rows.Explicit:
		return rows.NewLocal(&rows.Block{X: op.Entries(), Y: t.Y})
	default:
		h := dense.New(op.Dims())
		op.AddProduct(ops, h, dense.Identity(h.Cols))
		return rows.NewLocal(&rows.Block{X: rows.Dense{Matrix: h}, Y: t.Y})
	}
}

// size returns the number of rows in all terms, and whether they are all in this process.
func (m *model) size() (n int, local bool) {
	local = true
	for _, t := range m.terms {
		count, _ := t.dims()
		_, isLocal := t.Source.(*rows.Local)
		n, local = n+count, local && (isLocal || t.Operator != nil)
	}
	return n, local
}

// outputs is the number of latent values of a row.
func (m *model) outputs() int { return outputsOf(m.terms[0].Site) }

// quadratic reports whether the posterior is Gaussian.
func (m *model) quadratic() bool {
	return !slices.ContainsFunc(m.terms, func(t Term) bool { return !t.Site.Traits().Quadratic }) && m.priors.quadratic()
}

// hyperparameters is a point with its box, a guess at the bound's curvature there, and [Prior.Charge].
type hyperparameters struct{ value, lower, upper, curvature, charge []float64 }

func (h *hyperparameters) add(value, lower, upper, curvature float64) {
	h.value, h.lower, h.upper = append(h.value, value), append(h.lower, lower), append(h.upper, upper)
	h.curvature, h.charge = append(h.curvature, curvature), append(h.charge, 0)
}

func (m *model) free() hyperparameters {
	var h hyperparameters
	for _, t := range m.terms {
		n, _ := t.dims()
		value, lower, upper := t.Site.Free()
		information := 0.3 / float64(len(value))
		if t.Site.Traits().Scaled {
			information = 2
		}
		for i := range value {
			h.add(value[i], lower[i], upper[i], math.Max(1, information*float64(n)))
		}
	}
	m.priors.free(&h)
	return h
}

func (m *model) setFree(theta []float64) {
	for i := range m.terms {
		t := &m.terms[i]
		own, _, _ := t.Site.Free()
		if !slices.Equal(own, theta[:len(own)]) {
			t.Site = t.Site.WithFree(theta[:len(own)])
		}
		theta = theta[len(own):]
	}
	m.priors.setFree(theta)
}

// describe fills in the fitted sites.
func (m *model) describe(p *Posterior, problem Problem) {
	terms := m.terms
	if problem.Source != nil {
		p.Site, terms = terms[0].Site, terms[1:]
	}
	for _, t := range terms[:len(problem.Terms)] {
		p.Terms = append(p.Terms, t.Site)
	}
	for _, set := range m.priors.sets {
		p.Priors = append(p.Priors, set.Prior)
	}
}

// logTwoPi is log 2π.
const logTwoPi = 1.8378770664093453

// entropy is that of a Gaussian in d dimensions whose covariance has the given log determinant.
func entropy(d int, logDet float64) float64 { return (logDet + float64(d)*(1+logTwoPi)) / 2 }
