package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A row is one line of the page, as printed.
type row struct {
	Job, Ours, Against, Theirs, Ratio, Method string
}

func (r row) cells() []string {
	return []string{r.Job, r.Ours, r.Against, r.Theirs, r.Ratio, r.Method}
}

// add appends a row whose figures come from two measurements. A side that failed shows why.
func (t *trial) add(r row, ours, theirs error) {
	if ours != nil {
		r.Ours, r.Ratio = t.failure(ours), ""
	}
	if theirs != nil {
		r.Theirs, r.Ratio = t.failure(theirs), ""
	}
	log.Print(strings.Join(r.cells(), " | "))
	t.result.Rows = append(t.result.Rows, r)
}

// failure words an error for the page, without this machine's folders.
func (t *trial) failure(err error) string {
	if errors.Is(err, errSkipped) {
		return err.Error()
	}
	if s, ok := errors.AsType[shortfall](err); ok {
		return fmt.Sprintf("**not reached**: %v", s)
	}
	local := strings.NewReplacer(t.folder+"/", "", t.data+"/", "", t.cache+"/", "", t.root+"/", "")
	return "**failed**: " + local.Replace(err.Error())
}

// race adds a row that compares our time with a peer's.
func (t *trial) race(job string, ours, theirs measurement, method string) {
	if ours.err != nil || theirs.err != nil {
		method = "" // it may quote figures that were never measured
	}
	notes := slices.DeleteFunc([]string{theirs.Method, method}, func(s string) bool { return s == "" })
	t.add(row{job, duration(ours.Seconds), theirs.name, duration(theirs.Seconds), speedRatio(ours, theirs), strings.Join(notes, "; ")}, ours.err, theirs.err)
}

func speedRatio(ours, theirs measurement) string {
	if ours.Seconds > theirs.Seconds {
		return fmt.Sprintf("**%s× slower**", figure(ours.Seconds/theirs.Seconds))
	}
	return fmt.Sprintf("%s× faster", figure(theirs.Seconds/ours.Seconds))
}

// memory adds a row that compares our peak memory with the size of the data in bytes.
func (t *trial) memory(job string, ours measurement, data float64) {
	t.add(row{job, size(ours.peak), "the data", size(data), figure(ours.peak/data) + "× the size", "whole process, from the file"}, ours.err, nil)
}

// growth adds a row that compares a fit with one to a tenth of the rows.
func (t *trial) growth(job string, large, small measurement, data float64) {
	both := func(m measurement) string { return duration(m.Seconds) + ", " + size(m.peak) }
	ratio := figure(large.Seconds/small.Seconds) + "× the time"
	method := fmt.Sprintf("%d evaluations against %d; the data is %s", large.Evaluations, small.Evaluations, size(data))
	if large.err != nil || small.err != nil {
		method = ""
	}
	t.add(row{job, both(large), "a tenth of the size", both(small), ratio, method}, large.err, small.err)
}

// figure rounds to three significant digits.
func figure(x float64) string {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.2e", x), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func duration(seconds float64) string { return scaled(seconds*1e9, "ns", "µs", "ms", "s") }
func size(bytes float64) string       { return scaled(bytes, "B", "kB", "MB", "GB") }

// scaled writes x in the largest unit that it fills; each unit is 1000 of the one before.
func scaled(x float64, units ...string) string {
	for len(units) > 1 && math.Round(x) >= 1000 {
		x, units = x/1000, units[1:]
	}
	return figure(x) + " " + units[0]
}
