package process

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/vecchia"
)

// pooled are the rows of a regression, by point.
type pooled struct {
	mean, weight, squares []float64 // the last are about the mean
}

func pooledRows(points *vecchia.Points, data *rows.Block) pooled {
	p := pooled{make([]float64, points.Len()), make([]float64, points.Len()), make([]float64, points.Len())}
	for i, point := range points.Place { // by Welford's update
		w, miss := at(data.Weight, i, 1), data.Y[i]-at(data.Offset, i, 0)-p.mean[point]
		share := w / (p.weight[point] + w)
		p.squares[point] += p.weight[point] * share * miss * miss
		p.mean[point] += share * miss
		p.weight[point] += w
	}
	return p
}

func (p pooled) observed(h setting) vecchia.Observed {
	o := vecchia.Observed{Value: make([]float64, len(p.mean)), Noise: make([]float64, len(p.mean))}
	simd.Affine(o.Value, 1, p.mean, -h.mean)
	simd.Fill(o.Noise, noiseVariance(h.site))
	simd.Div(o.Noise, o.Noise, p.weight)
	return o
}

// neighbourRegression is the nearest-neighbour solver for Gaussian noise.
type neighbourRegression struct {
	setting
	data   *rows.Block
	pooled pooled

	// Over the graph's targets: the weight beyond one row each, the squares about their means, and Σ log weight.
	repeats, squares, logWeights float64

	last vecchia.Likelihood
}

func newNeighbourRegression(near *neighbourhood, data *rows.Block) *neighbourRegression {
	s := &neighbourRegression{data: data, pooled: pooledRows(near.points, data)}
	for k, point := range near.graph.Targets {
		counts := at(near.graph.Weight, k, 1)
		s.squares += counts * s.pooled.squares[point]
		if w := s.pooled.weight[point]; w != 1 {
			s.repeats, s.logWeights = s.repeats+counts*(w-1), s.logWeights+counts*math.Log(w)
		}
	}
	return s
}

func (s *neighbourRegression) solve(ctx context.Context, h setting) (float64, error) {
	s.setting, s.last = h, h.near.graph.Likelihood(ctx, vecchia.Prior{Kernel: h.kernel, Jitter: exactJitter}, s.pooled.observed(h))
	noise := noiseVariance(h.site)
	value := s.last.Value - (s.repeats*math.Log(2*math.Pi*noise)+s.squares/noise+s.logWeights)/2
	if !finite([]float64{value}) {
		value = math.Inf(-1)
	}
	return value, ctx.Err()
}

func (s *neighbourRegression) gradient(context.Context) (gradient, error) {
	p := len(s.kernel.Parameters)
	g := gradient{kernel: s.last.Gradient[:p], mean: s.last.Gradient[p+1]}
	if s.site.NumFree() > 0 {
		g.site = []float64{s.last.Gradient[p] - s.repeats + s.squares/noiseVariance(s.site)}
	}
	return g, nil
}

func (s *neighbourRegression) resume(function) {}

func (s *neighbourRegression) keep(context.Context) function {
	return &neighbours{setting: s.setting, data: s.data}
}

func (s *neighbourRegression) curvature(_ context.Context, l layout) dense.Matrix {
	c, k := informationIn(l, s.last), len(s.learned)
	if s.site.NumFree() > 0 {
		// Where the rows ask for no noise at all, its prior holds the slope below zero, and the logarithm adds twice that.
		const steepest = 3
		c.Set(k, k, c.At(k, k)+2*max(s.repeats, 0)+2*min(max(-s.last.Gradient[len(s.kernel.Parameters)], 0), steepest))
	}
	return c
}

// informationIn returns a likelihood's information in the layout's coordinates. It has none in the parameters of a site
// that is not Gaussian.
func informationIn(l layout, of vecchia.Likelihood) dense.Matrix {
	h, c := l.start, dense.New(l.size(), l.size())
	noise := len(h.kernel.Parameters)
	places := slices.Concat(h.learned, slices.Repeat([]int{-1}, h.site.NumFree()), []int{noise + 1})[:l.size()]
	if h.site.Traits().Quadratic && h.site.NumFree() > 0 {
		places[len(h.learned)] = noise
	}
	for a, i := range places {
		for b, j := range places[:a+1] {
			if min(i, j) >= 0 {
				c.Set(a, b, of.Information.At(max(i, j), min(i, j)))
			}
		}
	}
	return c
}
