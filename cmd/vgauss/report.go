package main

import (
	"github.com/spf13/cobra"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/report"
)

func (a *app) reportCommand() *cobra.Command {
	var (
		output string
		level  float64
	)
	cmd := &cobra.Command{
		Use:   "report MODEL DATA -o FILE.html",
		Short: "Write a page of pictures and checks, with a verdict",
		Long: "Write one self-contained page of pictures and checks, with a verdict.\n" +
			"DATA holds targets. If it is the training set, each row is predicted from all the others.",
		Example: "  vgauss report votes.vgauss anes96.csv -o report.html",
		Args:    arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkOutput(output, args...); err != nil {
				return err
			}
			model, err := vgauss.Load(args[0])
			if err != nil {
				return err
			}
			data, err := a.readAll(cmd.Context(), args[1], a.forModels(true, model))
			if err != nil {
				return err
			}
			page, err := report.NewPage(cmd.Context(), model, data, level)
			if err != nil {
				return inFile(args[1], err)
			}
			a.tell(page.Assessment.Findings.Notes("left out"))
			return writeTo(output, page.WriteHTML)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the page to `FILE`, or - for standard output")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	levelFlag(cmd, &level)
	return cmd
}
