package term

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
)

// Joint is a Gaussian prior N(μ, s²·A⁻¹) on some of the ordinary coefficients. It is made once, from the training
// rows, and is kept with the model.
type Joint struct {
	jointSettings
	i, j   []int32   // the entries of A with i ≥ j
	values []float64 // and their values
	mean   []float64 // of the leading coefficients; the others' is zero

	solve func(dst, v []float64) // multiplies by A⁻¹, or by 1 where it covers nothing; only while the prior is made

	start *solve.Start // from the pass that made A, until the first fit takes it

	// See [Model.WithGiven].
	held                []float64    // the part of the precision that s does not scale, at the same entries
	combinations, gains dense.Matrix // T, and (T·A⁻¹·Tᵀ)⁻¹·T·A⁻¹
}

type jointSettings struct {
	Name   string  `json:"name"` // of s
	Rank   int     `json:"rank"`
	LogDet float64 `json:"log_det"` // of A

	// s is learned between Floor and Ceiling, unless they are equal.
	Floor   float64 `json:"floor"`
	Ceiling float64 `json:"ceiling"`
	// Added says that the square of the floor is added to what the coefficients alone would make s².
	Added bool `json:"added,omitempty"`
	// Shrinks says that s is small enough to matter, so that its uncertainty counts.
	Shrinks bool `json:"shrinks,omitempty"`

	Whole   bool    `json:"whole,omitempty"` // it covers all the fixed columns
	Given   []Given `json:"given,omitempty"`
	Aliased []int   `json:"aliased,omitempty"` // the columns that the rows cannot tell apart
	Empty   []int   `json:"empty,omitempty"`   // those of them that are zero in every row
}

func (p *Joint) add(i, j int, value float64) {
	if value != 0 || i == j {
		p.i, p.j, p.values = append(p.i, int32(i)), append(p.j, int32(j)), append(p.values, value)
	}
}

func (p *Joint) isLearned() bool { return p.Ceiling > p.Floor }

func (p *Joint) scale(theta []float64) float64 {
	if p.isLearned() {
		return math.Exp(theta[0])
	}
	return p.Floor
}

// Parameters implements [solve.Structure].
func (p *Joint) Parameters() []hyper.Parameter {
	if !p.isLearned() {
		return nil
	}
	s := hyper.Parameter{
		Value: math.Log(p.Floor), Lower: math.Log(p.Floor), Upper: math.Log(p.Ceiling),
		Prior: hyper.HalfStudent(1, weakScale), Role: hyper.Profiled, Information: 2 * float64(p.Rank),
	}
	if p.Added {
		s.Prior = hyper.Product(s.Prior, func(x float64) (logDensity, slope float64) {
			excess := float64(p.Rank) * math.Exp(2*(s.Lower-x))
			return -excess / 2, excess
		})
	}
	if p.Shrinks {
		s.Value, s.Role, s.Information = max(s.Value, 0), hyper.Integrated, 1+float64(p.Rank)/2
	}
	return []hyper.Parameter{s}
}

// Readouts implements [solve.Structure].
func (p *Joint) Readouts(first int) []hyper.Readout {
	if !p.Shrinks {
		return nil
	}
	return []hyper.Readout{{Name: p.Name, Transform: hyper.Exponential, First: first, Unit: 1}}
}

// Entries implements [solve.Structure].
func (p *Joint) Entries() (i, j []int32) { return p.i, p.j }

// Precision implements [solve.Structure].
func (p *Joint) Precision(dst, theta []float64) float64 {
	s := p.scale(theta)
	simd.Scale(dst, 1/(s*s), p.values)
	simd.Add(dst[:len(p.held)], dst, p.held)
	return p.LogDet - float64(p.Rank)*math.Log(2*math.Pi*s*s)
}

// AddGradient implements [solve.Structure]: E[wᵀAw]/s² less the rank.
func (p *Joint) AddGradient(dst, theta, moments []float64) {
	if !p.isLearned() {
		return
	}
	square := 2 * simd.Dot(p.values, moments)
	for e, i := range p.i {
		if i == p.j[e] {
			square -= p.values[e] * moments[e]
		}
	}
	dst[0] += square*math.Exp(-2*theta[0]) - float64(p.Rank)
}

// Tangent implements [solve.Structure].
func (p *Joint) Tangent(dst, _ []float64, _ int, w []float64) {
	for _, i := range p.i {
		dst[i] = 2 * w[i]
	}
	simd.Axpy(dst[:len(p.mean)], -2, p.mean)
	for n := range p.Given {
		simd.Axpy(dst[:p.gains.Cols], -simd.Dot(p.combinations.Row(n), dst), p.gains.Row(n))
	}
}

// covers returns the number of its columns.
func (p *Joint) covers() int { return p.Rank + len(p.Given) }

// Store writes the prior.
func (p *Joint) Store(b *modelfile.Bundle) {
	b.PutValue("settings", p.jointSettings)
	b.PutInts("rows", p.i)
	b.PutInts("columns", p.j)
	b.PutFloats("values", p.values)
	if p.mean != nil {
		b.PutFloats("mean", p.mean)
	}
	if p.Given != nil {
		b.PutFloats("held", p.held)
		b.PutMatrix("combinations", p.combinations)
		b.PutMatrix("gains", p.gains)
	}
}

// RestoreJoint reads the prior of a model with the given layout, or returns nil if there is none.
func RestoreJoint(b *modelfile.Bundle, l *formula.Layout) *Joint {
	columns := len(l.Fixed) + l.Features
	if !b.Has("values") {
		return nil
	}
	p := &Joint{values: b.Floats("values", modelfile.Any)}
	p.i, p.j = b.Ints("rows", len(p.values), columns), b.Ints("columns", len(p.values), columns)
	b.Value("settings", &p.jointSettings)
	if b.Has("mean") {
		p.mean = b.Floats("mean", modelfile.Any)
	}
	if p.Given != nil {
		p.held = b.Floats("held", len(p.values))
		p.combinations, p.gains = b.Matrix("combinations", len(p.Given), columns), b.Matrix("gains", len(p.Given), columns)
	}
	outside := func(j int) bool { return j < 0 || j >= len(l.Fixed) }
	isSound := p.Floor > 0 && len(p.mean) <= columns && (p.isLearned() || !p.Added)
	b.Require(isSound && !slices.ContainsFunc(slices.Concat(p.Aliased, p.Empty), outside), "its prior is damaged")
	return p
}

// times returns A·w for each output.
func (p *Joint) times(w []float64, columns int) []float64 {
	product := make([]float64, len(w))
	for first := 0; first < len(w); first += columns {
		for e, value := range p.values {
			i, j := first+int(p.i[e]), first+int(p.j[e])
			if product[i] += value * w[j]; i != j {
				product[j] += value * w[i]
			}
		}
	}
	return product
}

// Pull returns that of the default prior for classes at a mean, with s as it is in a fit.
func (m Model) Pull(q *solve.Posterior, mean []float64) solve.Pull {
	p := m.Joint
	if p == nil || !p.Added {
		return solve.Pull{}
	}
	centred := slices.Clone(mean)
	simd.Sub(centred[:len(p.mean)], centred, p.mean)
	g := p.times(centred, m.Columns)
	simd.Scale(g, math.Exp(-2*q.Theta[0][0]), g)
	return solve.Pull{Slope: g, Size: simd.Dot(g, centred), Rank: float64(p.Rank * len(g) / m.Columns)}
}
