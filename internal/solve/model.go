package solve

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/site"
)

// model is a checked problem at the present hyperparameters, which every system reads anew at
// each evaluation. Their vector holds the free parameters of each term, then those of the priors, the Gaussian ones last.
type model struct {
	d        int    // coefficients: the columns, times the classes of a softmax
	terms    []Term // the likelihood first; the Gaussian factor last, as unit Gaussian sites on whitened rows
	priors   priors
	constant float64 // of the Gaussian factor
	method   Method

	given  Problem
	weight float64       // of the observations
	cost   cost.Estimate // of an evaluation, once the system is chosen
}

func newModel(ops dense.Ops, problem Problem, method Method) (*model, error) {
	m := &model{terms: slices.Clone(problem.Terms), method: method, given: problem}
	if problem.Source != nil {
		m.terms = slices.Insert(m.terms, 0, Term{Site: problem.Site, Source: problem.Source, split: problem.Split})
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
	n, _ := m.terms[0].dims()
	m.weight = cmp.Or(problem.Weight, float64(n))
	var err error
	m.priors, err = newPriors(problem, columns, m.outputs(), method, m.terms[0].Site.Traits().Scaled)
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
		if i, err := site.CheckAll(t.Site, local.Held().Y, local.Held().Trials); err != nil {
			return fmt.Errorf("row %d: %w", i+1, err)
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
		return t.withSplit(t.Source)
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
func (m *model) outputs() int { return site.Predictors(m.terms[0].Site) }

// quadratic reports whether the posterior is Gaussian.
func (m *model) quadratic() bool {
	return !slices.ContainsFunc(m.terms, func(t Term) bool { return !t.Site.Traits().Quadratic }) && m.priors.quadratic()
}

// learnsNoise reports whether the first hyperparameter is the likelihood's scale.
func (m *model) learnsNoise() bool {
	likelihood := m.terms[0].Site
	return likelihood.Traits().Scaled && likelihood.NumFree() == 1
}

// hyperparameters returns those that are learned, at their present values.
func (m *model) hyperparameters() (parameters []hyper.Parameter) {
	for i, t := range m.terms {
		n, d := t.dims()
		weight := float64(n)
		if i == 0 {
			weight = m.weight
		}
		parameters = append(parameters, hyper.OfSite(t.Site, weight, weight-float64(d), cmp.Or(m.given.Unit, 1))...)
		for k := range t.Site.NumFree() { // Gaussian noise is orthogonal to the coefficients
			p := &parameters[len(parameters)-1-k]
			p.Shifts = p.Role == hyper.Integrated && !t.Site.Traits().Quadratic
		}
		if i == 0 && len(m.priors.terms) > 0 && m.learnsNoise() {
			parameters[0].Prior = hyper.NoiseBeside(cmp.Or(m.given.Unit, 1), weight-float64(d))
		}
		if i == 0 && n <= d && m.learnsNoise() {
			// The rows can be fitted exactly, and repeated ones would leave the algebra too few digits at the floor.
			parameters[0].Lower += math.Log(100)
		}
	}
	return append(parameters, m.priors.hyperparameters()...)
}

// charges returns [Prior.Charge] for each hyperparameter.
func (m *model) charges() (charges []float64) {
	for _, t := range m.terms {
		charges = append(charges, make([]float64, t.Site.NumFree())...)
	}
	for _, set := range m.priors.sets {
		charges = append(charges, slices.Repeat([]float64{set.Charge}, set.numFree())...)
	}
	return append(charges, make([]float64, len(m.hyperparameters())-len(charges))...)
}

// readouts names what is reported of the hyperparameters.
func (m *model) readouts() []hyper.Readout {
	readouts, first := hyper.SiteReadouts(m.terms[0].Site, 0, cmp.Or(m.given.TargetScale, 1)), 0
	for _, t := range m.terms {
		first += t.Site.NumFree()
	}
	for _, set := range m.priors.sets {
		if set.learned && !set.Separate {
			readouts = append(readouts, hyper.Readout{Name: set.Name, Transform: hyper.Exponential, First: first, Unit: 1})
		}
		first += set.numFree()
	}
	for _, t := range m.priors.terms {
		if t.learned {
			readouts = append(readouts, t.Readouts(first)...)
			first += len(t.Theta)
		}
	}
	return readouts
}

func (m *model) setHyperparameters(theta []float64) {
	for i := range m.terms {
		t := &m.terms[i]
		own, _, _ := t.Site.Free()
		if !slices.Equal(own, theta[:len(own)]) {
			t.Site = t.Site.WithFree(theta[:len(own)])
		}
		theta = theta[len(own):]
	}
	m.priors.setHyperparameters(theta)
}

// describe fills in the fitted sites and priors.
func (m *model) describe(p *Posterior) {
	terms := m.terms
	if m.given.Source != nil {
		p.Site, terms = terms[0].Site, terms[1:]
	}
	for _, t := range terms[:len(m.given.Terms)] {
		p.Terms = append(p.Terms, t.Site)
	}
	for _, set := range m.priors.sets {
		set.Scales = slices.Clone(set.Scales)
		p.Priors = append(p.Priors, set.Prior)
	}
	for _, t := range m.priors.terms {
		p.Theta = append(p.Theta, append([]float64{}, t.Theta...))
	}
}

// addCouplingRows makes the couplings of the Gaussian priors a last term, for a system that keeps a site for each row.
func (m *model) addCouplingRows() {
	if g := &m.priors; g.left != nil {
		g.asRows = true
		g.refresh(g.columns, g.outputs)
		m.terms = append(m.terms, Term{Site: site.Gaussian(1), Source: rows.NewLocal(g.couplingRows(m.d))})
	}
}

// logTwoPi is log 2π.
const logTwoPi = 1.8378770664093453

// entropy is that of a Gaussian in d dimensions whose covariance has the given log determinant.
func entropy(d int, logDet float64) float64 { return (logDet + float64(d)*(1+logTwoPi)) / 2 }
