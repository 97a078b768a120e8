package process

import "github.com/vgauss/vgauss/internal/kernel"

// The terms that a field's kernel may gain: a rough one of long range, and a linear trend.
const longRangeTerm, trendTerm = " + matern12", " + linear"

// isSpatial reports whether the inputs are two or three numbers.
func (o Options) isSpatial() bool {
	d := len(o.Units.Columns)
	return (d == 2 || d == 3) && len(o.Units.Numbers()) == d
}

// withLinearTrend adds the best kernel with a linear trend, unless that is a series, which has its own.
func (c *comparison) withLinearTrend(list []candidate) ([]candidate, error) {
	if best := list[0]; !best.isSeries {
		sloped, err := c.fit(best.rewritten(best.kernel.Text+trendTerm, c.domain), best)
		return append(list, sloped), err
	}
	return list, nil
}

// rewritten returns h with a kernel that begins as its own does. Further terms start small, and of long range.
func (h setting) rewritten(text string, domain kernel.Domain) setting {
	k, err := kernel.Parse(text, domain)
	if err != nil {
		return h
	}
	for i := range k.Parameters {
		switch p := &k.Parameters[i]; {
		case i < len(h.kernel.Parameters):
			old := h.kernel.Parameters[i]
			p.Value, p.Typical, p.Lower, p.Upper = old.Value, old.Typical, old.Lower, old.Upper
		case p.Role == kernel.Amplitude:
			p.Value = p.Typical - 0.5
		default:
			p.Value = p.Typical + 0.5
		}
	}
	return h.withKernel(k)
}
