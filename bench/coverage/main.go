// Command coverage prints how often the default 95% interval of a coefficient holds its true value.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

func main() {
	sets := flag.Int("sets", 400, "data sets for each cell")
	only := flag.String("only", "", "run only the likelihoods that start with this")
	flag.Parse()
	fmt.Println("| Likelihood | Case | Rows | Coverage | Bias, in sd | Sandwich used |\n| --- | --- | ---: | ---: | ---: | ---: |")
	for k, s := range scenarios {
		for _, rows := range s.rows {
			if !strings.HasPrefix(s.likelihood, *only) {
				continue
			}
			var total outcome
			for set := range *sets {
				if err := total.add(s, s.simulate(rand.New(rand.NewPCG(uint64(k<<32+rows), uint64(set))), rows)); err != nil {
					log.Fatalf("%s, %s, %d rows, set %d: %v", s.likelihood, s.name, rows, set, err)
				}
			}
			n := float64(*sets)
			fmt.Printf("| `%s` | %s | %d | %.1f%% | %+.2f | %.0f%% |\n",
				s.likelihood, s.name, rows, 100*total.covered/n, total.error/total.sd, 100*total.robust/n)
		}
	}
}

func (s scenario) simulate(random *rand.Rand, rows int) *table.Table {
	x, t := make([]float64, len(s.effects)), new(table.Table)
	for j := range x {
		t.Columns = append(t.Columns, table.Numbers("x"+strconv.Itoa(j+1), make([]float64, rows)))
	}
	y := make([]float64, rows)
	for i := range y {
		s.inputs(random, i, x)
		for j, value := range x {
			t.Columns[j].Numbers[i] = value
		}
		y[i] = s.target(random, floats.Dot(x, s.effects), x)
	}
	t.Columns = append(t.Columns, table.Numbers("y", y))
	return t
}

// outcome holds sums over data sets.
type outcome struct{ covered, error, sd, robust float64 }

func (o *outcome) add(s scenario, data *table.Table) error {
	model, err := vgauss.Fit(context.Background(), data, vgauss.Options{Target: "y", Likelihood: s.likelihood, Threads: 1})
	if err != nil {
		return err
	}
	summary, err := model.Summary(0.95)
	if err != nil {
		return err
	}
	c, truth := summary.Coefficients[slices.IndexFunc(summary.Coefficients, func(c vgauss.Coefficient) bool {
		return c.Name == "x1" || c.Name == "0:x1"
	})], s.effects[0]
	if c.Lower <= truth && truth <= c.Upper {
		o.covered++
	}
	if summary.Intervals == "robust" {
		o.robust++
	}
	o.error, o.sd = o.error+c.Mean-truth, o.sd+c.SD
	return nil
}
