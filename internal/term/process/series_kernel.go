package process

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/simd"
)

// The kernel of a series in t is a structural time-series model:
//
//	linear(t) + matern32(t) + matern12(t) + Σ matern12(t)·seasonal(t) + matern32(t) + se(the other inputs),
//
// a line, a slope that wanders and dies down, a level that wanders, seasons that drift, smooth detail that is soon
// forgotten, and the effects of the other inputs. The Matérn factors also read the categories, so that levels share each
// part so far as the rows say. Every amplitude's prior reaches down to zero, so integrating over them averages over the
// simpler models too.

// The places of the terms in the sum.
const (
	lineTerm = iota
	slopeTerm
	levelTerm
	firstSeasonTerm
)

const mostCategories = 4 // with more, the rows are a table that has a date, and they share one trend

// parts are those that a series kernel may lack.
type parts struct {
	seasons []season
	detail  bool
}

func (p parts) with(s season) parts {
	p.seasons = append(slices.Clip(p.seasons), s)
	return p
}

// seriesText spells the series kernel.
func (p pilot) seriesText(has parts) string {
	column := p.Units.Columns[p.time.column]
	t := quote(column.Input)
	categories := p.quoted(func(j int) bool { return p.Units.Columns[j].Indicator })
	if len(categories) > mostCategories {
		categories = nil
	}
	along := strings.Join(append([]string{t}, categories...), ", ")
	text := "linear(" + t + ")"
	if p.time.strays > 0 { // a line that reached a stray would have to pass through it
		text += fmt.Sprintf(" * matern32(%s, lengthscale=%.3g)", t, p.time.strays*column.Scale/2)
	}
	text += fmt.Sprintf(" + matern32(%s) + matern12(%[1]s)", along)
	for _, s := range has.seasons {
		period := ""
		if s.exact {
			period = fmt.Sprintf(", period=%.9g", s.period*column.Scale)
		}
		text += fmt.Sprintf(" + matern12(%s) * seasonal(%s, harmonics=%d%s)", along, t, s.harmonics, period)
	}
	if has.detail {
		text += " + matern32(" + along + ")"
	}
	if others := p.quoted(func(j int) bool { return j != p.time.column }); others != nil {
		text += " + se(" + strings.Join(others, ", ") + ")"
	}
	return text
}

// seriesStart returns the series kernel with its priors, or false if the grammar cannot name its inputs.
func (p pilot) seriesStart(has parts) (setting, bool) {
	k, err := kernel.Parse(p.seriesText(has), p.domain)
	if err != nil {
		return setting{}, false
	}
	h, terms, span, line := p.bare.withKernel(k), k.Root.Operands, p.time.span(), k.Root.Operands[lineTerm]
	if line.Operands != nil {
		line = line.Operands[0]
	}
	if len(line.Columns) != 1 {
		return setting{}, false
	}
	// A level that wanders is as unforeseeable as noise, so here the noise may well be nil.
	h.priors, h.noisePrior = map[int]hyper.Prior{}, hyper.Noise(h.spread)
	lognormal := func(i int, median, sd float64) {
		k.Parameters[i].Value, h.priors[i] = math.Log(median), hyper.Normal(math.Log(median), sd)
		k.Parameters[i].Lower = min(k.Parameters[i].Lower, math.Log(median)-4*sd)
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

	slope := math.Exp(k.Parameters[line.Slots[0][0]].Typical)
	scale(line.Slots[0][0], slope/2, slope)
	if p.time.strays > 0 { // they move the centre, at which the line is the mean
		h.spread = math.Hypot(h.spread, slope*(p.time.from+p.time.to)/2)
	}
	scale(terms[slopeTerm].Slots[0][0], whole/2, whole)
	memory(terms[slopeTerm], 0.5*span, 1)
	scale(terms[levelTerm].Slots[0][0], rest, whole)
	memory(terms[levelTerm], span, 1.5)
	for n, s := range has.seasons {
		drift, shape := terms[firstSeasonTerm+n].Operands[0], terms[firstSeasonTerm+n].Operands[1]
		scale(drift.Slots[0][0], rest, whole)
		memory(drift, max(30*s.period, span), 1.5)
		if s.outline {
			k.Parameters[drift.Slots[0][0]].Value--
		}
		lognormal(shape.Slots[1][0], 1.2, 0.8)
		if !s.exact { // within the peak's width, which the season's prior odds have paid for
			lognormal(shape.Slots[2][0], s.period, 0.5/s.cycles)
		}
	}
	if has.detail {
		detail := terms[firstSeasonTerm+len(has.seasons)]
		scale(detail.Slots[0][0], rest/2, whole)
		memory(detail, 10*p.time.step, 1.5)
	}
	if noise, _ := h.site.Parameter("scale"); noise.Learned {
		noise.Value = max(0.5*rest, noise.Lower)
		h.site = h.site.With(noise)
	}
	return h, true
}

// following returns h, a series with at most one part more than from, with their shared terms from the given place on
// started where from ended.
func (h setting) following(from seriesFit, first int) setting {
	terms, before, values := h.kernel.Root.Operands, from.kernel.Root.Operands, h.kernel.Values()
	for n := first; n < len(before); n++ {
		place := n
		if n >= firstSeasonTerm+len(from.seasons) {
			place += len(terms) - len(before)
		}
		from.kernel.CopyFree(values, terms[place], before[n])
	}
	h.kernel, h.site = h.kernel.With(values), from.site
	if first == lineTerm {
		h.mean = from.mean
	}
	return h
}

// besideNewPart returns the start of h, a series with one part more than from. Beside the first season and the detail
// the trend starts afresh, since from will have bent it to follow them.
func (p pilot) besideNewPart(h setting, has parts, from seriesFit) setting {
	switch {
	case len(has.seasons) > max(len(from.seasons), 1):
		return h.following(from, lineTerm)
	case from.seasons == nil && len(p.Units.Columns) == 1:
		return h
	}
	h = h.following(from, firstSeasonTerm)
	h.kernel.Parameters[h.kernel.Root.Operands[levelTerm].Slots[0][0]].Value -= 1.5
	return h
}
