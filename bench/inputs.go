package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/read"
)

// public returns the path of a public data set.
func (t *trial) public(name string) string { return filepath.Join(t.data, name) }

// write makes a file of a header and n lines, and returns its path. It is on disk before anything is timed.
func (t *trial) write(name, header string, n int, appendLine func(line []byte, i int) []byte) string {
	path := filepath.Join(t.folder, name)
	file, err := os.Create(path)
	if err == nil {
		w := bufio.NewWriterSize(file, 1<<20)
		line := []byte(header)
		for i := 0; i < n && err == nil; i++ {
			line = append(appendLine(line, i), '\n')
			_, err = w.Write(line)
			line, err = line[:0], cmp.Or(err, t.ctx.Err())
		}
		err = errors.Join(err, w.Flush(), file.Sync(), file.Close())
	}
	t.fault = cmp.Or(t.fault, err)
	return path
}

// header names d inputs and then y.
func header(d int) string {
	var names strings.Builder
	for j := range d {
		fmt.Fprintf(&names, "x%d,", j+1)
	}
	return names.String() + "y\n"
}

// standardised copies the rows of a public CSV file that keep accepts, with each column at mean 0 and variance 1.
// Both sides read the copy, so their objectives have the same units.
func (t *trial) standardised(name string, keep func(row int) bool) string {
	source, err := read.File(t.ctx, t.public(name), read.Options{})
	if err != nil {
		t.fault = cmp.Or(t.fault, err)
		return ""
	}
	columns := make([][]float64, len(source.Columns))
	for j, column := range source.Columns {
		for i := range source.Len() {
			if keep(i) {
				columns[j] = append(columns[j], column.At(i))
			}
		}
		mean, sd := stat.PopMeanStdDev(columns[j], nil)
		floats.AddConst(-mean, columns[j])
		floats.Scale(1/sd, columns[j])
	}
	return t.write("standardised.csv", header(len(columns)-1), len(columns[0]), func(line []byte, i int) []byte {
		for _, column := range columns {
			line = append(strconv.AppendFloat(line, column[i], 'g', -1, 64), ',')
		}
		return line[:len(line)-1]
	})
}

// A response draws the target of a row.
type response func(x []float64, random *rand.Rand) float64

// linearResponse has standard deviation near 2 before its unit noise, whatever the number of inputs.
func linearResponse(x []float64, random *rand.Rand) float64 { return trend(x) + random.NormFloat64() }
func binaryResponse(x []float64, random *rand.Rand) float64 { return label(trend(x), random) }

// curvedResponse depends on two oblique directions among the first four inputs.
func curvedResponse(x []float64, random *rand.Rand) float64 {
	return math.Sin(x[0]+x[1]/2) + math.Tanh(x[2]-x[3]) + 0.2*random.NormFloat64()
}

func trend(x []float64) (sum float64) {
	for j, v := range x {
		sum += v * float64(j%7-3)
	}
	return sum / math.Sqrt(float64(len(x)))
}

func label(logOdds float64, random *rand.Rand) float64 {
	if random.Float64()*(1+math.Exp(-logOdds)) < 1 {
		return 1
	}
	return 0
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// allDigits is the precision at which a float64 is written exactly.
const allDigits = -1

// denseFile generates n rows of d standard normal inputs and y, written to so many significant digits.
func (t *trial) denseFile(n, d, digits int, y response) string {
	random, x := seeded(), make([]float64, d)
	return t.write("dense.csv", header(d), n, func(line []byte, _ int) []byte {
		for j := range x {
			x[j] = random.NormFloat64()
			line = append(strconv.AppendFloat(line, x[j], 'g', digits, 64), ',')
		}
		return strconv.AppendFloat(line, y(x, random), 'g', digits, 64)
	})
}

// sparseFile generates a LIBSVM file of n binary outcomes and n features, of which each row has a few.
func (t *trial) sparseFile(n, few int) string {
	random, chosen := seeded(), make([]int, few)
	effects := normals(n, random)
	var features []byte
	return t.write("sparse.libsvm", "", n, func(line []byte, _ int) []byte {
		for k := range chosen {
			chosen[k] = random.IntN(n)
		}
		slices.Sort(chosen)
		logOdds := 0.0
		features = features[:0]
		for _, j := range slices.Compact(chosen) {
			value := random.NormFloat64()
			logOdds += 2 * value * effects[j] / math.Sqrt(float64(few))
			features = append(strconv.AppendInt(append(features, ' '), int64(j+1), 10), ':')
			features = strconv.AppendFloat(features, value, 'g', 3, 64)
		}
		return fmt.Appendf(line, "%g%s", label(logOdds, random), features)
	})
}

func normals(n int, random *rand.Rand) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return values
}
