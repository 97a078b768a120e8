package gp

import (
	"context"
	"fmt"
	"math"

	"github.com/vgauss/vgauss/internal/ascent"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/kernel"
	"github.com/vgauss/vgauss/rows"
)

func (s *primal) curvature(_ context.Context, l layout) dense.Matrix {
	n, _ := s.source.Dims()
	c := dense.New(l.size(), l.size())
	for k, i := range l.free {
		if s.kernel.Parameters[i].Role == kernel.Amplitude {
			c.Set(k, k, tune("camp", 0.3)*float64(n))
		} else {
			c.Set(k, k, tune("clen", 0.3)*float64(n))
		}
	}
	for k := range s.site.NumFree() {
		c.Set(len(l.free)+k, len(l.free)+k, siteInformation(s.site, float64(n)))
	}
	if s.fitMean {
		c.Set(l.size()-1, l.size()-1, tune("cmean", 0.01)*float64(n))
	}
	return c
}

func (s *search) learnSparse(start hyper) (optimum, error) {
	n, d := s.source.Dims()
	start.inducing = chooseInducing(s.ctx, start.kernel, rows.AsDense(s.sample.X), s.size, 0, s.Seed)
	if tune("rand", 0) > 0 {
		start.inducing = rows.AsDense(s.sample.X).View(0, 0, s.size, d).Clone()
	}
	if sub := int(tune("sub", 0)); sub > 0 {
		on := s.solverOn(rows.NewLocal(s.sample.Slice(0, sub)), nil, true)
		best, err := s.climbSparse(on, start, sub, effort{stage: fmt.Sprintf("sparse start on %d rows", sub), tolerance: 1e-3, iterations: int(tune("subit", 10))})
		if err != nil {
			return best, err
		}
		start = best.hyper
	}
	return s.climbSparse(s.solverOn(s.source, nil, true), start, n, effort{tolerance: tune("stol", 1e-3) * float64(n), iterations: int(tune("it", 300))})
}

func (s *search) climbSparse(on solver, start hyper, n int, e effort) (optimum, error) {
	l := layout{start: start, free: start.kernel.Free(), steps: make([]float64, start.inducing.Cols)}
	for j := range l.steps {
		l.steps[j] = 1
		for _, p := range start.kernel.Parameters {
			if p.Role == kernel.Lengthscale && p.Column == j {
				l.steps[j] = math.Pow(math.Exp(p.Value), tune("pow", 1))
			}
		}
	}
	var best optimum
	var c dense.Matrix
	cz := tune("cz", 1) * float64(n) / float64(start.inducing.Rows)
	return s.ascend(on, l, e, &best, ascent.Settings{Window: 10, Memory: int(tune("smem", 30)), MaxStep: 1, Precondition: func(v []float64) {
		if c.Data == nil {
			c = on.curvature(s.ctx, l)
		}
		for i := range v {
			if i < l.size() {
				v[i] /= c.At(i, i)
			} else {
				v[i] /= cz
			}
		}
	}})
}
