package read

import (
	"cmp"

	"github.com/vgauss/vgauss/table"
)

// possibleOrders returns the orders that fit the column's dates, and those of them in which people
// write such dates. A date that contradicts the earlier ones is passed over, to be reported later.
func (c *column) possibleOrders() (valid, likely order) {
	valid, usual := anyOrder, anyOrder
	for k := range c.readings {
		if w := &c.readings[k]; w.class == dateClass && w.count > 0 {
			valid, usual = cmp.Or(valid&w.date.valid, valid), usual&w.date.usual
		}
	}
	return valid, cmp.Or(valid&usual, valid)
}

// learnDateOrder lets a column whose order is evident settle it for the file's ambiguous ones.
func (r *reader) learnDateOrder(c *column) {
	if _, likely := c.possibleOrders(); r.settled.DateOrder == "" && likely.isSingle() {
		r.settled.DateOrder = orderNames[likely.first()]
	}
}

// dateSettler returns the function that gives the column's words their days. The order is the one
// given, or else that of the column's own dates, of the file's other dates, or of the model's.
func (r *reader) dateSettler(c *column) func(*reading) (cause string) {
	valid, orders := c.possibleOrders()
	inherited := false
	switch file, model := orderNamed(r.settled.DateOrder), orderNamed(r.options.Defaults.DateOrder); {
	case r.options.DateOrder != "":
		orders = file
	case c.dayOrder != 0:
		orders = c.dayOrder
	case valid.isSingle():
	case orders&file != 0 && (!orders.isSingle() || valid&model == 0):
		orders = file
	case valid&model != 0:
		orders, inherited = model, true
	}
	return func(w *reading) string {
		switch {
		case w.class != dateClass:
			return r.notA(table.Time, w.text)
		case w.date.valid == anyOrder && w.date.agrees(anyOrder):
		case w.date.valid&orders == 0:
			return quote(w.text) + " is not a date in the order " + orderNames[orders.first()] +
				": write all dates one way, or give --date-order"
		case !w.date.agrees(orders):
			return quote(w.text) + " could be more than one date: give --date-order dmy, mdy or ymd"
		case orders.isSingle() && c.dayOrder == 0 && (w.date.valid.isSingle() || !w.date.agrees(anyOrder)):
			if c.dayOrder = orders; inherited {
				r.noteColumn(quote(c.name), "dates are read in the order %s, as the model's were", orderNames[orders.first()])
			}
		}
		w.value = w.date.days[(w.date.valid & orders).first()]
		return ""
	}
}
