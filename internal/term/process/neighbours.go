package process

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/vgauss/vgauss/internal/cost"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/vecchia"
)

// neighbourhood is the geometry of a nearest-neighbour fit, which all settings of the hyperparameters share.
type neighbourhood struct {
	points  *vecchia.Points
	nearest int
	graph   *vecchia.Graph  // of the conditionals that a search under Gaussian noise sums; not stored
	latent  *vecchia.Latent // nil under Gaussian noise
}

// latentJitter is the share by which the diagonal of K is raised where no noise is added to it.
const latentJitter = 1e-6

// arrange orders the inputs of the rows. Equal ones are one point, unless a white term tells them apart.
func arrange(ctx context.Context, h setting, data *rows.Block, metric []float64) *vecchia.Points {
	return vecchia.Arrange(ctx, rows.AsDense(data.X), metric, !h.kernel.Has("white"))
}

// neighbours is the posterior of a nearest-neighbour fit.
type neighbours struct {
	setting
	data             *rows.Block
	shift, precision []float64 // each row's site, unless the noise is Gaussian
	method           solve.Method

	once   sync.Once
	field  *vecchia.Field
	latent *vecchia.Posterior
}

func (f *neighbours) prepare(ctx context.Context) error {
	f.once.Do(func() {
		if f.near.latent == nil {
			observed := pooledRows(f.near.points, f.data).observed(f.setting)
			f.field = &vecchia.Field{
				Points: f.near.points, Prior: vecchia.Prior{Kernel: f.kernel, Jitter: exactJitter}, Observed: observed, Nearest: 2*f.near.nearest + 1,
			}
			return
		}
		if f.latent == nil {
			if p, ok := f.near.latent.Under(ctx, vecchia.Prior{Kernel: f.kernel, Jitter: latentJitter}); ok {
				f.latent, _ = p.Given(ctx, p.Sum(f.shift), p.Sum(f.precision))
			}
		}
		if f.latent != nil {
			f.field = f.latent.Field()
		}
	})
	if ctx.Err() == nil && f.field == nil {
		return errStart
	}
	return ctx.Err()
}

func (f *neighbours) Outputs() int { return 1 }

// Marginals implements [posterior.Function].
func (f *neighbours) Marginals(x rows.Matrix, mean, variance []float64, _ *rows.Scratch) {
	n, _ := x.Dims()
	f.ready().Marginals(mean, variance, byRow(x))
	simd.Affine(mean[:n], 1, mean, f.mean)
}

// ready returns the field of a posterior that is known to have one.
func (f *neighbours) ready() *vecchia.Field {
	_ = f.prepare(context.Background())
	return f.field
}

// Covariance implements [posterior.Function].
func (f *neighbours) Covariance(ctx context.Context, a, b rows.Matrix) dense.Matrix {
	if b == nil {
		return f.ready().Covariance(ctx, byRow(a), dense.Matrix{})
	}
	return f.ready().Covariance(ctx, byRow(a), byRow(b))
}

// Drawer implements [posterior.Sequential], where the rows' covariance, which is more accurate, would cost too much.
func (p *Conditional) Drawer(ctx context.Context, x rows.Matrix) posterior.Drawer {
	f, ok := p.function.(*neighbours)
	if !ok {
		return nil
	}
	n, _ := x.Dims()
	sources := float64(n + min(n*f.ready().Nearest, f.near.points.Len()))
	if entryWork*sources*sources+math.Pow(float64(n), 3)/6 < cost.Budget {
		return nil
	}
	draw := f.ready().Sampler(ctx, byRow(x))
	return func(dst []float64, random *rand.Rand) {
		draw(dst, random)
		simd.Affine(dst, 1, dst, f.mean)
	}
}

func (f *neighbours) cavities(b *rows.Block, mean, variance []float64, scratch *rows.Scratch) {
	field, x := f.ready(), byRow(b.X)
	if f.latent != nil {
		f.latentCavities(b, mean, variance, scratch)
		return
	}
	own := vecchia.Observed{Value: withMean(b, f.mean, scratch).Offset, Noise: scratch.Floats(b.Len())}
	simd.Sub(own.Value, b.Y, own.Value)
	for i := range own.Noise {
		own.Noise[i] = unitNoise(f.setting, b, i)
	}
	field.Without(mean, variance, x, own)
	simd.Affine(mean, 1, mean, f.mean)
	b.Shift(mean, variance)
}

// unitNoise is the noise variance of what leave-one-out takes from row i of a regression: at most one unit of its weight.
func unitNoise(h setting, b *rows.Block, i int) float64 {
	return noiseVariance(h.site) / min(at(b.Weight, i, 1), 1)
}

// geometry is what rebuilds a neighbourhood from the rows.
type geometry struct {
	Nearest int       `json:"nearest"`
	Knots   int       `json:"knots,omitempty"`
	Metric  []float64 `json:"metric"`
}

func (f *neighbours) store(b *modelfile.Bundle, isMode bool) {
	g := geometry{Nearest: f.near.nearest, Metric: f.near.points.Metric}
	if f.near.latent != nil {
		g.Knots = f.near.latent.Knots
		b.PutFloats("site_shift", f.shift)
		b.PutFloats("site_precision", f.precision)
	}
	if isMode {
		b.PutValue("neighbours", g)
		storeRows(b, f.data)
	}
}

// restoreNeighbours reads a component. The mode is nil while it is itself being read.
func restoreNeighbours(b *modelfile.Bundle, h setting, columns int, mode *Conditional) *neighbours {
	f := &neighbours{setting: h}
	if mode != nil {
		f.near, f.data = mode.setting.near, mode.function.(*neighbours).data
	} else {
		f.data = restoreRows(b, columns)
		f.near = restoreNeighbourhood(b, h, f.data)
	}
	if b.Err() == nil && b.Require(outputs(h.site) == 1 && h.site.Traits().Quadratic == (f.near.latent == nil), "its likelihood is damaged") && f.near.latent != nil {
		f.shift, f.precision = b.Floats("site_shift", f.data.Len()), b.Floats("site_precision", f.data.Len())
		b.Require(finite(f.shift) && finite(f.precision), "its sites are damaged")
	}
	return f
}

func restoreNeighbourhood(b *modelfile.Bundle, h setting, data *rows.Block) *neighbourhood {
	var g geometry
	b.Value("neighbours", &g)
	x := rows.AsDense(data.X)
	sound := g.Nearest > 0 && g.Nearest <= mostNearest && len(g.Metric) == x.Cols && finite(g.Metric) && x.Rows > 0 && finite(x.Data) && finite(data.Y)
	if b.Err() != nil || !b.Require(sound && !slices.ContainsFunc(data.Weight, func(w float64) bool { return !(w > 0) }), "its training rows are damaged") {
		return nil
	}
	ctx := context.Background()
	near := &neighbourhood{points: arrange(ctx, h, data, g.Metric), nearest: g.Nearest}
	if g.Knots != 0 && b.Require(g.Knots > 0 && g.Knots <= near.points.Len(), "its knots are damaged") {
		var ok bool
		near.latent, ok = vecchia.NewLatent(ctx, near.points, g.Knots, g.Nearest, mostFactorWork)
		b.Require(ok, "its knots are too many to factorise")
	}
	return near
}

// extendNeighbours returns the start of a solve on the old and the added rows. The updated mode, if there is one, has
// their neighbourhood already.
func (s *search) extendNeighbours(old *neighbours, more posterior.Addition) (optimum, error) {
	data := old.data
	if n, _ := more.Added.Dims(); n > 0 {
		added, err := allRows(more.Added)
		if err != nil {
			return optimum{}, err
		}
		data = rows.Concat(spelledOut(data, added), spelledOut(added, data))
	}
	s.source, s.Nearest = rows.NewLocal(data), old.near.nearest
	from := optimum{setting: old.setting}
	if old.shift != nil {
		none := make([]float64, data.Len()-old.data.Len())
		from.function = &neighbours{setting: old.setting, shift: slices.Concat(old.shift, none), precision: slices.Concat(old.precision, none)}
	}
	if mode, ok := more.Mode.(interface{ neighbourhood() *neighbourhood }); ok {
		from.near = mode.neighbourhood()
		return from, nil
	}
	var err error
	from.near, err = s.wholeNeighbourhood(old.setting, arrange(s.ctx, old.setting, data, old.near.points.Metric))
	return from, err
}

func (p *Conditional) neighbourhood() *neighbourhood { return p.setting.near }

func byRow(x rows.Matrix) dense.Matrix { return rows.AsDense(x).Clone() }

// allRows returns those of a source that have any weight, dense and in their order.
func allRows(source *rows.Local) (*rows.Block, error) {
	whole := *source.Whole()
	whole.X = rows.Dense{Matrix: byRow(whole.X)}
	return weighted(&whole)
}
