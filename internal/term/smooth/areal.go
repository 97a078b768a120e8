package smooth

import (
	"errors"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/sparse"
)

// areal is mrf(region): the conditional autoregression of Besag (1974), in which neighbours differ by independent
// normal amounts. On a connected set of m regions with the Laplacian R,
//
//	Q = (v·R + I/m)/σ²,
//
// where v is the mean of the diagonal of R's pseudo-inverse. So σ is about a region's distance from the mean of its set
// on any map (Sørbye and Rue 2014), that mean is N(0, σ²), and an island is only a set of one.
type areal struct {
	Pairs  [][2]int32 `json:"pairs"`  // the greater first
	Spread []float64  `json:"spread"` // v, for each region
	Sizes  []int32    `json:"sizes"`  // m, for each region
	LogDet float64    `json:"log_det"`
}

func (*areal) Parse(Call) error { return nil }

func (a *areal) Learn(d *Data) error {
	pairs, err := d.Neighbours()
	if err != nil {
		return err
	}
	n := len(d.Levels)
	a.Pairs, a.Spread, a.Sizes = pairs, slices.Repeat([]float64{1}, n), make([]int32, n)
	sets := components(n, pairs)
	for _, set := range sets {
		a.Sizes[set]++
	}
	// With G the inverse of R pinned at one region of each set, m·v = tr G − 1ᵀ·G·1/m.
	i, j := a.entries()
	pinned, ok := sparse.InvertEntries(i, j, a.values(func(region int) float64 { return truth(sets[region] == int32(region)) }))
	if !ok {
		return errTangled
	}
	diagonal, sums, spread := make([]float64, n), make([]float64, n), make([]float64, n)
	pinned.Diagonal(diagonal)
	pinned.Mul(sums, a.Spread)
	for region, set := range sets {
		m := float64(a.Sizes[set])
		spread[set] += (diagonal[region] - sums[region]/m) / m
	}
	for region, set := range sets {
		a.Spread[region], a.Sizes[region] = max(spread[set], 0), a.Sizes[set]
	}
	proper, ok := sparse.InvertEntries(i, j, a.values(a.ridge))
	if !ok {
		return errTangled
	}
	a.LogDet = -proper.LogDet()
	return nil
}

var errTangled = errors.New("its regions have too many distant neighbours for an exact prior")

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// components returns, for each of n regions, the first that it is connected with.
func components(n int, pairs [][2]int32) []int32 {
	sets := make([]int32, n)
	for i := range sets {
		sets[i] = int32(i)
	}
	root := func(i int32) int32 {
		for ; sets[i] != i; i = sets[i] {
			sets[i] = sets[sets[i]]
		}
		return i
	}
	for _, pair := range pairs {
		a, b := root(pair[0]), root(pair[1])
		sets[max(a, b)] = min(a, b)
	}
	for i := range sets {
		sets[i] = root(int32(i))
	}
	return sets
}

func (a *areal) ridge(region int) float64 { return 1 / float64(a.Sizes[region]) }

// entries lists the diagonal, and then the pairs.
func (a *areal) entries() (i, j []int32) {
	for region := range int32(len(a.Sizes)) {
		i, j = append(i, region), append(j, region)
	}
	for _, pair := range a.Pairs {
		i, j = append(i, pair[0]), append(j, pair[1])
	}
	return i, j
}

// values returns those of v·R, with more on the diagonal.
func (a *areal) values(more func(region int) float64) []float64 {
	var values []float64
	for region := range a.Sizes {
		values = append(values, more(region))
	}
	for _, pair := range a.Pairs {
		v := a.Spread[pair[0]]
		values[pair[0]] += v
		values[pair[1]] += v
		values = append(values, -v)
	}
	return values
}

func (a *areal) Prepare(int) bool {
	return len(a.Sizes) > 0 && len(a.Spread) == len(a.Sizes) && slices.Min(a.Sizes) > 0 && slices.Min(a.Spread) >= 0 &&
		!slices.ContainsFunc(a.Pairs, func(p [2]int32) bool { return p[1] < 0 || p[0] <= p[1] || int(p[0]) >= len(a.Sizes) })
}

func (a *areal) Size() (columns, entries int) { return len(a.Sizes), 1 }

func (*areal) Traits() Traits { return Traits{Centred: true} }

func (a *areal) Reaches(dst []bool, at Points, _ *rows.Scratch) {
	for i := range dst {
		dst[i] = int(at.level(i)) < len(a.Sizes)
	}
}

func (a *areal) Fill(index []int32, values []float64, at Points, _ *rows.Scratch) {
	for i := range at.Len {
		index[i], values[i] = min(at.level(i), int32(len(a.Sizes)-1)), 1
	}
}

// Extend makes each new region an island.
func (a *areal) Extend(points []Point) error {
	for len(a.Sizes) <= int(points[len(points)-1].Level) {
		a.Sizes, a.Spread = append(a.Sizes, 1), append(a.Spread, 0)
	}
	return nil
}

// Links implements [Mapped].
func (a *areal) Links() [][2]int32 { return a.Pairs }

func (a *areal) Prior(s Setting) Prior { return &arealPrior{s, a, a.values(a.ridge)} }

type arealPrior struct {
	Setting
	basis *areal
	unit  []float64 // Q at σ = 1
}

func (p *arealPrior) Parameters() []hyper.Parameter { return []hyper.Parameter{p.Deviation} }
func (p *arealPrior) Readouts() []hyper.Readout     { return []hyper.Readout{p.scaleReadout("scale", 0)} }
func (p *arealPrior) Entries() (i, j []int32)       { return p.basis.entries() }

func (p *arealPrior) Precision(dst, theta []float64) float64 {
	simd.Scale(dst, math.Exp(-2*theta[0]), p.unit)
	return p.basis.LogDet - 2*theta[0]*float64(len(p.basis.Sizes))
}

func (p *arealPrior) AddGradient(dst, theta, moments []float64) {
	n := len(p.basis.Sizes)
	dst[0] += math.Exp(-2*theta[0])*(simd.Dot(p.unit[:n], moments[:n])+2*simd.Dot(p.unit[n:], moments[n:])) - float64(n)
}

func (*arealPrior) Tangent(dst, _ []float64, _ int, w []float64) { simd.Scale(dst, 2, w) }

// Given takes a new region as an island.
func (*arealPrior) Given(theta []float64) Conditional {
	return func(at Points) (*rows.Sparse, func(i, j int) float64) {
		return &rows.Sparse{Starts: make([]int, at.Len+1)}, func(_, _ int) float64 { return math.Exp(2 * theta[0]) }
	}
}
