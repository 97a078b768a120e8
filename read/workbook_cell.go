package read

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The serial numbers of 1970-01-01 in Excel's two date systems.
const (
	epoch1900 = 25569
	epoch1904 = 24107
)

// A clock says what a number format shows of a moment.
type clock uint8

const (
	showsNumber clock = iota
	showsDate
	showsTime
)

// cell returns the text of a cell, with a date in ISO form, and whether it is stored as a number.
func (w *workbook) cell(c storedCell) (text string, stored bool) {
	raw := tidy(c.text)
	v, ok := plainNumber(raw, '.')
	switch shows := w.formatOf(int(c.style)); {
	case !ok || c.kind == 0:
		return raw, false
	case c.kind == 'b':
		return strings.ToUpper(strconv.FormatBool(v != 0)), false
	case shows == showsTime && v >= 0 && v < 10_000:
		ms := int64(math.Round(v * secondsPerDay * 1000))
		return fmt.Sprintf("%02d%s", ms/3_600_000, time.UnixMilli(ms).UTC().Format(":04:05.999")), false
	case shows != showsNumber && math.Abs(v) < 3e6:
		if v >= 1 && v < 60 && w.epoch == epoch1900 {
			v++ // Excel counts a 29 February 1900
		}
		return spellDate(v - w.epoch), false
	}
	return raw, true
}

// literals matches the parts of a number format that are shown as they are, or name a colour or a locale.
var literals = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^hms][^\]]*\]|\[magenta\]|general`)
})

func (w *workbook) formatOf(style int) clock {
	shows, known := w.formats[style]
	if known {
		return shows
	}
	switch s, err := w.file.GetStyle(style); {
	case err != nil: // a workbook may have no styles
	case s.CustomNumFmt != nil:
		code := literals().ReplaceAllString(strings.ToLower(*s.CustomNumFmt), "")
		if strings.ContainsAny(code, "dy") || strings.Contains(code, "mmm") {
			shows = showsDate
		} else if strings.ContainsAny(code, "hs") {
			shows = showsTime
		}
	case s.NumFmt >= 18 && s.NumFmt <= 21, s.NumFmt >= 45 && s.NumFmt <= 47, s.NumFmt == 32, s.NumFmt == 33:
		shows = showsTime
	case s.NumFmt >= 14 && s.NumFmt <= 22, s.NumFmt >= 27 && s.NumFmt <= 36, s.NumFmt >= 50 && s.NumFmt <= 58:
		shows = showsDate
	}
	w.formats[style] = shows
	return shows
}
