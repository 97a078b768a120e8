// Command synthetic reproduces the synthetic logistic regression of Challis and Barber (2013, table 2): 500 coefficients
// from N(0, I), correlated inputs, and each constrained covariance with k = 50.
//
// Each cell is the bound per training row and the mean log probability of a test row, averaged over the data sets, beside
// the published bound. The command fails if a bound falls short of that by more than sampling error.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/covar"
	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/site"
)

const (
	coefficients   = 500
	testRows       = 5000
	k              = 50
	publishedError = 0.01
)

var trainingRows = []int{250, 500, 2500}

var methods = []struct {
	options   solve.Options
	published []float64 // bound per row, for each number of training rows
}{
	{solve.Options{Form: covar.Chevron{K: k}}, []float64{-1.15, -0.91, -0.41}},
	{solve.Options{Form: covar.Banded{K: k}}, []float64{-1.09, -0.88, -0.41}},
	{solve.Options{Form: covar.Subspace{K: k}}, []float64{-2.20, -1.46, -0.54}},
	{solve.Options{Form: covar.Factor{K: k}}, []float64{-1.17, -0.91, -0.40}},
	{solve.Options{Method: solve.Method{Rule: site.Rule{Method: site.LocalBound}, Lanczos: k}}, nil},
}

func main() {
	log.SetFlags(0)
	sets := flag.Int("sets", 10, "data sets to average over, at least 2")
	flag.Parse()
	short := 0
	for size, n := range trainingRows {
		bounds, scores := dense.New(len(methods), *sets), dense.New(len(methods), *sets)
		names := make([]string, len(methods))
		for set := range *sets {
			all := generate(n+testRows, uint64(set))
			for i, method := range methods {
				p, err := solve.Fit(context.Background(), solve.Problem{
					Source: rows.NewLocal(all.Slice(0, n)), Site: site.Logistic(), Priors: []solve.Prior{{Site: site.Gaussian(1)}},
				}, method.options)
				if err != nil {
					log.Fatal(err)
				}
				if !p.Report.Converged {
					log.Printf("%s did not converge on set %d", p.Report.Covariance, set+1)
				}
				names[i] = p.Report.Method + ", " + p.Report.Covariance
				bounds.Set(i, set, p.Report.LogEvidence/float64(n))
				scores.Set(i, set, score(p, all.Slice(n, n+testRows)))
			}
		}
		for i, method := range methods {
			fmt.Printf("%5d rows  %-24s test %.3f", n, names[i], stat.Mean(scores.Row(i), nil))
			if method.published != nil && !compare(bounds.Row(i), method.published[size]) {
				short++
			}
			fmt.Println()
		}
	}
	if short > 0 {
		log.Fatalf("%d bounds fall short of the published ones", short)
	}
}

// compare prints the mean bound, and reports whether it is at most two standard errors below the published one.
func compare(bounds []float64, published float64) bool {
	mean, deviation := stat.MeanStdDev(bounds, nil)
	standardError := stat.StdErr(deviation, float64(len(bounds)))
	fmt.Printf("  bound %.3f ± %.3f  published %.2f", mean, standardError, published)
	return mean >= published-2*math.Hypot(standardError, publishedError)
}

// generate draws standard normal inputs, multiplies them by I plus a matrix with one N(0, 1) entry in each row, scales
// them to unit variance, and labels them.
func generate(n int, seed uint64) *rows.Block {
	random := rand.New(rand.NewPCG(seed, 1))
	normal := func(rows, cols int) dense.Matrix {
		m := dense.New(rows, cols)
		for i := range m.Data {
			m.Data[i] = random.NormFloat64()
		}
		return m
	}
	raw, x := normal(n, coefficients), dense.New(n, coefficients)
	for j := range coefficients {
		other, weight := (j+1+random.IntN(coefficients-1))%coefficients, random.NormFloat64()
		for i := range n {
			x.Set(i, j, (raw.At(i, j)+weight*raw.At(i, other))/math.Sqrt(1+weight*weight))
		}
	}
	b := &rows.Block{X: rows.Dense{Matrix: x}, Y: make([]float64, n)}
	rows.Mul(b.Y, b.X, normal(1, coefficients).Data)
	for i, f := range b.Y {
		b.Y[i] = site.Draw(random, site.Logistic(), 1, f)
	}
	return b
}

func score(p *solve.Posterior, test *rows.Block) float64 {
	n := test.Len()
	marginals, logs := site.Batch{Y: test.Y, Mean: make([]float64, n), Variance: make([]float64, n)}, make([]float64, n)
	rows.Mul(marginals.Mean, test.X, p.Mean)
	p.Covariance.Variances(marginals.Variance, test.X, new(rows.Scratch))
	site.LogPredictive(logs, p.Site, marginals)
	return stat.Mean(logs, nil)
}
