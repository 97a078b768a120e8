package chart

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Axis maps values to places from 0 to 1.
type Axis struct {
	Title string
	Ticks []Tick
	place func(v float64) float64
}

// Tick is a label on an axis.
type Tick struct {
	Percent float64
	Label   string
}

func (a *Axis) tick(v float64, label string) {
	if at := a.place(v); at >= 0 && at <= 1 {
		a.Ticks = append(a.Ticks, Tick{percent(at), label})
	}
}

func percent(place float64) float64 { return math.Round(1000*place) / 10 }

// Range is the extent of some values.
type Range struct{ Min, Max float64 }

// Extent returns the range of the finite values, or of 0 and 1 if there are none.
func Extent(lists ...[]float64) Range {
	r := Range{math.Inf(1), math.Inf(-1)}
	for _, values := range lists {
		for _, v := range values {
			if !math.IsNaN(v) && !math.IsInf(v, 0) {
				r = Range{min(r.Min, v), max(r.Max, v)}
			}
		}
	}
	if r.Min > r.Max {
		return Range{0, 1}
	}
	return r
}

// padded leaves a margin, and gives width to a single value.
func (r Range) padded() Range {
	margin := r.Max/25 - r.Min/25
	if margin <= 1e-14*math.Abs(r.Max) {
		margin = math.Abs(r.Max) / 10
	}
	if margin < 1e-300 {
		margin = 1
	}
	return Range{r.Min - margin, r.Max + margin}
}

func (r Range) place(v float64) float64 { return (v - r.Min) / (r.Max - r.Min) }

// mostTicks fit side by side on a phone.
const mostTicks = 7

// roundStep returns the least of 1, 2 or 5 times a power of ten that cuts a width into few enough steps.
func roundStep(width float64, steps int) float64 {
	least := width / float64(steps)
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, multiple := range []float64{1, 2, 5} {
		if multiple*power >= least {
			return multiple * power
		}
	}
	return 10 * power
}

// lesserStep returns the round step below a round step.
func lesserStep(step float64) float64 { return roundStep(0.39*step, 1) }

// Linear returns an even axis that covers r.
func Linear(title string, r Range) Axis {
	whole := r.Min == math.Round(r.Min) && r.Max == math.Round(r.Max) && r.Max-r.Min >= 2
	r = r.padded()
	a := Axis{Title: title, place: r.place}
	step := roundStep(r.Max-r.Min, mostTicks)
	if characters := len([]rune(label(max(r.Max, -r.Min), step))); characters > 4 {
		step = roundStep(r.Max-r.Min, max(32/(characters+1), 3))
	}
	if whole {
		step = max(step, 1)
	}
	for ; len(a.Ticks) < 2 && step > 0; step = lesserStep(step) { // one tick gives no scale
		a.Ticks = nil
		for i := range mostTicks + 1 {
			v := (math.Ceil(r.Min/step) + float64(i)) * step
			a.tick(v, label(v, step))
		}
	}
	return a
}

// label shows a multiple of step in few characters.
func label(v, step float64) string {
	var text string
	size := math.Abs(v)
	switch decimals := max(-int(math.Floor(math.Log10(step)+1e-9)), 0); {
	case size < step/2:
		text = "0"
	case size >= 1e15 || decimals > 4 && size < 0.01:
		text = strconv.FormatFloat(v, 'e', max(int(math.Floor(math.Log10(size)+1e-9)-math.Floor(math.Log10(step)+1e-9)), 0), 64)
	case size >= 1e9 && step >= 1e8:
		text = strconv.FormatFloat(v/1e9, 'f', -1, 32) + "bn"
	case size >= 1e6 && step >= 1e5:
		text = strconv.FormatFloat(v/1e6, 'f', -1, 32) + "M"
	case step >= 5e3:
		text = strconv.FormatFloat(v/1e3, 'f', 0, 64) + "k"
	default:
		text = strconv.FormatFloat(v, 'f', decimals, 64)
	}
	return strings.ReplaceAll(text, "-", "−")
}

// Share returns an axis from 0% to 100%.
func Share(title string) Axis {
	a := Axis{Title: title, place: Range{-0.02, 1.02}.place}
	for quarter := range 5 {
		a.tick(float64(quarter)/4, strconv.Itoa(25*quarter)+"%")
	}
	return a
}

// Log returns an axis that is even in log(v + shift) and covers r. A shift of 1 makes room for
// counts of zero. Over a short range it is linear.
func Log(title string, r Range, shift float64) Axis {
	if r.Min+shift <= 0 || r.Max+shift < 30*(r.Min+shift) {
		return Linear(title, r)
	}
	logs := Range{math.Log10(r.Min + shift), math.Log10(r.Max + shift)}.padded()
	a := Axis{Title: title, place: func(v float64) float64 { return logs.place(math.Log10(v + shift)) }}
	a.tick(0, "0")
	stride := math.Ceil((logs.Max - logs.Min) / mostTicks)
	for power := math.Floor(logs.Min/stride) * stride; power < logs.Max; power += stride {
		if v := math.Pow(10, power); v >= shift {
			a.tick(v, label(v, v))
			if logs.Max-logs.Min < 2.6 {
				a.tick(3*v, label(3*v, v))
			}
		}
	}
	if len(a.Ticks) < 2 {
		return Linear(title, r)
	}
	return a
}

// Dates returns an axis of days since 1970 that covers r.
func Dates(title string, r Range) Axis {
	const day = 24 * 60 * 60
	r = Range{r.Min, max(r.Max, r.Min+4.0/day)}.padded()
	a, days := Axis{Title: title, place: r.place}, r.Max-r.Min
	first := time.Unix(int64(r.Min*day), 0).UTC()
	year, month, date := first.Date()
	for i := range mostTicks + 2 {
		var t time.Time
		layout := "2 Jan"
		switch {
		case days > 1000:
			step := int(max(roundStep(days/365, mostTicks-1), 1))
			t, layout = time.Date((year/step+i)*step, 1, 1, 0, 0, 0, 0, time.UTC), "2006"
		case days > 90:
			t, layout = time.Date(year, month+time.Month(1+i*int(math.Ceil(days/120))), 1, 0, 0, 0, 0, time.UTC), "Jan 2006"
		case days > 3:
			t = time.Date(year, month, date+1+i*int(math.Ceil(days/5)), 0, 0, 0, 0, time.UTC)
		case days > 10.0/(24*60):
			t, layout = first.Truncate(time.Minute).Add(time.Duration(1+i*int(math.Ceil(days*24*15)))*time.Minute), "15:04"
		default:
			t, layout = first.Add(time.Duration(1+i*int(math.Ceil(days*day/4)))*time.Second), "15:04:05"
		}
		a.tick(float64(t.Unix())/day, t.Format(layout))
	}
	if days <= 90 { // the ticks do not say when this is
		a.Title = strings.TrimSpace(title + " from " + first.Format("2 Jan 2006"))
	}
	return a
}

// Lines returns an axis with a line for each label, on which line i is the value i from the top.
func Lines(labels []string) Axis {
	n := float64(len(labels))
	a := Axis{place: Range{n - 0.5, -0.5}.place}
	for i, text := range labels {
		a.tick(float64(i), text)
	}
	return a
}
