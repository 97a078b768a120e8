package sensing

import (
	"image"
	"image/color"
)

// Pixels returns an image's grey levels row by row, from −1 for black to 1 for white.
func Pixels(picture image.Image) []float64 {
	bounds := picture.Bounds()
	pixels := make([]float64, 0, bounds.Dx()*bounds.Dy())
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			grey := color.Gray16Model.Convert(picture.At(x, y)).(color.Gray16)
			pixels = append(pixels, 2*float64(grey.Y)/0xffff-1)
		}
	}
	return pixels
}

// Picture draws pixels in rows of the given width, with the values black and white, and all beyond them, in those colours.
func Picture(pixels []float64, width int, black, white float64) *image.Gray {
	picture := image.NewGray(image.Rect(0, 0, width, len(pixels)/width))
	for i := range picture.Pix {
		picture.Pix[i] = uint8(255*min(max((pixels[i]-black)/(white-black), 0), 1) + 0.5)
	}
	return picture
}
