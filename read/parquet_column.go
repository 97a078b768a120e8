package read

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/table"
)

// A parquetColumn reads one column's values in one part, page after page.
type parquetColumn struct {
	add       func(*cells, parquet.Value)
	plainKind table.Kind
	ordered   bool // its dictionary lists the levels in order

	pages    parquet.Pages // nil if the part's path gives the column
	constant string        // which is then its value

	page       parquet.Page
	rest       parquet.ValueReader // of the page
	doubles    int                 // of the page, already read
	dictionary parquet.Dictionary  // whose order the cells have
}

// close gives the column's buffers back for the next column to use.
func (c *parquetColumn) close() {
	if c.pages != nil {
		parquet.Release(c.page)
		_ = c.pages.Close() // they were only read
		c.pages, c.page, c.rest = nil, nil, nil
	}
}

// read appends the column's next rows to out.
func (c *parquetColumn) read(ctx context.Context, out *cells, rows int) (err error) {
	defer recovered("Parquet", &err)
	out.plainKind = c.plainKind
	if out.values == nil {
		out.values = make([]float64, 0, min(rows, 1<<24))
	}
	if c.pages == nil {
		for range rows {
			out.addText(c.constant)
		}
		return nil
	}
	buffer := make([]parquet.Value, min(rows, 256))
	for end := len(out.values) + rows; len(out.values) < end && ctx.Err() == nil; {
		if c.rest == nil {
			if c.page, err = c.pages.ReadPage(); err != nil {
				return damaged("Parquet", err)
			}
			c.rest, c.doubles = c.page.Values(), 0
		}
		if c.ordered && (out.order == nil || c.page.Dictionary() != c.dictionary) {
			c.addOrder(out)
		}
		var n int
		if most := end - len(out.values); c.page.Type().Kind() == parquet.Double && c.page.NumNulls() == 0 {
			n, err = c.addDoubles(out, most)
		} else {
			n, err = c.addValues(out, buffer[:min(len(buffer), most)])
		}
		if errors.Is(err, io.EOF) {
			parquet.Release(c.page)
			c.page, c.rest = nil, nil
		} else if err != nil || n == 0 {
			return damaged("Parquet", cmp.Or(err, io.ErrNoProgress))
		}
	}
	return ctx.Err()
}

// addOrder adds the levels in the page's dictionary to the order of out.
func (c *parquetColumn) addOrder(out *cells) {
	if c.dictionary = c.page.Dictionary(); c.dictionary == nil {
		return
	}
	var levels cells
	for k := range c.dictionary.Len() {
		c.add(&levels, c.dictionary.Index(int32(k)))
	}
	for _, v := range levels.values {
		if code, ok := wordOf(v); ok {
			out.order = append(out.order, levels.words[code])
		} else if isPlain(v) {
			out.order = append(out.order, levels.spell(v))
		}
	}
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
		out.values = slices.Grow(out.values, n)[:first+n]
		added := out.values[first:]
		for i, index := range data.Int32()[c.doubles:][:n] {
			added[i] = distinct[index]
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
