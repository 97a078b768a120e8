package site

import (
	"math"
	"sync"

	"github.com/vgauss/vgauss/internal/simd"
	"gonum.org/v1/gonum/integrate/quad"
)

// reach is how many standard deviations a Gaussian integral covers.
const reach = 9

// node is a point of a quadrature rule and its weight.
type node struct{ x, w float64 }

// maxPairs is the size of the largest Gauss-Hermite rule, in pairs of nodes.
const maxPairs = 16

// hermiteRules[k] integrates against N(0, 1) with 2k nodes, in ascending order.
var hermiteRules = sync.OnceValue(func() (rules [maxPairs + 1][]node) {
	for k := 1; k <= maxPairs; k++ {
		x, w := make([]float64, 2*k), make([]float64, 2*k)
		quad.Hermite{}.FixedLocations(x, w, math.Inf(-1), math.Inf(1))
		for i := range x {
			rules[k] = append(rules[k], node{x[i] * math.Sqrt2, w[i] / math.SqrtPi})
		}
	}
	return rules
})

// widestRatio is that which the largest rule serves.
const widestRatio = 0.4

// hermiteFor is a rule good to about 1e-10 for a function analytic within width
// of the real line, given ratio = s/width, or nil if the Gaussian is too wide.
func hermiteFor(ratio float64) []node {
	for _, step := range [...]struct {
		ratio float64
		pairs int
	}{{0.003, 1}, {0.025, 2}, {0.07, 3}, {0.12, 4}, {0.19, 6}, {0.25, 8}, {0.33, 12}, {widestRatio, maxPairs}} {
		if ratio <= step.ratio {
			return hermiteRules()[step.pairs]
		}
	}
	return nil
}

// lobatto is the 11-point Gauss-Lobatto rule on [−1, 1]. It includes the ends, so
// that a kink or a step cannot hide between a panel's edge and its first node.
var lobatto = [...]node{
	{-1, 2.0 / 110}, {-0.9340014304080591, 0.1096122732669949}, {-0.7844834736631444, 0.1871698817803052},
	{-0.5652353269962050, 0.2480481042640283}, {-0.2957581355869394, 0.2868791247790081}, {0, 0.3002175954556907},
	{0.2957581355869394, 0.2868791247790081}, {0.5652353269962050, 0.2480481042640283},
	{0.7844834736631444, 0.1871698817803052}, {0.9340014304080591, 0.1096122732669949}, {1, 2.0 / 110},
}

// feature is a place where an integrand changes over the given width.
type feature struct{ at, width float64 }

// panelEnd ends the panel that starts at x. Panels are no longer than longest,
// shrink geometrically towards each feature, and break at it.
func panelEnd(x, longest float64, features ...feature) float64 {
	end := x + longest
	for _, f := range features {
		width := max(f.width, 1e-14*(math.Abs(f.at)+longest))
		switch gap := f.at - x; {
		case gap > width:
			end = min(end, x+0.6*gap)
		case gap > 0:
			end = min(end, f.at)
		case gap <= 0:
			end = min(end, x+max(width, -1.5*gap))
		}
	}
	return max(end, math.Nextafter(x, math.Inf(1)))
}

// moments are the integrals of h(x), x·h(x) and x²·h(x).
type moments [3]float64

func (m *moments) add(x, wh float64) {
	m[0] += wh
	m[1] += wh * x
	m[2] += wh * x * x
}

func (m moments) plus(n moments) moments { return moments{m[0] + n[0], m[1] + n[1], m[2] + n[2]} }

func panel(h func(float64) float64, lo, hi float64) (sum moments) {
	mid, half := (lo+hi)/2, (hi-lo)/2
	for _, n := range lobatto {
		x := mid + half*n.x
		sum.add(x, half*n.w*h(x))
	}
	return sum
}

// integrate gives the moments of h over [lo, hi], halving each panel until its
// integral changes by less than tolerance.
func integrate(h func(float64) float64, lo, hi, longest, tolerance float64, features ...feature) (sum moments) {
	for lo < hi {
		end := min(panelEnd(lo, longest, features...), hi)
		budget := 200 // halvings: enough for several steps, and an end to a noisy integrand
		sum = sum.plus(refine(h, lo, end, panel(h, lo, end), tolerance, &budget))
		lo = end
	}
	return sum
}

func refine(h func(float64) float64, lo, hi float64, whole moments, tolerance float64, budget *int) moments {
	mid := (lo + hi) / 2
	left, right := panel(h, lo, mid), panel(h, mid, hi)
	*budget--
	if change := math.Abs(left[0] + right[0] - whole[0]); !(change > tolerance) || *budget <= 0 {
		return left.plus(right)
	}
	return refine(h, lo, mid, left, tolerance, budget).plus(refine(h, mid, hi, right, tolerance, budget))
}

// gaussianNodes visits the points f and weights of a fixed rule for E h(f) under
// N(m, s²), for an h that is analytic but for the feature.
func gaussianNodes(m, s float64, bend feature, visit func(f, w float64)) {
	if s == 0 {
		visit(m, 1)
		return
	}
	rule := hermiteFor(s / bend.width)
	if rule == nil && math.Abs(m-bend.at) > 12*s {
		rule = hermiteRules()[8]
	}
	if rule != nil {
		for _, n := range rule {
			visit(m+s*n.x, n.w)
		}
		return
	}
	widePanels(m, s, bend, func(z, w float64) { visit(m+s*z, w*normalPDF(z)) })
}

// widePanels visits a rule for ∫ h(m + sz)·ϕ(z) dz whose weights leave out ϕ.
func widePanels(m, s float64, bend feature, visit func(z, w float64)) {
	const span = 7.5
	inZ := feature{(bend.at - m) / s, bend.width / s}
	for lo := -span; lo < span; {
		hi := min(panelEnd(lo, 2.5, inZ), span)
		for _, n := range lobatto {
			visit((lo+hi+(hi-lo)*n.x)/2, (hi-lo)/2*n.w)
		}
		lo = hi
	}
}

// expectByNodes averages a function and its derivatives, which evaluate fills
// for many f at once, under a wide N(m, s²).
func expectByNodes(evaluate func(value, slope, curvature, f []float64), m, s float64, bend feature, w *workspace) (e expectation) {
	f, weights, n := &w.nodes[0], &w.nodes[1], 0
	flush := func() {
		value, slope, curvature := w.nodes[2][:n], w.nodes[3][:n], w.nodes[4][:n]
		simd.Mul(value, f[:], f[:])
		simd.ExpAffine(value, -0.5, value, -logRoot2Pi)
		simd.Mul(weights[:n], weights[:], value)
		simd.Affine(f[:n], s, f[:], m)
		evaluate(value, slope, curvature, f[:n])
		e = e.plus(1, expectation{simd.Dot(value, weights[:]), simd.Dot(slope, weights[:]), simd.Dot(curvature, weights[:])})
		n = 0
	}
	widePanels(m, s, bend, func(z, weight float64) {
		f[n], weights[n] = z, weight
		if n++; n == chunk {
			flush()
		}
	})
	flush()
	return e
}

// average is E h(f) under N(m, v), for an h that is analytic but for the feature.
func average(h func(f float64) float64, m, v float64, bend feature) (sum float64) {
	gaussianNodes(m, math.Sqrt(v), bend, func(f, w float64) { sum += w * h(f) })
	return sum
}

// expectByQuadrature gives I, a and λ for any density.
func expectByQuadrature(d density, o observation, m, v float64) (e expectation) {
	s := math.Sqrt(v)
	if sd, ok := d.(smooth); ok {
		gaussianNodes(m, s, feature{o.centre, o.width}, func(f, w float64) {
			e = e.plus(w, sd.derivatives(o, f))
		})
		return e
	}
	least := leastDeviation(o, m)
	e = expectFromValues(d, o, m, max(s, least))
	if s < least {
		e.value = expectFromValues(d, o, m, s).value
	}
	return e
}

// leastDeviation is the s below which differences of log φ are mostly rounding.
func leastDeviation(o observation, m float64) float64 {
	return 1e-4 * max(o.width, 1e-2*math.Abs(m-o.centre))
}

// expectFromValues uses a = E[z log φ]/s and λ = −E[(z² − 1) log φ]/s².
func expectFromValues(d density, o observation, m, s float64) expectation {
	base := d.log(o, m)
	if s == 0 {
		return expectation{value: base}
	}
	size := math.Abs(d.log(o, m-s)-base) + math.Abs(d.log(o, m+s)-base)
	tolerance := 1e-12*min(size, max(1, 1e-3*size)) + 1e-16*math.Abs(base) + 1e-30
	sum := integrate(func(z float64) float64 { return (d.log(o, m+s*z) - base) * normalPDF(z) },
		-reach, reach, 3, tolerance, feature{(o.centre - m) / s, o.width / s})
	return expectation{base + sum[0], sum[1] / s, (sum[0] - sum[2]) / (s * s)}
}
