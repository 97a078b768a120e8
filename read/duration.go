package read

import (
	"strconv"
	"strings"
)

// days is the unit of durations.
const days = "days"

// readDuration reads a duration as pandas and Python write it, in days: "3 days", "1 day, 2:00:00"
// or "-1 days +23:00:00", whose time counts forward from its days.
func readDuration(cell string) (value float64, ok bool) {
	count, clock, found := strings.Cut(cell, " day")
	if !found {
		return 0, false
	}
	whole, err := strconv.Atoi(count)
	seconds, ok := 0.0, true
	if clock = strings.TrimLeft(strings.TrimPrefix(clock, "s"), ", +"); clock != "" {
		seconds, ok = readClock(clock)
	}
	return (float64(whole)*secondsPerDay + seconds) / secondsPerDay, ok && err == nil
}

// settleDuration also takes a time alone, such as 26:30 or -1:15:00, for a duration.
func (r *reader) settleDuration(w *reading) (cause string) {
	clock, negative := strings.CutPrefix(w.text, "-")
	seconds, ok := readClock(clock)
	if !ok {
		return r.settleNumber(w)
	}
	if w.value = seconds / secondsPerDay; negative {
		w.value = -w.value
	}
	return ""
}
