// Command robust reproduces the robust regression of Challis and Barber (2013, table 1): Gaussian
// processes under Gaussian, Student-t and Laplace noise, by G-KL and by the local bound.
//
//	go run ./bench/robust [-data DIR] [-partitions N]
//
// As in the paper the data are standardised, the kernel is ARD plus a white term, and a robust
// likelihood's scale is chosen on validation rows. Further rows of the table show the default fit,
// which learns the scale and needs no validation rows. DIR holds boston.csv and concrete_slump.csv.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/bench/internal/sheet"
)

var scales = []float64{0.025, 0.05, 0.1, 0.2, 0.4}

func main() {
	log.SetFlags(0)
	data := flag.String("data", "../shared/data", "the folder that holds the data sets")
	partitions := flag.Int("partitions", 10, "random partitions of each data set")
	flag.Parse()
	ctx := context.Background()
	all, err := problems(ctx, *data)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("| data | model | test log probability | log evidence |\n| --- | --- | --- | --- |")
	for _, p := range all {
		r := &results{logProbability: map[string][]float64{}, evidence: map[string][]float64{}}
		for seed := range uint64(*partitions) {
			if err := r.addPartition(ctx, p.partition(seed)); err != nil {
				log.Fatalf("%s, partition %d: %v", p.name, seed, err)
			}
		}
		for _, model := range r.models {
			fmt.Printf("| %s | %s | %s | %s |\n", p.name, model, sheet.Summary(r.logProbability[model]), sheet.Summary(r.evidence[model]))
		}
	}
}

// results holds, for each model, a value for each partition.
type results struct {
	models                   []string
	logProbability, evidence map[string][]float64
}

func paper(likelihood, method string) vgauss.Options {
	return vgauss.Options{Model: "gp", Kernel: "se + white", NoStandardize: true, Hyperparameters: "optimize", Likelihood: likelihood, Method: method}
}

func (r *results) addPartition(ctx context.Context, p partition) error {
	err := r.add(ctx, p, "Gaussian", paper("gaussian", ""))
	for _, l := range []struct{ name, withScale string }{{"Student-t", "student_t(df=3, scale=%v)"}, {"Laplace", "laplace(scale=%v)"}} {
		chosen, failure := chooseScale(ctx, p, l.withScale)
		if failure != nil {
			return failure
		}
		err = errors.Join(err, r.add(ctx, p, l.name+", G-KL", paper(chosen, "gkl")), r.add(ctx, p, l.name+", local bound", paper(chosen, "vb")))
	}
	for _, likelihood := range []string{"gaussian", "student_t(df=3)", "laplace"} {
		err = errors.Join(err, r.add(ctx, p, "default fit, "+likelihood, vgauss.Options{Model: "gp", Likelihood: likelihood}))
	}
	return err
}

// chooseScale returns the likelihood whose G-KL fit best predicts the validation rows.
func chooseScale(ctx context.Context, p partition, withScale string) (chosen string, err error) {
	least := math.Inf(1)
	for _, scale := range scales {
		likelihood := fmt.Sprintf(withScale, scale)
		model, err := p.train.Fit(ctx, paper(likelihood, "gkl"))
		if err != nil {
			return "", err
		}
		score, err := p.validation.Score(ctx, model)
		if err != nil {
			return "", err
		}
		if score.NLPD < least {
			chosen, least = likelihood, score.NLPD
		}
	}
	return chosen, nil
}

func (r *results) add(ctx context.Context, p partition, name string, options vgauss.Options) error {
	model, err := p.train.Fit(ctx, options)
	if err != nil {
		return err
	}
	score, err := p.test.Score(ctx, model)
	if err != nil {
		return err
	}
	summary, err := model.Summary(0.95)
	if err != nil {
		return err
	}
	if r.evidence[name] == nil {
		r.models = append(r.models, name)
	}
	r.logProbability[name], r.evidence[name] = append(r.logProbability[name], -score.NLPD), append(r.evidence[name], summary.LogEvidence)
	return nil
}
