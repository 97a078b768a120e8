package read

import (
	"cmp"
	"math/bits"
	"strconv"
	"strings"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// An order is a set of ways to read a date such as 03/04/05.
type order uint8

const (
	dmy order = 1 << iota
	mdy
	ymd
	anyOrder = dmy | mdy | ymd
)

var orderNames = [...]string{"dmy", "mdy", "ymd"}

// orderNamed returns 0 for an unknown name.
func orderNamed(name string) order {
	for k, known := range orderNames {
		if name == known {
			return 1 << k
		}
	}
	return 0
}

// first returns the index of the first order in the set.
func (o order) first() int { return bits.TrailingZeros8(uint8(o)) }

func (o order) isSingle() bool { return bits.OnesCount8(uint8(o)) == 1 }

// A date is a cell's days since 1970 under each order in which it is valid.
type date struct {
	days     [len(orderNames)]float64
	valid    order
	usual    order // the orders in which people write this form
	doubtful bool  // other things look like it: a season 2010-11, a ratio 1:20
}

// agrees reports whether the orders all give the same day.
func (d *date) agrees(orders order) bool {
	orders &= d.valid
	for k, days := range d.days {
		if orders&(1<<k) != 0 && days != d.days[orders.first()] {
			return false
		}
	}
	return true
}

// set records a reading under the orders, if the calendar has such a day.
func (d *date) set(orders order, year, month, day int, seconds float64) {
	midnight := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if month < 1 || month > 12 || midnight.Day() != day {
		return
	}
	d.valid |= orders
	for k := range d.days {
		if orders&(1<<k) != 0 {
			d.days[k] = (float64(midnight.Unix()) + seconds) / secondsPerDay
		}
	}
}

// readDate reads a date, a date with a time, or a time alone, which is a fraction of a day.
func readDate(cell string) (d date, ok bool) {
	if len(cell) > 48 {
		return d, false
	}
	d.usual = anyOrder
	seconds := 0.0
	if day, clock, _ := strings.Cut(cell, ":"); strings.Contains(clock, ":") && isCompactDate(day) {
		cell = day + " " + clock
	}
	if colon := strings.IndexByte(cell, ':'); colon >= 0 {
		day := strings.TrimRight(cell[:colon], "0123456789")
		if seconds, ok = readClock(cell[len(day):]); !ok {
			return d, false
		}
		if day == "" {
			d.doubtful = true
			d.set(anyOrder, 1970, 1, 1, seconds)
			return d, true
		}
		cell = strings.TrimRight(day, " T,")
	}
	if p, ok := splitDate(cell); ok && p.month > 0 {
		d.setNamed(&p, seconds)
	} else if ok {
		d.setNumeric(&p, seconds)
	}
	return d, d.valid != 0
}

// isCompactDate recognises 04MAR2021 and 04MAR21, which SAS joins to a time with a colon.
func isCompactDate(text string) bool {
	return (len(text) == 7 || len(text) == 9) && digitRun(text) == 2 && digitRun(text[5:]) == len(text)-5
}

// dateParts are the numbers in a date, and its month if that is given by name.
type dateParts struct {
	number, width [3]int
	count         int
	month         int
	separator     byte // between the numbers, or 0 if it varies
}

// year reads part k. Two digits are a year from 1969 to 2068.
func (p *dateParts) year(k int) int {
	if p.width[k] == 2 {
		return 1969 + (p.number[k]+31)%100
	}
	return p.number[k]
}

func splitDate(text string) (p dateParts, ok bool) {
	for text != "" {
		n := digitRun(text)
		switch {
		case n > 4 || n == 3 || n > 0 && p.count == len(p.number):
			return p, false
		case n > 0:
			p.number[p.count], _ = strconv.Atoi(text[:n])
			p.width[p.count] = n
			p.count++
		case strings.IndexByte("-/., ", text[0]) >= 0:
			if n = 1; p.count == 1 {
				p.separator = text[0]
			} else if p.count > 1 && p.separator != text[0] {
				p.separator = 0
			}
		default:
			if n = strings.IndexAny(text, "-/., 0123456789"); n < 0 {
				n = len(text)
			}
			if !p.takeWord(text[:n]) {
				return p, false
			}
		}
		text = text[n:]
	}
	return p, true
}

// takeWord accepts an English month, a leading weekday, or the ending of 1st.
func (p *dateParts) takeWord(word string) bool {
	abbreviates := func(name string) bool {
		return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
	}
	for month := time.January; month <= time.December; month++ {
		if p.month == 0 && abbreviates(month.String()) {
			p.month = int(month)
			return true
		}
	}
	for day := range time.Saturday + 1 {
		if p.count == 0 && abbreviates(day.String()) {
			return true
		}
	}
	return p.count == 1 && (word == "st" || word == "nd" || word == "rd" || word == "th")
}

func (d *date) setNamed(p *dateParts, seconds float64) {
	switch {
	case p.count == 1 && p.width[0] == 4:
		d.set(anyOrder, p.year(0), p.month, 1, seconds)
	case p.count == 2 && p.width[0] == 4:
		d.set(anyOrder, p.year(0), p.month, p.number[1], seconds)
	case p.count == 2 && p.width[1] > 1:
		d.set(anyOrder, p.year(1), p.month, p.number[0], seconds)
	}
}

func (d *date) setNumeric(p *dateParts, seconds float64) {
	a, b, c := p.number[0], p.number[1], p.number[2]
	dotted := p.separator == '.'
	switch {
	case !dotted && p.separator != '-' && p.separator != '/':
	case p.count == 2 && !dotted && p.width == [3]int{4, 2}:
		d.doubtful = true
		d.set(anyOrder, a, b, 1, seconds)
	case p.count == 2 && !dotted && p.width == [3]int{2, 4}:
		d.doubtful = true
		d.set(anyOrder, b, a, 1, seconds)
	case p.count == 3 && p.width[0] == 4:
		d.set(anyOrder, a, b, c, seconds)
	case p.count == 3 && (p.width[2] == 4 || p.width[2] == 2 && (!dotted || p.width == [3]int{2, 2, 2})):
		d.doubtful = p.width[2] == 2
		d.set(dmy, p.year(2), b, a, seconds)
		d.set(mdy, p.year(2), a, b, seconds)
		if p.width[0] == 2 {
			d.set(ymd, p.year(0), b, c, seconds)
		}
		if dotted {
			d.usual = dmy
		} else if p.separator == '/' {
			d.usual = dmy | mdy
		}
	}
}

// readClock reads h:mm[:ss[.fff]], then perhaps AM or PM, then perhaps a zone, as seconds after midnight UTC.
func readClock(text string) (seconds float64, ok bool) {
	n := digitRun(text)
	hours, err := strconv.Atoi(text[:n])
	minutes, text, ok := cutSixtieths(text[n:])
	if err != nil || !ok {
		return 0, false
	}
	whole, text, _ := cutSixtieths(text)
	fraction := 0.0
	if text != "" && (text[0] == '.' || text[0] == ',') {
		n = 1 + digitRun(text[1:])
		fraction, _ = plainNumber(text[:n], text[0])
		text = text[n:]
	}
	text = strings.TrimLeft(text, " \u202f")
	if len(text) >= 2 && hours <= 12 && (strings.EqualFold(text[:2], "am") || strings.EqualFold(text[:2], "pm")) {
		if hours %= 12; text[0]|0x20 == 'p' {
			hours += 12
		}
		text = strings.TrimLeft(text[2:], " ")
	}
	east, ok := readZone(text)
	return float64(hours)*3600 + float64(minutes*60+whole-east) + fraction, ok
}

// cutSixtieths takes a colon and two digits from the start of text.
func cutSixtieths(text string) (n int, rest string, ok bool) {
	if text == "" || text[0] != ':' || digitRun(text[1:]) != 2 || text[1] > '5' {
		return 0, text, false
	}
	return int(text[1]-'0')*10 + int(text[2]-'0'), text[3:], true
}

// readZone returns the seconds by which a zone is ahead of UTC.
func readZone(text string) (east int, ok bool) {
	text = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(text, " UTC"), "UTC"), "GMT")
	if text == "" || text == "Z" {
		return 0, true
	}
	if text[0] != '+' && text[0] != '-' || digitRun(text[1:]) < 2 {
		return 0, false
	}
	hours, _ := strconv.Atoi(text[1:3])
	minutes, rest, ok := cutSixtieths(":" + cmp.Or(strings.TrimPrefix(text[3:], ":"), "00"))
	if east = hours*3600 + minutes*60; text[0] == '-' {
		east = -east
	}
	return east, ok && rest == ""
}
