package term

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/term/smooth"
)

// penalized places a term of package smooth among the model's columns.
type penalized struct {
	formula.Smooth
	prior smooth.Prior
}

// partial is such a term whose columns reach only some places.
type partial struct{ *penalized }

// Columns implements [Process].
func (t partial) Columns() *formula.Smooth { return &t.Smooth }

// Given implements [Process].
func (t partial) Given(theta []float64) smooth.Conditional {
	return t.prior.(smooth.Process).Given(theta)
}

// pinned is the prior deviation, in units, of a level that other terms stand for. The level is reported with them, so
// this need only be small beside their own priors.
const pinned = 0.01

func smoothTerms(m Model) (terms []Term) {
	for _, s := range m.Smooths {
		m := m.of(s.Predictor)
		const typicalFreedom = 10
		setting := smooth.Setting{
			Unit: m.Unit(), Deviation: m.deviation(min(s.Columns, typicalFreedom)), Scale: m.Scale * s.Unit,
			Means: s.Means, Level: smooth.WeakScale * m.Unit(),
		}
		if s.Pinned {
			setting.Level = pinned * m.Unit()
		}
		for _, input := range s.Inputs {
			setting.Inputs = append(setting.Inputs, input.Name)
		}
		t := &penalized{s, s.Prior(setting)}
		if _, ok := t.prior.(smooth.Process); ok {
			terms = append(terms, partial{t})
		} else {
			terms = append(terms, t)
		}
	}
	return terms
}

// AddPrior implements [Term].
func (t *penalized) AddPrior(_ context.Context, p *solve.Problem) error {
	p.Gaussians = append(p.Gaussians, solve.Gaussian{Structure: t})
	return nil
}

// Parameters implements [solve.Structure].
func (t *penalized) Parameters() []hyper.Parameter { return t.prior.Parameters() }

// Readouts implements [solve.Structure].
func (t *penalized) Readouts(first int) []hyper.Readout {
	readouts := t.prior.Readouts()
	for k := range readouts {
		readouts[k].Name, readouts[k].First = t.Name+"."+readouts[k].Name, first+readouts[k].First
	}
	return readouts
}

// Entries implements [solve.Structure].
func (t *penalized) Entries() (i, j []int32) {
	i, j = t.prior.Entries()
	for e := range i {
		i[e], j[e] = i[e]+int32(t.First), j[e]+int32(t.First)
	}
	return i, j
}

// Precision implements [solve.Structure].
func (t *penalized) Precision(dst, theta []float64) float64 {
	return t.prior.Precision(dst, theta) - float64(t.Columns)*math.Log(2*math.Pi)
}

// AddGradient implements [solve.Structure].
func (t *penalized) AddGradient(dst, theta, moments []float64) {
	t.prior.AddGradient(dst, theta, moments)
}

// Tangent implements [solve.Structure].
func (t *penalized) Tangent(dst, theta []float64, p int, w []float64) {
	t.prior.Tangent(dst[t.First:][:t.Columns], theta, p, w[t.First:][:t.Columns])
}

// Describe implements [Term].
func (t *penalized) Describe(r *posterior.Report, fit Fit) {
	const crowded = 0.85 // of the degrees of freedom that the basis has
	describe(r, t, fit.Theta)
	edf, outputs := t.freedom(fit), fit.Function().Outputs()
	r.Smooths = append(r.Smooths, posterior.Smooth{Name: t.Name, EDF: edf})
	// With next to no noise even a straight line uses every degree of freedom.
	straight := len(fit.Theta) > 0 && fit.Theta[0] < t.Parameters()[0].Lower+0.5
	if most := (t.Columns - 1) * max(outputs-1, 1); t.Traits().Truncated && !straight && edf > crowded*float64(most) {
		r.Notef("%s uses %.1f of its %d degrees of freedom, so its basis may be too small: raise k", t.Name, edf, most)
	} else if prior, ok := t.prior.(smooth.Resolving); ok && !prior.Resolves(fit.Theta) {
		r.Notef("%s has finer detail than its %d coefficients can hold, so its basis is too small: raise k", t.Name, t.Columns)
	}
}

// freedom returns the effective degrees of freedom tr(I − S·Q) of the term's block, added over the outputs. Each Sᵢⱼ
// comes from the variance of wᵢ − wⱼ, which every form of covariance gives.
func (t *penalized) freedom(fit Fit) float64 {
	i, j := t.Entries()
	q, k := make([]float64, len(i)), fit.Function().Outputs()
	t.Precision(q, fit.Theta)
	columns := len(fit.Mean) / k
	edf, scratch := float64(k*t.Columns), rows.BorrowScratch()
	defer scratch.Release()
	differences, couplings := &rows.Sparse{Cols: columns, Starts: []int{0}}, []float64(nil)
	for e, value := range q {
		for first := 0; first < len(fit.Mean); first += columns {
			if edf -= value * fit.Variance[first+int(i[e])]; i[e] != j[e] {
				edf -= value * fit.Variance[first+int(j[e])]
			}
		}
		if i[e] != j[e] {
			differences.Index, differences.Values = append(differences.Index, j[e], i[e]), append(differences.Values, -1, 1)
			differences.Starts, couplings = append(differences.Starts, len(differences.Index)), append(couplings, value)
		}
	}
	from := 0
	for block := range slices.Chunk(couplings, rows.BlockRows) {
		scratch.Reset()
		variances := scratch.Floats(len(block) * k * k)
		fit.Function().Marginals(differences.Slice(from, from+len(block)), scratch.Floats(len(block)*k), variances, scratch)
		for at := range len(block) * k {
			edf += block[at/k] * variances[at*k+at%k]
		}
		from += len(block)
	}
	return max(edf, 0)
}
