package cubature

import (
	"cmp"
	"context"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/simd"
)

// Plan says what [Gaussian.Integrate] is to return, and what it may spend.
type Plan struct {
	Further     int // values at each point
	Skewed      int // the number of leading variables whose tails may be long
	Cheap, Most int // points: to make the error very small, and to make it small enough
	Progress    func(points int)
}

// Rule is a density as weighted points, with a row for each.
type Rule struct {
	Points, Further dense.Matrix
	Weights         []float64 // which add up to 1
	// EffectiveDraws is the number of independent draws that would give the worst mean or variance the same error. It
	// does not count what is gained by spreading the points evenly.
	EffectiveDraws float64
	Evaluations    int
}

// FewestPoints returns the size of the first rule in so many dimensions.
func FewestPoints(dimensions int) int { return max(128, 32*dimensions) }

// Integrate starts from a Gaussian near the density, and reports false if it cannot reach 1,000 effective draws. Each
// further round starts from the moments that the last one found.
func (g Gaussian) Integrate(ctx context.Context, density Density, plan Plan) (r Rule, ok bool) {
	const (
		enough, precise = 1000, 5000
		mostRounds      = 4
		leastEven       = 0.2 // of Kish's share: with less, a few weights decide, and the error cannot be judged
	)
	n, evaluations := FewestPoints(len(g.Mean)), 0
	for round := 1; ; round++ {
		z, normal := normalRule(n, len(g.Mean), plan.Skewed)
		r = g.weigh(ctx, density, z, normal, plan.Further)
		evaluations += n
		plan.Progress(evaluations)
		mean, covariance, effective := judge(z, normal, r.Weights)
		r.EffectiveDraws, r.Evaluations = effective, evaluations
		even := 1 / simd.Dot(r.Weights, r.Weights) / float64(n)
		ok = effective >= enough && even >= leastEven

		wanted, most := float64(enough), plan.Most
		if ok {
			wanted, most = precise, plan.Cheap
		}
		next := min(n*int(min(math.Ceil(1.2*wanted/effective), 4)), (most-evaluations)&^1)
		if ok && effective >= precise || !(even > leastEven/4) || round == mostRounds || next < n || ctx.Err() != nil {
			return r, ok
		}
		if g.Mean, n = g.at(mean), next; !g.reshape(covariance) {
			return r, ok
		}
	}
}

// weigh multiplies the weights of a rule for the standard normal by the density's ratio to that.
func (g Gaussian) weigh(ctx context.Context, density Density, z dense.Matrix, normal []float64, further int) Rule {
	r := Rule{Points: dense.New(z.Rows, z.Cols), Further: dense.New(z.Rows, further), Weights: make([]float64, z.Rows)}
	parallel.For(parallel.Threads(ctx), z.Rows, func(worker, i int) {
		if ctx.Err() != nil {
			return
		}
		copy(r.Points.Row(i), g.at(z.Row(i)))
		r.Weights[i] = density(worker, r.Points.Row(i), nil, r.Further.Row(i)) + simd.Dot(z.Row(i), z.Row(i))/2
		if !(math.Abs(r.Weights[i]) <= math.MaxFloat64) { // it has no weight, and any sound values will do
			r.Weights[i] = math.Inf(-1)
			copy(r.Points.Row(i), g.Mean)
			clear(r.Further.Row(i))
		}
	})
	simd.ExpAffine(r.Weights, 1, r.Weights, -slices.Max(r.Weights))
	simd.Mul(r.Weights, r.Weights, normal)
	simd.Scale(r.Weights, 1/simd.Sum(r.Weights), r.Weights)
	return r
}

// judge returns the weighted moments of z, and the effective draws. The normal weights, tilted to the same mean, integrate
// those moments with no error. So the error is the noise in the difference between the two, over pairs of opposite points.
func judge(z dense.Matrix, normal, weights []float64) (mean []float64, covariance dense.Matrix, effective float64) {
	n, d := z.Rows, z.Cols
	mean, covariance, effective = make([]float64, d), dense.New(d, d), math.Inf(1)
	dense.Serial.Gemv(1, z.T(), weights, 0, mean)
	centred, excess := z.T().Clone(), make([]float64, n)
	for j, m := range mean {
		simd.Affine(centred.Row(j), 1, centred.Row(j), -m)
	}
	dense.Serial.SyrkWeighted(1, centred, weights, 0, covariance)
	dense.Serial.Gemv(1, z, mean, 0, excess)
	for i, tilt := range excess {
		excess[i] = weights[i] - normal[i]*(1+tilt)
	}
	for j := range d {
		x, variance := centred.Row(j), covariance.At(j, j)
		var ofMean, ofVariance float64
		for i := range n / 2 {
			var first, second float64
			for _, k := range [2]int{i, i + n/2} {
				first, second = first+excess[k]*x[k], second+excess[k]*(x[k]*x[k]-variance)
			}
			ofMean, ofVariance = ofMean+first*first, ofVariance+second*second
		}
		effective = min(effective, variance/ofMean, 2*variance*variance/ofVariance, 1e9)
	}
	return mean, covariance, effective
}

// normalRule returns n weighted points for the standard normal, of which the second half mirrors the first. They are a Latin
// hypercube in the order of a Kronecker sequence, drawn out by z + a·z³ to reach long tails, and then whitened.
func normalRule(n, dimensions, skewed int) (points dense.Matrix, weights []float64) {
	half := n / 2
	points, weights = dense.New(n, dimensions), make([]float64, n)
	scores, order, keys := make([]float64, half), make([]int, half), make([]float64, half)
	for i := range scores {
		scores[i], order[i] = distuv.UnitNormal.Quantile((float64(i)+0.25)/float64(half)), i
	}
	for j, prime := 0, int64(1); j < dimensions; j++ {
		a := 0.05 / math.Sqrt(float64(dimensions)) // each axis costs a share of about 42·a² of the points
		if j < skewed {
			a = 0.07 / math.Sqrt(float64(skewed))
		}
		for rank, i := range order {
			z := scores[rank]
			x := z + a*z*z*z
			points.Set(i, j, x)
			points.Set(half+i, j, -x)
			weights[i] += (z*z-x*x)/2 + math.Log1p(3*a*z*z)
		}
		for prime++; !big.NewInt(prime).ProbablyPrime(0); {
			prime++
		}
		for i := range keys {
			_, keys[i] = math.Modf(float64(i+1) * math.Sqrt(float64(prime)))
		}
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	}
	copy(weights[half:], weights)
	simd.Exp(weights, weights)
	simd.Scale(weights, 1/simd.Sum(weights), weights)
	root := dense.New(dimensions, dimensions)
	dense.Serial.SyrkWeighted(1, points.T(), weights, 0, root)
	dense.Serial.Cholesky(root)
	dense.Serial.SolveRight(points, dense.Lower(root).T())
	return points, weights
}
