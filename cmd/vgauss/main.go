// Command vgauss fits Bayesian regressions, classifiers and Gaussian processes to data files, and
// predicts from them.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/internal/atomicfile"
	"github.com/vgauss/vgauss/report"
)

// Exit statuses.
const (
	done         = 0
	failed       = 1
	wrongUsage   = 2
	notConverged = 3
	interrupted  = 130
)

var errNotConverged = errors.New("the fit has not converged; raise --max-iterations")

func main() { os.Exit(run()) }

// postponeCollection lets a small job finish before the first garbage collection, and then restores
// the usual pace, which keeps a large job's memory near its data's.
func postponeCollection() {
	usual := debug.SetGCPercent(600)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

func leave() {
	atomicfile.Abandon()
	fmt.Fprintln(os.Stderr, "vgauss: interrupted")
	os.Exit(interrupted)
}

func run() int {
	postponeCollection()
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, _ := signal.NotifyContext(context.Background(), signals...)
	// A read from a pipe cannot be cancelled. Files are replaced atomically, so leaving is safe.
	context.AfterFunc(ctx, func() { time.AfterFunc(700*time.Millisecond, leave) })

	a := new(app)
	err := a.command().ExecuteContext(ctx)
	if err == nil {
		return done
	}
	if ctx.Err() != nil {
		fmt.Fprintln(os.Stderr, "vgauss: interrupted")
		return interrupted
	}
	fmt.Fprintln(os.Stderr, "vgauss:", report.Plain(err.Error()))
	switch {
	case errors.Is(err, errNotConverged):
		return notConverged
	case !a.started || errors.As(err, new(*vgauss.UsageError)):
		return wrongUsage
	}
	return failed
}

// app holds the flags that every command takes.
type app struct {
	input
	threads int
	quiet   bool
	started bool // the command line was understood
}

func (a *app) command() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "vgauss",
		Short: "Bayesian regression, classification and Gaussian processes, with no tuning",
		Example: `  vgauss fit data.csv --target y -o model.vgauss
  vgauss predict model.vgauss new.csv`,
		Version:       vgauss.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(cmd.ValidateRequiredFlags(), a.options.Validate()); err != nil {
				return err
			}
			if a.threads < 0 {
				return errors.New("--threads cannot be negative")
			}
			a.started = true
			cmd.SetContext(vgauss.WithThreads(cmd.Context(), a.threads))
			return nil
		},
	}
	root.SetFlagErrorFunc(unknownFlag)
	root.DisableSuggestions = true
	root.Args = unknownCommand
	root.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	root.PersistentFlags().IntVar(&a.threads, "threads", 0, "use at most `N` threads (default all cores); results do not depend on it")
	root.PersistentFlags().BoolVarP(&a.quiet, "quiet", "q", false, "print no notes and no progress")
	a.addReadingFlags(root)
	root.AddCommand(
		a.fitCommand(),
		a.summaryCommand(),
		a.predictCommand(),
		a.effectsCommand(),
		a.scoreCommand(),
		a.projectCommand(),
		a.compareCommand(),
		a.reportCommand(),
		a.suggestCommand(),
		a.updateCommand(),
		a.sampleCommand(),
	)
	return root
}

// tell prints notes on standard error.
func (a *app) tell(notes []string) {
	if a.quiet {
		return
	}
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, "note:", report.Plain(note))
	}
}
