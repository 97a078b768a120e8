package process

import (
	"cmp"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/warp"
)

// The parts of a series kernel (series_kernel.go) are added one at a time, each if it raises the evidence.

const (
	mostSeasons    = 3
	firstHarmonics = 6   // of a season, before they are doubled
	mostHarmonics  = 100 // of all seasons together: a row costs their square
)

// seriesFit is a candidate with the parts of its kernel.
type seriesFit struct {
	candidate
	parts
}

func (s seriesFit) beats(other seriesFit) bool { return s.logPosterior() > other.logPosterior() }

// withSeries adds the series kernel, with as many parts as raise its evidence.
func (c *comparison) withSeries(list []candidate) ([]candidate, error) {
	if c.time.column < 0 {
		return list, nil
	}
	// Far from the rows one "se" returns to its mean, whatever the series was doing, and the rows cannot show that
	// this is wrong. So a column that looks like time has prior odds for being a series.
	like := candidate{isSeries: true, logPrior: 1}
	if c.time.isTime() {
		like.logPrior = 6
	}
	start, ok := c.seriesStart(parts{})
	if !ok {
		return list, nil
	}
	best, err := c.fitSeries(start, parts{}, like)
	if best.function == nil {
		return list, err
	}
	list = append(list, best.candidate)
	add := func(more func(seriesFit) (seriesFit, error)) bool {
		if err != nil {
			return false
		}
		var next seriesFit
		next, err = more(best)
		list = append(list, next.candidate)
		gained := next.beats(best)
		if gained {
			best = next
		}
		return gained
	}
	gained := add(c.withAnotherSeason)
	add(c.withDetail)
	for tried := 1; gained && tried < mostSeasons; tried++ {
		gained = add(c.withAnotherSeason)
	}
	return list, err
}

func (c *comparison) fitSeries(start setting, has parts, like candidate) (seriesFit, error) {
	fit, err := c.fit(start, like)
	return seriesFit{fit, has}, err
}

// withPart fits a series with one part more than from, which has the given log odds.
func (c *comparison) withPart(from seriesFit, has parts, logPrior float64) (seriesFit, error) {
	start, _ := c.seriesStart(has)
	like := from.candidate
	like.logPrior += logPrior
	return c.fitSeries(c.besideNewPart(start, has, from), has, like)
}

// withDetail fits the series with a smooth part that is soon forgotten.
func (c *comparison) withDetail(from seriesFit) (seriesFit, error) {
	const logPrior = -3
	return c.withPart(from, parts{from.seasons, true}, logPrior)
}

// withAnotherSeason fits the likeliest customary periods that from lacks, and the likeliest that the periodogram
// suggests, and returns the best.
func (c *comparison) withAnotherSeason(from seriesFit) (best seriesFit, err error) {
	whitened := *c.on.data // α holds what the fit leaves
	whitened.Y, whitened.Offset = from.function.(*exact).alpha, nil
	residuals, views := []*rows.Block{&whitened}, []axis{c.time}
	if from.seasons == nil && len(c.Units.Columns) == 1 {
		residuals = append(residuals, c.on.data)
	}
	if recent := c.time; recent.since > recent.from {
		recent.from = recent.since
		views = append(views, recent)
	}
	var customary, suggested []season
	for _, residual := range residuals {
		for _, a := range views {
			t, y := detrended(residual, a.column, a)
			suggested = append(suggested, a.fromPeriodogram(t, y, c.rows(), from.seasons)...)
			customary = append(customary, slices.DeleteFunc(a.customary(), func(s season) bool { return a.rulesOut(s.period, t, y) })...)
		}
	}
	best, err = c.withBestOf(customary, 2, from) // a multiple of the true one starts about as well
	if err != nil {
		return best, err
	}
	found, err := c.withBestOf(suggested, 1, from)
	if found.beats(best) {
		best = found
	}
	return best, err
}

// withBestOf fits from with each of the few periods that add most to it as it stands, and returns the best with all its
// harmonics.
func (c *comparison) withBestOf(periods []season, few int, from seriesFit) (best seriesFit, err error) {
	var distinct []season
	for _, s := range periods {
		s.harmonics = c.time.harmonics(s.period, firstHarmonics)
		if !slices.Contains(distinct, s) && !slices.ContainsFunc(from.seasons, func(other season) bool { return c.time.isNear(s.period, other.period) }) {
			distinct = append(distinct, s)
		}
	}
	scores := map[season]float64{}
	for _, s := range distinct {
		if len(distinct) > few {
			if scores[s], err = c.boundAt(c.withSteady(s, from)); err != nil {
				return best, err
			}
		}
	}
	slices.SortStableFunc(distinct, func(a, b season) int { return cmp.Compare(scores[b]+b.logPrior, scores[a]+a.logPrior) })
	for _, s := range distinct[:min(len(distinct), few)] {
		rival, err := c.withPart(from, from.with(s), s.logPrior)
		if err != nil {
			return best, err
		}
		if rival.beats(best) {
			best = rival
		}
	}
	if !best.beats(from) {
		return best, nil
	}
	if best, err = c.withMoreHarmonics(best); err != nil {
		return best, err
	}
	return c.withOutline(best)
}

// withOutline gives the first few harmonics of the last season a term of their own, if it has many. Those would otherwise
// set the size of the few, which matter most, and shrink them.
func (c *comparison) withOutline(from seriesFit) (seriesFit, error) {
	s := from.seasons[len(from.seasons)-1]
	if !s.exact || s.harmonics <= 4*firstHarmonics {
		return from, nil
	}
	s.outline, s.harmonics = true, firstHarmonics/2
	outlined, err := c.withPart(from, from.with(s), 0)
	if outlined.function == nil {
		return from, err
	}
	return outlined, err
}

// withSteady returns from with one more season, which hardly drifts.
func (c *comparison) withSteady(s season, from seriesFit) setting {
	h, _ := c.seriesStart(from.with(s))
	h = h.following(from, lineTerm)
	drift := h.kernel.Root.Operands[firstSeasonTerm+len(from.seasons)].Operands[0]
	h.kernel.Parameters[drift.Slots[1][slices.Index(drift.Columns, c.time.column)]].Value = math.Log(100 * c.time.span())
	return h
}

func (c *comparison) boundAt(h setting) (float64, error) {
	c.evaluations++
	return c.on.solve(c.ctx, h)
}

// withMoreHarmonics doubles those of the last season for as long as that raises the bound.
func (c *comparison) withMoreHarmonics(best seriesFit) (seriesFit, error) {
	const worthwhile = 1 // nats
	for {
		p, last, room := best.parts, len(best.seasons)-1, mostHarmonics
		p.seasons = slices.Clone(p.seasons)
		for _, s := range p.seasons[:last] {
			room -= s.harmonics
		}
		s := &p.seasons[last]
		s.harmonics = c.time.harmonics(s.period, min(2*s.harmonics, room))
		if s.harmonics <= best.seasons[last].harmonics {
			return best, nil
		}
		start, _ := c.seriesStart(p)
		start = start.following(best, lineTerm)
		bound, err := c.boundAt(start)
		if err != nil || bound < best.bound+worthwhile {
			return best, err
		}
		finer, err := c.fitSeries(start, p, best.candidate)
		if err != nil || !finer.beats(best) {
			return best, err
		}
		best = finer
	}
}

// withPeriods returns h with each period that is learned at the periodogram's peak.
func (p pilot) withPeriods(h setting) setting {
	return h.editKernel(func(q kernel.Parameter) float64 {
		if q.Role != kernel.Period {
			return q.Value
		}
		data := p.data.Slice(0, min(p.data.Len(), p.pilotRows(usualPilot)))
		values := slices.Compact(warp.Bulk(warp.Column(data, q.Column)))
		if len(values) < 2*fewestCycles+2 {
			return q.Value
		}
		a := axisOf(values)
		t, residual := detrended(data, q.Column, a)
		period, _, _ := a.peak(t, residual, p.rows())
		return math.Log(period)
	})
}
