// Command bench times vgauss and its peers side by side and prints the performance page.
//
//	go run ./bench [-data DIR] [-o FILE] [-quick] [workload…]
//
// Each workload's latest result is kept, so naming some measures only those and still prints
// the whole page. See README.md in this folder.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type settings struct {
	data, output, results string
	quick, print          bool
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	var s settings
	flag.StringVar(&s.data, "data", "../shared/data", "the `folder` of public data sets")
	flag.StringVar(&s.output, "o", "", "write the page to this `file`, not to standard output")
	flag.StringVar(&s.results, "results", "", "the `folder` that keeps each workload's latest result (default: in the user's cache)")
	flag.BoolVar(&s.quick, "quick", false, "skip the peers known to be slower than the fastest")
	flag.BoolVar(&s.print, "print", false, "measure nothing: print the kept results")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "Usage: go run ./bench [flags] [workload…]\nWorkloads: %s\n", names())
		flag.PrintDefaults()
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, s, flag.Args())
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, s settings, wanted []string) error {
	chosen, err := choose(wanted)
	if err != nil {
		return err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	cache = filepath.Join(cache, "vgauss-bench")
	if s.results == "" {
		s.results = filepath.Join(cache, "results")
	}
	if !s.print {
		if err := measure(ctx, s, cache, chosen); err != nil {
			return err
		}
	}
	text, err := page(s.results, workloads)
	if err != nil {
		return err
	}
	if s.output != "" {
		return os.WriteFile(s.output, []byte(text), 0o644)
	}
	_, err = fmt.Print(text)
	return err
}

// measure runs the workloads and keeps each one's result as soon as it is whole.
func measure(ctx context.Context, s settings, cache string, chosen []workload) error {
	for _, w := range chosen {
		start := time.Now()
		t, err := newTrial(ctx, s, cache)
		if err != nil {
			return err
		}
		w.run(t)
		if err := t.close(); err != nil {
			return err
		}
		if err := t.result.save(s.results, w.name); err != nil {
			return err
		}
		log.Printf("%s took %.0f s", w.name, time.Since(start).Seconds())
	}
	return nil
}

// choose returns the named workloads, or all of them.
func choose(wanted []string) ([]workload, error) {
	if len(wanted) == 0 {
		return workloads, nil
	}
	var chosen []workload
	for _, name := range wanted {
		i := slices.IndexFunc(workloads, func(w workload) bool { return w.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no workload %q: flags come first, then any of %s", name, names())
		}
		chosen = append(chosen, workloads[i])
	}
	return chosen, nil
}

func names() string {
	var all []string
	for _, w := range workloads {
		all = append(all, w.name)
	}
	return strings.Join(all, " ")
}
