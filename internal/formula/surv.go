package formula

import (
	"cmp"
	"math"
	"slices"

	"github.com/vgauss/vgauss/internal/formula/internal/syntax"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/internal/spec"
)

// The kinds of censoring, as R's Surv names them.
const (
	Right    = "right"     // a target that is not seen is above its value; the row may have entered late
	Left     = "left"      // it is below
	Interval = "interval2" // it lies between two values, either of which may be missing
)

// surv is the rest of a target Surv(…).
type surv struct {
	Kind  string      `json:"kind"`
	Other *expression `json:"other,omitempty"` // the start, or the upper end of an interval
	Event *expression `json:"event,omitempty"`
	Seen  float64     `json:"seen,omitempty"` // the event's code, one above that of a censored row; 0 until it is known
}

// addSurv plans a call of Surv, and returns the expression of its time.
func (p *planner) addSurv(call *syntax.Expr) *syntax.Expr {
	s := &surv{Kind: survKind(call)}
	var args []*syntax.Expr
	order := []string{"time", "time2", "event"}
	for _, arg := range call.Args {
		switch kinds := []string{Right, Left, Interval, "counting"}; {
		case arg.Keyword != "type" && arg.Keyword != "" && !slices.Contains(order, arg.Keyword):
			p.fail(spec.Unknown("argument of Surv", arg.Keyword, append(order, "type")))
		case arg.Keyword != "type":
			args = append(args, arg)
		case !slices.Contains(kinds, arg.Text):
			p.fail(spec.Unknown("type of Surv", arg.Text, kinds))
		}
	}
	slices.SortStableFunc(args, func(a, b *syntax.Expr) int {
		place := func(e *syntax.Expr) int { return slices.Index(order, cmp.Or(e.Keyword, "time2")) }
		return place(a) - place(b)
	})
	switch {
	case p.design.Trials != nil:
		p.fail(formulaError("Surv() takes no trials"))
	case len(args) == 2 && s.Kind == Interval:
		s.Other = new(p.compile(args[1]))
	case len(args) == 2:
		s.Event = new(p.compile(args[1]))
	case len(args) == 3 && s.Kind == Right:
		s.Other, s.Event, args = new(p.compile(args[0])), new(p.compile(args[2])), args[1:]
	case len(args) != 1 || s.Kind == Interval:
		p.fail(formulaError(`Surv takes (time, event), (start, stop, event), (y, seen, type = "left") or (low, high, type = "interval2")`))
	}
	if p.Surv = s; len(args) == 0 {
		return call
	}
	return args[0]
}

// expressions lists those beside the target's.
func (s *surv) expressions() []*expression {
	if s == nil {
		return nil
	}
	return []*expression{s.Other, s.Event}
}

// isOpen reports whether an input is only an end of an interval, so that it may be missing.
func (d *design) isOpen(input int) bool {
	reads := func(e *expression) bool {
		return slices.ContainsFunc(e.Steps, func(s step) bool { return s.readsInput() && s.Input == input })
	}
	return d.Surv != nil && d.Surv.Kind == Interval && input >= d.Predictors && (reads(&d.Target.expression) || reads(d.Surv.Other))
}

func (s *surv) valid(role func(*expression) bool) bool {
	return s == nil || role(s.Other) && role(s.Event) &&
		(s.Kind == Right || s.Kind == Left && s.Other == nil || s.Kind == Interval && s.Other != nil)
}

// censored fills the frame's part of the targets, their limits and their entries.
func (s *screener) censored(out *screened) {
	v, y, limit := s.Surv, out.y[s.start:][:s.n], out.limit[s.start:][:s.n]
	name := s.Inputs[s.Target.column()].Name
	if v.Kind == Interval {
		copy(y, s.evaluate(&s.Target.expression))
		for i, high := range s.evaluate(v.Other) {
			switch limit[i] = high; {
			case y[i] > high:
				s.fail(i, name, "the interval from %v to %v ends before it starts", y[i], high)
			case !isFinite(y[i]) && !isFinite(high):
				s.drop(i, Missing, name, "")
			case !isFinite(y[i]):
				y[i], limit[i] = high, math.Inf(-1)
			case !isFinite(high):
				limit[i] = math.Inf(1)
			}
		}
		return
	}
	copy(y, s.finite(&s.Target.expression))
	if copy(limit, y); v.Event != nil {
		for i, code := range s.finite(v.Event) {
			switch {
			case s.dropped[i] || v.Seen == 0 || code == v.Seen:
			case code != v.Seen-1:
				s.fail(i, v.Event.Label, "%v is no event code: those are %v for censored and %v for seen", code, v.Seen-1, v.Seen)
			case v.Kind == Left:
				limit[i] = math.Inf(-1)
			default:
				limit[i] = math.Inf(1)
			}
		}
	}
	if v.Other != nil {
		for i, start := range s.finite(v.Other) {
			if out.entry[s.start+i] = start; !s.dropped[i] && start >= y[i] {
				s.fail(i, name, "it stops at %v, which is not after its start at %v", y[i], start)
			}
		}
	}
}

// countEvents tallies the codes of the event, until there are too many.
func (s *screened) countEvents() []level {
	if s.Surv == nil || s.Surv.Event == nil {
		return nil
	}
	return s.count(&variable{expression: *s.Surv.Event}, 8)
}

// codeEvents settles which code is an event: 1 of 0 and 1, or 2 of 1 and 2.
func (d *Draft) codeEvents(r *Recipe) error {
	if d.Surv == nil || d.Surv.Event == nil {
		return nil
	}
	own, codes := *d.Surv, commonestFirst(d.first.Events)
	own.Seen, r.Design.Surv = 1, &own
	place := func(code float64) int {
		return slices.IndexFunc(codes, func(l level) bool { return l.Key.Value == code })
	}
	if two := place(2); two >= 0 && (place(0) < 0 || two < place(0)) {
		own.Seen = 2
	}
	for _, l := range codes {
		if code := l.Key.Value; code != own.Seen && code != own.Seen-1 {
			err := d.targetError(l.First, "%v is a third event code beside %v (censored) and %v (seen); name the event, as in Surv(time, %s == %v)",
				code, own.Seen-1, own.Seen, own.Event.Label, codes[0].Key.Value)
			err.Column = own.Event.Label
			return err
		}
	}
	return nil
}

// scaleBounds takes the limits and entries to the target's scaled units. A positive target that is known only to be
// between 0 and a limit is below that limit.
func (r *Recipe) scaleBounds(s *screened) {
	for _, bounds := range [][]float64{s.limit, s.entry} {
		simd.Affine(bounds, 1, bounds, -r.TargetCentre)
		simd.Scale(bounds, 1/r.TargetScale, bounds)
	}
	for i, limit := range s.limit {
		if r.Coding == Raw && s.y[i] == 0 && limit > 0 && isFinite(limit) {
			s.y[i], s.limit[i] = limit, math.Inf(-1)
		}
	}
}

// Censoring returns the kind of a Surv target, and otherwise "".
func (d *design) Censoring() string {
	if d.Surv == nil {
		return ""
	}
	return d.Surv.Kind
}

// survKind returns the kind of censoring that a call of Surv names.
func survKind(call *syntax.Expr) string {
	for _, arg := range call.Args {
		if arg.Keyword == "type" && arg.Text != "counting" {
			return arg.Text
		}
	}
	return Right
}
