package solve

import (
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/memory"
)

// Nothing else sees the states between the first and the last of a run of steps. So a matrix that is made during a run is dead
// as soon as the accepted state does not hold it.

// recycler is a stepper that needs to know of such runs.
type recycler interface{ setRunning(bool) }

func (p *primal) setRunning(isRunning bool) { p.isRunning, p.made = isRunning, nil }

// track notes a new matrix, and returns it.
func (p *primal) track(matrix []float64) []float64 {
	if p.isRunning && len(matrix) > 0 {
		p.made = append(p.made, matrix)
	}
	return matrix
}

// recycle frees those that the accepted state does not hold.
func (p *primal) recycle() {
	s := p.accepted
	held := [][]float64{s.precision, s.target, rootOf(s.cov)}
	for _, t := range s.terms {
		held = append(held, t.gram)
	}
	p.made = slices.DeleteFunc(p.made, func(x []float64) bool {
		isDead := !slices.ContainsFunc(held, func(y []float64) bool { return len(y) > 0 && &y[0] == &x[0] })
		if isDead {
			memory.Recycle(x)
		}
		return isDead
	})
}

func rootOf(s covar.Covariance) []float64 {
	if full, isFull := s.(*covar.Cholesky); isFull {
		return full.Root.Data
	}
	return nil
}
