package term

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
)

// A user's coefficient is a combination t·w of the solver's. Giving it a normal prior replaces its marginal, and keeps
// the prior of all else given it. With the combinations as the rows of T, the joint prior's A loses Tᵀ(T·A⁻¹·Tᵀ)⁻¹T,
// and the precision gains Tᵀ·diag(scale⁻²)·T, which s does not touch.

// Given is the normal prior of one coefficient, in the user's units.
type Given struct {
	Name  string  `json:"name"`
	Mean  float64 `json:"mean"`
	Scale float64 `json:"scale"`
}

// ParseGiven reads priors such as "treat=normal(mean=0, scale=1)".
func ParseGiven(texts []string) (list []Given, err error) {
	for _, text := range texts {
		at := strings.LastIndex(text[:max(strings.LastIndex(text, "("), 0)], "=")
		if at < 0 {
			return nil, spec.Errorf("--prior-on takes a coefficient and its prior, as in 'treat=normal(mean=0, scale=1)', not %.60q", text)
		}
		call, err := spec.Parse(text[at+1:])
		if err != nil {
			return nil, err
		}
		g := Given{Name: strings.TrimSpace(text[:at])}
		mean, _, meanErr := call.Number("mean", "a finite number", func(v float64) bool { return math.Abs(v) <= math.MaxFloat64 })
		scale, hasScale, scaleErr := call.Positive("scale")
		switch err := cmp.Or(call.Allow("mean", "scale"), meanErr, scaleErr); {
		case call.Name != "normal":
			return nil, spec.Errorf("--prior-on takes a normal prior, not %.60q", call.Name)
		case err != nil:
			return nil, err
		case !hasScale:
			return nil, spec.Errorf("--prior-on needs a scale for %.60q", g.Name)
		case slices.ContainsFunc(list, func(other Given) bool { return other.Name == g.Name }):
			return nil, spec.Errorf("--prior-on names %.60q twice", g.Name)
		}
		g.Mean, g.Scale = mean, scale
		list = append(list, g)
	}
	return list, nil
}

// combination fills t for a user's coefficient, which is t·w + shift.
func (m Model) combination(t []float64, name string) (shift float64, err error) {
	var names []string
	for j := range t {
		names = append(names, m.Name(j))
	}
	j := slices.Index(names, name)
	switch target := m.Likelihood.Traits().Target; {
	case site.Predictors(m.Likelihood) > 1 || m.Split != nil || m.Prior == "ard":
		return 0, spec.Errorf("--prior-on does not work with a softmax, with further predictors, or with --prior ard")
	case j < 0 || target == site.Ordered && j == 0 && m.HasIntercept():
		return 0, spec.Errorf("--prior-on: there is no coefficient %.60q%s", name, spec.DidYouMean(name, names))
	case j >= len(m.Fixed):
		t[j] = m.Scale
		return 0, nil
	}
	index, values := m.ToUser.Row(j)
	for k, i := range index {
		if int(i) >= len(t) || len(index) > 1 && (m.Joint == nil || !m.Joint.Whole) {
			return 0, spec.Errorf("--prior-on: %.60q depends on where other terms are centred, so it can have a prior of its own "+
				"only beside the default one, with two rows for each coefficient and no smooth", name)
		}
		t[i] += m.Scale * values[k]
	}
	if slices.Contains(m.Constant, j) {
		shift = m.Centre
	}
	return shift, nil
}

// WithGiven returns the model's joint prior, which may be nil, changed so that some coefficients have the given priors.
func (m Model) WithGiven(list []Given) (*Joint, error) {
	if len(list) == 0 {
		return m.Joint, nil
	}
	p, k, d := m.Joint, len(list), len(m.Fixed)+m.Features
	if p == nil {
		p = &Joint{jointSettings: jointSettings{Floor: 1, Ceiling: 1}, solve: func(dst, v []float64) { copy(dst, v) }}
	}
	entries := map[[2]int32]int{}
	for e, i := range p.i {
		entries[[2]int32{i, p.j[e]}] = e
	}
	place := func(i, j int) int {
		key := [2]int32{int32(i), int32(j)}
		if _, has := entries[key]; !has {
			entries[key], p.i, p.j, p.values = len(p.i), append(p.i, key[0]), append(p.j, key[1]), append(p.values, 0)
		}
		return entries[key]
	}
	p.Given, p.combinations, p.gains = list, dense.New(k, d), dense.New(k, d)
	p.mean = append(p.mean, make([]float64, d-len(p.mean))...)
	gaps, used := make([]float64, k), []int{}
	for n, g := range list {
		t := p.combinations.Row(n)
		shift, err := m.combination(t, g.Name)
		if err != nil {
			return nil, err
		}
		for j, v := range t {
			if v == 0 || slices.Contains(used, j) {
				continue
			}
			if used = append(used, j); p.values[place(j, j)] == 0 { // a column that was not covered
				p.values[place(j, j)], p.Rank = 1, p.Rank+1
			}
		}
		p.solve(p.gains.Row(n), t)
		gaps[n] = g.Mean - shift - simd.Dot(t, p.mean)
	}
	root := dense.New(k, k)
	dense.Serial.GemmLower(1, p.gains, p.combinations.T(), 0, root)
	if !dense.Serial.Cholesky(root) {
		return nil, spec.Errorf("--prior-on: these coefficients are too closely tied to have a prior each")
	}
	dense.Serial.CholeskySolve(root, p.gains)
	dense.Serial.Gemv(1, p.gains.T(), gaps, 1, p.mean)
	whitened := p.combinations.Clone()
	dense.Serial.SolveLeft(dense.Lower(root), whitened)
	slices.Sort(used)
	for a, i := range used {
		for _, j := range used[:a+1] {
			e := place(i, j)
			p.held = append(p.held, make([]float64, len(p.values)-len(p.held))...)
			for n, g := range list {
				p.values[e] -= whitened.At(n, i) * whitened.At(n, j)
				p.held[e] += p.combinations.At(n, i) * p.combinations.At(n, j) / (g.Scale * g.Scale)
			}
		}
	}
	p.Rank, p.LogDet = p.Rank-k, p.LogDet+dense.CholeskyLogDet(root)
	for _, g := range list {
		p.LogDet -= math.Log(2 * math.Pi * g.Scale * g.Scale)
	}
	if p.Rank == 0 {
		p.Ceiling, p.Added, p.Shrinks = p.Floor, false, false
	}
	return p, nil
}
