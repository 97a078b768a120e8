package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/internal/spec"
)

// arguments accepts from least to most arguments, and otherwise shows the command's form.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: vgauss %s", cmd.Use)
		}
		return nil
	}
}

func unknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, cmd := range root.Commands() {
		names = append(names, cmd.Name())
	}
	return spec.Unknown("command", args[0], names)
}

func unknownFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	return fmt.Errorf("%w%s", err, spec.DidYouMean("--"+unknown.GetSpecifiedName(), names))
}

// complete offers choices for a flag's value in the shell.
func complete(cmd *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// levelFlag adds --level.
func levelFlag(cmd *cobra.Command, level *float64) {
	cmd.Flags().Float64Var(level, "level", 0.95, "the probability `P` that an interval holds")
	cmd.PreRunE = func(*cobra.Command, []string) error { return vgauss.CheckLevel(*level) }
}
