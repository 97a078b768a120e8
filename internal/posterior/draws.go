package posterior

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/memory"
	"github.com/vgauss/vgauss/internal/parallel"
)

// Sampling says how many draws to make, and from which seed.
type Sampling struct {
	Draws int
	Seed  uint64
}

// Drawer fills dst with one draw from a component of the posterior.
type Drawer func(dst []float64, random *rand.Rand)

// Draws returns a matrix with one draw of so many values in each row. Each has its own random stream, which first
// chooses the component. Only the components chosen are prepared, one at a time.
func (p *Posterior) Draws(ctx context.Context, s Sampling, values int, prepare func(component int) (Drawer, error)) (dense.Matrix, error) {
	if need := 8 * float64(s.Draws) * float64(values); need > memory.Limit()/2 {
		return dense.Matrix{}, fmt.Errorf("%d draws of %d values need %s of memory", s.Draws, values, memory.Format(need))
	}
	stream := func(i int) (component int, random *rand.Rand) {
		var key [32]byte
		binary.LittleEndian.PutUint64(key[:], s.Seed)
		binary.LittleEndian.PutUint64(key[8:], uint64(i))
		random = rand.New(rand.NewChaCha8(key))
		return p.DrawComponent(random), random
	}
	draws, chosen := dense.New(s.Draws, values), make([][]int, len(p.Components()))
	for i := range s.Draws {
		c, _ := stream(i)
		chosen[c] = append(chosen[c], i)
	}
	for c, lines := range chosen {
		if lines == nil {
			continue
		}
		fill, err := prepare(c)
		if err != nil {
			return draws, err
		}
		parallel.For(parallel.Threads(ctx), len(lines), func(_, k int) {
			if ctx.Err() == nil {
				_, random := stream(lines[k])
				fill(draws.Row(lines[k]), random)
			}
		})
	}
	return draws, ctx.Err()
}
