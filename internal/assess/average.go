package assess

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/model"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/vdmgp"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// scenarios are the same rows under several settings of their inputs. Each has an average of every response.
type scenarios struct {
	count  int
	weight []float64 // of each row
	factor []float64 // multiplies a row's responses; nil means ones

	// table returns the chosen rows, or for nil all, under one scenario. All are usable.
	table func(scenario int, chosen []int) *table.Table
}

// averageDraws holds joint draws of those averages, one scenario after another.
//
// Of many rows only a random sample is drawn. Its average varies more than that of all rows, by the part of the
// rows' uncertainty that they do not share. The sample is therefore dealt into folds, whose scatter measures that part.
type averageDraws struct {
	draws  dense.Matrix // in each line the averages of the whole sample, and then of each fold
	width  int
	excess float64 // 1 − sampled rows/all rows
}

const folds = 8

// jointRows returns the most rows to draw jointly. Without a sampler they cost a Cholesky factor, and under a
// projection every pair of rows costs the square of the inducing points. Under a process term every row does.
func (m *Model) jointRows() int {
	if p, ok := m.Posterior.Mode.(*model.Conditional); ok && p.HasProcesses() {
		return 512
	}
	if _, ok := m.Posterior.Mode.(posterior.Sampler); ok {
		return 4096
	}
	if p, ok := m.Posterior.Mode.(*vdmgp.Conditional); ok {
		return min(max(40_000/max(p.Report().Inducing, 1), 256), 1024)
	}
	return 1024 / m.Posterior.Mode.Outputs()
}

// resample returns size rows in random order, each as often as its weight deserves.
func resample(weight []float64, size int) []int {
	chosen, random := make([]int, 0, size), rand.New(rand.NewPCG(0, 1))
	step := floats.Sum(weight) / float64(size)
	next := step / 2
	for _, i := range random.Perm(len(weight)) {
		for next -= weight[i]; next < 0 && len(chosen) < size; next += step {
			chosen = append(chosen, i)
		}
	}
	return chosen
}

func sequence(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// drawAverages draws the averages of at most mostRows rows in all, unless there are very many scenarios.
func (m *Model) drawAverages(ctx context.Context, s scenarios, mostRows int, sampling posterior.Sampling) (*averageDraws, error) {
	k := m.responses()
	chosen, weight, parts := sequence(len(s.weight)), slices.Clone(s.weight), 0
	a := &averageDraws{width: s.count * k}
	if size := max(mostRows/s.count/folds, 1) * folds; size < len(chosen) {
		total := floats.Sum(weight)
		a.excess = max(1-float64(size)*floats.Dot(weight, weight)/(total*total), 0)
		chosen, weight, parts = resample(weight, size), slices.Repeat([]float64{1}, size), folds
	}
	floats.Scale(1/floats.Sum(weight), weight)
	if s.factor != nil {
		floats.Mul(weight, pick(s.factor, chosen))
	}
	tables := make([]*table.Table, s.count)
	for j := range tables {
		tables[j] = s.table(j, chosen)
	}
	queries, err := m.Recipe.Queries(ctx, table.Concat(tables...))
	if err != nil {
		return nil, err
	}
	b, n := queries.Source.Whole(), len(chosen)
	if b.Len() < n*s.count {
		return nil, queries.Findings.Err()
	}
	a.draws, err = m.Posterior.Draws(ctx, sampling, (1+parts)*a.width, func(c int) (posterior.Drawer, error) {
		drawLatent, err := m.Posterior.LatentSampler(ctx, b, c)
		likelihood, outputs := m.Posterior.Components()[c].Site(), m.Posterior.Mode.Outputs()
		if m.usesFurther() {
			drawLatent, err = m.Posterior.LatentsSampler(ctx, b, c)
			outputs = site.Latents(likelihood)
		}
		var own []site.Site
		if m.usesFurther() || m.usesNoise() || m.Recipe.IsStratified() {
			own = m.Posterior.RowSites(b, c)
		}
		return func(dst []float64, random *rand.Rand) {
			scratch := rows.BorrowScratch()
			defer scratch.Release()
			latent, responses := scratch.Floats(b.Len()*outputs), scratch.Matrix(b.Len(), k)
			drawLatent(latent, random)
			moveBaselines(latent, b.Stratum, own, random)
			if own != nil {
				m.respondToAll(responses.Data, own, b, latent)
			} else {
				if b.Offset != nil {
					simd.Add(latent, latent, b.Offset)
				}
				m.respond(responses.Data, likelihood, latent, nil)
			}
			for j := range s.count {
				dense.Serial.Gemv(1, responses.View(j*n, 0, n, k).T(), weight, 0, dst[j*k:][:k])
				for fold := range parts {
					from, size := fold*n/folds, n/folds
					dense.Serial.Gemv(folds, responses.View(j*n+from, 0, size, k).T(), weight[from:][:size], 0, dst[(1+fold)*a.width+j*k:][:k])
				}
			}
		}, err
	})
	return a, err
}

// of returns draws of a function of the averages, with the spread that they have over all the rows.
func (a *averageDraws) of(measure func(averages []float64) float64) []float64 {
	part := func(p int) []float64 {
		values := make([]float64, a.draws.Rows)
		for i := range values {
			values[i] = measure(a.draws.Row(i)[p*a.width:][:a.width])
		}
		return values
	}
	whole := part(0)
	mean, variance := stat.MeanVariance(whole, nil)
	if a.excess == 0 || variance == 0 {
		return whole
	}
	unshared := 0.0
	for fold := range folds {
		gaps := part(1 + fold)
		floats.Sub(gaps, whole)
		unshared += stat.Variance(gaps, nil) / (folds * (folds - 1))
	}
	floats.AddConst(-mean, whole)
	simd.Affine(whole, math.Sqrt(1-a.excess*min(unshared/variance, 1)), whole, mean)
	return whole
}

// exactAverages returns the posterior means of the averages, over all the rows.
func (m *Model) exactAverages(ctx context.Context, s scenarios) ([]float64, error) {
	k, weight := m.responses(), slices.Clone(s.weight)
	floats.Scale(1/floats.Sum(weight), weight)
	if s.factor != nil {
		floats.Mul(weight, s.factor)
	}
	averages := make([]float64, s.count*k)
	for j := range s.count {
		responses, err := m.predict(ctx, s.table(j, nil), false)
		if err != nil {
			return nil, err
		}
		dense.Serial.Gemv(1, dense.ByRow(len(weight), k, responses).T(), weight, 0, averages[j*k:][:k])
	}
	return averages, nil
}

// interval returns the central interval of some draws, which it sorts.
func interval(draws []float64, level float64) (lower, median, upper float64) {
	slices.Sort(draws)
	at := func(p float64) float64 { return stat.Quantile(p, stat.LinInterp, draws, nil) }
	return at((1 - level) / 2), at(0.5), at((1 + level) / 2)
}
