package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/report"
)

// summaryView holds the flags that say how to show a summary.
type summaryView struct {
	level        float64
	exponentiate bool
	json         bool
}

func (v *summaryView) addFlags(cmd *cobra.Command) {
	levelFlag(cmd, &v.level)
	cmd.Flags().BoolVar(&v.exponentiate, "exponentiate", false, "show odds ratios or rate ratios")
	cmd.Flags().BoolVar(&v.json, "json", false, "print JSON")
}

func (v *summaryView) of(model *vgauss.Model) (*vgauss.Summary, error) {
	summary, err := model.Summary(v.level)
	if err == nil && v.exponentiate {
		err = summary.Exponentiate()
	}
	return summary, err
}

func (a *app) show(summary *vgauss.Summary, view summaryView) error {
	defer a.tell(summary.Notes)
	if view.json {
		return printJSON(summary)
	}
	_, err := fmt.Print(report.Summary(summary))
	return err
}

func (v *summaryView) showContrasts(ctx context.Context, model *vgauss.Model, texts []string) error {
	contrasts, err := model.Contrasts(ctx, v.level, texts...)
	if err == nil && v.exponentiate {
		err = model.ExponentiateContrasts(contrasts)
	}
	if err != nil {
		return err
	}
	return printEffects(contrasts, v.json)
}

func (a *app) summaryCommand() *cobra.Command {
	var (
		view      summaryView
		contrasts []string
	)
	cmd := &cobra.Command{
		Use:     "summary MODEL",
		Short:   "Print a saved model's summary",
		Example: "  vgauss summary votes.vgauss --level 0.9 --exponentiate\n  vgauss summary votes.vgauss --contrast 'own_view + dole_view'",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := vgauss.Load(args[0])
			if err != nil {
				return err
			}
			if contrasts != nil {
				return view.showContrasts(cmd.Context(), model, contrasts)
			}
			summary, err := view.of(model)
			if err != nil {
				return err
			}
			return a.show(summary, view)
		},
	}
	view.addFlags(cmd)
	cmd.Flags().StringArrayVar(&contrasts, "contrast", nil, "show this linear `COMBINATION` of coefficients instead, such as 'a - b'; may be repeated")
	return cmd
}
