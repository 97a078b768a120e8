package read

import (
	"context"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/vgauss/vgauss/table"
)

// File reads a whole file, or a folder of Parquet parts. The path "-" is standard input.
func File(ctx context.Context, path string, o Options) (*table.Table, error) {
	return only(fileTables(ctx, path, o, true))
}

// From reads all of r.
func From(ctx context.Context, r io.Reader, o Options) (*table.Table, error) {
	return only(tables(ctx, r, o, true))
}

// FileBatches is Batches for a file. The path "-" is standard input.
func FileBatches(ctx context.Context, path string, o Options) iter.Seq2[*table.Table, error] {
	return fileTables(ctx, path, o, false)
}

// Batches reads r as a series of tables of a few megabytes each, which ends at the first error.
// There is at least one, and any may have no rows. A column keeps the kind that its first values
// gave it, but each table has its own levels, and only the notes that are new.
func Batches(ctx context.Context, r io.Reader, o Options) iter.Seq2[*table.Table, error] {
	return tables(ctx, r, o, false)
}

func only(series iter.Seq2[*table.Table, error]) (t *table.Table, err error) {
	for t, err = range series {
		break
	}
	return t, err
}

func fileTables(ctx context.Context, path string, o Options, whole bool) iter.Seq2[*table.Table, error] {
	if path == "-" {
		return tables(ctx, os.Stdin, o, whole)
	}
	return func(yield func(*table.Table, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		tables(ctx, file, o, whole)(yield)
	}
}

func tables(ctx context.Context, in io.Reader, o Options, whole bool) iter.Seq2[*table.Table, error] {
	return func(yield func(*table.Table, error) bool) {
		r := &reader{options: o, whole: whole}
		defer r.close()
		src, err := r.open(ctx, in)
		if err != nil {
			yield(nil, err)
			return
		}
		for {
			t, last, err := r.next(ctx, src)
			if !yield(t, err) || err != nil || last {
				return
			}
		}
	}
}

// A source parses one format. It fills the fields' slots, as the reader planned them.
type source interface {
	next(ctx context.Context) (*batch, error)
}

// A batch is some rows of a source, before their words are read.
type batch struct {
	slots  []cells
	sparse *table.Sparse
	rows   int
	last   bool
}

// A reader holds what one input has settled so far.
type reader struct {
	options Options
	whole   bool
	closers []func()

	fields []field
	slots  int   // columns of cells in a batch
	kept   []int // fields, in the order of Table.Kept

	settled      table.Conventions
	pointInDoubt bool // 1.234 could be a thousand
	mayHaveTotal bool // the last row could be a spreadsheet's totals
	rows         int  // in earlier batches

	notebook
}

func (r *reader) next(ctx context.Context, src source) (t *table.Table, last bool, err error) {
	b, err := src.next(ctx)
	if err == nil {
		t, err = r.resolve(ctx, b)
	}
	if ctx.Err() != nil {
		return nil, true, ctx.Err()
	}
	if err != nil {
		return nil, true, err
	}
	t.First, t.Conventions, t.Notes = r.rows, r.settled, r.takeNotes()
	r.rows += b.rows
	return t, b.last, nil
}

func (r *reader) close() {
	for _, release := range slices.Backward(r.closers) {
		release()
	}
}
