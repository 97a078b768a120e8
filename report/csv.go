package report

import (
	"context"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/table"
)

// CSV writes batches of columns under one header. Numbers are in their shortest exact form, and
// what is missing or not finite is empty.
type CSV struct {
	w       io.Writer
	started bool
	buffers [][]byte
}

// NewCSV returns a writer to w.
func NewCSV(w io.Writer) *CSV { return &CSV{w: w} }

// Write writes the rows of the columns, after their names if this is the first batch.
func (c *CSV) Write(ctx context.Context, columns []table.Column) error {
	if !c.started {
		c.started = true
		names := make([]string, len(columns))
		for j := range columns {
			names[j] = cell(columns[j].Name)
		}
		if _, err := io.WriteString(c.w, strings.Join(names, ",")+"\n"); err != nil {
			return err
		}
	}
	cells := make([][]string, len(columns))
	for j := range columns {
		for _, level := range columns[j].Levels {
			cells[j] = append(cells[j], cell(level))
		}
	}
	// Formatting numbers is most of the cost, so the threads take a run of lines each.
	threads, n, run := parallel.Threads(ctx), columns[0].Len(), max(1, 1<<14/len(columns))
	if c.buffers == nil {
		c.buffers = make([][]byte, 4*threads)
	}
	for from := 0; from < n && ctx.Err() == nil; from += run * len(c.buffers) {
		parallel.For(threads, len(c.buffers), func(_, k int) {
			lines := c.buffers[k][:0]
			for i := from + k*run; i < min(from+(k+1)*run, n); i++ {
				lines = appendLine(lines, columns, cells, i)
			}
			c.buffers[k] = lines
		})
		for _, lines := range c.buffers {
			if _, err := c.w.Write(lines); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func appendLine(line []byte, columns []table.Column, cells [][]string, i int) []byte {
	start := len(line)
	for j := range columns {
		if j > 0 {
			line = append(line, ',')
		}
		switch column := &columns[j]; {
		case column.IsMissing(i):
		case column.Kind == table.Text:
			line = append(line, cells[j][column.Codes[i]]...)
		default:
			line = appendNumber(line, column.At(i))
		}
	}
	if len(line) == start {
		line = append(line, `""`...) // readers skip a blank line
	}
	return append(line, '\n')
}

func appendNumber(line []byte, v float64) []byte {
	switch size := math.Abs(v); {
	case math.IsInf(v, 0):
		return line
	case size >= 1e-4 && size < 1e15:
		return strconv.AppendFloat(line, v, 'f', -1, 64)
	}
	return strconv.AppendFloat(line, v, 'g', -1, 64)
}

// cell quotes text as CSV needs, and puts an apostrophe before what a spreadsheet would run.
func cell(text string) string {
	text = spellControls(text, "\t\n")
	if start := strings.TrimSpace(text); len(start) > 1 && strings.ContainsAny(start[:1], "=+-@") && !isNumeral(start) {
		text = "'" + text
	}
	if strings.ContainsAny(text, ",;\"\t\n") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

func isNumeral(text string) bool {
	_, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	return err == nil
}
