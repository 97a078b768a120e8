package main

import (
	"cmp"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"
)

// demand forecasts a week of half-hours from the end of the training rows, and from five earlier weeks.
func demand(t *trial) {
	const week, earlier = 336, 5
	records := slices.Concat(t.records("demand_train.csv.gz"), t.records("demand_test.csv.gz"))
	part := func(name string, rows [][]string) string {
		return t.write(name, "time,demand\n", len(rows), func(line []byte, i int) []byte { return append(line, strings.Join(rows[i], ",")...) })
	}
	var ours, previous, coverage, seconds []float64
	var fit measurement
	for origin := 0; origin <= earlier && fit.err == nil && t.fault == nil; origin++ {
		n, model := len(records)-week*(origin+1), filepath.Join(t.folder, "demand.vgauss")
		var score struct{ RMSE, Coverage float64 }
		fit = t.fit(part(fmt.Sprint("past", origin, ".csv"), records[:n]), "--target", "demand", "--model", "gp", "-o", model)
		if fit.err == nil {
			fit.err = t.vgauss(&score, "score", model, part(fmt.Sprint("future", origin, ".csv"), records[n:n+week])).err
		}
		squares := 0.0
		for i := n; i < n+week; i++ {
			now, _ := strconv.ParseFloat(records[i][1], 64)
			then, _ := strconv.ParseFloat(records[i-week][1], 64)
			squares += (now - then) * (now - then)
		}
		ours, previous = append(ours, score.RMSE), append(previous, math.Sqrt(squares/week))
		coverage, seconds = append(coverage, score.Coverage), append(seconds, fit.Seconds)
	}
	if err := cmp.Or(t.fault, fit.err); err != nil {
		t.add(row{Job: "RMSE"}, err, nil)
		return
	}
	for _, r := range []struct {
		job      string
		from, to int
	}{{"RMSE of the last week", 0, 1}, {"mean RMSE of five earlier weeks", 1, 1 + earlier}} {
		mean := func(v []float64) float64 { return stat.Mean(v[r.from:r.to], nil) }
		t.add(row{
			Job: r.job, Ours: figure(mean(ours)), Against: "the previous week", Theirs: figure(mean(previous)), Ratio: figure(mean(previous)/mean(ours)) + "× smaller",
			Method: fmt.Sprintf("%s a fit; 95%% intervals cover %.1f%%", duration(mean(seconds)), 100*mean(coverage)),
		}, nil, nil)
	}
}

// records returns the rows of a public, compressed CSV file, without its header.
func (t *trial) records(name string) [][]string {
	read := func() ([][]string, error) {
		file, err := os.Open(t.public(name))
		if err != nil {
			return nil, err
		}
		defer file.Close()
		text, err := gzip.NewReader(file)
		if err != nil {
			return nil, err
		}
		return csv.NewReader(text).ReadAll()
	}
	all, err := read()
	t.fault = cmp.Or(t.fault, err)
	return all[min(len(all), 1):]
}

func scaleSeries(t *trial) {
	const n = 1_000_000
	file := func(n int) string {
		random, level := seeded(), 0.0
		return t.write(fmt.Sprint("series", n, ".csv"), "t,y\n", n, func(line []byte, i int) []byte {
			level = 0.98*level + 0.2*random.NormFloat64()
			return fmt.Appendf(line, "%d,%.6g", i, level+0.3*random.NormFloat64())
		})
	}
	large, small, flags := file(n), file(n/10), []string{"--target", "y", "--model", "gp"}
	t.growth(fmt.Sprintf("default fit, %d rows", n), t.fit(append(flags, large)...), t.fit(append(flags, small)...), 16*n)

	ours := t.fit(append(flags, large, "--kernel", "matern12", "--hyperparameters", "optimize", "--transform", "none")...)
	theirs := t.ask(celerite, "rough", large)
	t.race("`matern12`, optimised", ours, theirs, fmt.Sprintf("ends at %.1f against %.1f; ours includes sorting the rows, and preparing to predict", ours.Objective, theirs.Objective))
}
