package main

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"
)

func zeros(t *trial) {
	const n, groups = 100_000, 2000
	random := seeded()
	effects := normals(groups, random)
	file := t.write("zeros.csv", "g,x,z,y\n", n, func(line []byte, _ int) []byte {
		g, x, z := random.IntN(groups), random.NormFloat64(), random.NormFloat64()
		rate := distuv.Gamma{Alpha: 2, Beta: 2 / math.Exp(1+x/2+effects[g]/2), Src: random}.Rand()
		return fmt.Appendf(line, "%d,%.6g,%.6g,%g", g, x, z, distuv.Poisson{Lambda: rate, Src: random}.Rand()*(1-label(z-1, random)))
	})
	ours := t.bestFit(3, file, "--formula", "y ~ x + (1 | g); zero ~ z", "--likelihood", "zero_inflated_negative_binomial")
	t.race("`x + (1 | g); zero ~ z`", ours, t.ask(glmmTMB, "zeros", file, "y ~ x + (1 | g)", "~ z"), "")
}

func survival(t *trial) {
	const formula, n = "Surv(time, status) ~ .", 200_000
	small, file := t.survivalFile(n/10), t.survivalFile(n)
	for _, c := range []struct {
		likelihood string
		peer       peer
	}{{"cox", coxph}, {"weibull", survreg}} {
		ours := t.bestFit(3, file, "--formula", formula, "--likelihood", c.likelihood)
		t.race("`"+c.likelihood+"`", ours, t.ask(c.peer, c.likelihood, file, formula), "a point estimate")
		t.growth("`"+c.likelihood+"`", ours, t.bestFit(3, small, "--formula", formula, "--likelihood", c.likelihood), 8*n*22)
	}
}

// survivalFile generates n Weibull times of shape 1.5, censored at random, with log hazard ratios from −0.3 to 0.3.
func (t *trial) survivalFile(n int) string {
	const inputs = 20
	random := seeded()
	return t.write(fmt.Sprintf("survival%d.csv", n), strings.TrimSuffix(header(inputs), "y\n")+"time,status\n", n, func(line []byte, _ int) []byte {
		f := 0.0
		for j, x := range normals(inputs, random) {
			f, line = f+x*(0.6*float64(j)/(inputs-1)-0.3), fmt.Appendf(line, "%.6g,", x)
		}
		time, end := math.Pow(random.ExpFloat64()/math.Exp(f), 1/1.5), 2*random.ExpFloat64()
		return fmt.Appendf(line, "%.6g,%g", min(time, end), max(math.Copysign(1, end-time), 0))
	})
}
