package read

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/vgauss/vgauss/table"
)

// wordTag marks the NaNs whose low 48 bits are the code of a word. Any other NaN is an empty cell.
const wordTag = 0x7ff9

func wordCell(code uint64) float64 { return math.Float64frombits(wordTag<<48 | code) }

func wordOf(cell float64) (code uint64, ok bool) {
	raw := math.Float64bits(cell)
	return raw & (1<<48 - 1), raw>>48 == wordTag
}

// A dictionary numbers distinct words in the order in which they come.
type dictionary struct {
	codes map[string]uint64
	words []string
	loose bool // all but the first looseWords get a new number each time that they come
}

// looseWords is enough for a column of labels. Others that are only copied out, such as identifiers
// and numbers, would spend most of their time in growing the map.
const looseWords = 256

func (d *dictionary) code(word string) uint64 {
	code, seen := d.codes[word]
	if !seen {
		if d.codes == nil {
			d.codes = map[string]uint64{}
		}
		code = uint64(len(d.words))
		if d.words = append(d.words, word); !d.loose || code < looseWords {
			d.codes[word] = code
		}
	}
	return code
}

// codeOfBytes allocates only for a new word.
func (d *dictionary) codeOfBytes(word []byte) uint64 {
	if code, seen := d.codes[string(word)]; seen {
		return code
	}
	return d.code(string(word))
}

// cells are one column of a batch: plain values, words and empty cells.
type cells struct {
	values []float64
	dictionary
	plainKind table.Kind // of the plain values
	order     []string   // of the words as levels, if they have one
}

func (c *cells) timed() bool { return c.plainKind == table.Time }

func (c *cells) addText(text string) {
	if text == "" {
		c.values = append(c.values, math.NaN())
		return
	}
	c.values = append(c.values, wordCell(c.code(text)))
}

// addValue adds a number that the file stores as one.
func (c *cells) addValue(v float64) {
	switch {
	case math.IsNaN(v):
		c.addText("")
	case math.IsInf(v, 0):
		c.addText(c.spell(v))
	default:
		c.values = append(c.values, v)
	}
}

// spell returns the text of a plain value.
func (c *cells) spell(v float64) string {
	if c.timed() {
		return table.FormatTime(v)
	}
	if whole := int64(v); float64(whole) == v && !isRounded(v) {
		return strconv.FormatInt(whole, 10)
	}
	if size := math.Abs(v); size != 0 && size < 1e-6 || size >= 1e21 {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// tidy strips what a person cannot see at the ends of text, and composes its accents.
func tidy(text string) string {
	if !strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return text
	}
	return norm.NFC.String(strings.TrimFunc(text, func(c rune) bool {
		return unicode.IsSpace(c) || c == 0 || c == '\ufeff' || c == '\u200b'
	}))
}
