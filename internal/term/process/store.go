package process

import (
	"context"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/kernel"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

// description is the part of a component that is stored as JSON. The mode alone has the last three.
type description struct {
	Kernel  string            `json:"kernel"`
	Values  []float64         `json:"kernel_log_values"`
	Site    site.Stored       `json:"site"`
	Mean    float64           `json:"mean"`
	FitMean bool              `json:"fit_mean,omitempty"`
	Method  string            `json:"method,omitempty"`
	Report  *posterior.Report `json:"report,omitempty"`
}

// Store writes the posterior. Kernel matrices and their factors are left out, and rebuilt on loading.
func (p *Conditional) Store(b *modelfile.Bundle, isMode bool) {
	h := p.setting
	b.Require(!h.kernel.IsCustom(), "a kernel made from a Go function cannot be saved")
	d := description{Kernel: h.kernel.Text, Values: h.kernel.Values(), Site: site.Stored{Site: h.site}, Mean: h.mean}
	if isMode {
		d.FitMean, d.Method, d.Report = h.fitMean, p.method.String(), &p.report
	}
	b.PutValue("description", d)
	p.store(b, isMode)
}

// Restorer reads a model of so many columns, in the given units.
func Restorer(units rows.Units, columns int) posterior.Restorer {
	return withNoise(func(b *modelfile.Bundle, mode posterior.Conditional) posterior.Conditional {
		shared, _ := mode.(*Conditional)
		p := restore(b, units, columns, shared)
		if b.Err() == nil {
			err := p.prepare(context.Background())
			b.Require(err == nil, "%v", err)
		}
		return p
	}, columns)
}

// restore reads what Store wrote. The mode is nil while it is itself being read.
func restore(b *modelfile.Bundle, units rows.Units, columns int, mode *Conditional) *Conditional {
	var d description
	b.Value("description", &d)
	if !b.Require(d.Site.Site != nil && outputs(d.Site.Site) > 0 && columns > 0 && columns <= maxColumns, "its likelihood or its inputs are damaged") {
		return nil
	}
	units = units.Completed(columns)
	k, err := kernel.Parse(d.Kernel, kernel.Domain{Units: units})
	if !b.Require(err == nil, "its kernel cannot be read: %v", err) ||
		!b.Require(len(d.Values) == len(k.Parameters), "it has %d kernel parameters, not %d", len(d.Values), len(k.Parameters)) {
		return nil
	}
	p := &Conditional{setting: setting{kernel: k.With(d.Values), site: d.Site.Site, mean: d.Mean, fitMean: d.FitMean}, units: units}
	switch {
	case mode != nil:
		p.method, p.setting.inducing = mode.method, mode.setting.inducing
	case b.Require(d.Report != nil, "it lacks a report"):
		p.report = *d.Report
		p.method, err = solve.ParseMethod(d.Method)
		if b.Has("inducing") {
			p.setting.inducing = b.Matrix("inducing", modelfile.Any, columns)
		}
	}
	if err == nil {
		err = p.method.Check(d.Site.Site)
	}
	b.Require(err == nil, "its method cannot be read: %v", err)
	switch {
	case mode == nil && b.Has("neighbours") || mode != nil && mode.setting.near != nil:
		f := restoreNeighbours(b, p.setting, columns, mode)
		f.method = p.method
		p.function, p.setting = f, f.setting
	case p.setting.inducing.Rows > 0:
		p.function = restoreSparse(b, p.setting, p.method)
	case mode != nil:
		p.function = restoreExactNode(b, p.setting, mode.function.(*exact).data)
	default:
		p.function = restoreExact(b, p.setting, columns)
	}
	return p
}

type namedVector struct {
	name   string
	values *[]float64
}

func optionalVectors(data *rows.Block) []namedVector {
	return []namedVector{{"weight", &data.Weight}, {"offset", &data.Offset}, {"trials", &data.Trials}}
}

func storeVectors(b *modelfile.Bundle, vectors []namedVector) {
	for _, v := range vectors {
		if *v.values != nil {
			b.PutFloats(v.name, *v.values)
		}
	}
}

func storeRows(b *modelfile.Bundle, data *rows.Block) {
	b.PutMatrix("x", rows.AsDense(data.X))
	b.PutFloats("y", data.Y)
	storeVectors(b, optionalVectors(data))
}

func restoreRows(b *modelfile.Bundle, columns int) *rows.Block {
	x := b.Matrix("x", modelfile.Any, columns)
	data := &rows.Block{X: rows.Dense{Matrix: x}, Y: b.Floats("y", x.Rows)}
	for _, v := range optionalVectors(data) {
		if b.Has(v.name) {
			*v.values = b.Floats(v.name, x.Rows)
		}
	}
	return data
}

func (e *exact) vectors() []namedVector {
	return []namedVector{
		{"alpha", &e.alpha}, {"site_shift", &e.shift}, {"site_precision", &e.precision},
		{"cavity_mean", &e.cavityMean}, {"cavity_variance", &e.cavityVariance},
	}
}

func (e *exact) store(b *modelfile.Bundle, isMode bool) {
	if !isMode {
		if !e.site.Traits().Quadratic {
			b.PutFloats("site_shift", e.shift)
			b.PutFloats("site_precision", e.precision)
		}
		return
	}
	storeRows(b, e.data)
	storeVectors(b, e.vectors())
}

func restoreExact(b *modelfile.Bundle, h setting, d int) *exact {
	e := &exact{setting: h, data: restoreRows(b, d)}
	x := rows.AsDense(e.data.X)
	for _, v := range e.vectors() {
		*v.values = b.Floats(v.name, x.Rows)
	}
	b.Require(x.Rows > 0 && outputs(h.site) == 1 && finite(e.alpha), "its training rows are damaged")
	size, _ := shape{rows: x.Rows}.withKernel(h.kernel)
	err := checkExactMemory(size)
	b.Require(err == nil, "%v", err)
	return e
}

func restoreExactNode(b *modelfile.Bundle, h setting, data *rows.Block) *exact {
	if h.site.Traits().Quadratic {
		return regressionNode(h, data)
	}
	e := &exact{setting: h, data: data, shift: b.Floats("site_shift", data.Len()), precision: b.Floats("site_precision", data.Len())}
	b.Require(finite(e.shift) && finite(e.precision), "its sites are damaged")
	return e
}

func (s *sparse) store(b *modelfile.Bundle, isMode bool) {
	if isMode {
		b.PutMatrix("inducing", s.inducing)
	}
	b.PutFloats("weights", s.weights)
	b.PutMatrix("covariance_root", s.stacked(func(dense.Matrix) {}))
}

func restoreSparse(b *modelfile.Bundle, h setting, method solve.Method) *sparse {
	size := h.inducing.Rows * outputs(h.site)
	s, roots := &sparse{setting: h, method: method, weights: b.Floats("weights", size)}, b.Matrix("covariance_root", size, modelfile.Any)
	if b.Require(size > 0 && (roots.Cols == size || roots.Cols == h.inducing.Rows) && finite(s.weights) && finite(roots.Data), "its weights are damaged") && b.Err() == nil {
		for from := 0; from < size; from += roots.Cols {
			s.covariance = append(s.covariance, &covar.Cholesky{Root: roots.View(from, 0, roots.Cols, roots.Cols).Clone()})
		}
		var ok bool
		s.basis, ok = newBasis(dense.Serial, h)
		b.Require(ok, "the kernel matrix of its inducing inputs cannot be factorised")
	}
	return s
}

func finite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}
