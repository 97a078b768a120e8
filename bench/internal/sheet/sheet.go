// Package sheet holds a small numeric data set by rows, for reproductions that split it many ways.
package sheet

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/read"
	"github.com/vgauss/vgauss/table"
)

// Sheet is a list of rows, each with its target last.
type Sheet [][]float64

// Read reads a file of numbers.
func Read(ctx context.Context, path string) (Sheet, error) {
	t, err := read.File(ctx, path, read.Options{})
	if err != nil {
		return nil, err
	}
	s := make(Sheet, t.Len())
	for _, column := range t.Columns {
		if column.Kind != table.Number {
			return nil, fmt.Errorf("%s: column %q does not hold numbers", path, column.Name)
		}
		for i := range s {
			s[i] = append(s[i], column.At(i))
		}
	}
	return s, nil
}

// Column returns value j of each row.
func (s Sheet) Column(j int) []float64 {
	column := make([]float64, len(s))
	for i, row := range s {
		column[i] = row[j]
	}
	return column
}

// table names the columns x1, x2, … and y.
func (s Sheet) table() (*table.Table, error) {
	d := len(s[0]) - 1
	x := mat.NewDense(len(s), d, nil)
	for i, row := range s {
		x.SetRow(i, row[:d])
	}
	return table.FromMatrix(x, table.Numbers("y", s.Column(d)))
}

// Fit fits a model to the rows.
func (s Sheet) Fit(ctx context.Context, options vgauss.Options) (*vgauss.Model, error) {
	t, err := s.table()
	if err != nil {
		return nil, err
	}
	options.Target = "y"
	return vgauss.Fit(ctx, t, options)
}

// Score measures a model's predictions of the rows.
func (s Sheet) Score(ctx context.Context, model *vgauss.Model) (*vgauss.Score, error) {
	t, err := s.table()
	if err != nil {
		return nil, err
	}
	return model.Score(ctx, t, 0.95)
}

// Summary spells the mean of values with its standard error.
func Summary(values []float64) string {
	if len(values) == 1 {
		return fmt.Sprintf("%.3f", values[0])
	}
	mean, sd := stat.MeanStdDev(values, nil)
	return fmt.Sprintf("%.3f ± %.3f", mean, sd/math.Sqrt(float64(len(values))))
}
