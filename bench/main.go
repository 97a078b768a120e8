// Command bench times vgauss and its peers side by side and prints the performance page.
//
//	go run ./bench [-data DIR] [-o FILE] [-quick] [workload…]
//
// With -o it replaces the named workloads' sections of that page. See README.md in this folder.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type settings struct {
	data, output string
	quick        bool
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	var s settings
	flag.StringVar(&s.data, "data", "../shared/data", "the `folder` of public data sets")
	flag.StringVar(&s.output, "o", "", "update the page in this `file`, in place of printing")
	flag.BoolVar(&s.quick, "quick", false, "skip the peers known to be slower than the fastest")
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
	kept, err := os.ReadFile(s.output)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	p := parsePage(string(kept))
	for _, w := range chosen {
		r, err := measure(ctx, s, filepath.Join(cache, "vgauss-bench"), w)
		if err != nil {
			return err
		}
		if p.set(w, r); s.output != "" {
			if err := os.WriteFile(s.output, []byte(p.markdown(workloads)), 0o644); err != nil {
				return err
			}
		}
	}
	if s.output == "" {
		_, err = fmt.Print(p.markdown(chosen))
	}
	return err
}

func measure(ctx context.Context, s settings, cache string, w workload) (result, error) {
	start := time.Now()
	t, err := newTrial(ctx, s, cache)
	if err != nil {
		return result{}, err
	}
	w.run(t)
	log.Printf("%s took %.0f s", w.name, time.Since(start).Seconds())
	return t.result, t.close()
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
