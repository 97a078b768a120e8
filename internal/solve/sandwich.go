package solve

import (
	"context"
	"encoding/gob"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
)

// If the likelihood is wrong, the estimate varies as the sandwich S·(Q + Σ aₙ²·hₙhₙᵀ)·S does, not as S. It is found for r
// chosen coefficients, in coordinates where their S is the identity. Those are P·w, and row n moves them by aₙ·P·hₙ.

// Stretch says that the variance of some combinations of the coefficients is a multiple of what a fit gives them.
type Stretch struct {
	Directions dense.Matrix // a row for each; the fit leaves them uncorrelated
	Factors    []float64
}

// Span is the columns of a grouping: so many effects for each level.
type Span struct{ First, Levels, Effects int }

// levelOf returns that of a compressed row.
func (s Span) levelOf(index []int32) int {
	at, _ := slices.BinarySearch(index, int32(s.First))
	return (int(index[at]) - s.First) / s.Effects
}

// Sandwich is the data's own spread of some coefficients, as a multiple of the fit's.
type Sandwich struct {
	ratio, whiten dense.Matrix // r × r, and the combinations in which it is written
	mean          []float64    // of those
	clustered     bool

	// If the model is right the ratio is about level·I, and as noisy as the covariance of so many normal draws.
	level, draws float64
	informed     float64 // the number of directions that the rows decide, not the prior
	largest      float64 // what one row adds
	freedom      float64 // the degrees of it that the variance in one direction has, as the rows show
}

// NewSandwich measures that of the listed columns, in a problem with the fit's hyperparameters. With groupings, the rows
// are clustered by the first. It returns nil if rounding prevents it or, unless it is needed, if a glance shows that it
// is the fit's.
func NewSandwich(ctx context.Context, problem Problem, q *Posterior, columns []int, groupings []Span, needed bool) (*Sandwich, error) {
	ops, outputs := dense.On(ctx), site.Predictors(q.Site)
	d, r := len(q.Mean)/outputs, len(columns)*outputs
	s := &Sandwich{whiten: dense.New(r, len(q.Mean)), mean: make([]float64, r), clustered: groupings != nil}
	spread, root := dense.New(r, len(q.Mean)), dense.New(r, r)
	chosen := func(k int) int { return k/len(columns)*d + columns[k%len(columns)] }
	ops.For(r, r*len(q.Mean)*r, func(_, k int) {
		s.whiten.Set(k, chosen(k), 1)
		q.Covariance.Mul(spread.Row(k), s.whiten.Row(k))
		for l := range r {
			root.Set(k, l, spread.At(k, chosen(l)))
		}
	})
	if !ops.Cholesky(root) {
		return nil, ctx.Err()
	}
	ops.SolveLeft(dense.Lower(root), spread)
	ops.SolveLeft(dense.Lower(root), s.whiten)
	ops.Gemv(1, s.whiten, q.Mean, 0, s.mean)

	pass := &sandwichPass{Site: q.Site, Split: problem.Split, Mean: q.Mean, Spread: spread.T().Clone(), Rows: problem.Weight}
	if r < len(q.Mean) || outputs > 1 {
		pass.Covariance = newOutputCovariance(q.Covariance, outputs)
	}
	if s.clustered {
		pass.Clusters = groupings[0]
		if err := dropNested(ctx, problem.Source, pass.Spread, groupings); err != nil {
			return nil, err
		}
	}
	prior, err := priorShare(ops, problem, q, pass.Spread)
	if err != nil {
		return nil, err
	}
	if !needed && !s.clustered {
		if agrees, err := glance(ctx, problem.Source, *pass, prior); agrees || err != nil {
			return nil, err
		}
	}
	var reply []float64
	if q.Site.Traits().Hazard {
		reply, err = sumScores(ctx, problem.Source, pass)
	} else {
		reply, err = problem.Source.Sum(ctx, pass)
	}
	if err != nil {
		return nil, err
	}
	sums := pass.view(reply)
	if s.clustered {
		sums.addClusters(ops)
	}
	s.informed = max(float64(r)-traceOf(prior), 1)
	s.ratio, s.level = sums.meat.Clone(), 1+sums.totals[sandwichExcess]/s.informed
	fourths, expected := max(sums.totals[sandwichFourths], 1e-9), sums.totals[sandwichExpected]
	if !q.Site.Traits().Quadratic {
		expected *= 3 // the slopes of other likelihoods have longer tails
	}
	s.largest = math.Pow(sums.totals[sandwichEighths], 0.25)
	s.draws = s.informed * s.informed / min(fourths, expected)
	s.freedom = 2 * (s.informed + 2) / (3 * s.informed) * math.Pow(traceOf(sums.meat), 2) / fourths
	simd.Add(s.ratio.Data, s.ratio.Data, prior.Data)
	if s.ratio.MirrorLower(); q.Site.Traits().Quantile && !s.clustered {
		s.freedom *= math.Pow(traceOf(sums.bread)/traceOf(sums.meat), 2) / 4 // the noise is the bread's, which enters twice
		simd.Add(prior.Data, prior.Data, sums.bread.Data)
		if !ops.Cholesky(prior) {
			return nil, ctx.Err()
		}
		ops.CholeskySolve(prior, s.ratio)
		ops.CholeskySolve(prior, s.ratio.T())
	}
	return s, ctx.Err()
}

// matters is the least ratio of variances that is worth a sandwich.
const matters = 1.2

// glance reports whether a share of a great many rows already puts the ratio within what matters, in every direction.
func glance(ctx context.Context, source rows.Source, pass sandwichPass, prior dense.Matrix) (agrees bool, err error) {
	const rowsEach, margin = 1000, 0.97
	n, _ := source.Dims()
	if pass.Share = rowsEach * float64(prior.Rows) / float64(n); pass.Share > 0.5 {
		return false, nil
	}
	reply, err := source.Sum(ctx, &pass)
	if err != nil {
		return false, err
	}
	sums, above := pass.view(reply), prior.Clone()
	simd.Axpy(above.Data, float64(n)/sums.totals[sandwichRead], sums.meat.Data)
	below := above.Clone()
	below.Scale(-1)
	below.AddDiagonal(margin * matters)
	above.AddDiagonal(-1 / matters)
	return dense.Serial.Cholesky(above) && dense.Serial.Cholesky(below), nil
}

// IsClearlyWider reports whether the spread exceeds the fit's by a tenth, and by more than chance allows: on average, along
// the fitted function, or in the widest direction, which must pass the edge of a Wishart spectrum and what one row can do.
func (s *Sandwich) IsClearlyWider() bool {
	const deviations = 2.5
	r, trace := s.informed, traceOf(s.ratio)-float64(len(s.mean))+s.informed
	limit := func(chance float64) float64 { return max(matters, s.level*chance) }
	moved, rest := make([]float64, len(s.mean)), s.ratio.Clone()
	dense.Serial.Gemv(1, s.ratio, s.mean, 0, moved)
	rest.Scale(-1)
	rest.AddDiagonal(limit(max(math.Pow(1+(math.Sqrt(r)+0.5)/math.Sqrt(s.draws), 2), matters*(1+s.largest))))
	return !notFinite(trace) && (trace/r > limit(1+deviations/math.Sqrt(s.draws)) ||
		simd.Dot(moved, s.mean) > simd.Dot(s.mean, s.mean)*limit(1+deviations*math.Sqrt(3*r/(r+2)/s.draws)) ||
		!dense.Serial.Cholesky(rest))
}

func traceOf(a dense.Matrix) (trace float64) {
	for k := range a.Rows {
		trace += a.At(k, k)
	}
	return trace
}

// Stretch returns what gives the fit this spread, widened as Student's 95% interval would be for its degrees of freedom.
// Clusters are too few to be trusted with narrowing anything.
func (s *Sandwich) Stretch(ctx context.Context) Stretch {
	factors, vectors, ok := dense.SymmetricEigen(s.ratio)
	if !ok || math.IsNaN(s.freedom) {
		return Stretch{}
	}
	simd.Scale(factors, 1+2.4/max(s.freedom, 1), factors)
	if simd.Clamp(factors, factors, 1e-4, math.Inf(1)); s.clustered {
		simd.Clamp(factors, factors, 1, math.Inf(1))
	}
	directions := dense.New(len(factors), s.whiten.Cols)
	dense.On(ctx).Gemm(1, vectors.T(), s.whiten, 0, directions)
	return Stretch{directions, factors}
}

// priorShare returns the lower triangle of PᵀQP, given P with a row for each coefficient.
func priorShare(ops dense.Ops, problem Problem, q *Posterior, spread dense.Matrix) (dense.Matrix, error) {
	m, err := newModel(ops, problem, Method{})
	if err != nil {
		return dense.Matrix{}, err
	}
	terms, variance := site.NewTerms(m.d), make([]float64, m.d)
	q.Covariance.Diagonal(variance)
	m.priors.apply(ops, site.Rule{}, site.Batch{Mean: q.Mean, Variance: variance}, terms)
	product, share := spread.Clone(), dense.New(spread.Cols, spread.Cols)
	product.ScaleRows(terms.Curvature)
	for c, value := range m.priors.coupling {
		i, j := int(m.priors.left[c]), int(m.priors.right[c])
		simd.Axpy(product.Row(i), value, spread.Row(j))
		simd.Axpy(product.Row(j), value, spread.Row(i))
	}
	ops.GemmLower(1, spread.T(), product, 0, share)
	return share, nil
}

// dropNested clears P for the effects that lie within one cluster: there the prior's slope cancels the rows'.
func dropNested(ctx context.Context, source rows.Source, spread dense.Matrix, groupings []Span) (err error) {
	_, d := source.Dims()
	var sums []float64
	if len(groupings) > 1 {
		if sums, err = source.Sum(ctx, &nestingPass{groupings, d}); err != nil {
			return err
		}
	}
	for k, g := range groupings {
		for level := range g.Levels {
			first := g.First + level*g.Effects
			if k > 0 && sums[3*first]*sums[3*first+2] > (1+1e-14)*sums[3*first+1]*sums[3*first+1] {
				continue // its rows' clusters vary
			}
			for ; first < spread.Rows; first += d {
				spread.View(first, 0, g.Effects, spread.Cols).Zero()
			}
		}
	}
	return nil
}

func init() {
	gob.Register(&nestingPass{})
	gob.Register(&sandwichPass{})
}

// nestingPass sums 1, c and c² for the cluster c of each row, at the first column of each of the row's other levels.
type nestingPass struct {
	Groupings []Span
	Columns   int
}

func (p *nestingPass) Size() int { return 3 * p.Columns }

func (p *nestingPass) Add(reply []float64, b *rows.Block, _ *rows.Scratch) {
	h := rows.AsSparse(b.X)
	for i := range b.Len() {
		index, _ := h.Row(i)
		c := float64(p.Groupings[0].levelOf(index))
		for _, g := range p.Groupings[1:] {
			sums := reply[3*(g.First+g.levelOf(index)*g.Effects):]
			sums[0], sums[1], sums[2] = sums[0]+1, sums[1]+c, sums[2]+c*c
		}
	}
}
