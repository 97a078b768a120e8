// Command design reproduces the sequential experimental design of Challis and Barber (2013), and times it.
//
//	go run ./bench/design synthetic      errors on 512 coefficients drawn from the prior
//	go run ./bench/design images         errors on 64×64 images
//	go run ./bench/design -python python speed    one fit and one update, beside L-BFGS in NumPy
//	go run ./bench/design large          one 128×128 image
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
	data, python, peer string
	quick              bool
}

func main() {
	log.SetFlags(0)
	var s settings
	flag.StringVar(&s.data, "data", "../shared/data", "the folder that holds images/")
	flag.StringVar(&s.python, "python", "", "a Python with NumPy and SciPy, to run the peer")
	flag.StringVar(&s.peer, "peer", "bench/peers/peer_sensing.py", "the peer's script")
	flag.BoolVar(&s.quick, "quick", false, "fewer runs and larger rounds: about a minute")
	flag.Parse()
	parts := map[string]func(context.Context, settings) error{"synthetic": synthetic, "images": images, "speed": speed, "large": large}
	part, ok := parts[flag.Arg(0)]
	if !ok {
		log.Fatal("usage: design [flags] synthetic|images|speed|large")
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
