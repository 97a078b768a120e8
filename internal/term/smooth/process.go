package smooth

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
)

// process is gp(x, …). Its coefficients are the values of a Gaussian process at some nodes. If the training rows have
// at most K distinct points those are the nodes, and the term is exact. Otherwise K landmarks are spread over them,
// and a fixed smooth interpolant gives the values between. That does not depend on θ, so the rows are built once.
type process struct {
	Kernel string   `json:"kernel"`
	K      int      `json:"k"`
	Inputs []string `json:"inputs"`

	Centre []float64 `json:"centre"`
	Scale  []float64 `json:"scale"`
	Nodes  []float64 `json:"nodes"` // scaled, one after another

	// The leading nodes are landmarks, which reach all points within the radius of one of them.
	Landmarks int     `json:"landmarks,omitempty"`
	Radius    float64 `json:"radius,omitempty"`

	byInput     dense.Matrix // the nodes, as columns
	interpolant *kernel.Kernel
	factor      dense.Matrix // of its matrix at the landmarks
}

const (
	mostProcessInputs = 8
	coincident        = 1e-16 // a squared distance
)

func (p *process) Parse(c Call) (err error) {
	given := c.Arguments["kernel"]
	if len(given.Strings) > 1 || given.Numbers != nil {
		return errors.New(`kernel must be in quotes, as in kernel = "matern32"`)
	}
	if p.Kernel, p.Inputs = "matern52", c.Inputs; given.Strings != nil {
		p.Kernel = given.Strings[0]
	}
	p.Centre, p.Scale = make([]float64, len(p.Inputs)), slices.Repeat([]float64{1}, len(p.Inputs))
	p.K, err = c.whole("k", len(p.Inputs)+2, mostDense)
	p.K = cmp.Or(p.K, 100*min(len(p.Inputs), 2))
	_, unknown := p.kernel(p.Kernel, Setting{Unit: 1, Scale: 1})
	return cmp.Or(err, unknown)
}

func (p *process) kernel(text string, s Setting) (*kernel.Kernel, error) {
	domain := kernel.Domain{Units: rows.Units{TargetScale: s.Scale, Standardized: true}, Amplitude: s.Unit}
	for i, name := range p.Inputs {
		domain.Columns = append(domain.Columns, rows.Column{Name: name, Input: name, Centre: p.Centre[i], Scale: p.Scale[i]})
	}
	return kernel.Parse(text, domain)
}

func (p *process) Learn(d *Data) error {
	n := len(p.Inputs)
	points, low, high := d.Distinct(p.K, d.all()...), make([]float64, n), make([]float64, n)
	for i := range n {
		whole := d.Whole(i)
		if low[i], high[i] = whole.Low, whole.High; whole.Rows > 0 && low[i] == high[i] {
			return fmt.Errorf("%.60q is constant", p.Inputs[i])
		}
		p.Centre[i], p.Scale[i] = low[i]/2+high[i]/2, (high[i]-low[i])/math.Sqrt(12)
	}
	if d.Waiting() {
		return nil
	}
	if points == nil {
		const cellsEach = 32 // for each landmark
		bins := int(math.Pow(cellsEach*float64(p.K), 1/float64(n))) | 1
		if points = d.Cells(low, high, bins); points == nil {
			return nil
		}
		points, p.Radius = p.landmarks(points)
		p.Landmarks, p.Radius = len(points), p.Radius+math.Sqrt(12*float64(n))/float64(bins)
	}
	if len(points) <= n {
		return fmt.Errorf("it needs more than %d distinct points", n)
	}
	return p.Extend(points)
}

// scaled returns points as the rows of a matrix.
func (p *process) scaled(count int, value func(point, input int) float64, scratch *rows.Scratch) dense.Matrix {
	const far = 1e100
	x := scratch.Matrix(count, len(p.Inputs))
	for i := range count {
		for k := range p.Inputs {
			x.Set(i, k, min(max((value(i, k)-p.Centre[k])/p.Scale[k], -far), far))
		}
	}
	return x
}

func (p *process) scaledPoints(at Points, scratch *rows.Scratch) dense.Matrix {
	return p.scaled(at.Len, func(i, k int) float64 { return at.X[k][i] }, scratch)
}

func (p *process) scaledList(points []Point) dense.Matrix {
	return p.scaled(len(points), func(i, k int) float64 { return points[i].X[k] }, new(rows.Scratch))
}

func transposed(x dense.Matrix) dense.Matrix {
	t := dense.New(x.Cols, x.Rows)
	t.CopyFrom(x.T())
	return t
}

// landmarks picks up to K of the points, each as far as can be from those before, and returns the distance within which
// they then have all the others.
func (p *process) landmarks(points []Point) (chosen []Point, radius float64) {
	x := p.scaledList(points)
	byInput, nearest, squares := transposed(x), slices.Repeat([]float64{math.Inf(1)}, x.Rows), make([]float64, x.Rows)
	next := 0
	for len(chosen) < p.K && nearest[next] > coincident {
		chosen = append(chosen, points[next])
		simd.SquaredDistances(squares, x.Row(next), byInput.Data, x.Rows)
		next = 0
		for i, square := range squares {
			if nearest[i] = min(nearest[i], square); nearest[i] > (1+1e-9)*nearest[next] { // rounding breaks no tie
				next = i
			}
		}
	}
	return chosen, math.Sqrt(nearest[next])
}

func (p *process) Extend(points []Point) error {
	if p.Nodes = append(p.Nodes, p.scaledList(points).Data...); len(p.Nodes) > mostDense*len(p.Inputs) {
		return fmt.Errorf("it would have more than the limit of %d nodes", mostDense)
	}
	return nil
}

func (p *process) nodes() dense.Matrix {
	return dense.ByRow(len(p.Nodes)/len(p.Inputs), len(p.Inputs), p.Nodes)
}

func (p *process) Prepare(inputs int) bool {
	m := len(p.Nodes) / inputs
	if len(p.Inputs) != inputs || len(p.Centre) != inputs || len(p.Scale) != inputs || !isScale(slices.Min(p.Scale)) || !isScale(slices.Max(p.Scale)) ||
		m <= inputs || m > mostDense || p.Landmarks > m || p.Landmarks != 0 && (p.Landmarks <= inputs || !isScale(p.Radius)) ||
		slices.ContainsFunc(p.Nodes, func(x float64) bool { return math.Abs(x) > 1e101 }) {
		return false
	}
	_, err := p.kernel(p.Kernel, Setting{Unit: 1, Scale: 1})
	if p.byInput = transposed(p.nodes()); err != nil || p.Landmarks == 0 {
		return err == nil
	}
	const reach = 8 // of the interpolant, in radii: long enough to be accurate, and short enough to be well conditioned
	p.interpolant, _ = p.kernel("matern52", Setting{Unit: 1, Scale: 1})
	for k := range p.interpolant.Parameters {
		if parameter := &p.interpolant.Parameters[k]; parameter.Role == kernel.Lengthscale {
			parameter.Value = math.Log(reach * p.Radius)
		}
	}
	var ok bool
	p.factor, ok = factorOf(kernel.Gram{Kernel: p.interpolant, X: p.nodes().View(0, 0, p.Landmarks, inputs), Jitter: 1e-10})
	return ok
}

// Size leaves room in a row for a place and a multiplier.
func (p *process) Size() (columns, entries int) {
	return p.byInput.Cols, max(p.Landmarks, len(p.Inputs)+1)
}

func (p *process) Traits() Traits { return Traits{Centred: true, Truncated: p.Landmarks > 0} }

// find returns the node other than a landmark that lies at x, or none, and whether a landmark reaches x.
func (p *process) find(x, squares []float64) (node int, reached bool) {
	simd.SquaredDistances(squares, x, p.byInput.Data, p.byInput.Cols)
	if slices.ContainsFunc(squares[:p.Landmarks], func(square float64) bool { return square <= p.Radius*p.Radius }) {
		return none, true
	}
	return slices.IndexFunc(squares, func(square float64) bool { return square < coincident }), false
}

func (p *process) Reaches(dst []bool, at Points, scratch *rows.Scratch) {
	x, squares := p.scaledPoints(at, scratch), scratch.Floats(p.byInput.Cols)
	for i := range dst {
		node, reached := p.find(x.Row(i), squares)
		dst[i] = reached || node != none
	}
}

func (p *process) Fill(index []int32, values []float64, at Points, scratch *rows.Scratch) {
	columns, entries := p.Size()
	x, squares, w := p.scaledPoints(at, scratch), scratch.Floats(columns), dense.ByRow(at.Len, entries, values)
	if p.Landmarks > 0 {
		p.interpolant.Against(p.nodes().View(0, 0, p.Landmarks, x.Cols), scratch).Cross(w, x)
		dense.Serial.SolveRight(w, dense.Lower(p.factor).T())
		dense.Serial.SolveRight(w, dense.Lower(p.factor))
	}
	for i := range at.Len {
		first := 0
		if p.Landmarks < columns {
			if node, reached := p.find(x.Row(i), squares); !reached {
				clear(w.Row(i))
				first = max(node-entries+1, 0)
				w.Set(i, max(node, 0)-first, 1)
			}
		}
		for e := range entries {
			index[i*entries+e] = int32(first + e)
		}
	}
}
