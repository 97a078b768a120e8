package site

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/simd"
)

// ClassAverager gives predictive class probabilities, E softmax(f) under a joint
// Gaussian, to about 1e-3 or better. The same input gives the same result,
// whatever the order of the classes. It holds scratch space, so each goroutine
// needs its own.
type ClassAverager struct {
	classes     int
	normals     dense.Matrix // the lattice, a row for each dimension
	odds        dense.Matrix // a row for each class: against the likeliest, at each point, over the class's scale
	scales      []float64
	total, logs []float64
	factor      []float64
	order       []int
	scratch     []float64
}

// The points are a Korobov lattice, mapped to normals, and their mirror images.
const (
	latticeSize       = 1021
	latticeMultiplier = 76
	latticePoints     = 2 * latticeSize
)

// NewClassAverager returns a ClassAverager for so many classes.
func NewClassAverager(classes int) *ClassAverager {
	a := &ClassAverager{
		classes: classes, total: make([]float64, latticePoints), logs: make([]float64, latticePoints),
		factor: make([]float64, classes*classes), order: make([]int, classes), scratch: make([]float64, classes),
		normals: dense.New(classes-1, latticeSize), odds: dense.New(classes, latticePoints), scales: make([]float64, classes),
	}
	scores := make([]float64, latticeSize)
	for i := range scores {
		scores[i] = normalQuantile((float64(i) + 0.5) / latticeSize)
	}
	simd.Scale(scores, math.Sqrt(latticeSize/simd.Dot(scores, scores)), scores)
	for j, stride := 0, 1; j < classes-1; j, stride = j+1, stride*latticeMultiplier%latticeSize {
		z, shift := a.normals.Row(j), int(float64(j*(j+1))*math.Phi*latticeSize)
		for i := range latticeSize {
			z[i] = scores[(i*stride+shift)%latticeSize]
		}
	}
	return a
}

// Probabilities fills p for f ~ N(mean, covariance); the covariance is full and
// row-major.
func (a *ClassAverager) Probabilities(p, mean, covariance []float64) {
	if a.classes == 2 {
		m, v := mean[1]-mean[0], max(covariance[0]+covariance[3]-2*covariance[1], 0)
		p[0], p[1] = meanSigmoid(-m, v), meanSigmoid(m, v)
		return
	}
	if a.expand(p, mean, covariance) {
		return
	}
	a.sample(mean, covariance)
	for j, k := range a.order {
		p[k] = max(a.scales[j]*simd.Dot(a.odds.Row(j), a.total)/latticePoints, math.SmallestNonzeroFloat64)
	}
}

// Information is the mutual information between the class and f, in nats.
func (a *ClassAverager) Information(mean, covariance []float64) (nats float64) {
	a.sample(mean, covariance)
	for j := range a.classes {
		p := a.odds.Row(j)
		simd.Mul(p, p, a.total)
		simd.Scale(p, a.scales[j], p)
		simd.Clamp(p, p, 1e-300, 1)
		simd.Log(a.logs, p)
		average := simd.Sum(p) / latticePoints
		nats += simd.Dot(p, a.logs)/latticePoints - average*math.Log(average)
	}
	return max(nats, 0)
}

// expand serves where f is nearly known, with an error of about spread²/50:
// E pₖ ∝ pₖ·exp(½·(eₖ − p)ᵀV(eₖ − p)).
func (a *ClassAverager) expand(p, mean, covariance []float64) bool {
	const narrow = 0.05
	n := a.classes
	normalize(p, mean)
	pull := a.scratch
	clear(pull)
	simd.DotRows(pull, 1, covariance, n, p)
	centre := simd.Dot(p, pull)
	for k := range pull {
		spread := covariance[k*(n+1)] - 2*pull[k] + centre
		if !(spread < narrow) {
			return false
		}
		pull[k] = mean[k] + spread/2
	}
	normalize(p, pull)
	return true
}

// sample fills odds and scales, a class of order at a time, and total with the inverse of
// their sum at each point.
func (a *ClassAverager) sample(mean, covariance []float64) {
	for k := range a.order {
		a.order[k] = k
	}
	slices.SortStableFunc(a.order, func(j, k int) int { return cmp.Compare(mean[k], mean[j]) })
	a.factorContrasts(covariance)
	mayOverflow := false
	for j, k := range a.order {
		loadings := a.factor[j*a.classes:][:j]
		a.scales[j], mayOverflow = mean[k]-mean[a.order[0]], mayOverflow || floats.Norm(loadings, 1) > 100
		if j > 0 {
			dense.Serial.Gemv(1, a.normals.View(0, 0, j, latticeSize).T(), loadings, 0, a.odds.Row(j)[:latticeSize])
		}
	}
	if mayOverflow {
		a.exponentiateFromTop()
	} else {
		a.exponentiate()
	}
	dense.Serial.Gemv(1, a.odds.T(), a.scales, 0, a.total)
	simd.Reciprocal(a.total, a.total)
}

// exponentiate takes the scales, and the odds at the lattice, from their logarithms. A mirror image has the inverse odds.
func (a *ClassAverager) exponentiate() {
	simd.Exp(a.scales, a.scales)
	simd.Fill(a.odds.Row(0), 1)
	for j := 1; j < a.classes; j++ {
		own, mirrored := a.odds.Row(j)[:latticeSize], a.odds.Row(j)[latticeSize:]
		simd.Exp(own, own)
		simd.Reciprocal(mirrored, own)
	}
}

// exponentiateFromTop does the same with odds against the likeliest class at each point, which cannot overflow.
func (a *ClassAverager) exponentiateFromTop() {
	top := a.logs
	clear(top)
	clear(a.odds.Row(0))
	for j, gap := range a.scales {
		logs := a.odds.Row(j)
		simd.Scale(logs[latticeSize:], -1, logs[:latticeSize])
		for i, f := range logs {
			top[i] = max(top[i], f+gap)
		}
	}
	for j, gap := range a.scales {
		odds := a.odds.Row(j)
		simd.Sub(odds, odds, top)
		simd.ExpAffine(odds, 1, odds, gap)
	}
	simd.Fill(a.scales, 1)
}

// factorContrasts sets row j of factor to the j loadings of f[order[j]] − f[order[0]]:
// a Cholesky factor that allows a singular covariance.
func (a *ClassAverager) factorContrasts(covariance []float64) {
	n, first := a.classes, a.order[0]
	for j := 1; j < n; j++ {
		row, k := a.factor[j*n:], a.order[j]
		for i := 1; i <= j; i++ {
			other, l := a.factor[i*n:], a.order[i]
			whole := covariance[k*n+l] - covariance[k*n+first] - covariance[l*n+first] + covariance[first*(n+1)]
			rest := whole - simd.Dot(row[:i-1], other)
			switch {
			case i == j && rest > 1e-12*math.Abs(whole):
				row[i-1] = math.Sqrt(rest)
			case i < j && other[i-1] > 0:
				row[i-1] = rest / other[i-1]
			default:
				row[i-1] = 0
			}
		}
	}
}
