package main

import (
	"errors"
	"image/color"
	"os"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/vgauss/vgauss"
)

func panel(title, measure string, random, suggested []float64) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text, p.Legend.Top, p.Y.Min = title, "recipes measured", measure, true, 0
	add := func(name string, values []float64, colour color.Color) {
		line := &plotter.Line{LineStyle: draw.LineStyle{Color: colour, Width: 2}}
		for round, v := range values {
			line.XYs = append(line.XYs, plotter.XY{X: float64(firstRows + round*batchRows), Y: v})
		}
		p.Add(line)
		p.Legend.Add(name, line)
	}
	add("at random", random, color.Gray{Y: 150})
	add("suggested", suggested, color.RGBA{R: 36, G: 99, B: 201, A: 255})
	return p
}

func (c curves) draw(path string) error {
	panels := []*plot.Plot{
		panel("Learning every yield", "root mean square error", c[atRandom].error, c[vgauss.Learn].error),
		panel("Finding the best recipe", "yield short of the best", c[atRandom].shortfall, c[vgauss.Maximize].shortfall),
	}
	canvas := vgimg.New(9*vg.Inch, 3.4*vg.Inch)
	tiles := draw.Tiles{Rows: 1, Cols: len(panels), PadX: 24, PadTop: 8, PadBottom: 8, PadLeft: 8, PadRight: 30}
	for i, p := range panels {
		p.Draw(tiles.At(draw.New(canvas), i, 0))
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = vgimg.PngCanvas{Canvas: canvas}.WriteTo(file)
	return errors.Join(err, file.Close())
}
