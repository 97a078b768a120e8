// Command mcmc compares posterior means and standard deviations with those of long MCMC runs.
//
//	go run ./bench/mcmc -python PYTHON
//
// PYTHON needs NumPyro; without it only posteriordb's stored runs are compared. A fit passes if its means are within 0.1
// posterior standard deviations and its deviations within 10%, or if its own check says that it is poor.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/signal"
	"time"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

type settings struct {
	data, python, peer string
	draws              int
}

// comparison is one model, with what MCMC says of its coefficients.
type comparison struct {
	data      *table.Table
	options   vgauss.Options
	reference reference
}

type reference struct {
	Mean, SD  []float64
	Seconds   float64 // 0 for a stored run
	Effective float64 // the fewest effective draws of a coefficient
	RHat      float64 `json:"r_hat"`
}

var errNoPeer = errors.New("needs -python")

var cases = []struct {
	name    string
	prepare func(context.Context, settings) (comparison, error)
}{
	{"sblrc, gaussian", sblrc},
	{"diamonds, gaussian", diamonds},
	{"wells, logistic, normal(2.5)", glm{file: "wells.csv", Likelihood: "logistic", Scale: 2.5}.sample},
	{"roaches, poisson, normal(2.5)", glm{file: "roaches.csv", exposure: "exposure2", Likelihood: "poisson", Scale: 2.5}.sample},
	{"roaches, negative binomial, normal(2.5)", glm{file: "roaches.csv", exposure: "exposure2", Likelihood: "negative_binomial", Shape: 0.27, Scale: 2.5}.sample},
	{"sonar, logistic, normal(0.25)", glm{file: "sonar.csv", Likelihood: "logistic", Scale: 0.25}.sample},
	{"sonar, logistic, normal(1)", glm{file: "sonar.csv", Likelihood: "logistic", Scale: 1}.sample},
	{"sonar, logistic, normal(2.5)", glm{file: "sonar.csv", Likelihood: "logistic", Scale: 2.5}.sample},
}

func main() {
	log.SetFlags(0)
	var s settings
	flag.StringVar(&s.data, "data", "../shared/data", "the folder of data sets")
	flag.StringVar(&s.python, "python", "", "a Python with NumPyro and SciPy, to run NUTS")
	flag.StringVar(&s.peer, "peer", "bench/peers/peer_nuts.py", "the peer's script")
	flag.IntVar(&s.draws, "draws", 5000, "draws in each of four chains")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, s)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, s settings) (failures error) {
	fmt.Println("| model | worst mean, in sds | worst sd | the fit's own check | passes | vgauss, with checks | MCMC |")
	fmt.Println("| --- | --- | --- | --- | --- | --- | --- |")
	for _, c := range cases {
		prepared, err := c.prepare(ctx, s)
		if errors.Is(err, errNoPeer) {
			fmt.Printf("| %s | | | | | | %v |\n", c.name, err)
			continue
		}
		if err == nil {
			err = prepared.print(ctx, c.name)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", c.name, err))
		}
	}
	return failures
}

// fit returns the summary, and the shortest time of a few fits.
func (c comparison) fit(ctx context.Context) (*vgauss.Summary, time.Duration, error) {
	var model *vgauss.Model
	best := time.Duration(math.MaxInt64)
	for range 5 {
		start := time.Now()
		m, err := vgauss.Fit(ctx, c.data, c.options)
		if err != nil {
			return nil, 0, err
		}
		model, best = m, min(best, time.Since(start))
	}
	summary, err := model.Summary(0.95)
	return summary, best, err
}

func (c comparison) print(ctx context.Context, name string) error {
	summary, took, err := c.fit(ctx)
	if err != nil {
		return err
	}
	r := c.reference
	if len(summary.Coefficients) != len(r.Mean) {
		return fmt.Errorf("the fit has %d coefficients, and MCMC %d", len(summary.Coefficients), len(r.Mean))
	}
	var shift, stretch float64
	for j, coefficient := range summary.Coefficients {
		shift = max(shift, math.Abs(coefficient.Mean-r.Mean[j])/r.SD[j])
		if off := coefficient.SD/r.SD[j] - 1; math.Abs(off) > math.Abs(stretch) {
			stretch = off
		}
	}
	check, passes, run := "not run", shift <= 0.1 && math.Abs(stretch) <= 0.1, "stored by posteriordb"
	if i := summary.Importance; i != nil {
		check, passes = fmt.Sprintf("%s, k̂ %.2f", map[bool]string{false: "good", true: "poor"}[i.Poor], i.KHat), passes || i.Poor
	}
	if r.Seconds > 0 {
		run = fmt.Sprintf("%.1f s, %.0f effective draws", r.Seconds, r.Effective)
	}
	fmt.Printf("| %s | %.3f | %+.1f%% | %s | %v | %.1f ms | %s |\n", name, shift, 100*stretch, check, passes, 1000*took.Seconds(), run)
	if !passes {
		return errors.New("the fit is off, and does not say so")
	}
	return nil
}
