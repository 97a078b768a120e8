package main

import (
	"bytes"
	"os"
	"strconv"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// drawStudies writes a PNG with a column for each study: NMSE above NLPD.
func drawStudies(path string, studies []*study) error {
	grid := make([][]*plot.Plot, 2)
	for _, s := range studies {
		for row, measure := range []string{"NMSE", "NLPD"} {
			p, err := s.panel(measure)
			if err != nil {
				return err
			}
			grid[row] = append(grid[row], p)
		}
	}
	const side, gap = 11 * vg.Centimeter, 4 * vg.Millimeter
	picture := vgimg.New(side*vg.Length(len(studies)), 1.6*side)
	tiles := draw.Tiles{Rows: len(grid), Cols: len(studies), PadX: gap, PadY: gap, PadTop: gap, PadBottom: gap, PadLeft: gap, PadRight: gap}
	for row, canvases := range plot.Align(grid, tiles, draw.New(picture)) {
		for col, canvas := range canvases {
			grid[row][col].Draw(canvas)
		}
	}
	var file bytes.Buffer
	if _, err := (vgimg.PngCanvas{Canvas: picture}).WriteTo(&file); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o600)
}

// panel plots each model's mean over the repeats.
func (s *study) panel(measure string) (*plot.Plot, error) {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text, p.Legend.Top = s.name, "training rows", measure, true
	var ticks plot.ConstantTicks
	for _, n := range s.sizes {
		ticks = append(ticks, plot.Tick{Value: float64(n), Label: strconv.Itoa(n)})
	}
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, ticks
	var lines []any
	for _, c := range s.curves {
		points := make(plotter.XYs, len(s.sizes))
		for i, values := range map[string][][]float64{"NMSE": c.nmse, "NLPD": c.nlpd}[measure] {
			points[i] = plotter.XY{X: float64(s.sizes[i]), Y: stat.Mean(values, nil)}
		}
		lines = append(lines, c.name, points)
	}
	err := plotutil.AddLinePoints(p, lines...)
	p.Y.Max = min(p.Y.Max, p.Y.Min+3) // an overfitted model's NLPD reaches thousands
	return p, err
}
