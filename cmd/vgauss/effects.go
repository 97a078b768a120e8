package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/report"
)

func (a *app) effectsCommand() *cobra.Command {
	var (
		o      vgauss.EffectOptions
		at     []string
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "effects MODEL DATA --of COL",
		Short: "Average an input's effect over rows, on the target's scale",
		Example: `  vgauss effects model.vgauss trial.csv --of treatment --by sex
  vgauss effects model.vgauss trial.csv --of treatment --at age=30,50,70 --compare ratio`,
		Args: arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if o.At, err = parseSettings(at); err != nil {
				return err
			}
			model, err := vgauss.Load(args[0])
			if err != nil {
				return err
			}
			reading := a.forModels(false, model)
			reading.Use = o.Reading(model)
			data, err := a.readAll(cmd.Context(), args[1], reading)
			if err != nil {
				return err
			}
			effects, err := model.Effects(cmd.Context(), data, o)
			if err != nil {
				return inFile(args[1], err)
			}
			defer a.tell(effects.Findings.Notes("left out"))
			return printEffects(effects, asJSON)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Of, "of", "", "the input `COL` whose effect is wanted")
	flags.StringSliceVar(&o.By, "by", nil, "average within the subgroups of this `LIST` of columns")
	flags.StringSliceVar(&at, "at", nil, "fix inputs at these `VALUES`, as in age=30,50,sex=f")
	flags.StringVar(&o.Compare, "compare", "difference", "difference, ratio, or none for the adjusted means")
	flags.StringVar(&o.Weights, "weights", "", "weigh rows by `COL` (default the model's weights and trials, if DATA has them)")
	flags.Uint64Var(&o.Seed, "seed", 0, "seed the draws behind the intervals with `N`")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	levelFlag(cmd, &o.Level)
	complete(cmd, "compare", "difference", "ratio", "none")
	cobra.CheckErr(cmd.MarkFlagRequired("of"))
	return cmd
}

// parseSettings reads a list in which COL=V starts a column's values, and a bare V adds to them.
func parseSettings(items []string) (map[string][]string, error) {
	settings, column := map[string][]string{}, ""
	for _, item := range items {
		if name, value, starts := strings.Cut(item, "="); starts && !strings.HasSuffix(name, "<") && !strings.HasSuffix(name, ">") {
			column, item = strings.TrimSpace(name), value
		}
		if column == "" {
			return nil, spec.Errorf("write --at as COL=V,…, not %q", item)
		}
		settings[column] = append(settings[column], item)
	}
	return settings, nil
}

func printEffects(effects *vgauss.Effects, asJSON bool) error {
	if asJSON {
		return printJSON(effects)
	}
	_, err := fmt.Print(report.Effects(effects))
	return err
}
