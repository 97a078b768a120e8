package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"os"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"
)

// The columns of a mixed file: ten inputs, three factors, and a target for every likelihood.
const (
	tenInputs    = "x1 + x2 + x3 + x4 + x5 + x6 + x7 + x8 + x9 + x10"
	otherColumns = "y,heavy,curved,binary,count,spread,positive,grade,class,successes,trials,grouped,g,h,level,share,amount,zeros,seen"
)

// mixedFile generates n rows for every kind of model. The factors g and h have about n/20 and n/200 levels.
func (t *trial) mixedFile(n int) string {
	random := seeded()
	g, h, level := normals(n/20+5, random), normals(n/200+5, random), normals(min(n/10, 500), random)
	columns := strings.ReplaceAll(tenInputs, " + ", ",") + "," + otherColumns + "\n"
	return t.write(fmt.Sprintf("mixed%d.csv", n), columns, n, func(line []byte, _ int) []byte {
		x := normals(10, random)
		for _, v := range x {
			line = fmt.Appendf(line, "%.5g,", v)
		}
		f := trend(x) / 2
		rate := math.Exp(1 + f/2)
		gamma := func() float64 { return distuv.Gamma{Alpha: 3, Beta: 3 / rate, Src: random}.Rand() }
		count := func(rate float64) float64 { return distuv.Poisson{Lambda: rate, Src: random}.Rand() }
		heavy := f + distuv.StudentsT{Sigma: 1, Nu: 3, Src: random}.Rand()
		grade := min(max(math.Round(f+1.5*random.NormFloat64()), -2), 2) + 3
		class, highest := 0, math.Inf(-1)
		for k, v := range x[:4] {
			if utility := v - math.Log(random.ExpFloat64()); utility > highest {
				class, highest = k, utility
			}
		}
		trials := float64(1 + random.IntN(20))
		successes := distuv.Binomial{N: trials, P: 1 / (1 + math.Exp(-f)), Src: random}.Rand()
		i, j, k := random.IntN(len(g)), random.IntN(len(h)), random.IntN(len(level))
		grouped := f + g[i] + g[len(g)-1-i]*x[0]/2 + h[j] + level[k] + random.NormFloat64()
		line = fmt.Appendf(line, "%.5g,%.5g,%.5g,%g,%g,%g,%.5g,%g,c%d,%g,%g,%.5g,g%d,h%d,l%d",
			f+random.NormFloat64(), heavy, curvedResponse(x, random), label(f, random), count(rate), count(gamma()),
			gamma(), grade, class, successes, trials, grouped, i, j, k)
		share := distuv.Beta{Alpha: 8 / (1 + math.Exp(-f/2)), Beta: 8 / (1 + math.Exp(f/2)), Src: random}.Rand()
		return fmt.Appendf(line, ",%.9g,%.5g,%g,%g", share, gamma()*label(x[0], random), count(gamma())*label(1+x[0], random), label(1, random))
	})
}

// wideFile generates n rows with a coefficient for every two rows, of which seven matter.
func (t *trial) wideFile(n int) string {
	random, d := seeded(), n/2
	return t.write(fmt.Sprintf("wide%d.csv", n), header(d), n, func(line []byte, _ int) []byte {
		x := normals(d, random)
		for _, v := range x {
			line = fmt.Appendf(line, "%.4g,", v)
		}
		return fmt.Appendf(line, "%.5g", linearResponse(x[:7], random))
	})
}

// firstRows copies the header and the first n rows of a CSV file.
func (t *trial) firstRows(file string, n int) string {
	text, err := os.ReadFile(file)
	t.fault = cmp.Or(t.fault, err)
	lines := bytes.SplitN(text, []byte("\n"), n+2)
	return t.write(fmt.Sprintf("first%d.csv", n), "", min(n+1, len(lines)), func(line []byte, i int) []byte {
		return append(line, lines[i]...)
	})
}
