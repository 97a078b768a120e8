package process

import (
	"fmt"
	"math"

	"github.com/vgauss/vgauss/internal/ascent"
	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
)

const largestSample = 1 << 21 // numbers

// learnSparse searches on growing samples, and then on all rows.
func (s *search) learnSparse(start setting) (optimum, error) {
	const (
		growth          = 4
		firstIterations = 15 // more would fit the inducing inputs to the first sample
	)
	n, d := s.source.Dims()
	if s.Inducing == 0 && !s.Exact { // now that the kernel is known
		s.size = s.shapeOf(start).automaticInducing()
	}
	if outputs(s.Site) > 1 && len(start.learned) > 0 { // no regression has stood in for all the classes
		size := min(s.sample.Len(), s.pilotRows(usualPilot))
		e := effort{stage: fmt.Sprintf("start on %d rows", size), tolerance: 2e-3 * float64(size), iterations: min(s.iterations(20), 20)}
		best, err := s.maximize(s.sparseSolver(rows.NewLocal(s.sample.Slice(0, size))), s.withInducing(start, s.balanced, min(s.size, max(jointWeights/outputs(s.Site), 32))), e)
		if err != nil {
			return best, err
		}
		start = best.setting
	}
	start = s.withInducing(start, s.balanced, s.size)
	var warm function
	for size := max(8*start.inducing.Rows, s.pilotRows(usualPilot)); 3*size <= n && size*d <= largestSample; size *= growth {
		sample, err := drawSample(s.ctx, s.source, size, s.Seed)
		if err != nil {
			return optimum{}, err
		}
		e := s.sparseEffort(size, start)
		e.stage, e.tolerance = fmt.Sprintf("sparse start on %d rows", size), 2*e.tolerance
		if warm == nil {
			e.iterations = min(e.iterations, firstIterations)
		}
		best, err := s.searchStage(rows.NewLocal(sample), start, warm, e)
		if err != nil {
			return best, err
		}
		start, warm = best.setting, best.function
	}
	return s.searchStage(s.source, start, warm, s.sparseEffort(n, start))
}

// sparseEffort ends a search when five steps gain a thousandth of a nat a row, or less where steps
// cost next to nothing.
func (s *search) sparseEffort(n int, h setting) effort {
	work := float64(n) * math.Pow(float64(h.inducing.Rows*outputs(h.site)), 2)
	if !s.gaussian() {
		work *= 10
	}
	return effort{tolerance: 1e-3 * float64(n) * min(max(work/1e8, 1e-3), 1), iterations: s.iterations(1000)}
}

// searchStage moves the inducing inputs only if that can gain anything: where they are more than
// enough, their slopes are rounding, which would stall the search. If their number was left to the cost model, so is the
// number of steps that move them: any place gives a bound, and the hyperparameters converge after they stop.
func (s *search) searchStage(source rows.Source, start setting, warm function, e effort) (optimum, error) {
	const fewestSteps = 10
	on, joint, closer := s.sparseSolver(source), e, e
	on.resume(warm)
	closer.tolerance /= 10 // for one step, not five
	if s.Inducing == 0 && !s.Optimize {
		size := s.shapeOf(start)
		size.rows, _ = source.Dims()
		joint.iterations = min(e.iterations, int(placingShare*cost.Budget/size.evaluation().Work))
		if joint.iterations < min(e.iterations, fewestSteps) {
			closer.tolerance = e.tolerance
			return s.maximize(on, start, closer)
		}
	}
	still := !s.gaussian() || start.inducing.Rows < s.size // at the first stage
	if warm != nil {
		still = warm.(*sparse).lost < e.tolerance/4
	}
	if still {
		best, err := s.maximize(on, start, closer)
		if err != nil || best.function.(*sparse).lost < e.tolerance {
			return best, err
		}
		start = best.setting
	}
	best, err := s.maximizeJointly(on, start, joint)
	if err != nil || best.converged || joint.iterations == e.iterations || e.stage != "" {
		return best, err
	}
	closer.tolerance = e.tolerance
	return s.maximize(on, best.setting, closer)
}

// maximizeJointly maximises the bound over the hyperparameters and the inducing inputs together.
func (s *search) maximizeJointly(on sparseSolver, start setting, e effort) (optimum, error) {
	const refresh = 4 // iterations between metrics
	l := layout{start: start, moves: s.movesOf(start.kernel)}
	o := &objective{search: s, on: on, layout: l}
	var metric inducingMetric
	var factor dense.Matrix
	age, memory := refresh, new(rows.Scratch)
	accepted := func(at hyper.Mode) {
		age++
		if age < refresh {
			return
		}
		information, _ := o.Information(s.ctx)
		age, factor = 0, dampedFactor(information, at.Gradient)
		if l.moves != nil {
			memory.Reset()
			metric = on.inducingMetric(s.ctx, l, memory)
		}
	}
	precondition := func(v []float64) {
		if l.size() > 0 {
			dense.Serial.CholeskySolveVec(factor, v[:l.size()])
		}
		if l.moves != nil {
			metric.solve(dense.On(s.ctx), v[l.size():])
		}
	}
	return o.run(e, func(steps *ascent.Settings) {
		steps.Window, steps.Memory, steps.MaxStep, steps.Curvature, steps.Precondition = 5, 3, 1, nil, precondition
	}, accepted)
}

// dampedFactor returns the Cholesky factor of a curvature, raised so that no coordinate's own
// Newton step is long.
func dampedFactor(curvature dense.Matrix, slope []float64) dense.Matrix {
	factor := dense.New(curvature.Rows, curvature.Rows)
	for _, coupled := range []bool{true, false} {
		if factor.Zero(); coupled {
			factor.CopyFrom(curvature)
		}
		for i := range factor.Rows {
			factor.Set(i, i, math.Abs(curvature.At(i, i))*1.001+math.Abs(slope[i])+0.1)
		}
		if dense.Serial.Cholesky(factor) {
			break
		}
	}
	return factor
}
