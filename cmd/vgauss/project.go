package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/table"
)

func (a *app) projectCommand() *cobra.Command {
	return a.mapRows(&cobra.Command{
		Use:     "project MODEL DATA [-o FILE]",
		Short:   "Write each row's latent coordinates under a VDMGP, as CSV",
		Example: "  vgauss project arm.vgauss arm.csv --keep y",
	}, func(ctx context.Context, model *vgauss.Model, batch *table.Table) ([]table.Column, formula.Findings, error) {
		return model.Project(ctx, batch)
	})
}
