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
	text := fmt.Sprintf("linear(%s) + matern32(%s) + matern12(%[2]s)", t, along)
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
	if err != nil || len(k.Root.Operands[lineTerm].Columns) != 1 {
		return setting{}, false
	}
	h, terms, span := p.bare.withKernel(k), k.Root.Operands, p.time.span()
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

	slope := math.Exp(k.Parameters[terms[lineTerm].Slots[0][0]].Typical)
	scale(terms[lineTerm].Slots[0][0], slope/2, slope)
	scale(terms[slopeTerm].Slots[0][0], whole/2, whole)
	memory(terms[slopeTerm], 0.5*span, 1)
	scale(terms[levelTerm].Slots[0][0], rest, whole)
	memory(terms[levelTerm], span, 1.5)
	for n, s := range has.seasons {
		drift, shape := terms[firstSeasonTerm+n].Operands[0], terms[firstSeasonTerm+n].Operands[1]
		scale(drift.Slots[0][0], rest, whole)
		memory(drift, max(30*s.period, span), 1.5)
		lognormal(shape.Slots[1][0], 1.2, 0.8)
		if !s.exact { // within the peak's width, which the season's prior odds have paid for
			lognormal(shape.Slots[2][0], s.period, 0.5*s.period/span)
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

// following returns h, which has the given parts, with the terms that it shares with an earlier fit started from there.
// The trend starts afresh beside a new part, since that fit may have bent it to follow that part.
func (p pilot) following(h setting, has parts, from seriesFit) setting {
	isNew := len(has.seasons) > len(from.seasons) || has.detail != from.detail
	if from.function == nil || isNew && from.seasons == nil && !from.detail && len(p.Units.Columns) == 1 {
		return h
	}
	terms, before := h.kernel.Root.Operands, from.kernel.Root.Operands
	values, shared := h.kernel.Values(), firstSeasonTerm+len(from.seasons)
	for n, old := range before {
		switch {
		case n < firstSeasonTerm && isNew:
		case n < shared:
			from.kernel.CopyFree(values, terms[n], old)
		default:
			from.kernel.CopyFree(values, terms[n+len(terms)-len(before)], old)
		}
	}
	if isNew {
		values[terms[levelTerm].Slots[0][0]] -= 1.5
	} else {
		h.mean = from.mean
	}
	h.kernel, h.site = h.kernel.With(values), from.site
	return h
}
