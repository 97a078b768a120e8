package smooth

import (
	"cmp"
	"fmt"
	"math"

	"github.com/vgauss/vgauss/internal/hyper"
	"github.com/vgauss/vgauss/internal/rows"
)

// markov is the basis of a series in continuous time whose future depends only on its present: a node at each time
// that has rows.
type markov struct{ timeline }

func (m *markov) Extend(points []Point) error {
	for _, p := range points {
		if last, t := int32(len(m.Times)-1), m.time(p.X[0]); last == none || m.compare(last, p.Level, t) != 0 {
			m.add(p.Level, t)
		}
	}
	return nil
}

func (m *markov) Size() (columns, entries int) { return len(m.Times), 1 }

func (m *markov) Reaches(dst []bool, at Points, _ *rows.Scratch) {
	for i, x := range at.X[0] {
		_, node := m.around(at.level(i), m.time(x))
		dst[i] = node != none && m.Times[node] == m.time(x)
	}
}

func (m *markov) Fill(index []int32, values []float64, at Points, _ *rows.Scratch) {
	for i, x := range at.X[0] {
		_, node := m.around(at.level(i), m.time(x))
		index[i], values[i] = max(node, 0), 1
	}
}

// dynamics describes such a series at one θ.
type dynamics struct {
	start float64                             // the variance of its first value
	move  func(s, t float64) (a, v float64)   // w(t) = a·w(s) + N(0, v), forwards or backwards
	fresh func(s, t float64) (covary float64) // of a series that has no nodes
}

type markovPrior struct {
	*chain
	basis    *markov
	dynamics func(theta []float64) dynamics
}

func (m *markov) prior(parameters []hyper.Parameter, readouts []hyper.Readout, at func(theta []float64) dynamics) Prior {
	c := m.chain(1)
	c.parameters, c.readouts = parameters, readouts
	c.law = func(theta []float64) func(int32) link {
		d := at(theta)
		return func(node int32) link {
			if c.parent[node] == none {
				return link{v: d.start}
			}
			a, v := d.move(m.Times[c.parent[node]], m.Times[node])
			return link{a: a, v: v}
		}
	}
	return markovPrior{c, m, at}
}

// Given moves on from the nearest node on one side, and then conditions on that on the other side, if there is one.
func (p markovPrior) Given(theta []float64) Conditional {
	return func(at Points) (*rows.Sparse, func(i, j int) float64) {
		type place struct {
			from, to        int32
			t, v, gain, far float64 // v is its variance given from, far its covariance with to, and gain that over to's variance
		}
		m, d, w, places := p.basis, p.dynamics(theta), newWeights(), make([]place, at.Len)
		for i := range places {
			s := &places[i]
			s.t = m.time(at.X[0][i])
			if s.from, s.to = m.around(at.level(i), s.t); s.from == none {
				s.from, s.to = s.to, none
			}
			var a, onward float64
			if s.from != none {
				a, s.v = d.move(m.Times[s.from], s.t)
			}
			if s.to != none {
				var rest float64
				onward, rest = d.move(s.t, m.Times[s.to])
				s.far = s.v * onward
				s.gain = s.far / (s.far*onward + rest)
			}
			w.add(s.from, a*(1-s.gain*onward))
			w.add(s.to, s.gain)
			w.endRow()
		}
		return &w.Sparse, func(i, j int) float64 {
			near, far := places[i], places[j]
			switch {
			case near.from == none:
				return d.fresh(near.t, far.t)
			case near.from != far.from || (near.t < m.Times[near.from]) != (far.t < m.Times[far.from]):
				return 0
			case math.Abs(far.t-m.Times[far.from]) < math.Abs(near.t-m.Times[near.from]):
				near, far = far, near
			}
			a, _ := d.move(near.t, far.t)
			return near.v*a - near.gain*far.far
		}
	}
}

// autoregression is ar1(t): stationary, with the deviation σ and the correlation ρ between times one step apart. Only
// on regular times can ρ be negative.
type autoregression struct{ markov }

func (a *autoregression) Learn(d *Data) error {
	for _, p := range d.Distinct(math.MaxInt32, 0) {
		switch {
		case p.Rows > 1 && d.Levels == nil:
			return fmt.Errorf("the time %s is in %d rows, and a series has one for each: name the series with by =, or use rw1", d.Show(0, p.X[0]), p.Rows)
		case p.Rows > 1:
			return fmt.Errorf("the time %s is in %d rows of the series %.60q, which has one for each", d.Show(0, p.X[0]), p.Rows, d.Levels[p.Level])
		}
	}
	points, err := a.measure(d)
	return cmp.Or(err, a.Extend(points))
}

func (*autoregression) Traits() Traits { return Traits{} }

// Prior makes ρ uniform.
func (a *autoregression) Prior(s Setting) Prior {
	correlation := hyper.Readout{Name: "correlation", Transform: hyper.Tanh, First: 1, Unit: 1}
	if !a.Regular {
		correlation.Centre, correlation.Unit = 0.5, 0.5
	}
	uniform := func(x float64) (logDensity, slope float64) { return -2 * math.Log(math.Cosh(x)), -2 * math.Tanh(x) }
	parameters := []hyper.Parameter{s.Deviation, {Value: 0.7, Lower: -6, Upper: 6, Prior: uniform, Information: s.Deviation.Information}}
	return a.prior(parameters, []hyper.Readout{s.scaleReadout("scale", 0), correlation}, func(theta []float64) dynamics {
		variance, rho := math.Exp(2*theta[0]), correlation.Value(theta)
		move := func(s, t float64) (a, v float64) {
			if a = math.Abs(rho); math.Abs(t-s) != 1 {
				a = math.Pow(a, math.Abs(t-s))
			}
			if rho < 0 && (int64(math.Round(t))-int64(math.Round(s)))%2 != 0 {
				a = -a
			}
			return a, variance * (1 - a) * (1 + a)
		}
		return dynamics{start: variance, move: move, fresh: func(s, t float64) float64 {
			a, _ := move(s, t)
			return a * variance
		}}
	})
}

// walk is rw1(t): each step adds N(0, σ²).
type walk struct{ markov }

func (w *walk) Learn(d *Data) error {
	points, err := w.measure(d)
	return cmp.Or(err, w.Extend(points))
}

func (w *walk) Traits() Traits { return Traits{Centred: !w.Several} }

// Prior has as θ₀ the logarithm of the walk's typical distance from its mean, which is σ·√(span/6).
func (w *walk) Prior(s Setting) Prior {
	perStep := math.Sqrt(6 / w.Span)
	parameters, readouts, start := w.wander(s, s.Deviation, perStep)
	return w.prior(parameters, readouts, func(theta []float64) dynamics {
		variance, first := math.Exp(2*theta[0])*perStep*perStep, start(theta)
		return dynamics{
			start: first,
			move:  func(s, t float64) (a, v float64) { return 1, variance * math.Abs(t-s) },
			fresh: func(s, t float64) float64 { return first + variance*(math.Abs(s)+math.Abs(t)-math.Abs(t-s))/2 },
		}
	})
}

// wander returns the parameters of a walk whose steps have the deviation perStep·exp θ₀, and the variance of its first
// value. Several series start as the levels of a group effect do, with a deviation that is learned.
func (l *timeline) wander(s Setting, spread hyper.Parameter, perStep float64) ([]hyper.Parameter, []hyper.Readout, func([]float64) float64) {
	step := s.scaleReadout("scale", 0)
	if step.Unit *= perStep; !l.Several {
		return []hyper.Parameter{spread}, []hyper.Readout{step}, func([]float64) float64 { return s.Level * s.Level }
	}
	return []hyper.Parameter{spread, s.Deviation}, []hyper.Readout{step, s.scaleReadout("start.scale", 1)},
		func(theta []float64) float64 { return math.Exp(2 * theta[1]) }
}
