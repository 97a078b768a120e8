// Command uci prints the test error of the default Gaussian process over the 20 standard splits of
// the UCI regression sets (Hernández-Lobato and Adams 2015), in the target's units.
//
//	go run ./bench/uci [-data DIR] [-splits N] [SET…]
//
// DIR holds SET.csv, with the target last, and splits/SET_test_rows.csv, which lists each split's
// test rows from 0.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"time"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/bench/internal/sheet"
)

func main() {
	log.SetFlags(0)
	data := flag.String("data", "../shared/data", "the folder that holds the data sets")
	splits := flag.Int("splits", 20, "how many of the splits to run")
	flag.Parse()
	sets := flag.Args()
	if len(sets) == 0 {
		sets = []string{"yacht", "boston", "energy", "concrete", "wine_red"}
	}
	fmt.Println("| data | rmse | nlpd | seconds a split |\n| --- | --- | --- | --- |")
	for _, name := range sets {
		if err := run(context.Background(), *data, name, *splits); err != nil {
			log.Fatal(err)
		}
	}
}

func run(ctx context.Context, folder, name string, splits int) error {
	all, err := sheet.Read(ctx, filepath.Join(folder, name+".csv"))
	if err != nil {
		return err
	}
	listed, err := sheet.Read(ctx, filepath.Join(folder, "splits", name+"_test_rows.csv"))
	if err != nil {
		return err
	}
	var rmse, nlpd []float64
	start := time.Now()
	for split := range splits {
		train, test := divide(all, listed, split)
		if len(test) == 0 {
			return fmt.Errorf("%s has no split %d", name, split)
		}
		score, err := fitAndScore(ctx, train, test)
		if err != nil {
			return fmt.Errorf("%s, split %d: %w", name, split, err)
		}
		rmse, nlpd = append(rmse, score.RMSE), append(nlpd, score.NLPD)
	}
	fmt.Printf("| %s | %s | %s | %.2f |\n", name, sheet.Summary(rmse), sheet.Summary(nlpd), time.Since(start).Seconds()/float64(splits))
	return nil
}

// divide takes the test rows of one split from listed, whose rows are (split, row).
func divide(all, listed sheet.Sheet, split int) (train, test sheet.Sheet) {
	held := map[int]bool{}
	for _, entry := range listed {
		if int(entry[0]) == split {
			held[int(entry[1])] = true
		}
	}
	for i, row := range all {
		if held[i] {
			test = append(test, row)
		} else {
			train = append(train, row)
		}
	}
	return train, test
}

func fitAndScore(ctx context.Context, train, test sheet.Sheet) (*vgauss.Score, error) {
	model, err := train.Fit(ctx, vgauss.Options{Model: "gp"})
	if err != nil {
		return nil, err
	}
	return test.Score(ctx, model)
}
