package site

import (
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/simd"
)

// StudentT is Student's t density of (y − f)/scale with df degrees of freedom.
func StudentT(df, scale float64) Site { return studentFamily.fixed(df, scale) }

// Cauchy is StudentT with one degree of freedom.
func Cauchy(scale float64) Site { return cauchyFamily.fixed(scale) }

var studentFamily = &family{
	name:       "student_t",
	traits:     Traits{Link: IdentityLink, Scaled: true},
	parameters: []Parameter{{Name: "df", Value: 4, domain: freedom}, scaleParameter},
	density:    func(p []Parameter) density { return newStudent(p[0].Value, p[1].Value) },
	start:      startScale(0.4),
}

var cauchyFamily = &family{
	name:       "cauchy",
	traits:     Traits{Link: IdentityLink, Scaled: true},
	parameters: []Parameter{scaleParameter},
	density:    func(p []Parameter) density { return newStudent(1, p[0].Value) },
	start:      startScale(0.3),
}

type student struct {
	locationScale
	df, square float64 // ν and ν·scale²
	normals    func() []normals
}

func newStudent(df, scale float64) *student {
	// log Γ((ν+1)/2) − log Γ(ν/2) − ½ log νπ, in a form that holds for any ν.
	k := df / 2
	constant := stirlingError(k+0.5) - stirlingError(k) + k*math.Log1p(0.5/k) - 0.5 - logRoot2Pi - math.Log(scale)
	return &student{
		locationScale: locationScale{scale: scale, constant: constant},
		df:            df, square: df * scale * scale,
		normals: sync.OnceValue(func() []normals { return scaleMixture(k, scale) }),
	}
}

// normals is a run of a mixture of centred normals, short enough for scratch on the stack.
type normals struct{ variance, weight []float64 }

const normalsRun = 48

// scaleMixture writes Student's t as normals, the widest last: the trapezoid rule in
// u = log precision, whose density is ∝ exp(k·(u − eᵘ)).
func scaleMixture(k, scale float64) (runs []normals) {
	unit := lastMixture.Load()
	if unit == nil || unit.k != k {
		unit = &unitMixture{k, unitNormals(k)}
		lastMixture.Store(unit)
	}
	variances := make([]float64, len(unit.variance))
	simd.Scale(variances, scale*scale, unit.variance)
	for lo := 0; lo < len(variances); lo += normalsRun {
		hi := min(lo+normalsRun, len(variances))
		runs = append(runs, normals{variances[lo:hi], unit.weight[lo:hi]})
	}
	return runs
}

// lastMixture is kept because a further predictor gives each row its own scale, at the same degrees of freedom.
var lastMixture atomic.Pointer[unitMixture]

type unitMixture struct {
	k float64
	normals
}

func unitNormals(k float64) (all normals) {
	step := 1 / math.Sqrt(6+1.6*k)
	for _, direction := range []float64{step, -step} {
		for u := direction / 2; u > -600; u += direction {
			logWeight := k * (u - math.Expm1(u))
			if logWeight < -26 {
				break
			}
			all.variance, all.weight = append(all.variance, math.Exp(-u)), append(all.weight, math.Exp(logWeight))
		}
	}
	simd.Scale(all.weight, 1/simd.Sum(all.weight), all.weight)
	return all
}

// inverseDeviations returns 1/√(variance + v) for each normal, in space.
func (n normals) inverseDeviations(space *[normalsRun]float64, v float64) []float64 {
	dst := space[:len(n.variance)]
	simd.Affine(dst, 1, n.variance, v)
	simd.Sqrt(dst, dst)
	simd.Reciprocal(dst, dst)
	return dst
}

func (t *student) log(o observation, f float64) float64 { return t.localBound(o, f, 0).value }

func (t *student) derivatives(o observation, f float64) expectation {
	e := t.localBound(o, f, 0)
	r2 := (o.y - f) * (o.y - f)
	e.curvature *= (t.square - r2) / (t.square + r2)
	return e
}

func (t *student) localBound(o observation, m, v float64) expectation {
	r := o.y - m
	xi2 := r*r + v
	curvature := (t.df + 1) / (t.square + xi2)
	return expectation{t.constant - (t.df+1)/2*math.Log1p(xi2/t.square), curvature * r, curvature}
}

func (t *student) expect(b Batch, out Terms, w *workspace) {
	expectLogCauchy(b, math.Sqrt(t.square), out, w)
	simd.Affine(out.Value, t.df+1, out.Value, t.constant)
	simd.Scale(out.Slope, t.df+1, out.Slope)
	simd.Scale(out.Curvature, t.df+1, out.Curvature)
}

// tilt sums over the scale mixture. It declines where the normals left out of
// that could matter: far in the tails.
func (t *student) tilt(o observation, power, m, v float64) (tilted, bool) {
	if power != 1 {
		return tilted{}, false
	}
	var space [3][normalsRun]float64
	var precisions moments
	r, kept, widest := o.y-m, 0.0, 0.0
	for _, run := range t.normals() {
		root := run.inverseDeviations(&space[0], v)
		precision, w := space[1][:len(root)], space[2][:len(root)]
		simd.Mul(precision, root, root)
		simd.ExpAffine(w, -r*r/2, precision, 0)
		simd.Mul(root, root, run.weight)
		simd.Mul(w, w, root)
		precisions = precisions.plus(moments{simd.Sum(w), simd.Dot(w, precision), simd.Dot3(w, precision, precision)})
		kept += simd.Dot3(w, precision, run.variance)
		widest = root[len(root)-1]
	}
	if !(precisions[0] > 1e9*widest) {
		return tilted{}, false
	}
	between := r * r * precisions.variance()
	return tilted{
		math.Log(precisions[0]) - logRoot2Pi, r * precisions.mean(), precisions.mean() - between, kept/precisions[0] + v*between,
	}, true
}

func (t *student) moments(_, m, v float64) (mean, variance float64) {
	switch {
	case t.df <= 1:
		return math.NaN(), math.NaN()
	case t.df <= 2:
		return m, math.Inf(1)
	}
	return m, v + t.square/(t.df-2)
}

func (t *student) cdf(y, _, m, v float64) (p float64) {
	var space [normalsRun]float64
	for _, run := range t.normals() {
		z := run.inverseDeviations(&space, v)
		simd.Scale(z, y-m, z)
		simd.NormalCDF(z, z)
		p += simd.Dot(z, run.weight)
	}
	return p
}

func (t *student) quantile(p, _, m, v float64) (float64, bool) {
	return m + t.curves.quantile(t, t.scale, p, v), true
}

func (t *student) draw(rng *rand.Rand, _, f float64) float64 {
	return distuv.StudentsT{Mu: f, Sigma: t.scale, Nu: t.df, Src: rng}.Rand()
}

func (t *student) logShifted(x, v float64) float64 {
	if x*x > 1e10*v { // so far out that f's spread changes nothing
		v = 0
	}
	return tilt(t, t.observe(x, 1), 1, 0, v).logZ
}
