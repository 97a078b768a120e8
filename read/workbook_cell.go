package read

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/vgauss/vgauss/table"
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
	showsDuration
)

// A form is how a cell is stored.
type form uint8

const (
	textForm form = iota
	numberForm
	durationForm
)

// cellName takes a row and a column from 0.
func cellName(row, column int) string {
	name, _ := excelize.CoordinatesToCellName(column+1, row+1) // they come from the library
	return name
}

func (w *workbook) typeOf(sheet string, row, column int) excelize.CellType {
	kind, _ := w.file.GetCellType(sheet, cellName(row, column)) // the sheet has been loaded
	return kind
}

// cell returns the text of a cell, with a date in ISO form, and how it is stored.
func (w *workbook) cell(sheet string, row, column int, raw string) (string, form) {
	raw = tidy(raw)
	v, ok := plainNumber(raw, '.')
	if !ok {
		return raw, textForm
	}
	switch w.typeOf(sheet, row, column) {
	case excelize.CellTypeBool:
		return strings.ToUpper(strconv.FormatBool(v != 0)), textForm
	case excelize.CellTypeNumber, excelize.CellTypeUnset:
	default:
		return raw, textForm
	}
	style, _ := w.file.GetCellStyle(sheet, cellName(row, column))
	switch shows := w.formatOf(style); {
	case shows == showsDuration, shows == showsTime && v < 0:
		return raw, durationForm
	case shows == showsTime && v < 10_000:
		ms := int64(math.Round(v * secondsPerDay * 1000))
		return fmt.Sprintf("%02d%s", ms/3_600_000, time.UnixMilli(ms).UTC().Format(":04:05.999")), textForm
	case shows != showsNumber && math.Abs(v) < 3e6:
		if v >= 1 && v < 60 && w.epoch == epoch1900 {
			v++ // Excel counts a 29 February 1900
		}
		return table.FormatTime(v - w.epoch), textForm
	}
	return raw, numberForm
}

// addStored adds a worksheet's cell. With asText, a whole number keeps every digit that was saved.
func (c *cells) addStored(text string, stored form, asText bool) {
	if stored == textForm || stored == numberForm && asText && digitRun(text) == len(text) {
		c.addText(text)
		return
	}
	if stored == durationForm {
		c.plainKind = table.Duration
	}
	v, _ := plainNumber(text, '.')
	c.addValue(v)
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
		} else if strings.Contains(code, "[") { // as in [h]:mm
			shows = showsDuration
		} else if strings.ContainsAny(code, "hs") {
			shows = showsTime
		}
	case s.NumFmt == 46:
		shows = showsDuration
	case s.NumFmt >= 18 && s.NumFmt <= 21, s.NumFmt >= 45 && s.NumFmt <= 47, s.NumFmt == 32, s.NumFmt == 33:
		shows = showsTime
	case s.NumFmt >= 14 && s.NumFmt <= 22, s.NumFmt >= 27 && s.NumFmt <= 36, s.NumFmt >= 50 && s.NumFmt <= 58:
		shows = showsDate
	}
	w.formats[style] = shows
	return shows
}
