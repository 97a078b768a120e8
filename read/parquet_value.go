package read

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/vgauss/vgauss/table"
)

const julianDayOf1970 = 2440588

// parquetAdder returns the function that adds a stored value to cells, and the kind of the plain values that it adds.
func parquetAdder(stored parquet.Type, arrow arrowType, asText bool) (add func(*cells, parquet.Value), kind table.Kind) {
	perDay := func(tick time.Duration) func(*cells, parquet.Value) {
		perSecond := int64(time.Second / tick)
		return func(c *cells, v parquet.Value) {
			ticks := parquetInteger(v)
			c.addValue((float64(ticks/perSecond) + float64(ticks%perSecond)/float64(perSecond)) / secondsPerDay)
		}
	}
	if arrow.tick != 0 && stored.Kind() == parquet.Int64 {
		return perDay(arrow.tick), table.Duration
	}
	unsigned := false
	if logical := stored.LogicalType(); logical != nil {
		switch t := logical.Value.(type) {
		case *format.DateType:
			return func(c *cells, v parquet.Value) { c.addValue(float64(v.Int32())) }, table.Time
		case *format.TimestampType:
			return perDay(t.Unit.Value.Duration()), table.Time
		case *format.TimeType:
			return perDay(t.Unit.Value.Duration()), table.Time
		case *format.DecimalType:
			if asText && t.Scale == 0 { // as databases keep identifiers
				return func(c *cells, v parquet.Value) { c.addText(unscaledDecimal(v)) }, table.Number
			}
			return func(c *cells, v parquet.Value) { c.addValue(parquetDecimal(v, int(t.Scale))) }, table.Number
		case *format.Float16Type:
			return func(c *cells, v parquet.Value) { c.addValue(float16(binary.LittleEndian.Uint16(v.ByteArray()))) }, table.Number
		case *format.UUIDType:
			return func(c *cells, v parquet.Value) { c.addText("{" + hex.EncodeToString(v.ByteArray()) + "}") }, table.Number
		case *format.IntType:
			unsigned = !t.IsSigned
		}
	}
	if stored.Kind() == parquet.Int96 {
		kind = table.Time
	}
	return physicalAdder(stored.Kind(), unsigned, asText), kind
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
	case unsigned && asText:
		return func(c *cells, v parquet.Value) { addExactly(c, v.Uint64()) }
	case unsigned:
		return func(c *cells, v parquet.Value) { c.addValue(float64(v.Uint64())) }
	case asText:
		return func(c *cells, v parquet.Value) { addExactly(c, parquetInteger(v)) }
	}
	return func(c *cells, v parquet.Value) { c.addValue(float64(parquetInteger(v))) }
}

// addExactly adds an identifier, as a word if it has more digits than a float holds.
func addExactly[Whole int64 | uint64](c *cells, id Whole) {
	if isRounded(float64(id)) {
		c.addText(fmt.Sprint(id))
	} else {
		c.addValue(float64(id))
	}
}

func parquetInteger(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// unscaledDecimal spells an integer, which may be big-endian bytes in two's complement.
func unscaledDecimal(v parquet.Value) string {
	var whole big.Int
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		whole.SetInt64(parquetInteger(v))
	} else if raw := v.ByteArray(); whole.SetBytes(raw).Bit(max(8*len(raw)-1, 0)) == 1 {
		whole.Sub(&whole, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return whole.String()
}

func parquetDecimal(v parquet.Value, scale int) float64 {
	scaled, _ := strconv.ParseFloat(unscaledDecimal(v)+"e"+strconv.Itoa(-scale), 64) // out of range is infinite, and refused later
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
