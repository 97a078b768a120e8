package read

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/vgauss/vgauss/internal/parallel"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/table"
)

const (
	parquetBatchCells = 1 << 19
	julianDayOf1970   = 2440588
)

// parquetFile is the source for Parquet. It reads only the columns that are wanted.
type parquetFile struct {
	*reader
	columns []*parquetColumn
	left    int64 // rows
}

// A parquetColumn reads one column's values, page after page.
type parquetColumn struct {
	*field
	add   func(*cells, parquet.Value)
	timed bool
	pages parquet.Pages
	page  parquet.Page
	rest  parquet.ValueReader // of the page

	doubles int // of the page, already read
}

// recovered turns a library's panic on a damaged file into an error.
func recovered(format string, err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(format, cause)
	}
}

func (r *reader) openParquet(in *io.SectionReader) (_ source, err error) {
	defer recovered("Parquet", &err)
	file, err := parquet.OpenFile(in, in.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged("Parquet", err)
	}
	stored := file.Root().Columns()
	names := make([]string, len(stored))
	for j, c := range stored {
		names[j] = c.Name()
	}
	if err := r.plan(names, func(int) bool { return true }); err != nil {
		return nil, err
	}
	p := &parquetFile{reader: r, left: file.NumRows()}
	if p.left < 0 || r.whole && p.left > maxParquetCells/int64(max(r.slots, 1)) {
		return nil, fault("the table has more than the limit of %d cells", int64(maxParquetCells))
	}
	for j, c := range stored {
		f := &r.fields[j]
		if f.slot == noSlot && f.keptSlot == noSlot {
			continue
		}
		if !c.Leaf() || c.Repeated() {
			return nil, &table.Error{Column: f.name, Cause: "holds lists or records, not single values: leave it out with --ignore"}
		}
		add, timed := parquetAdder(c.Type(), f.wantsText() || f.slot == noSlot)
		column := &parquetColumn{field: f, add: add, timed: timed, pages: c.Pages()}
		p.columns, r.closers = append(p.columns, column), append(r.closers, column.close)
	}
	return p, nil
}

// close gives the column's buffers back for the next column to use.
func (c *parquetColumn) close() {
	if c.pages != nil {
		parquet.Release(c.page)
		_ = c.pages.Close() // they were only read
		c.pages, c.page, c.rest = nil, nil, nil
	}
}

func (p *parquetFile) next(ctx context.Context) (*batch, error) {
	rows := p.left
	if !p.whole {
		rows = min(rows, int64(max(parquetBatchCells/max(p.slots, 1), 1)))
	}
	p.left -= rows
	b := &batch{slots: make([]cells, p.slots), rows: int(rows), last: p.left == 0}
	failures := make([]error, len(p.columns))
	parallel.For(parallel.Threads(ctx), len(p.columns), func(_, k int) {
		c := p.columns[k]
		var values cells
		values, failures[k] = c.read(ctx, b.rows)
		if b.last {
			c.close()
		}
		if c.keptSlot != noSlot {
			b.slots[c.keptSlot] = values
			values.values = slices.Clone(values.values)
		}
		if c.slot != noSlot {
			b.slots[c.slot] = values
		}
	})
	return b, cmp.Or(failures...)
}

// read returns the column's next rows.
func (c *parquetColumn) read(ctx context.Context, rows int) (out cells, err error) {
	defer recovered("Parquet", &err)
	out = cells{values: make([]float64, 0, min(rows, 1<<24)), timed: c.timed}
	buffer := make([]parquet.Value, min(rows, 256))
	for len(out.values) < rows && ctx.Err() == nil {
		if c.rest == nil {
			if c.page, err = c.pages.ReadPage(); err != nil {
				return out, damaged("Parquet", err)
			}
			c.rest, c.doubles = c.page.Values(), 0
		}
		var n int
		if most := rows - len(out.values); c.page.Type().Kind() == parquet.Double && c.page.NumNulls() == 0 {
			n, err = c.addDoubles(&out, most)
		} else {
			n, err = c.addValues(&out, buffer[:min(len(buffer), most)])
		}
		if errors.Is(err, io.EOF) {
			parquet.Release(c.page)
			c.page, c.rest = nil, nil
		} else if err != nil || n == 0 {
			return out, damaged("Parquet", cmp.Or(err, io.ErrNoProgress))
		}
	}
	return out, ctx.Err()
}

// addValues reads as many of the page's values as the buffer holds.
func (c *parquetColumn) addValues(out *cells, buffer []parquet.Value) (int, error) {
	n, err := c.rest.ReadValues(buffer)
	for _, v := range buffer[:n] {
		if v.IsNull() {
			out.addText("")
		} else {
			c.add(out, v)
		}
	}
	return n, err
}

// addDoubles reads straight from a page of doubles with none missing.
func (c *parquetColumn) addDoubles(out *cells, most int) (int, error) {
	data, first, left := c.page.Data(), len(out.values), int(c.page.NumValues())-c.doubles
	n := min(most, left)
	if dictionary := c.page.Dictionary(); dictionary != nil {
		entries := dictionary.Page().Data()
		distinct := entries.Double()
		for _, index := range data.Int32()[c.doubles:][:n] {
			out.values = append(out.values, distinct[index])
		}
	} else {
		out.values = append(out.values, data.Double()[c.doubles:][:n]...)
	}
	if added := out.values[first:]; math.IsNaN(0 * simd.Sum(added)) { // some are not finite
		out.values = out.values[:first]
		for _, v := range added {
			out.addValue(v)
		}
	}
	if c.doubles += n; n == left {
		return n, io.EOF
	}
	return n, nil
}

// parquetAdder returns the function that adds a stored value to cells, and whether the values are days.
func parquetAdder(stored parquet.Type, asText bool) (add func(*cells, parquet.Value), timed bool) {
	perDay := func(unit format.TimeUnit) func(*cells, parquet.Value) {
		perSecond := int64(time.Second / unit.Value.Duration())
		return func(c *cells, v parquet.Value) {
			ticks := parquetInteger(v)
			c.addValue((float64(ticks/perSecond) + float64(ticks%perSecond)/float64(perSecond)) / secondsPerDay)
		}
	}
	unsigned := false
	if logical := stored.LogicalType(); logical != nil {
		switch t := logical.Value.(type) {
		case *format.DateType:
			return func(c *cells, v parquet.Value) { c.addValue(float64(v.Int32())) }, true
		case *format.TimestampType:
			return perDay(t.Unit), true
		case *format.TimeType:
			return perDay(t.Unit), true
		case *format.DecimalType:
			return func(c *cells, v parquet.Value) { c.addValue(parquetDecimal(v, int(t.Scale))) }, false
		case *format.Float16Type:
			return func(c *cells, v parquet.Value) { c.addValue(float16(binary.LittleEndian.Uint16(v.ByteArray()))) }, false
		case *format.UUIDType:
			return func(c *cells, v parquet.Value) { c.addText("{" + hex.EncodeToString(v.ByteArray()) + "}") }, false
		case *format.IntType:
			unsigned = !t.IsSigned
		}
	}
	return physicalAdder(stored.Kind(), unsigned, asText), stored.Kind() == parquet.Int96
}

func physicalAdder(kind parquet.Kind, unsigned, asText bool) func(*cells, parquet.Value) {
	switch {
	case kind == parquet.Boolean:
		return func(c *cells, v parquet.Value) { c.addText(strconv.FormatBool(v.Boolean())) }
	case kind == parquet.Float:
		return func(c *cells, v parquet.Value) { c.addValue(float64(v.Float())) }
	case kind == parquet.Double:
		return func(c *cells, v parquet.Value) { c.addValue(v.Double()) }
	case kind == parquet.Int96: // nanoseconds within a Julian day
		return func(c *cells, v parquet.Value) {
			stamp := v.Int96()
			c.addValue(((float64(stamp[2])-julianDayOf1970)*secondsPerDay + float64(stamp.Int64())/1e9) / secondsPerDay)
		}
	case kind == parquet.ByteArray || kind == parquet.FixedLenByteArray:
		return func(c *cells, v parquet.Value) { c.values = append(c.values, wordCell(c.codeOfBytes(v.ByteArray()))) }
	case unsigned && kind == parquet.Int32:
		return func(c *cells, v parquet.Value) { c.addValue(float64(v.Uint32())) }
	case unsigned && asText: // identifiers may have more digits than a float holds
		return func(c *cells, v parquet.Value) { c.addText(strconv.FormatUint(v.Uint64(), 10)) }
	case unsigned:
		return func(c *cells, v parquet.Value) { c.addValue(float64(v.Uint64())) }
	case asText:
		return func(c *cells, v parquet.Value) { c.addText(strconv.FormatInt(parquetInteger(v), 10)) }
	}
	return func(c *cells, v parquet.Value) { c.addValue(float64(parquetInteger(v))) }
}

func parquetInteger(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// parquetDecimal returns an integer, which may be big-endian bytes in two's complement, times 10^-scale.
func parquetDecimal(v parquet.Value, scale int) float64 {
	var whole big.Int
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		whole.SetInt64(parquetInteger(v))
	} else if raw := v.ByteArray(); whole.SetBytes(raw).Bit(max(8*len(raw)-1, 0)) == 1 {
		whole.Sub(&whole, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	scaled, _ := strconv.ParseFloat(whole.String()+"e"+strconv.Itoa(-scale), 64) // out of range is infinite, and refused later
	return scaled
}

func float16(raw uint16) float64 {
	exponent, fraction := int(raw>>10&0x1f), float64(raw&0x3ff)
	var size float64
	switch {
	case exponent == 0:
		size = math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		size = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		size = math.Inf(1)
	default:
		return math.NaN()
	}
	return math.Copysign(size, float64(int16(raw)))
}
