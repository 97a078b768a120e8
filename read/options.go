package read

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/vgauss/vgauss/table"
)

// Limits on input. A file past one is refused.
const (
	maxColumns       = 500_000
	maxLevels        = 10_000_000
	maxLineBytes     = 32 << 20
	maxFeatureIndex  = 1 << 26
	maxWorkbookBytes = 256 << 20 // unzipped
	maxWorkbookCells = 10_000_000
	maxParquetCells  = 1 << 32 // in one table; a small file can claim any number
	maxBufferedBytes = 2 << 30 // of Parquet or xlsx that arrives compressed or as a stream
)

// Label is the name of the column that holds a LIBSVM file's labels.
const Label = "label"

// Options say how to read. The zero value reads every column and takes the rest from the content.
// Names match as they are, or failing that in another letter case.
type Options struct {
	Format    string // csv, tsv, libsvm, parquet or xlsx
	Encoding  string // a WHATWG label such as windows-1252; UTF-8, and UTF-16 with its mark, need none
	Decimal   string // point or comma
	DateOrder string // dmy, mdy or ymd
	Sheet     string // a name, or a number from 1
	Header    string // yes or no: whether a row of text or of a worksheet names the columns
	IndexBase string // 0 or 1: the index of a LIBSVM file's first feature

	// Defaults decide only what the file itself leaves ambiguous.
	Defaults table.Conventions

	// Kinds fixes the kinds of the named columns. A text column keeps its spelling.
	Kinds map[string]table.Kind

	// Text names columns that hold labels whatever they look like, unless Kinds gives them another kind.
	Text []string

	// Use, unless nil, names the only columns to read besides those in Kinds; Ignore names columns
	// not to read. An unread column cannot cause an error: it is in the table as text with every
	// value missing. Names that the file lacks are the caller's to report.
	Use, Ignore []string

	// Keep names the columns to put in Table.Kept as their original text; KeepAll keeps them all.
	Keep    []string
	KeepAll bool
}

// Validate reports an option whose value is not one of those allowed.
func (o *Options) Validate() error {
	for _, choice := range []struct {
		flag, value string
		allowed     []string
	}{
		{"--format", o.Format, []string{"csv", "tsv", "libsvm", "parquet", "xlsx"}},
		{"--decimal", o.decimal(), []string{point, comma}},
		{"--date-order", o.DateOrder, orderNames[:]},
		{"--header", o.Header, []string{"yes", "no"}},
		{"--index-base", o.IndexBase, []string{"0", "1"}},
	} {
		if choice.value != "" && !slices.Contains(choice.allowed, strings.ToLower(choice.value)) {
			return fmt.Errorf("%s %q is not one of %s", choice.flag, choice.value, strings.Join(choice.allowed, ", "))
		}
	}
	if o.Encoding != "" {
		if _, err := htmlindex.Get(o.Encoding); err != nil {
			return fmt.Errorf("--encoding %q is unknown: use a name such as windows-1252, latin1, shift_jis or utf-16le", o.Encoding)
		}
	}
	return nil
}

// decimal returns the Decimal option by its name, which may also be given as the mark itself.
func (o *Options) decimal() string {
	switch o.Decimal {
	case ".":
		return point
	case ",":
		return comma
	}
	return strings.ToLower(o.Decimal)
}
