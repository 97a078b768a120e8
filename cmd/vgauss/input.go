package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/read"
	"github.com/vgauss/vgauss/table"
)

// input holds the flags that say how to read data.
type input struct{ options read.Options }

func (in *input) addReadingFlags(root *cobra.Command) {
	flags, o := root.PersistentFlags(), &in.options
	flags.StringVar(&o.Format, "format", "", "csv, tsv, libsvm, parquet or xlsx (default from the content)")
	flags.StringVar(&o.Encoding, "encoding", "", "of text that is not UTF-8 or UTF-16, such as windows-1252")
	flags.StringVar(&o.Decimal, "decimal", "", "point or comma, where a number such as 1,234 is ambiguous")
	flags.StringVar(&o.DateOrder, "date-order", "", "dmy, mdy or ymd, where a date such as 03/04/2021 is ambiguous")
	flags.StringVar(&o.Sheet, "sheet", "", "a workbook's sheet, by name or number")
	flags.StringVar(&o.Header, "header", "", "yes or no: whether the first row names the columns (default from the content)")
	flags.StringSliceVar(&o.Text, "text", nil, "the columns that hold labels, whatever they look like, as a `LIST` with commas")
	flags.StringVar(&o.IndexBase, "index-base", "", "0 or 1: the index of a LIBSVM file's first feature, where that is ambiguous")
	complete(root, "header", "yes", "no")
	complete(root, "index-base", "0", "1")
	complete(root, "format", "csv", "tsv", "libsvm", "parquet", "xlsx")
	complete(root, "decimal", "point", "comma")
	complete(root, "date-order", "dmy", "mdy", "ymd")
}

// forModels returns the options that read what the models need, as their training data was read.
// With observed set that includes the target.
func (in *input) forModels(observed bool, models ...*vgauss.Model) read.Options {
	o := in.options
	o.Defaults, o.Use, o.Kinds = models[0].Conventions(), []string{}, map[string]table.Kind{}
	o.Defaults.Features = cmp.Or(o.Defaults.Features, models[0].Features()) // files of format 1 lack the count
	for _, m := range models {
		for _, column := range m.Inputs(observed) {
			o.Kinds[column.Name] = column.Kind
		}
	}
	return o
}

// readAll reads a whole file and prints the reader's notes.
func (a *app) readAll(ctx context.Context, path string, o read.Options) (*table.Table, error) {
	t, err := read.File(ctx, path, o)
	if err != nil {
		return nil, inFile(path, err)
	}
	a.tell(t.Notes)
	return t, nil
}

// stream hands a file to use in batches, and prints the reader's notes.
func (a *app) stream(ctx context.Context, path string, o read.Options, use func(*table.Table) error) error {
	for batch, err := range read.FileBatches(ctx, path, o) {
		if err == nil {
			a.tell(batch.Notes)
			err = use(batch)
		}
		if err != nil {
			return inFile(path, err)
		}
	}
	return nil
}

// inFile names the file in which a fault in the data lies.
func inFile(path string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == path {
		return fmt.Errorf("%s: %w", path, failure.Err)
	}
	if !errors.As(err, new(*vgauss.DataError)) {
		return err
	}
	if path == "-" {
		path = "standard input"
	}
	return fmt.Errorf("%s: %w", path, err)
}
