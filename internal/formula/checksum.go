package formula

import (
	"context"
	"encoding/gob"
	"hash/fnv"
	"math"
	"math/rand/v2"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// Checksum identifies a set of observations, whatever their order. Each row is projected on a fixed pseudo-random
// direction, and two periodic functions of the result are added up. So the checksums of two sets add, and one
// changed value moves the sum by about 1, while rounding on another machine hardly moves it.
type Checksum [2]float64

// Checksum returns that of the rows that r made.
func (r *Recipe) Checksum(ctx context.Context, source rows.Source) (Checksum, error) {
	sums, err := source.Sum(ctx, &checksumPass{r.Design.checksumDirection()})
	if err != nil {
		return Checksum{}, err
	}
	return Checksum(sums), nil
}

// Plus returns the checksum of both sets of rows.
func (c Checksum) Plus(other Checksum) Checksum { return Checksum{c[0] + other[0], c[1] + other[1]} }

// Matches reports whether two checksums of so many rows differ by no more than rounding.
func (c Checksum) Matches(other Checksum, rows int) bool {
	return math.Hypot(c[0]-other[0], c[1]-other[1]) <= 1e-7*math.Sqrt(float64(rows))
}

// checksumDirection keys a group's entries by its name, so that they stay the same when an update adds groups.
func (d *design) checksumDirection() []float64 {
	s, random := d.shape(), rand.NewPCG(0, 0)
	direction := make([]float64, 0, s.columns)
	extend := func(n int) {
		for range n {
			direction = append(direction, 0.5+float64(random.Uint64()>>11)/(1<<53))
		}
	}
	extend(s.fixed + s.features)
	for k, own := range d.smooths(0) {
		random.Seed(0, uint64(k+1))
		extend(own.Columns)
	}
	for k := range d.Groupings {
		g := &d.Groupings[k]
		for level := range d.levels(g) {
			name := fnv.New64a()
			name.Write([]byte(d.levelName(g, level)))
			random.Seed(uint64(k+1), name.Sum64())
			extend(sumOver(g.Terms, d.width))
		}
	}
	return direction
}

func init() { gob.Register(&checksumPass{}) }

type checksumPass struct{ Direction []float64 }

func (*checksumPass) Size() int { return len(Checksum{}) }

func (p *checksumPass) Add(reply []float64, b *rows.Block, scratch *rows.Scratch) {
	projected := scratch.Floats(b.Len())
	rows.Mul(projected, b.X, p.Direction)
	for k, values := range [][]float64{b.Y, b.Weight, b.Offset, b.Trials, b.Stratum} {
		if values != nil {
			simd.Axpy(projected, math.Sqrt(float64(k)+0.3), values)
		}
	}
	for _, bounds := range [][]float64{b.Limit, b.Entry} {
		for i, bound := range bounds {
			projected[i] += math.Atan(bound - b.Y[i])
		}
	}
	triangle := func(x float64) float64 { return 4 * math.Abs(x-math.RoundToEven(x)) }
	for _, x := range projected {
		reply[0] += triangle(x)
		reply[1] += triangle(x/math.Phi + 0.25)
	}
}
