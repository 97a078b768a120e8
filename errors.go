package vgauss

import (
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
)

var (
	// ErrImproper says that under a flat prior the data leave some coefficient unbounded.
	ErrImproper = solve.ErrImproper

	// ErrNeedPrevious says that an update needs the rows of the earlier fit.
	ErrNeedPrevious = posterior.ErrNeedPrevious
)
