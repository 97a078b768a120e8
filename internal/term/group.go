package term

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
)

// group is the effects of one grouping. Those of each level are N(0, Σ), independently of the other levels'. If they are
// independent Σ has only its deviations as parameters. Otherwise Σ = B·L·Lᵀ·Bᵀ, for a fixed basis B and the L of
// [hyper.CovarianceRoot].
type group struct {
	formula.Grouping
	model Model
	k     int      // effects of a level
	block [][2]int // the entries of Σ⁻¹, with i ≥ j

	basis, unbasis dense.Matrix // B and B⁻¹
	logDetBasis    float64
}

func groupTerms(m Model) (terms []Term) {
	for _, grouping := range m.Groupings {
		if grouping.Whole {
			terms = append(terms, furtherFixed{grouping, m.Others[grouping.Predictor]})
			continue
		}
		g := &group{Grouping: grouping, model: m.of(grouping.Predictor), k: len(grouping.Effects)}
		for i := range g.k {
			for j := 0; j < i && g.Correlated; j++ {
				g.block = append(g.block, [2]int{i, j})
			}
			g.block = append(g.block, [2]int{i, i})
		}
		if g.Correlated {
			g.setBasis()
		}
		terms = append(terms, g)
	}
	return terms
}

// setBasis centres the prior of a factor's cells on a part that they share and one of their own, of equal size: the
// covariance (I + 11ᵀ)/2. That treats the levels alike however they are coded. A prior centred on independent cells
// would make their differences far too uncertain when groups are few.
func (g *group) setBasis() {
	g.basis, g.unbasis = dense.Identity(g.k), dense.Identity(g.k)
	m := float64(len(g.Cells))
	for a, i := range g.Cells {
		for _, j := range g.Cells {
			root := (g.basis.At(i, j) + (math.Sqrt(1+m)-1)/m) / math.Sqrt2
			if g.Treatment && a > 0 {
				root -= g.basis.At(g.Cells[0], j)
			}
			g.basis.Set(i, j, root)
		}
	}
	g.logDetBasis = math.Log(math.Abs(dense.SolveSmall(g.k, g.basis.Clone().Data, g.unbasis.Data)))
}

// product returns a·b·c.
func product(a, b, c dense.Matrix) dense.Matrix {
	half, whole := dense.New(a.Rows, b.Cols), dense.New(a.Rows, c.Cols)
	dense.Serial.Gemm(1, a, b, 0, half)
	dense.Serial.Gemm(1, half, c, 0, whole)
	return whole
}

// AddPrior implements [Term].
func (g *group) AddPrior(_ context.Context, p *solve.Problem) error {
	p.Gaussians = append(p.Gaussians, solve.Gaussian{Structure: g})
	return nil
}

// Parameters implements [solve.Structure].
func (g *group) Parameters() []hyper.Parameter {
	deviation := g.model.deviation(len(g.Levels))
	if g.Correlated {
		return hyper.CovarianceParameters(g.k, deviation)
	}
	return slices.Repeat([]hyper.Parameter{deviation}, g.k)
}

// NewLevel implements [Grouped].
func (g *group) NewLevel(theta []float64) dense.Matrix {
	if g.Correlated {
		return product(g.basis, hyper.CovarianceRoot(g.k, theta), dense.Identity(g.k))
	}
	root := dense.New(g.k, g.k)
	for i, logDeviation := range theta {
		root.Set(i, i, math.Exp(logDeviation))
	}
	return root
}

// Entries implements [solve.Structure].
func (g *group) Entries() (i, j []int32) {
	i, j = make([]int32, 0, len(g.Levels)*len(g.block)), make([]int32, 0, len(g.Levels)*len(g.block))
	for level := range g.Levels {
		first := g.First + level*g.k
		for _, entry := range g.block {
			i, j = append(i, int32(first+entry[0])), append(j, int32(first+entry[1]))
		}
	}
	return i, j
}

// blockPrecision returns the entries of Σ⁻¹, and log det Σ⁻¹.
func (g *group) blockPrecision(theta []float64) (entries []float64, logDet float64) {
	entries = make([]float64, len(g.block))
	if !g.Correlated {
		simd.ExpAffine(entries, -2, theta, 0)
		return entries, -2 * simd.Sum(theta)
	}
	inverse := hyper.CovarianceRoot(g.k, theta)
	logDet = -dense.CholeskyLogDet(inverse) - 2*g.logDetBasis
	dense.Serial.CholeskyInverse(inverse)
	inverse.MirrorLower()
	inverse = product(g.unbasis.T(), inverse, g.unbasis)
	for e, entry := range g.block {
		entries[e] = inverse.At(entry[0], entry[1])
	}
	return entries, logDet
}

// Precision implements [solve.Structure].
func (g *group) Precision(dst, theta []float64) float64 {
	entries, logDet := g.blockPrecision(theta)
	for filled := copy(dst, entries); filled < len(dst); {
		filled += copy(dst[filled:], dst[:filled])
	}
	return float64(len(g.Levels)) * (logDet - float64(g.k)*math.Log(2*math.Pi))
}

// AddGradient implements [solve.Structure]. With M the sum of the n levels' second moments in the basis, the
// gradient in L is L⁻ᵀ·(L⁻¹·M·L⁻ᵀ − n·I).
func (g *group) AddGradient(dst, theta, moments []float64) {
	n, sums := float64(len(g.Levels)), make([]float64, len(g.block))
	for at := 0; at < len(moments); at += len(sums) {
		for e, v := range moments[at:][:len(sums)] {
			sums[e] += v
		}
	}
	if !g.Correlated {
		for i, sum := range sums {
			dst[i] += sum*math.Exp(-2*theta[i]) - n
		}
		return
	}
	root, slopes := hyper.CovarianceRoot(g.k, theta), dense.New(g.k, g.k)
	for e, entry := range g.block {
		slopes.Set(entry[0], entry[1], sums[e])
	}
	slopes.MirrorLower()
	slopes = product(g.unbasis, slopes, g.unbasis.T())
	dense.Serial.SolveLeft(dense.Lower(root), slopes)
	dense.Serial.SolveRight(slopes, dense.Lower(root).T())
	slopes.AddDiagonal(-n)
	dense.Serial.SolveLeft(dense.Lower(root).T(), slopes)
	for p := range dst {
		row, change := hyper.CovarianceRootSlope(root, theta, p)
		dst[p] += simd.Dot(change, slopes.Row(row))
	}
}

// Tangent implements [solve.Structure]: each level's is ∂Σ·Σ⁻¹·w, where in the basis ∂Σ = ∂L·Lᵀ + L·∂Lᵀ.
func (g *group) Tangent(dst, theta []float64, p int, w []float64) {
	n := len(g.Levels)
	if !g.Correlated {
		for j := g.First + p; j < g.First+n*g.k; j += g.k {
			dst[j] = 2 * w[j]
		}
		return
	}
	root, change := hyper.CovarianceRoot(g.k, theta), dense.New(g.k, g.k)
	row, slope := hyper.CovarianceRootSlope(root, theta, p)
	dense.Serial.MulVec(dense.Lower(root), slope)
	for j, v := range slope {
		change.Set(row, j, change.At(row, j)+v)
		change.Set(j, row, change.At(j, row)+v)
	}
	dense.Serial.CholeskySolve(root, change)
	dense.Serial.Gemm(1, dense.ByRow(n, g.k, w[g.First:]), product(g.unbasis.T(), change, g.basis.T()), 0, dense.ByRow(n, g.k, dst[g.First:]))
}

func (g *group) effectName(i int) string {
	if name := g.Effects[i].Name; name != formula.Intercept {
		return g.Name + "." + name
	}
	return g.Name
}

// Readouts implements [solve.Structure]. They are those of the user's effects, whatever was centred inside.
func (g *group) Readouts(first int) (readouts []hyper.Readout) {
	combination := func(i int) []float64 {
		a := make([]float64, g.k)
		index, values := g.ToUser.Row(i)
		for k, j := range index {
			simd.Axpy(a, values[k], g.basis.Row(int(j)))
		}
		return a
	}
	for i := range g.k {
		r := hyper.Readout{Name: "group." + g.effectName(i) + ".scale", Transform: hyper.Deviation, First: first, Unit: g.model.Scale}
		if index, values := g.ToUser.Row(i); !g.Correlated || len(index) == 1 && !slices.Contains(g.Cells, int(index[0])) {
			r.Transform, r.First, r.Unit = hyper.Exponential, first+int(index[0]), g.model.Scale*math.Abs(values[0])
		} else {
			r.Left = combination(i)
		}
		readouts = append(readouts, r)
	}
	for _, entry := range g.block {
		if i, j := entry[0], entry[1]; i != j {
			readouts = append(readouts, hyper.Readout{
				Name:      "group." + g.Name + ".correlation[" + g.Effects[j].Name + "," + g.Effects[i].Name + "]",
				Transform: hyper.Correlation, First: first, Unit: 1, Left: combination(j), Right: combination(i),
			})
		}
	}
	return readouts
}

// Describe implements [Term].
func (g *group) Describe(r *posterior.Report, fit Fit) {
	if describe(r, g, fit.Theta); g.model.noteConfounded(r, g.Grouping) {
		return
	}
	for i := 0; i < g.k && !g.Correlated; i++ {
		if !g.differs(fit, i) {
			r.Notef("the data favour a scale of zero for the group effect %.60q: the groups differ no more than by chance", g.effectName(i))
		}
	}
}

// differs reports whether the evidence rises as the scale τ of effect i leaves zero. A level's own rows give it an
// estimate of m/v times their variance, where 1/v − 1/τ² is their precision.
func (g *group) differs(fit Fit, i int) bool {
	prior, slope := math.Exp(-2*fit.Theta[i]), 0.0
	for first := g.First + i; first < len(fit.Mean); first += g.model.Columns {
		for j := first; j < first+len(g.Levels)*g.k; j += g.k {
			shift := fit.Mean[j] / fit.Variance[j]
			slope += shift*shift - (1/fit.Variance[j] - prior)
		}
	}
	return slope > 0
}
