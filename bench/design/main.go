// Command design reproduces the sequential experimental design of Challis and Barber (2013), and times it.
//
//	go run ./bench/design synthetic      errors on 512 coefficients drawn from the prior
//	go run ./bench/design images         errors on 64×64 images
//	go run ./bench/design large          one 128×128 image
//	go run ./bench/design fit FILE       time one fit, and write its problem to FILE, for `go run ./bench sensing`
//	go run ./bench/design update FILE    the same for one warm update
//
// The defaults are the paper's settings, which take hours. -quick takes fewer runs and more measurements a round.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/signal"
)

var noise = math.Sqrt(0.005)

type settings struct {
	data, problem string
	round         int
	quick         bool
}

func main() {
	log.SetFlags(0)
	var s settings
	flag.StringVar(&s.data, "data", "../shared/data", "the folder that holds images/")
	flag.BoolVar(&s.quick, "quick", false, "fewer runs and larger rounds: about a minute")
	flag.IntVar(&s.round, "round", 0, "the measurements that a round adds, in place of the paper's or -quick's")
	flag.Parse()
	parts := map[string]func(context.Context, settings) error{"synthetic": synthetic, "images": images, "large": large, "fit": timeFit, "update": timeUpdate}
	s.problem = flag.Arg(1)
	part, ok := parts[flag.Arg(0)]
	if !ok {
		log.Fatal("usage: design [flags] synthetic | images | large | fit FILE | update FILE")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := part(ctx, s)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func printRow[T any](name, format string, cells []T) {
	fmt.Printf("%-44s", name)
	for _, cell := range cells {
		fmt.Printf(format, cell)
	}
	fmt.Println()
}
