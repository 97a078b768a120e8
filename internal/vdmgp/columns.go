package vdmgp

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// columns standardises the inputs. The variance of a latent coordinate grows with x², so they must be
// centred; scaling them only makes the search the same in any units.
type columns struct {
	centre, scale []float64 // scale is 1/sd, or 0 for a constant column
	priorUnits    []float64 // turns a squared loading on a standardised column into one on the source's
}

func newColumns(centre, scale []float64) *columns {
	c := &columns{centre, scale, make([]float64, len(scale))}
	for j, s := range scale {
		c.priorUnits[j] = cmp.Or(s*s, 1)
	}
	return c
}

// varying lists the columns that are not constant.
func (c *columns) varying() (list []int) {
	for j, s := range c.scale {
		if s != 0 {
			list = append(list, j)
		}
	}
	return list
}

// columnsPass sums the weights, the first two moments of each column about Origin, and the site's summary.
type columnsPass struct {
	Origin []float64
	Site   site.Site
}

func (p *columnsPass) Size() int { return 1 + 2*len(p.Origin) + site.SummarySize(p.Site) }

func (p *columnsPass) Add(reply []float64, b *rows.Block, _ *rows.Scratch) {
	d := len(p.Origin)
	p.Site.Summarize(reply[1+2*d:], b.Y, b.Trials, b.Weight, b.Offset)
	eachTile(b.Len(), func(from, to int, scratch *rows.Scratch) {
		x, weight := transposed(b.X, from, to, scratch), weightsOf(b, from, to, scratch)
		reply[0] += simd.Sum(weight)
		for j, origin := range p.Origin {
			row := x.Row(j)
			simd.Affine(row, 1, row, -origin)
			reply[1+j] += simd.Dot(weight, row)
			reply[1+d+j] += simd.Dot3(weight, row, row)
		}
	})
}

func weightsOf(b *rows.Block, from, to int, scratch *rows.Scratch) []float64 {
	if b.Weight != nil {
		return b.Weight[from:to]
	}
	ones := scratch.Floats(to - from)
	simd.Fill(ones, 1)
	return ones
}

// survey is what two passes tell of the data before any fit.
type survey struct {
	columns *columns
	weight  float64
	site    site.Site // started
}

func surveySource(ctx context.Context, source rows.Source, s site.Site) (survey, error) {
	_, d := source.Dims()
	pass := &columnsPass{make([]float64, d), s}
	var sum []float64
	for range 2 { // the second is about the means
		var err error
		if sum, err = source.Sum(ctx, pass); err != nil {
			return survey{}, err
		}
		if !(sum[0] > 0) {
			return survey{}, errors.New("there are no rows with a weight above zero")
		}
		simd.Axpy(pass.Origin, 1/sum[0], sum[1:])
	}
	scale := make([]float64, d)
	for j, mean := range pass.Origin {
		shift := sum[1+j] / sum[0]
		if sd := math.Sqrt(sum[1+d+j]/sum[0] - shift*shift); sd > 1e-12*math.Abs(mean) && sd > 1/farthest {
			scale[j] = 1 / sd
		}
	}
	started, _ := s.Start(sum[1+2*d:])
	return survey{newColumns(pass.Origin, scale), sum[0], started}, nil
}
