package process

import (
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// units holds the sizes, in the solver's units, by which the priors of the mean and the noise are scaled.
type units struct {
	centre float64 // the constant that fits the rows best
	spread float64 // of the target about it, or a large change on the link's scale
}

// kernelPrior returns the default prior of a kernel's parameter. It is nil for a length-scale, since those have a
// joint one: see [lengthscalePrior].
func kernelPrior(p kernel.Parameter) hyper.Prior {
	switch p.Role {
	case kernel.Amplitude:
		return hyper.HalfStudent(3, math.Exp(p.Typical))
	case kernel.Period:
		return hyper.Normal(p.Typical, 3)
	case kernel.Shape:
		return hyper.Normal(p.Typical, 1)
	}
	return nil
}

// siteParameters returns the likelihood's learned parameters with their priors. A Gaussian process can pass through
// every row, so the evidence need not rule out a noise of zero, and the prior must vanish there.
func (h setting) siteParameters(rows float64) []hyper.Parameter {
	parameters := hyper.OfSite(h.site, rows, 0, h.spread)
	for i := range parameters {
		parameters[i].Shifts = !h.site.Traits().Quadratic
		switch p, traits := &parameters[i], h.site.Traits(); {
		case traits.Scaled && h.noisePrior != nil:
			p.Prior = h.noisePrior
		case traits.Scaled:
			p.Prior = hyper.NoiseOfSmooth(h.spread)
		case traits.Target == site.Ordered:
			p.Role, p.Prior = hyper.Integrated, hyper.WeakScale(1)
		}
	}
	return parameters
}

// parameters returns the layout's coordinates with their priors, given so many rows.
func (l layout) parameters(rows float64) []hyper.Parameter {
	h := l.start
	var list []hyper.Parameter
	for _, i := range h.learned {
		p := h.kernel.Parameters[i]
		list = append(list, hyper.Parameter{Value: p.Value, Lower: p.Lower, Upper: p.Upper, Prior: h.priorOf(i)})
	}
	list = append(list, h.siteParameters(rows)...)
	if h.fitMean {
		list = append(list, hyper.Parameter{
			Value: h.mean, Lower: math.Inf(-1), Upper: math.Inf(1), Prior: hyper.Normal(h.centre, 2.5*h.spread), Influence: 1 / h.spread,
		})
	}
	displacement := hyper.Parameter{Lower: math.Inf(-1), Upper: math.Inf(1), Role: hyper.Variational}
	return append(list, slices.Repeat([]hyper.Parameter{displacement}, h.inducing.Rows*len(l.moves))...)
}

func (h setting) priorOf(parameter int) hyper.Prior {
	if own := h.priors[parameter]; own != nil {
		return own
	}
	return kernelPrior(h.kernel.Parameters[parameter])
}

// lengthscalePrior is the joint prior of the length-scales. With zⱼ the logarithm of one over its typical size,
//
//	zⱼ − μ ~ Student-t(3),   μ ~ N(log 2, 1.5²),
//
// and μ is summed out over a grid. So the inputs share about one length-scale unless the rows say otherwise, and the
// heavy tails let a few inputs stand out among many idle ones, at a cost that allows for having picked them.
type lengthscalePrior struct {
	logDensity float64
	places     []int     // of the length-scales in the layout
	slopes     []float64 // of the log density in each
	weights    []float64 // the precision of each zⱼ − μ, were it normal
}

const (
	sharedCentre, sharedSpread = math.Ln2, 1.5
	ownDF                      = 3
	logStudentNormaliser       = -1.0008888496235098 // of 3 degrees of freedom
)

func (h setting) lengthscalePrior() lengthscalePrior {
	const from, step, points = -7.0, 0.125, 136
	prior := lengthscalePrior{places: slices.DeleteFunc(h.lengthscales(), func(k int) bool { return h.priors[h.learned[k]] != nil })}
	if len(prior.places) == 0 {
		return prior
	}
	grid, share, line := make([]float64, points), make([]float64, points), make([]float64, points)
	for g := range grid {
		grid[g] = from + step*float64(g)
		z := (grid[g] - sharedCentre) / sharedSpread
		share[g] = -z*z/2 + math.Log(step/sharedSpread/math.Sqrt(2*math.Pi))
	}
	// squares sets line to (z − μ)²/ν along the grid.
	squares := func(z float64) {
		simd.Affine(line, -1, grid, z)
		simd.Mul(line, line, line)
		simd.Scale(line, 1.0/ownDF, line)
	}
	for _, k := range prior.places {
		squares(h.logRatio(k))
		simd.Log1p(line, line)
		simd.Axpy(share, -(ownDF+1)/2.0, line)
	}
	top := slices.Max(share)
	simd.ExpAffine(share, 1, share, -top)
	total := simd.Sum(share)
	prior.logDensity = top + math.Log(total) + logStudentNormaliser*float64(len(prior.places))
	for _, k := range prior.places {
		squares(h.logRatio(k))
		simd.Affine(line, 1, line, 1)
		simd.Div(line, share, line)
		simd.Scale(line, (ownDF+1.0)/ownDF/total, line)
		weight := simd.Sum(line)
		prior.weights, prior.slopes = append(prior.weights, weight), append(prior.slopes, simd.Dot(line, grid)-weight*h.logRatio(k))
	}
	return prior
}

// addInformation adds diag(w) − w·wᵀ/(Σw + 1/1.5²) to a lower triangle: the precision of the z, were they normal.
func (p lengthscalePrior) addInformation(c dense.Matrix) {
	total := simd.Sum(p.weights) + 1/(sharedSpread*sharedSpread)
	for a, k := range p.places {
		row := c.Row(k)
		for b, l := range p.places[:a+1] {
			row[l] -= p.weights[a] * p.weights[b] / total
		}
		row[k] += p.weights[a]
	}
}

// logNormaliser returns the logarithm of the integral of a parameter's prior, or 0 if it has none of its own. The cells
// are finest at the starting value, where a narrow prior is centred.
func logNormaliser(p hyper.Parameter) float64 {
	const finest, step, cells = 1e-4, 0.125, 104 // on each side; they reach out to about 20
	if p.Prior == nil {
		return 0
	}
	total := 1e-300
	for k := -cells; k <= cells; k++ {
		u := step * float64(k)
		logDensity, _ := p.Prior(p.Value + finest*math.Sinh(u))
		total += step * finest * math.Cosh(u) * math.Exp(logDensity)
	}
	return math.Log(total)
}

// marginalEvidence approximates the evidence with the hyperparameters integrated out, by Laplace's method. Unlike the
// bound at the mode, it compares kernels that learn different numbers of them.
func (o optimum) marginalEvidence() float64 {
	const flattest = 0.1 // no direction is taken for wider than its prior could be
	if o.function == nil {
		return math.Inf(-1)
	}
	factor, evidence := o.mode.Information.Clone(), o.mode.Score
	for i, p := range o.parameters {
		evidence += math.Log(2*math.Pi)/2 - logNormaliser(p)
		factor.Set(i, i, factor.At(i, i)*(1+1e-9)+flattest)
	}
	if !dense.Serial.Cholesky(factor) {
		return math.Inf(-1)
	}
	return evidence - dense.CholeskyLogDet(factor)/2
}
