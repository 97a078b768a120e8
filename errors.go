package vgauss

import (
	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/modelfile"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/solve"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/table"
)

type (
	// DataError is a fault in the data, with its row and column.
	DataError = table.Error

	// UsageError is an option that cannot be understood, or that has no meaning beside the others.
	UsageError = spec.Error

	// FileError says that a file is not a model that this release can open.
	FileError = modelfile.Error

	// Findings say which rows of a table could not be used as they stand, and why. Notes words them, and Err gives the
	// first as an error.
	Findings = formula.Findings

	// Finding counts the rows of one Column that have one cause, with a few Examples.
	Finding = formula.Finding
)

var (
	// ErrImproper says that under a flat prior the data leave some coefficient unbounded.
	ErrImproper = solve.ErrImproper

	// ErrNeedPrevious says that an update needs the rows of the earlier fit.
	ErrNeedPrevious = posterior.ErrNeedPrevious
)
