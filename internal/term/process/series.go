package process

import (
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

// withAnotherSeason tries each period that from lacks at a guess of the other hyperparameters, and fits the likeliest.
func (c *comparison) withAnotherSeason(from candidate, seasons []season) (best candidate, _ []season, err error) {
	const fitted = 2
	t, residual := detrended(c.on.data, c.time.column, c.time)
	if len(seasons) > 0 || len(c.Units.Columns) > 1 { // α holds what the fit leaves, whitened
		left := *c.on.data
		left.Y, left.Offset = from.function.(*exact).alpha, nil
		t, residual = detrended(&left, c.time.column, c.time)
	}
	type trial struct {
		seasons []season
		start   setting
		score   float64
	}
	var trials []trial
	customary := c.time.customary()
	for _, s := range slices.Concat(customary, c.time.fromPeriodogram(t, residual, c.rows())) {
		near := func(other season) bool { return c.time.isNear(s.period, other.period) }
		if slices.ContainsFunc(seasons, near) || !slices.Contains(customary, s) && slices.ContainsFunc(customary, near) {
			continue
		}
		more := append(slices.Clip(seasons), s)
		start, _ := c.seriesStart(more, from.setting)
		c.evaluations++
		bound, err := c.on.solve(c.ctx, start)
		if err != nil {
			return best, nil, err
		}
		trials = append(trials, trial{more, start, bound + s.logPrior})
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return int(math.Copysign(1, b.score-a.score)) })
	for _, trial := range trials[:min(len(trials), fitted)] {
		like := from
		like.logPrior += trial.seasons[len(trial.seasons)-1].logPrior
		rival, err := c.fit(trial.start, like)
		if err != nil {
			return best, nil, err
		}
		if rival.logPosterior() > best.logPosterior() {
			best, seasons = rival, trial.seasons
		}
	}
	return best, seasons, nil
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

// seriesStart returns the series kernel with its priors, or false if the grammar cannot name its inputs. Unless from is
// empty it is the fit without the last season, which is then started with a share of what the rough parts had.
func (p pilot) seriesStart(seasons []season, from setting) (setting, bool) {
	k, err := kernel.Parse(p.seriesText(seasons), p.domain)
	if err != nil || len(k.Root.Operands[lineTerm].Columns) != 1 {
		return setting{}, false
	}
	h, terms, span := p.bare.withKernel(k), k.Root.Operands, p.time.span()
	h.priors = map[int]hyper.Prior{}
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

// following returns h, a series with so many seasons, started from the fit without the last.
func (h setting) following(from setting, seasons int) setting {
	added := h.kernel.Root.Operands[firstSeasonTerm+seasons-1]
	first, last := added.Operands[0].Slots[0][0], added.Operands[1].Slots[2][0]
	values := slices.Concat(from.kernel.Values()[:first], h.kernel.Values()[first:last+1], from.kernel.Values()[first:])
	values[first] = min(values[first], math.Log(2*math.Sqrt(noiseVariance(from.site))+math.Exp(values[first])/4))
	h.kernel, h.site, h.mean = h.kernel.With(values), from.site, from.mean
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
