package read

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vgauss/vgauss/table"
)

// The decimal marks, as Options and table.Conventions name them.
const (
	point = "point"
	comma = "comma"
)

func markOf(decimal string) byte {
	if decimal == comma {
		return ','
	}
	return '.'
}

func otherMark(mark byte) byte { return '.' + ',' - mark }

// isAbsent reports whether a cell has no value among numbers, although among text it is a label.
func isAbsent(cell string) bool {
	if letter, stopped := strings.CutPrefix(cell, "."); stopped { // as Stata and SAS write it: . or .a to .z
		return letter == "" || len(letter) == 1 && (letter == "_" || unicode.IsLetter(rune(letter[0])))
	}
	return len(cell) <= 4 && digitRun(cell) == 0 && slices.ContainsFunc([]string{"na", "nan", "-nan", "nat", "n/a", "#n/a", "<na>", "null", `\n`},
		func(word string) bool { return strings.EqualFold(cell, word) })
}

// readNumber reads a number as people write it: with thousands marks, a currency sign or a unit,
// and the minus before it, after it, or as brackets. A percentage is divided by 100.
func readNumber(cell string, mark byte) (v float64, unit string, ok bool) {
	if !strings.ContainsFunc(cell, unicode.IsDigit) {
		return 0, "", false
	}
	if v, ok = readDuration(cell); ok {
		return v, days, true
	}
	sign, unit, text := cutPrefixes(strings.Map(narrow, cell))
	digits, text := cutDigits(text, mark)
	if text == "-" && sign == "" {
		sign, text = "-", ""
	}
	if text != "" {
		if unit != "" || !isUnit(text) && !isSpacedUnit(text) {
			return 0, "", false
		}
		unit = strings.TrimLeft(text, " ")
	}
	if unit == "%" && !strings.ContainsAny(digits, "eE") {
		digits += "e-2"
	} else if unit == "%" {
		return 0, "", false
	}
	v, err := strconv.ParseFloat(sign+digits, 64)
	return v, unit, err == nil
}

// narrow maps typographic and full-width characters to those on a keyboard.
func narrow(c rune) rune {
	switch {
	case c == '−' || c == '–':
		return '-'
	case c == '’':
		return '\''
	case c >= '！' && c <= '～':
		return c - '！' + '!'
	case unicode.Is(unicode.Zs, c):
		return ' '
	}
	return c
}

// cutPrefixes takes a sign and a currency symbol, in either order, from the start of text.
func cutPrefixes(text string) (sign, currency, rest string) {
	for {
		c, size := utf8.DecodeRuneInString(text)
		switch {
		case sign == "" && (c == '-' || c == '+'):
			sign = text[:1]
		case sign == "" && c == '(' && strings.HasSuffix(text, ")"):
			sign, text = "-", text[:len(text)-1]
		case currency == "" && unicode.Is(unicode.Sc, c):
			currency = text[:size]
		case c != ' ':
			return sign, currency, text
		}
		text = text[size:]
	}
}

// cutDigits takes an unsigned number from the start of text, and returns it in Go's spelling.
func cutDigits(text string, mark byte) (digits, rest string) {
	n := digitRun(text)
	digits, rest = text[:n], text[n:]
	if n >= 1 && n <= 3 && text[0] != '0' && rest != "" && (rest[0] == otherMark(mark) || rest[0] == ' ' || rest[0] == '\'') {
		var groups string
		groups, rest = cutGroups(rest)
		digits += groups
	}
	if rest != "" && rest[0] == mark {
		if n = digitRun(rest[1:]); n > 0 || mark == '.' {
			digits, rest = digits+"."+rest[1:1+n], rest[1+n:]
		}
	}
	if len(rest) > 1 && rest[0]|0x20 == 'e' {
		signed := 1
		if rest[1] == '-' || rest[1] == '+' {
			signed++
		}
		if n = digitRun(rest[signed:]); n > 0 {
			digits, rest = digits+rest[:signed+n], rest[signed+n:]
		}
	}
	return digits, rest
}

// cutGroups takes groups of three digits, each after the mark that starts text. India's pairs, as in 12,34,567, count too.
func cutGroups(text string) (digits, rest string) {
	mark, rest, taken := text[0], text, ""
	for text != "" && text[0] == mark {
		n := digitRun(text[1:])
		if n != 3 && (n != 2 || mark != ',' || digits != "") {
			break
		}
		taken, text = taken+text[1:1+n], text[1+n:]
		if n == 3 {
			digits, rest = taken, text
		}
	}
	return digits, rest
}

func digitRun(text string) int {
	n := 0
	for n < len(text) && text[n]-'0' < 10 {
		n++
	}
	return n
}

func isCurrency(unit string) bool {
	c, size := utf8.DecodeRuneInString(unit)
	return size == len(unit) && unicode.Is(unicode.Sc, c)
}

// isUnit knows the units that may touch their number. Other letters there, as in 1A or 9th, make a label.
func isUnit(text string) bool {
	return isCurrency(text) || slices.Contains([]string{
		"%", "°", "°C", "°F", "kg", "g", "mg", "lb", "lbs", "km", "m", "cm", "mm", "ft", "ml", "h", "min", "ms",
	}, text)
}

func isSpacedUnit(text string) bool {
	unit, spaced := strings.CutPrefix(text, " ")
	return spaced && (isUnit(unit) || len(unit) <= 12 && strings.ContainsFunc(unit, unicode.IsLetter) && !strings.ContainsAny(unit, " 0123456789"))
}

// marks is the set of decimal marks under which a cell is a number.
type marks uint8

const (
	byPoint marks = 1 << iota
	byComma
	differing // it is a number under both, but not the same one
)

func marksOf(cell string) (m marks) {
	if _, ok := plainNumber(cell, '.'); ok { // a short cut for the commonest cells
		switch at := strings.IndexByte(cell, '.'); {
		case at < 0:
			return byPoint | byComma
		case digitRun(cell[at+1:]) != 3:
			return byPoint
		}
	}
	withPoint, _, ok := readNumber(cell, '.')
	if ok {
		m |= byPoint
	}
	withComma, _, ok := readNumber(cell, ',')
	if ok {
		m |= byComma
	}
	if m == byPoint|byComma && withPoint != withComma {
		m |= differing
	}
	return m
}

// evidence counts the cells that speak for each decimal mark.
type evidence struct {
	point, comma int
	likelyPoint  int // as 1.234 does
}

// addColumn weighs a column's cells, unless most of them are no numbers.
func (e *evidence) addColumn(cells []string) {
	var found evidence
	lead := 0
	for _, cell := range cells {
		m := marksOf(cell)
		switch {
		case m == byPoint:
			found.point++
		case m == byComma:
			found.comma++
		case m&differing != 0 && strings.Contains(cell, "."):
			found.likelyPoint++
		}
		if m != 0 {
			lead++
		} else if !table.IsMissing(cell) {
			lead--
		}
	}
	if lead >= 0 {
		e.point, e.comma, e.likelyPoint = e.point+found.point, e.comma+found.comma, e.likelyPoint+found.likelyPoint
	}
}

// settleDecimal takes the mark that more cells speak for, if any do.
func (r *reader) settleDecimal(e evidence) {
	switch {
	case r.settled.Decimal != "":
	case e.comma > e.point:
		r.settled.Decimal = comma
	case e.point > 0 || e.likelyPoint > 0 && !r.pointInDoubt:
		r.settled.Decimal = point
	}
}
