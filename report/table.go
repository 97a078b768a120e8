package report

import (
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// textTable lays cells out in columns: the first to the left, and the others to the right.
type textTable [][]string

func (t *textTable) add(name string, cells ...string) {
	*t = append(*t, append([]string{Plain(name)}, cells...))
}

func (t textTable) String() string {
	var widths []int
	for _, row := range t {
		for j, cell := range row {
			if j == len(widths) {
				widths = append(widths, 0)
			}
			widths[j] = max(widths[j], displayWidth(cell))
		}
	}
	var b strings.Builder
	for _, row := range t {
		line := row[0] + strings.Repeat(" ", widths[0]-displayWidth(row[0]))
		for j, cell := range row[1:] {
			line += strings.Repeat(" ", 2+widths[j+1]-displayWidth(cell)) + cell
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return b.String()
}

func displayWidth(text string) (cells int) {
	for _, r := range text {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			cells++
		}
		cells++
	}
	return cells
}

// number shows v to four significant digits.
func number(v float64) string { return rounded(v, math.Abs(v)/10) }

// rounded shows v down to the third significant digit of its uncertainty.
func rounded(v, uncertainty float64) string {
	if math.IsNaN(v) {
		return "undefined"
	}
	if uncertainty == 0 || math.IsInf(v, 0) {
		return significant(v, 4)
	}
	decimals := 2 - int(math.Floor(math.Log10(uncertainty)))
	if size := max(math.Abs(v), uncertainty); size < 1e-6 || size >= 1e15 {
		digits := decimals + int(math.Floor(math.Log10(size)))
		return strconv.FormatFloat(v, 'e', min(digits, 9), 64)
	}
	return strconv.FormatFloat(v, 'f', min(max(decimals, 0), 12), 64)
}

// significant shows at most so many digits of v, but all those of a whole part that fits a line.
func significant(v float64, digits int) string {
	if size := math.Abs(v); size >= math.Pow10(digits-1) && size < 1e15 {
		return fixed(v, 0)
	}
	return strconv.FormatFloat(v, 'g', digits, 64)
}

func fixed(v float64, decimals int) string { return strconv.FormatFloat(v, 'f', decimals, 64) }

func percent(share float64) string { return strconv.FormatFloat(100*share, 'g', 6, 64) + "%" }
