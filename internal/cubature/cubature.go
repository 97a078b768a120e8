// Package cubature integrates a smooth density of a few variables that is not far from Gaussian. It finds the mode and the
// curvature there, and weighs quasi-random points that are exact for that Gaussian up to the third degree. So its error
// comes only from what is not Gaussian. Nothing is random, and the result is the same on any number of threads.
package cubature

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/simd"
)

// Density returns a log density up to a constant. It fills the gradient and the further values, unless they are nil.
// Calls with the same worker, which is below the context's number of threads, never overlap.
type Density func(worker int, x, gradient, further []float64) float64

// Gaussian is N(Mean, L·Lᵀ), for the lower triangle L in Root.
type Gaussian struct {
	Mean []float64
	Root dense.Matrix
}

// at returns Mean + L·z.
func (g Gaussian) at(z []float64) []float64 {
	x := slices.Clone(g.Mean)
	dense.Serial.Gemv(1, g.Root, z, 1, x)
	return x
}

func (g Gaussian) whiten(gradient []float64) []float64 {
	z := make([]float64, len(gradient))
	dense.Serial.Gemv(1, g.Root.T(), gradient, 0, z)
	return z
}

// reshape gives g the covariance that is the lower triangle c in its own whitened coordinates.
func (g *Gaussian) reshape(c dense.Matrix) bool {
	if !dense.Serial.Cholesky(c) {
		return false
	}
	g.Root = g.Root.Clone()
	dense.Serial.MulRight(g.Root, dense.Lower(c))
	return true
}

// Approach moves g to about the mode and the curvature there, by Newton's method. It calls adapt at each point that it
// accepts, which may refine the density. It reports false if it finds no mode.
func (g *Gaussian) Approach(ctx context.Context, density Density, adapt func(x []float64)) bool {
	const (
		mostSteps, mostHalvings = 15, 6
		slack                   = 0.5       // nats, since a rough density and its gradient need not agree
		near, stale, longest    = 0.1, 1, 5 // in standard deviations
	)
	gradient, travelled := make([]float64, len(g.Mean)), math.Inf(1)
	for range mostSteps {
		adapt(g.Mean)
		value := density(0, g.Mean, gradient, nil)
		if travelled > stale {
			if !g.measure(ctx, density, gradient) {
				return false
			}
			travelled = 0
		}
		step := g.whiten(gradient)
		length := math.Sqrt(simd.Dot(step, step))
		if length < near {
			return true
		}
		simd.Scale(step, min(1, max(longest/length, 0.5)), step)
		for halvings := 0; !(density(0, g.at(step), nil, nil) > value-slack); halvings++ {
			if halvings == mostHalvings || ctx.Err() != nil {
				return false
			}
			simd.Scale(step, 0.5, step)
			travelled = math.Inf(1)
		}
		g.Mean, travelled = g.at(step), travelled+length
	}
	return false
}

// measure sets the covariance from differences of the gradient. Where the density is flat or convex it only widens.
func (g *Gaussian) measure(ctx context.Context, density Density, gradient []float64) bool {
	const step, flattest = 0.1, 0.1
	n := len(gradient)
	changes := dense.New(n, n)
	parallel.For(parallel.Threads(ctx), n, func(worker, j int) {
		z, moved := make([]float64, n), make([]float64, n)
		z[j] = -step
		if math.IsInf(density(worker, g.at(z), moved, nil), 0) {
			moved[0] = math.NaN()
		}
		simd.Sub(moved, moved, gradient)
		copy(changes.Row(j), g.whiten(moved))
	})
	simd.Add(changes.Data, changes.Data, changes.T().Clone().Data)
	values, vectors, ok := dense.SymmetricEigen(changes)
	if !ok {
		return false
	}
	for j, v := range values {
		values[j] = 1 / max(v/2/step, flattest)
	}
	dense.Serial.SyrkWeighted(1, vectors, values, 0, changes)
	return g.reshape(changes)
}

// Profile is a density's slope and curvature along each axis of a Gaussian, in its standard deviations.
type Profile struct{ Slopes, Curvatures []float64 }

// Profile takes differences between the nodes of the three-point Hermite rule, which give their means under g.
func (g Gaussian) Profile(ctx context.Context, density Density) Profile {
	n, reach := len(g.Mean), math.Sqrt(3)
	values := make([]float64, 2*n+1)
	parallel.For(parallel.Threads(ctx), len(values), func(worker, i int) {
		z := make([]float64, n)
		if i < 2*n {
			z[i/2] = reach * float64(2*(i%2)-1)
		}
		values[i] = density(worker, g.at(z), nil, nil)
	})
	p := Profile{make([]float64, n), make([]float64, n)}
	for j := range n {
		p.Slopes[j], p.Curvatures[j] = (values[2*j+1]-values[2*j])/(2*reach), (2*values[2*n]-values[2*j]-values[2*j+1])/3
	}
	return p
}

// Tilt returns a rough density, plus the linear function that gives it the slopes of an accurate one. It reports false if
// what then remains of their difference could matter.
func (g Gaussian) Tilt(density Density, rough, accurate Profile) (_ Density, ok bool) {
	const mostSlope, mostCurvature = 1, 0.03
	tilt := make([]float64, len(g.Mean))
	for j := range tilt {
		tilt[j] = accurate.Slopes[j] - rough.Slopes[j]
		if !(math.Abs(tilt[j]) < mostSlope && math.Abs(accurate.Curvatures[j]-rough.Curvatures[j]) < mostCurvature) {
			return nil, false
		}
	}
	dense.Serial.SolveVec(dense.Lower(g.Root).T(), tilt)
	return func(worker int, x, _, further []float64) float64 {
		return density(worker, x, nil, further) + simd.Dot(tilt, x)
	}, true
}

// Follow returns the Gaussian that has a profile's slopes and curvatures.
func (g Gaussian) Follow(p Profile) Gaussian {
	z, stretch := make([]float64, len(g.Mean)), make([]float64, len(g.Mean))
	for j := range z {
		curvature := min(max(p.Curvatures[j], 0.5), 1.5)
		z[j], stretch[j] = min(max(p.Slopes[j]/curvature, -1), 1), 1/math.Sqrt(curvature)
	}
	next := Gaussian{g.at(z), g.Root.Clone()}
	next.Root.T().ScaleRows(stretch)
	return next
}
