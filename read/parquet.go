package read

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/table"
)

const parquetBatchCells = 1 << 19

// parquetSource reads a Parquet file, or the parts in a folder one after another. It reads only the
// columns that are wanted.
type parquetSource struct {
	*reader
	folder string
	parts  []string // still to be opened
	names  []string // of the first part's columns
	total  int64    // rows of the parts opened so far

	// These are of the open part.
	part    string
	file    *os.File
	columns []*parquetColumn // by field; nil for one that is not wanted
	left    int64            // rows
}

// recovered turns a library's panic on a damaged file into an error.
func recovered(format string, err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(format, cause)
	}
}

// emptyTolerant decodes nothing to nothing. Spark leaves the values of a version 2 page empty if
// all are missing, though it marks them as compressed.
type emptyTolerant struct{ compress.Codec }

func (c emptyTolerant) Decode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.Codec.Decode(dst, src)
}

func (r *reader) newParquet() *parquetSource {
	p := &parquetSource{reader: r}
	r.closers = append(r.closers, p.closePart)
	return p
}

func (p *parquetSource) closePart() {
	for _, c := range p.columns {
		if c != nil {
			c.close()
		}
	}
	if p.file != nil {
		_ = p.file.Close() // it was only read
	}
}

func (p *parquetSource) openNextPart() (err error) {
	p.closePart()
	p.part, p.parts = p.parts[0], p.parts[1:]
	if p.file, err = os.Open(filepath.Join(p.folder, p.part)); err != nil {
		return err
	}
	content := regularFile(p.file)
	if content == nil {
		return p.inPart(fault("this is not a plain file"))
	}
	return p.inPart(p.openPart(content))
}

// inPart names the part of a folder in which a fault lies.
func (p *parquetSource) inPart(err error) error {
	if inData, ok := errors.AsType[*table.Error](err); ok && p.part != "" {
		inData.Cause = "in " + quote(p.part) + ", " + inData.Cause
	}
	return err
}

func (p *parquetSource) openPart(in *io.SectionReader) (err error) {
	defer recovered("Parquet", &err)
	file, err := parquet.OpenFile(in, in.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.FileCompressionCodecs(
		emptyTolerant{&parquet.Snappy}, emptyTolerant{&parquet.Gzip}, emptyTolerant{&parquet.Brotli}, emptyTolerant{&parquet.Zstd}, emptyTolerant{&parquet.Lz4Raw}))
	if err != nil {
		return damaged("Parquet", err)
	}
	types, err := arrowTypes(file)
	if err != nil {
		return damaged("Parquet", err)
	}
	stored := file.Root().Columns()
	var names, constants []string
	for _, c := range stored {
		names = append(names, c.Name())
	}
	keys, values := partitionColumns(p.part)
	for k, key := range keys {
		if !slices.Contains(names, key) {
			names, constants = append(names, key), append(constants, values[k])
		}
	}
	places, err := p.placeFields(names, types)
	if err != nil {
		return err
	}
	p.left, p.total = file.NumRows(), p.total+file.NumRows()
	if p.left < 0 || p.whole && max(p.left, p.total) > maxParquetCells/int64(max(p.slots, 1)) {
		return fault("the table has more than the limit of %d cells", int64(maxParquetCells))
	}
	for j, k := range places {
		f, earlier := &p.fields[j], p.columns[j]
		switch {
		case f.slot == noSlot && f.keptSlot == noSlot:
			continue
		case k < 0:
			return &table.Error{Column: f.name, Cause: "there is no such column, as there is in the first part"}
		case k >= len(stored):
			p.columns[j] = &parquetColumn{constant: constants[k-len(stored)]}
		case !stored[k].Leaf() || stored[k].Repeated():
			return &table.Error{Column: f.name, Cause: "holds lists or records, not single values: leave it out with --ignore"}
		default:
			c := &parquetColumn{pages: stored[k].Pages(), ordered: types[names[k]].ordered}
			c.add, c.plainKind = parquetAdder(stored[k].Type(), types[names[k]], f.wantsSpelling() || f.slot == noSlot)
			p.columns[j] = c
		}
		if earlier != nil && earlier.plainKind != p.columns[j].plainKind {
			return &table.Error{Column: f.name, Cause: "the type is not that of the parts before"}
		}
	}
	return nil
}

// placeFields returns each field's position among a part's columns, or -1. The first part plans the fields.
func (p *parquetSource) placeFields(names []string, types map[string]arrowType) ([]int, error) {
	if p.columns == nil {
		if err := p.plan(names, func(int) bool { return true }); err != nil {
			return nil, err
		}
		p.names, p.columns = names, make([]*parquetColumn, len(names))
		for j, name := range names {
			if f := &p.fields[j]; types[name].category && (!f.hasKind || f.kind == table.Factor) {
				f.kind, f.hasKind = table.Text, true
			}
		}
	}
	places := make([]int, len(p.names))
	for j, name := range p.names {
		if places[j] = j; j >= len(names) || names[j] != name {
			places[j] = slices.Index(names, name)
		}
	}
	if len(names) > len(p.names) {
		p.note("columns that the first part lacks are not read")
	}
	return places, nil
}

func (p *parquetSource) next(ctx context.Context) (*batch, error) {
	room := int64(math.MaxInt64)
	if !p.whole {
		room = int64(max(parquetBatchCells/max(p.slots, 1), 1))
	}
	b, read := &batch{slots: make([]cells, p.slots)}, make([]cells, len(p.columns))
	for room > 0 && !b.last {
		if p.left == 0 && len(p.parts) > 0 {
			if err := p.openNextPart(); err != nil {
				return nil, err
			}
		}
		rows := min(room, p.left)
		room, p.left, b.rows = room-rows, p.left-rows, b.rows+int(rows)
		b.last = p.left == 0 && len(p.parts) == 0
		if err := p.readRows(ctx, read, int(rows)); err != nil {
			return nil, p.inPart(err)
		}
	}
	for j, values := range read {
		f := &p.fields[j]
		if f.keptSlot != noSlot {
			b.slots[f.keptSlot] = values
			values.values = slices.Clone(values.values)
		}
		if f.slot != noSlot {
			b.slots[f.slot] = values
		}
	}
	return b, nil
}

// readRows appends rows of the open part to each wanted field's cells.
func (p *parquetSource) readRows(ctx context.Context, into []cells, rows int) error {
	failures := make([]error, len(p.columns))
	parallel.For(parallel.Threads(ctx), len(p.columns), func(_, j int) {
		if c := p.columns[j]; c != nil {
			values := into[j] // a copy, since neighbours would share a cache line
			failures[j] = c.read(ctx, &values, rows)
			if into[j] = values; p.left == 0 {
				c.close()
			}
		}
	})
	return cmp.Or(failures...)
}
