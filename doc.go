// Package vgauss fits Bayesian regressions, classifiers and Gaussian processes by deterministic
// variational inference. A fit gives a Gaussian posterior and a lower bound on the evidence, needs
// no tuning, and is the same on every run.
//
// [Fit] takes a [table.Table], which package read makes from a file and package table from slices
// or a gonum matrix. The [Model] that it returns, or that [Load] opens, never changes and is safe
// for concurrent use. All that it reports is in the data's own units.
//
// Errors are typed: [*DataError] for a fault in the data, [*UsageError] for options that have no
// meaning, and [*FileError] for a damaged model file.
//
// This package holds names, units and the model file. Packages site, kernel and covar supply parts of
// your own, and infer fits any product of sites on any rows.
package vgauss
