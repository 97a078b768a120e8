package chart

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTicks(t *testing.T) {
	for want, axis := range map[string]Axis{
		"−1 0 1 2":            Linear("", Range{-1, 2}),
		"0.2 0.3 0.4 0.5 0.6": Linear("", Range{0.2, 0.6}),
		"2007 2008 2009":      Linear("", Range{2007, 2009}),
		"0 1M 2M 3M":          Linear("", Range{0, 3.5e6}),
		"0 1e−09 2e−09 3e−09": Linear("", Range{0, 3e-9}),
		"4.6 4.8 5.0 5.2 5.4": Linear("", Range{5, 5}),
		"0 1 10 100 1000":     Log("", Range{0, 2000}, 1),
		"1970 1975 1980":      Dates("", Range{0, 4900}),
	} {
		var labels []string
		for _, tick := range axis.Ticks {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("got the ticks %q, want %q", got, want)
		}
	}
}

func TestPathsSkipUndefinedPointsAndStayInTheFrame(t *testing.T) {
	c := Chart{X: Share(""), Y: Share("")}
	c.Line("", []float64{math.NaN(), 0.5, 9}, []float64{0, 0.5, math.Inf(1)})
	c.Dots("", []float64{0.5, 0}, []float64{-3, math.NaN()}, 9)
	if line, dots := c.Layers[0].Path, c.Layers[1].Path; line != "M2000 2000L4000 0" || dots != "M2000 4000h0" {
		t.Errorf("got %q and %q", line, dots)
	}
}

func TestEveryAxisHasTwoDifferentTicks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		from := math.Pow(10, 20*random.Float64()-8)
		r, day := Range{from, from * (1 + math.Pow(10, 10*random.Float64()-8))}, 20_000*random.Float64()
		days := Range{day, day + math.Pow(10, 11*random.Float64()-6)}
		for k, axis := range []Axis{Linear("", r), Log("", r, 0), Log("", r, 1), Dates("", days)} {
			if len(axis.Ticks) < 2 || axis.Ticks[0].Label == axis.Ticks[1].Label {
				t.Fatalf("axis %d of %v or the days %v has the ticks %v", k, r, days, axis.Ticks)
			}
		}
	}
}
