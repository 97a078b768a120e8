package process

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/warp"
)

// The kernel of a series in t is a structural time-series model:
//
//	linear(t) + matern32(t) + matern12(t) + Σ matern12(t)·periodic(t) + se(the other inputs),
//
// a line, a slope that wanders and dies down, a level that wanders, seasons that drift, and the effects of the other
// inputs. The Matérn factors also read the categories, so that levels share each part so far as the rows say. Every
// amplitude's prior reaches down to zero, so integrating over them averages over the simpler models too.

// The places of the terms in the sum.
const (
	lineTerm = iota
	slopeTerm
	levelTerm
	firstSeasonTerm
)

const (
	mostSeasons    = 3
	mostCategories = 4 // with more, the rows are a table that has a date, and they share one trend
)

// withSeries adds the series kernel, with as many seasons as raise its evidence.
func (c *comparison) withSeries(list []candidate) ([]candidate, error) {
	if c.time.column < 0 {
		return list, nil
	}
	// Far from the rows one "se" returns to its mean, whatever the series was doing, and the rows cannot show that
	// this is wrong. So a column that looks like time has prior odds for being a series.
	best := candidate{isSeries: true, logPrior: 1}
	if c.time.isTime() {
		best.logPrior = 6
	}
	start, ok := c.seriesStart(nil, setting{})
	if !ok {
		return list, nil
	}
	best, err := c.fit(start, best)
	list = append(list, best)
	var seasons []season
	for err == nil && best.function != nil && len(seasons) < mostSeasons {
		var next candidate
		next, seasons, err = c.withAnotherSeason(best, seasons)
		list = append(list, next)
		if next.logPosterior() <= best.logPosterior() {
			break
		}
		best = next
	}
	return list, err
}

// withAnotherSeason fits the likeliest customary periods that from lacks, and the likeliest that the periodogram
// suggests, and returns the best.
func (c *comparison) withAnotherSeason(from candidate, seasons []season) (best candidate, with []season, err error) {
	data := *c.on.data
	if len(seasons) > 0 || len(c.Units.Columns) > 1 { // α holds what the fit leaves, whitened
		data.Y, data.Offset = from.function.(*exact).alpha, nil
	}
	t, residual := detrended(&data, c.time.column, c.time)
	customary, err := c.likeliest(c.time.customary(), 2, from, seasons) // a multiple of the true one starts about as well
	if err != nil {
		return best, nil, err
	}
	found, err := c.likeliest(c.time.fromPeriodogram(t, residual, c.rows()), 1, from, seasons)
	if err != nil {
		return best, nil, err
	}
	for _, s := range append(customary, found...) {
		more, like := append(slices.Clip(seasons), s), from
		like.logPrior += s.logPrior
		start, _ := c.seriesStart(more, from.setting)
		rival, err := c.fit(start, like)
		if err != nil {
			return best, nil, err
		}
		if rival.logPosterior() > best.logPosterior() {
			best, with = rival, more
		}
	}
	return best, with, nil
}

// likeliest returns the few periods that give from, which has the seasons, the highest bound at its start.
func (c *comparison) likeliest(periods []season, few int, from candidate, seasons []season) ([]season, error) {
	periods = slices.DeleteFunc(periods, func(s season) bool {
		return slices.ContainsFunc(seasons, func(other season) bool { return c.time.isNear(s.period, other.period) })
	})
	scores := map[season]float64{}
	for _, s := range periods {
		start, _ := c.seriesStart(append(slices.Clip(seasons), s), from.setting)
		c.evaluations++
		bound, err := c.on.solve(c.ctx, start)
		if err != nil {
			return nil, err
		}
		scores[s] = bound + s.logPrior
	}
	slices.SortStableFunc(periods, func(a, b season) int { return cmp.Compare(scores[b], scores[a]) })
	return periods[:min(len(periods), few)], nil
}

// seriesText spells the series kernel.
func (p pilot) seriesText(seasons []season) string {
	column := p.Units.Columns[p.time.column]
	t := quote(column.Input)
	categories := p.quoted(func(j int) bool { return p.Units.Columns[j].Indicator })
	if len(categories) > mostCategories {
		categories = nil
	}
	along := strings.Join(append([]string{t}, categories...), ", ")
	text := fmt.Sprintf("linear(%s) + matern32(%s) + matern12(%[2]s)", t, along)
	for _, s := range seasons {
		period := ""
		if s.exact {
			period = fmt.Sprintf(", period=%.9g", s.period*column.Scale)
		}
		text += fmt.Sprintf(" + matern12(%s) * periodic(%s%s)", along, t, period)
	}
	if others := p.quoted(func(j int) bool { return j != p.time.column }); others != nil {
		text += " + se(" + strings.Join(others, ", ") + ")"
	}
	return text
}

// seriesStart returns the series kernel with its priors, or false if the grammar cannot name its inputs. From is the
// fit without the last season, if there is one.
func (p pilot) seriesStart(seasons []season, from setting) (setting, bool) {
	k, err := kernel.Parse(p.seriesText(seasons), p.domain)
	if err != nil || len(k.Root.Operands[lineTerm].Columns) != 1 {
		return setting{}, false
	}
	h, terms, span := p.bare.withKernel(k), k.Root.Operands, p.time.span()
	// A level that wanders is as unforeseeable as noise, so here the noise may well be nil.
	h.priors, h.noisePrior = map[int]hyper.Prior{}, hyper.Noise(h.spread)
	lognormal := func(i int, median, sd float64) {
		k.Parameters[i].Value, h.priors[i] = math.Log(median), hyper.Normal(math.Log(median), sd)
	}
	scale := func(i int, start, typical float64) {
		k.Parameters[i].Value, h.priors[i] = math.Log(start), hyper.HalfStudent(3, typical)
	}
	// memory sets the priors of a Matérn's length-scales. Levels are alike or not with about even odds.
	memory := func(t kernel.Term, median, sd float64) {
		for place, j := range t.Columns {
			if j == p.time.column {
				lognormal(t.Slots[1][place], median, sd)
			} else {
				lognormal(t.Slots[1][place], 2, 1.5)
			}
		}
	}
	_, residual := detrended(p.data.Slice(0, min(p.data.Len(), p.pilotRows(usualPilot))), p.time.column, p.time)
	whole := p.domain.Amplitude
	rest := max(math.Sqrt(simd.Dot(residual, residual)/float64(len(residual))), 1e-3*whole)

	slope := math.Exp(k.Parameters[terms[lineTerm].Slots[0][0]].Typical)
	scale(terms[lineTerm].Slots[0][0], slope/2, slope)
	scale(terms[slopeTerm].Slots[0][0], whole/2, whole)
	memory(terms[slopeTerm], 0.5*span, 1)
	scale(terms[levelTerm].Slots[0][0], rest, whole)
	memory(terms[levelTerm], span, 1.5)
	for n, s := range seasons {
		drift, shape := terms[firstSeasonTerm+n].Operands[0], terms[firstSeasonTerm+n].Operands[1]
		scale(drift.Slots[0][0], rest, whole)
		memory(drift, max(30*s.period, span), 1.5)
		lognormal(shape.Slots[1][0], 0.8, 0.7)
		if !s.exact { // within the peak's width, which the season's prior odds have paid for
			lognormal(shape.Slots[2][0], s.period, 0.5*s.period/span)
		}
	}
	if noise, _ := h.site.Parameter("scale"); noise.Learned {
		noise.Value = max(0.5*rest, noise.Lower)
		h.site = h.site.With(noise)
	}
	if len(seasons) > 1 || len(seasons) == 1 && len(p.Units.Columns) > 1 {
		h = h.following(from, len(seasons))
	}
	return h, true
}

// following returns h, a series with so many seasons, with its earlier seasons and its other inputs started from the fit
// without the last. The trend starts afresh, since that fit may have bent it to follow the season.
func (h setting) following(from setting, seasons int) setting {
	terms, values, before := h.kernel.Root.Operands, h.kernel.Values(), from.kernel.Values()
	added := terms[firstSeasonTerm+seasons-1]
	trend, first, last := terms[firstSeasonTerm].Operands[0].Slots[0][0], added.Operands[0].Slots[0][0], added.Operands[1].Slots[2][0]
	copy(values[trend:first], before[trend:])
	copy(values[last+1:], before[first:])
	values[terms[levelTerm].Slots[0][0]] -= 1.5
	h.kernel, h.site = h.kernel.With(values), from.site
	return h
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
		period, _ := a.peak(t, residual, p.rows())
		return math.Log(period)
	})
}
