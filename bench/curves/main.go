// Command curves draws the learning curves of Titsias and Lázaro-Gredilla (2013): test NMSE and NLPD against the number
// of training rows, for VDMGP, SPGP-DR at several dimensions, and an exact GP. It prints the same as a table.
//
//	go run ./bench/curves [-data DIR] [-o FILE] [-sizes N,…] [-dimensions K,…] [-repeats N] [-quick] [SET…]
//
// DIR holds SET_train.csv and SET_test.csv, either of which may be gzipped. The default sets are pumadyn32nm, pol and
// elevators. NLPD is for the standardised target, as in the paper.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/bench/internal/sheet"
)

// curve holds one model's scores: a value for each size and repeat.
type curve struct {
	name       string
	options    vgauss.Options
	nmse, nlpd [][]float64
}

// study is the curves of one data set.
type study struct {
	name   string
	sizes  []int
	curves []*curve
}

func main() {
	log.SetFlags(0)
	data := flag.String("data", "../shared/data", "the folder that holds the data sets")
	output := flag.String("o", "curves.png", "the picture to write")
	repeats := flag.Int("repeats", 10, "random subsets of each size")
	quick := flag.Bool("quick", false, "one subset each of 100, 250 and 500 rows")
	sizes, dimensions := counts{100, 250, 500, 1000, 2000}, counts{2, 5, 10}
	flag.Var(&sizes, "sizes", "numbers of training rows")
	flag.Var(&dimensions, "dimensions", "SPGP-DR's dimensions")
	flag.Parse()
	if *quick {
		sizes, *repeats = counts{100, 250, 500}, 1
	}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"pumadyn32nm", "pol", "elevators"}
	}
	fmt.Println("| data | rows | model | NMSE | NLPD |\n| --- | --- | --- | --- | --- |")
	var studies []*study
	for _, name := range names {
		s := &study{name, sizes, models(dimensions)}
		if err := s.run(context.Background(), *data, max(*repeats, 1)); err != nil {
			log.Fatalf("%s: %v", name, err)
		}
		studies = append(studies, s)
	}
	if err := drawStudies(*output, studies); err != nil {
		log.Fatal(err)
	}
}

// counts is a flag that lists positive whole numbers.
type counts []int

func (c *counts) String() string { return fmt.Sprint(*c) }

func (c *counts) Set(text string) error {
	*c = nil
	for field := range strings.SplitSeq(text, ",") {
		n, err := strconv.Atoi(field)
		if err != nil || n < 1 {
			return fmt.Errorf("%q is no positive whole number", field)
		}
		*c = append(*c, n)
	}
	return nil
}

func models(dimensions []int) []*curve {
	list := []*curve{{name: "VDMGP", options: vgauss.Options{Model: "vdmgp"}}, {name: "GP", options: vgauss.Options{Model: "gp"}}}
	for _, k := range dimensions {
		list = append(list, &curve{name: fmt.Sprintf("SPGP-DR, K = %d", k), options: vgauss.Options{Model: "spgp-dr", Dimensions: k}})
	}
	return list
}

func readPart(ctx context.Context, folder, name string) (sheet.Sheet, error) {
	paths, _ := filepath.Glob(filepath.Join(folder, name+".csv*"))
	if len(paths) == 0 {
		return nil, fmt.Errorf("no %s.csv in %s", name, folder)
	}
	return sheet.Read(ctx, paths[0])
}

func (s *study) run(ctx context.Context, folder string, repeats int) error {
	train, trainErr := readPart(ctx, folder, s.name+"_train")
	test, testErr := readPart(ctx, folder, s.name+"_test")
	if err := cmp.Or(trainErr, testErr); err != nil {
		return err
	}
	if most := slices.Max(s.sizes); most > len(train) {
		return fmt.Errorf("there are %d training rows, not %d", len(train), most)
	}
	logScale := math.Log(stat.StdDev(train.Column(len(train[0])-1), nil))
	for _, n := range s.sizes {
		for _, c := range s.curves {
			nmse, nlpd := make([]float64, repeats), make([]float64, repeats)
			for r := range repeats {
				score, err := scoreSubset(ctx, c.options, train, test, n, uint64(r))
				if err != nil {
					return fmt.Errorf("%s on %d rows: %w", c.name, n, err)
				}
				nmse[r], nlpd[r] = score.NMSE, score.NLPD-logScale
			}
			c.nmse, c.nlpd = append(c.nmse, nmse), append(c.nlpd, nlpd)
			fmt.Printf("| %s | %d | %s | %s | %s |\n", s.name, n, c.name, sheet.Summary(nmse), sheet.Summary(nlpd))
		}
	}
	return nil
}

// scoreSubset fits n random rows. A seed gives the same rows to every model.
func scoreSubset(ctx context.Context, options vgauss.Options, train, test sheet.Sheet, n int, seed uint64) (*vgauss.Score, error) {
	var subset sheet.Sheet
	for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(train))[:n] {
		subset = append(subset, train[i])
	}
	options.Likelihood, options.Seed = "gaussian", seed
	model, err := subset.Fit(ctx, options)
	if err != nil {
		return nil, err
	}
	return test.Score(ctx, model)
}
