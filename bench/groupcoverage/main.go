// Command groupcoverage prints how often default 95% intervals hold in group models that one Gaussian does not suit.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/table"
)

// scenario makes data with the predictor intercept + slope·x + scale·u, for standard normal x and u.
type scenario struct {
	name, likelihood        string
	groups, rowsEach        int
	intercept, slope, scale float64
}

var scenarios = []scenario{
	{"binary pairs, scale 3", "logistic", 500, 2, -1, 1, 3},
	{"counts with an effect for each row", "poisson", 500, 1, -2, 0.8, 1.5},
}

func main() {
	sets := flag.Int("sets", 100, "data sets for each line")
	flag.Parse()
	fmt.Println("| Case | Groups | `--correct` | Intercept | Slope | Scale |\n| --- | ---: | --- | ---: | ---: | ---: |")
	for k, s := range scenarios {
		for _, correct := range []string{"auto", "never"} {
			var covered [3]float64
			for set := range *sets {
				held, err := s.holds(s.simulate(rand.New(rand.NewPCG(uint64(k), uint64(set)))), correct)
				if err != nil {
					log.Fatalf("%s, set %d: %v", s.name, set, err)
				}
				for i, isHeld := range held {
					if isHeld {
						covered[i] += 100 / float64(*sets)
					}
				}
			}
			fmt.Printf("| %s | %d | `%s` | %.0f%% | %.0f%% | %.0f%% |\n", s.name, s.groups, correct, covered[0], covered[1], covered[2])
		}
	}
}

func (s scenario) simulate(random *rand.Rand) *table.Table {
	var g []string
	var x, y []float64
	for level := range s.groups {
		effect := s.scale * random.NormFloat64()
		for range s.rowsEach {
			input := random.NormFloat64()
			odds := math.Exp(s.intercept + s.slope*input + effect)
			target := math.Floor(odds/(1+odds) + random.Float64())
			if s.likelihood == "poisson" {
				target = distuv.Poisson{Lambda: odds, Src: random}.Rand()
			}
			g, x, y = append(g, "g"+strconv.Itoa(level)), append(x, input), append(y, target)
		}
	}
	return &table.Table{Columns: []table.Column{table.Strings("g", g), table.Numbers("x", x), table.Numbers("y", y)}}
}

// holds reports whether the intervals of the intercept, the slope and the scale do.
func (s scenario) holds(data *table.Table, correct string) (held [3]bool, _ error) {
	model, err := vgauss.Fit(context.Background(), data, vgauss.Options{Formula: "y ~ x + (1 | g)", Likelihood: s.likelihood, Correct: correct, Threads: 1})
	if err != nil {
		return held, err
	}
	summary, err := model.Summary(0.95)
	if err != nil {
		return held, err
	}
	for i, truth := range []float64{s.intercept, s.slope} {
		held[i] = summary.Coefficients[i].Lower <= truth && truth <= summary.Coefficients[i].Upper
	}
	h := summary.Hyperparameters[slices.IndexFunc(summary.Hyperparameters, func(h vgauss.Hyperparameter) bool { return h.Name == "group.g.scale" })]
	held[2] = h.Lower != nil && *h.Lower <= s.scale && s.scale <= *h.Upper
	return held, nil
}
