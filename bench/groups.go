package main

import (
	"fmt"

	"gonum.org/v1/gonum/floats"
)

func groups(t *trial) {
	race := func(job, file, formula string) {
		ours := t.bestFit(3, file, "--formula", formula)
		t.race(job, ours, t.ask(slower(glmer), "groups", file, formula, "default"), "")
		t.race(job, ours, t.ask(glmer, "groups", file, formula, "tuned"), "")
		t.race(job, ours, t.ask(glmer, "groups", file, formula, "rough"), "a rougher approximation")
	}
	race("three inputs and `(1 | g)`", t.groupsFile(100_000, 5000), "y ~ x1 + x2 + x3 + (1 | g)")
	race("`x + (x | g)`", t.slopesFile(100_000, 5000), "y ~ x + (x | g)")
}

func crossed(t *trial) {
	race := func(job, file, likelihood, first, second, input string) {
		ours := t.bestFit(3, file, "--formula", fmt.Sprintf("y ~ %s + (1 | %s) + (1 | %s)", input, first, second))
		t.race(job, ours, t.ask(gpboost, "crossed", file, likelihood, first, second, input), "")
	}
	race("InstEval: 73,421 ratings, 2,972 × 1,128 levels", t.public("analyses/InstEval.csv.gz"), "gaussian", "s", "d", "service")
	race("generated: 1,000,000 binary rows, 50,000 × 10,000 levels†", t.crossedFile(1_000_000, 50_000, 10_000), "bernoulli_logit", "a", "b", "x")
}

// groupsFile generates n binary outcomes from three inputs and the effect of one of many groups, g.
func (t *trial) groupsFile(n, groups int) string {
	random := seeded()
	effects := normals(groups, random)
	return t.write("groups.csv", "g,"+header(3), n, func(line []byte, _ int) []byte {
		g, x := random.IntN(groups), normals(3, random)
		return fmt.Appendf(line, "g%d,%.6g,%.6g,%.6g,%g", g, x[0], x[1], x[2], label(trend(x)/2+effects[g], random))
	})
}

// slopesFile generates n binary outcomes whose groups have intercepts and slopes that correlate at 0.6.
func (t *trial) slopesFile(n, groups int) string {
	random := seeded()
	intercepts, slopes := normals(groups, random), normals(groups, random)
	floats.Scale(0.4, slopes)
	floats.AddScaled(slopes, 0.3, intercepts)
	return t.write("slopes.csv", "g,x,y\n", n, func(line []byte, _ int) []byte {
		g, x := random.IntN(groups), random.NormFloat64()
		return fmt.Appendf(line, "g%d,%.6g,%g", g, x, label(intercepts[g]+(1+slopes[g])*x, random))
	})
}

// crossedFile generates n binary outcomes from an input and two factors that cross at random.
func (t *trial) crossedFile(n, first, second int) string {
	random := seeded()
	large, small := normals(first, random), normals(second, random)
	return t.write("crossed.csv", "a,b,x,y\n", n, func(line []byte, _ int) []byte {
		a, b, x := random.IntN(first), random.IntN(second), random.NormFloat64()
		return fmt.Appendf(line, "%d,%d,%.6g,%g", a, b, x, label(x+large[a]+small[b]/2, random))
	})
}

func correction(t *trial) {
	for _, c := range []struct{ job, file, formula, prior, model string }{
		{"toenail: 1,908 rows in 294 groups", "toenail", "y ~ . + (1 | g)", "normal(scale=2.5)", "groups"},
		{"2,000 pairs", "bin_pairs_2000", "y ~ . + (1 | g)", "normal(scale=2.5)", "groups"},
		{"100 inputs under a Student-t prior", "wide_bin", "y ~ .", "student_t(df=2,scale=0.2393)", "wide"},
	} {
		file := t.public("mcmc/" + c.file + ".csv.gz")
		ours := t.bestFit(3, file, "--formula", c.formula, "--prior", c.prior)
		theirs := t.ask(numpyro, c.model, file)
		t.race(c.job, ours, theirs, "")
		if c.model == "wide" {
			t.race("the same, up to 1,000 effective draws", t.library("./bench/probe", "draws", file, c.prior), theirs, "")
		}
		t.race(c.job, ours, t.ask(slower(rstanarm), "stan", file), "")
	}
}
