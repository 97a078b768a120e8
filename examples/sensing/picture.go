package main

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"slices"

	resize "golang.org/x/image/draw"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/vgauss/vgauss/sensing"
)

// load returns the pixels of a PNG file, or of a drawn scene if there is none.
func load(path string, side int) ([]float64, error) {
	source := scene()
	if path != "" {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if source, err = png.Decode(bytes.NewReader(content)); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return sensing.Pixels(scaled(source, side, resize.CatmullRom)), nil
}

func scaled(source image.Image, side int, scaler resize.Scaler) image.Image {
	result := image.NewGray(image.Rect(0, 0, side, side))
	scaler.Scale(result, result.Bounds(), source, source.Bounds(), resize.Src, nil)
	return result
}

// scene draws a house on a hill, under the sun.
func scene() image.Image {
	const side = 256
	picture := image.NewGray(image.Rect(0, 0, side, side))
	for i := range side * side {
		x, y := float64(i%side)/side, float64(i/side)/side
		grey := 0.45 + 0.35*y
		switch fromRidge := math.Abs(x - 0.35); {
		case math.Hypot(x-0.78, y-0.2) < 0.11:
			grey = 1
		case fromRidge < 0.05 && y > 0.62 && y < 0.8, fromRidge < y-0.27 && y < 0.5:
			grey = 0.08
		case fromRidge < 0.18 && y >= 0.5 && y < 0.8:
			grey = 0.92
		case y > 0.74-0.07*math.Sin(5*x-2):
			grey = 0.3
		}
		picture.SetGray(i%side, i/side, color.Gray{Y: uint8(255 * grey)})
	}
	return picture
}

func drawFigure(path string, side int, truth []float64, p *sensing.Posterior, designed, random plotter.XYs) error {
	panel := func(title string, pixels []float64, black, white float64) *plot.Plot {
		figure := plot.New()
		figure.Title.Text = title
		figure.HideAxes()
		figure.Add(plotter.NewImage(scaled(sensing.Picture(pixels, side, black, white), 512, resize.NearestNeighbor), 0, 0, 1, 1))
		return figure
	}
	curves := plot.New()
	curves.Title.Text, curves.X.Label.Text, curves.Legend.Top, curves.Y.Min = "error", "measurements", true, 0
	if err := plotutil.AddLinePoints(curves, "designed", designed, "random", random); err != nil {
		return err
	}
	deviations := p.Deviations()
	sorted := slices.Sorted(slices.Values(deviations))
	low, high := sorted[0], sorted[len(sorted)*97/100]
	panels := []*plot.Plot{
		panel(fmt.Sprintf("truth: %d pixels", len(truth)), truth, -1, 1),
		panel(fmt.Sprintf("from %d measurements", p.Measurements()), p.Mean, -1, 1),
		panel(fmt.Sprintf("deviation: %.2f (black) to %.2f", low, high), deviations, low, high),
		curves,
	}
	canvas := vgimg.New(12*vg.Inch, 3.2*vg.Inch)
	tiles := draw.Tiles{Rows: 1, Cols: len(panels), PadX: 8, PadTop: 4, PadBottom: 4, PadRight: 8}
	for i, figure := range panels {
		figure.Draw(tiles.At(draw.New(canvas), i, 0))
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, canvas.Image()); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o644)
}
