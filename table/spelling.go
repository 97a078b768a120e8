package table

import (
	"math"
	"strings"
	"time"
)

// ExactLimit is the size from which a float64 no longer tells whole numbers apart.
const ExactLimit = 1 << 53

const secondsPerDay = 24 * 60 * 60

// IsMissing reports whether a file's cell has no value, whatever its column holds.
func IsMissing(cell string) bool { return cell == "" || cell == "NA" || cell == "NaN" || cell == "?" }

// ParseTruth returns 1 for true and 0 for false, in any letter case.
func ParseTruth(text string) (value float64, ok bool) {
	if strings.EqualFold(text, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(text, "false")
}

// Days returns a moment as a [Time] column holds it.
func Days(moment time.Time) float64 {
	return (float64(moment.Unix()) + float64(moment.Nanosecond())/1e9) / secondsPerDay
}

// FormatTime writes the value of a [Time] column in ISO form, to the millisecond. Midnight is left out.
func FormatTime(days float64) string {
	moment := time.UnixMilli(int64(math.Round(days * secondsPerDay * 1000))).UTC()
	return strings.TrimSuffix(moment.Format("2006-01-02 15:04:05.999"), " 00:00:00")
}
