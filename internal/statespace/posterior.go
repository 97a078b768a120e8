package statespace

import (
	"cmp"
	"context"
	"math"
	"sort"

	"github.com/vgauss/vgauss/internal/dense"
)

// Posterior predicts at any inputs. A new input is a row without a site, which both recursions reach from their nearest
// snapshots. It is safe for concurrent use.
type Posterior struct {
	*Model
	Series           *Series
	shift, precision []float64

	// Snapshot k of before has absorbed the rows before place k·spacing, and that of after all the others.
	spacing       int
	before, after []snapshot
}

// NewPosterior conditions m on the sites of s. It reports false if there is no such posterior.
func NewPosterior(ctx context.Context, m *Model, s *Series, shift, precision []float64) (*Posterior, bool) {
	// The snapshots take a few numbers for each row and state.
	p := &Posterior{Model: m, Series: s, shift: s.sorted(nil, shift), precision: s.sorted(nil, precision), spacing: max(32, 2*m.States)}
	f, n := &Factor{Model: m, series: s, shift: p.shift, precision: p.precision}, s.len()
	r := m.newRecursion(false)
	p.before = []snapshot{r.clone()}
	f.filter(ctx, r, math.Inf(-1), func(i int) {
		if (i+1)%p.spacing == 0 || i+1 == n {
			p.before = append(p.before, r.clone())
		}
	})
	if _, ok := f.logDet(); !ok || ctx.Err() != nil {
		return nil, false
	}
	r, p.after = m.newRecursion(true), make([]snapshot, len(p.before))
	p.after[len(p.after)-1] = r.clone()
	f.smooth(ctx, r, math.Inf(1), func(i int, _ smoothed) {
		if i%p.spacing == 0 {
			p.after[i/p.spacing] = r.clone()
		}
	})
	return p, ctx.Err() == nil
}

// place is that of the first row after snapshot k.
func (p *Posterior) place(k int) int { return min(k*p.spacing, p.Series.len()) }

// around returns the nearest snapshots before and after a time. They are the same if no row lies between them and it.
func (p *Posterior) around(time float64) (from, to int) {
	place := sort.Search(p.Series.len(), func(i int) bool { return p.Series.time(i) > time })
	to = (place + p.spacing - 1) / p.spacing
	if p.place(to) == place {
		return to, to
	}
	return to - 1, to
}

// stretch is the rows between two snapshots, with new inputs among them.
type stretch struct {
	Factor
	forward, backward *recursion
	asked             []int // for each row, the given number of the new input, or −1
}

func (p *Posterior) newStretch() *stretch {
	return &stretch{Factor: Factor{Model: p.Model, series: &Series{Time: p.Time}}, forward: p.newRecursion(false), backward: p.newRecursion(true)}
}

// smoothAt runs both recursions over the new inputs from place first up to last, and visits each of those.
func (p *Posterior) smoothAt(ctx context.Context, s *stretch, inputs *Series, first, last int, visit func(i int, row smoothed)) {
	from, _ := p.around(inputs.time(first))
	_, to := p.around(inputs.time(last - 1))
	x := s.series.x.Data[:0]
	s.shift, s.precision, s.asked = s.shift[:0], s.precision[:0], s.asked[:0]
	for i, k := p.place(from), first; i < p.place(to) || k < last; {
		if k == last || i < p.place(to) && p.Series.time(i) <= inputs.time(k) {
			x, s.shift, s.precision, s.asked = append(x, p.Series.row(i)...), append(s.shift, p.shift[i]), append(s.precision, p.precision[i]), append(s.asked, -1)
			i++
		} else {
			x, s.shift, s.precision, s.asked = append(x, inputs.row(k)...), append(s.shift, 0), append(s.precision, 0), append(s.asked, inputs.order[k])
			k++
		}
	}
	s.series.x = dense.ByRow(len(s.asked), inputs.x.Cols, x)
	s.forward.copyFrom(p.before[from])
	s.backward.copyFrom(p.after[to])
	s.filter(ctx, s.forward, p.Series.time(p.place(from)-1), nil)
	s.smooth(ctx, s.backward, p.Series.time(p.place(to)), func(i int, row smoothed) {
		if s.asked[i] >= 0 {
			visit(i, row)
		}
	})
}

// Marginals fills the mean of f at each row of x and, unless that is nil, its variance.
func (p *Posterior) Marginals(x dense.Matrix, mean, variance []float64) {
	inputs, s := NewSeries(x, p.Time), p.newStretch()
	for last := 0; last < x.Rows; {
		first := last
		_, to := p.around(inputs.time(first))
		for last++; last < x.Rows && inputs.time(last) < p.Series.time(p.place(to)); {
			last++
		}
		p.smoothAt(context.Background(), s, inputs, first, last, func(i int, row smoothed) {
			mean[s.asked[i]] = row.mean
			if variance != nil {
				variance[s.asked[i]] = max(row.variance, 0)
			}
		})
	}
}

// Covariance returns that of f between the rows of a and those of b, or among the very rows of a if b is empty. It is
// P·h at the earlier of two, carried to the later as the filter carries an error in its mean, times h − N·P·h there.
func (p *Posterior) Covariance(ctx context.Context, a, b dense.Matrix) dense.Matrix {
	x, joint := dense.New(a.Rows+b.Rows, a.Cols), dense.New(a.Rows, cmp.Or(b.Rows, a.Rows))
	if a.Rows == 0 {
		return joint
	}
	x.View(0, 0, a.Rows, a.Cols).CopyFrom(a)
	if b.Rows > 0 {
		x.View(a.Rows, 0, b.Rows, a.Cols).CopyFrom(b)
	}
	set := func(i, j int, value float64) {
		switch i, j = min(i, j), max(i, j); {
		case b.Rows == 0:
			joint.Set(i, j, value)
			joint.Set(j, i, value)
		case i < a.Rows && j >= a.Rows:
			joint.Set(i, j-a.Rows, value)
		}
	}
	s, ends := p.newStretch(), dense.New(x.Rows, p.States)
	p.smoothAt(ctx, s, NewSeries(x, p.Time), 0, x.Rows, func(i int, row smoothed) {
		k := s.asked[i]
		set(k, k, max(row.variance, 0))
		copy(ends.Row(k), row.h)
		axpy(ends.Row(k), -1, row.product)
	})
	carried, h := p.newPanel(x.Rows), make([]float64, p.States)
	var earlier []int
	for i := 0; i < len(s.asked) && !cancelled(ctx, i); i++ {
		if k, gap := s.asked[i], s.series.time(i)-s.series.time(i-1); k < 0 {
			p.observe(h, s.series.row(i))
			scale(carried.right, s.weight[i], carried.step(gap, h))
		} else {
			product := carried.step(gap, ends.Row(k))
			for _, other := range earlier {
				set(other, k, product[other])
			}
			clear(carried.right)
			carried.right[k], earlier = -1, append(earlier, k)
		}
		copy(carried.left, s.gain(i))
	}
	return joint
}
