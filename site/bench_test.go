package site

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// benchmarkRows times run on simulated rows whose s lies between s/5 and s.
func benchmarkRows(b *testing.B, deviations []float64, run func(e example, rows Batch, out Terms)) {
	b.Helper()
	const n = 4096
	for _, name := range slices.Sorted(maps.Keys(examples)) {
		for _, s := range deviations {
			b.Run(fmt.Sprintf("%s/s=%v", name, s), func(b *testing.B) {
				e, rng, out := examples[name], rand.New(rand.NewPCG(1, 1)), NewTerms(n)
				rows := e.randomBatch(n)
				rows.Weight = nil
				for i := range n {
					rows.Variance[i] = math.Pow(s*(0.2+0.8*rng.Float64()), 2)
					if y := Draw(rng, e.site, e.trials, rows.Mean[i]); !math.IsNaN(y) {
						rows.Y[i] = y
					}
				}
				run(e, rows, out) // builds the tables
				for b.Loop() {
					run(e, rows, out)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/n, "ns/row")
			})
		}
	}
}

func BenchmarkExpect(b *testing.B) {
	benchmarkRows(b, []float64{0.1, 0.5, 20}, func(e example, rows Batch, out Terms) { e.site.Expect(rows, out) })
}

func BenchmarkLogPredictive(b *testing.B) {
	benchmarkRows(b, []float64{0.1, 2}, func(e example, rows Batch, out Terms) { LogPredictive(out.Value, e.site, rows) })
}

func BenchmarkSoftmax(b *testing.B) {
	for _, classes := range []int{3, 10} {
		for _, scale := range []float64{0.1, 2} {
			mean, covariance, _ := randomClasses(rand.New(rand.NewPCG(1, 1)), classes, scale)
			bound, averager, p := NewSoftmaxBound(classes), NewClassAverager(classes), make([]float64, classes)
			b.Run(fmt.Sprintf("bound/classes=%d/s=%v", classes, scale), func(b *testing.B) {
				for b.Loop() {
					bound.Row(0, mean, covariance, p)
				}
			})
			b.Run(fmt.Sprintf("predict/classes=%d/s=%v", classes, scale), func(b *testing.B) {
				for b.Loop() {
					averager.Probabilities(p, mean, covariance)
				}
			})
		}
	}
}

func BenchmarkPredict(b *testing.B) {
	benchmarkRows(b, []float64{0.1, 1}, func(e example, rows Batch, out Terms) {
		p := e.predictive(0, 0)
		for i, m := range rows.Mean {
			p.Components[0].Mean, p.Components[0].Variance = m, rows.Variance[i]
			if e.site.Traits().Target == Binary && e.trials == 1 {
				out.Value[i] = p.Probability()
				p.ProbabilityInterval(0.95)
				continue
			}
			out.Value[i], _ = p.Moments()
			p.Interval(0.95)
		}
	})
}
