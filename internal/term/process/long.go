package process

import (
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/statespace"
	"github.com/vgauss/vgauss/internal/warp"
)

// A few hundred rows drawn at random from a long series lie too far apart to show its detail. The recursion affords
// thousands, so a kernel with a state-space form is started and compared on the latest rows, which show the detail,
// together with some drawn at random, which show the whole span.

// The share of the budget that an evaluation on those rows takes with so many states, and the share of them that is random.
const longPilot, usualStates, scatteredShare = 1.0 / 25, 100, 0.2

// longRows is their number.
func longRows() int {
	return int(longPilot * cost.Budget / (shape{rows: 1, states: usualStates}.recursion().Work - callWork))
}

// latest returns about n of the rows of a sample, in its order: its first few, and those with the highest values in a column.
func latest(sample *rows.Block, column, n int) *rows.Block {
	if n >= sample.Len() {
		return sample
	}
	scattered, times := int(scatteredShare*float64(n)), warp.Column(sample, column)
	// The rows are in random order, so the first of them place the quantile well enough.
	const enough = 4000 // rows beyond it
	thinning := max((n-scattered)/enough, 1)
	some := slices.Sorted(slices.Values(times[scattered:][:(len(times)-scattered)/thinning]))
	since := some[len(some)-(n-scattered)/thinning]
	kept := []*rows.Block{sample.Slice(0, scattered)}
	for i, ties := scattered, 0; i < len(times); i++ {
		if times[i] == since {
			ties++
		}
		if times[i] > since || times[i] == since && ties <= scattered {
			kept = append(kept, sample.Slice(i, i+1))
		}
	}
	return rows.Concat(kept...)
}

// findCandidates returns the plausible structures with their warps, and the pilot on which they were compared. K is the
// kernel as it was named, or else "se".
func (p pilot) findCandidates(k *kernel.Kernel) (pilot, []candidate, warp.Set, error) {
	along, start, err := p.lengthened(k)
	if err != nil {
		return p, nil, p.warps, err
	}
	if along.long {
		list, warps, err := along.compareAtLength(start)
		if err != nil || !p.resolvesSmooth(list[0]) {
			return along, list, warps, err
		}
		p.time = axis{column: -1} // they are no series, and fewer rows do not overrule that
	}
	plain, err := p.run(p.withPeriods(p.bare.withKernel(k)))
	if err != nil {
		return p, nil, p.warps, err
	}
	list, warps, err := p.compare(plain)
	return p, list, warps, err
}

// lengthened returns the pilot on the latest rows and its first kernel, or p if the recursion has nothing to add.
func (p pilot) lengthened(k *kernel.Kernel) (pilot, *kernel.Kernel, error) {
	if p.Kernel == "" && !p.Optimize && p.time.column >= 0 {
		k = k.Renamed("se", "matern52", p.domain) // the smoothest that has the form
	}
	form, ok := statespace.New(k, 0)
	if !ok || p.rows() <= p.comparedRows() || !p.affordsRecursion(k) {
		return p, k, nil
	}
	if err := p.drawAll(); err != nil {
		return p, k, err
	}
	p.long, p.unwarped = true, latest(p.all, form.Time, longRows())
	if p.Kernel == "" {
		p.time = p.timeAtLength()
	}
	p.bare = setting{fitMean: p.bare.fitMean}.startedOn(p.Site, p.sample)
	p.standIn()
	p.data = p.warps.Apply(p.unwarped)
	return p, k, nil
}

// timeAtLength returns the axis with the range of all rows, and the spacing of the latest.
func (p pilot) timeAtLength() axis {
	recent := p.unwarped
	if recent.Len() < p.all.Len() {
		recent = recent.Slice(int(scatteredShare*float64(longRows())), recent.Len())
	}
	a, times := findTime(recent, recent.Len(), p.Units), warp.Column(p.all, p.time.column)
	if a.column < 0 {
		a = p.time
	}
	bulk := warp.Bulk(times)
	a.from, a.to, a.strays = bulk[0], bulk[len(bulk)-1], 0
	a.measureStrays(times)
	return a
}

func (s *search) drawAll() (err error) {
	switch {
	case s.size == 0:
		s.all = s.sample
	case s.all == nil:
		s.all, err = drawSample(s.ctx, s.source, s.rows(), s.Seed)
	}
	return err
}

// affordsRecursion reports whether the cost model would fit all rows exactly under k, by the recursion.
func (s *search) affordsRecursion(k *kernel.Kernel) bool {
	size, form := newShape(s.Site, s.rows(), len(s.Units.Columns)).withKernel(k)
	if form == nil || s.Inducing > 0 || s.Nearest > 0 {
		return false
	}
	return s.size == 0 || cost.Machine().Choose(size.evaluation(), size.with(size.automaticInducing()).evaluation()) == 0
}

func (p pilot) compareAtLength(k *kernel.Kernel) ([]candidate, warp.Set, error) {
	n := p.data.Len()
	e := effort{stage: fmt.Sprintf("start on %d rows", n), tolerance: 5e-4 * float64(n), iterations: min(p.iterations(40), 40)}
	plain, err := p.explore(newRegression(p.data), p.withPeriods(p.bare.withKernel(k)), e)
	if err != nil {
		return nil, p.warps, err
	}
	return p.compare(plain)
}

// resolvesSmooth reports whether the smoothest kernel that was tried at length is the best, and the rows of p lie close
// enough together to say whether "se" is better still.
func (p pilot) resolvesSmooth(best candidate) bool {
	const rowsInALengthscale = 8
	if p.Kernel != "" || best.kernel.Root.Family != "matern52" {
		return false
	}
	return math.Exp(best.kernel.Parameters[best.kernel.Root.Slots[1][0]].Value)*float64(p.comparedRows()) > rowsInALengthscale*p.time.span()
}

// takeAllRows makes the fit exact if the recursion of k can be afforded.
func (s *search) takeAllRows(k *kernel.Kernel) error {
	if !s.affordsRecursion(k) {
		return nil
	}
	err := s.drawAll()
	s.size, s.sample = 0, s.all
	return err
}

// learnAlong searches on more and more of the latest rows.
func (s *search) learnAlong(start setting, time int) (optimum, error) {
	const growth = 8
	on := func(data *rows.Block) (solver, effort) {
		size, _ := exactShape(start, data.Len())
		e := s.effortOf(size)
		if s.gaussian() {
			return newRegression(data), e
		}
		return &latent{dual: newDual(data), inner: &s.inner}, e
	}
	n := longRows()
	if s.gaussian() { // the pilot has been there
		n *= growth
	}
	for ; 3*n <= s.sample.Len(); n *= growth {
		solver, e := on(latest(s.sample, time, n))
		e.stage = fmt.Sprintf("start on %d rows", n)
		best, err := s.maximize(solver, start, e)
		if err != nil {
			return best, err
		}
		start = best.setting
	}
	solver, e := on(s.sample)
	return s.maximize(solver, start, e)
}
