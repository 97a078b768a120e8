package kernel

import (
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
)

// evaluator is a term prepared for a set of points p. A row may be shorter than the set, and then
// concerns its first points. Gradients are in the logarithms of the parameters, and are added.
type evaluator interface {
	// row sets dst[j] = k(x, pⱼ), taking x and pⱼ for different observations.
	row(dst, x []float64)
	// rowGradient adds the gradient of Σⱼ q[j]·k(x, pⱼ) to dθ and, unless it is nil, to dx.
	rowGradient(dθ, dx, q, x []float64)
	// variances sets dst[j] to the variance at pⱼ.
	variances(dst []float64)
	// varianceGradient adds the gradient of Σⱼ q[j]·variance(pⱼ) to dθ.
	varianceGradient(dθ, q []float64)
}

// setting is what an evaluator is prepared from.
type setting struct {
	*Term
	parameters []Parameter
	points     dense.Matrix
	*rows.Scratch
}

// family is one named kind of kernel.
type family struct {
	name      string
	arguments []argument // the amplitude comes first
	prepare   func(setting) evaluator
}

// argument is a name in a family's brackets.
type argument struct {
	name     string
	role     Role
	perInput bool
	start    float64 // of a Shape
	count    bool    // it is a whole number, and never learned
}

var (
	amplitude   = argument{name: "amplitude", role: Amplitude}
	lengthscale = argument{name: "lengthscale", role: Lengthscale, perInput: true}
)

var families = []family{
	{"se", []argument{amplitude, lengthscale}, stationaryOf(squaredExponential{})},
	{"matern12", []argument{amplitude, lengthscale}, stationaryOf(matern{1})},
	{"matern32", []argument{amplitude, lengthscale}, stationaryOf(matern{3})},
	{"matern52", []argument{amplitude, lengthscale}, stationaryOf(matern{5})},
	{"rq", []argument{amplitude, lengthscale, {name: "shape", role: Shape, start: 2}}, prepareRationalQuadratic},
	{"periodic", []argument{
		amplitude, {name: "lengthscale", role: Shape, perInput: true, start: 1}, {name: "period", role: Period, perInput: true},
	}, preparePeriodic},
	{"seasonal", []argument{
		amplitude, {name: "lengthscale", role: Shape, perInput: true, start: 1}, {name: "period", role: Period, perInput: true},
		{name: "harmonics", role: Shape, start: 10, count: true},
	}, prepareSeasonal},
	{"linear", []argument{{name: "amplitude", role: Amplitude, perInput: true}}, prepareLinear},
	{"constant", []argument{amplitude}, func(s setting) evaluator { return constant{s.level()} }},
	{"white", []argument{amplitude}, func(s setting) evaluator { return white{s.level()} }},
}

// Names lists the built-in kernels.
func Names() []string {
	names := make([]string, len(families))
	for i, f := range families {
		names[i] = f.name
	}
	return names
}

func findFamily(name string) *family {
	for i := range families {
		if families[i].name == name {
			return &families[i]
		}
	}
	return nil
}

// columns copies the term's columns of the points into the rows of a matrix, each multiplied by
// its scale unless that is nil.
func (s setting) columns(scale []float64) dense.Matrix {
	n := s.points.Rows
	// Rows start on cache lines, and an odd number of lines apart so that they share no cache set.
	packed := s.Matrix(len(s.Columns), (n+7)&^7|8).View(0, 0, len(s.Columns), n)
	if len(s.Columns) == s.points.Cols {
		packed.CopyFrom(s.points.T())
	} else {
		for k, j := range s.Columns {
			packed.View(k, 0, 1, n).CopyFrom(s.points.T().View(j, 0, 1, n))
		}
	}
	if scale != nil {
		packed.ScaleRows(scale)
	}
	return packed
}

// buffer returns room for one number a point.
func (s setting) buffer() []float64 { return s.Floats(s.points.Rows) }
