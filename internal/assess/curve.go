package assess

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/vgauss/vgauss/internal/dense"
	"github.com/vgauss/vgauss/internal/posterior"
	"github.com/vgauss/vgauss/internal/simd"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// Effect is the average prediction along one input. The root package's type of the same name describes the fields.
type Effect struct {
	Input         string
	Time          bool
	X             []float64
	Levels        []string
	OmittedLevels int
	Curves        []Curve
	Interacts     bool
	Misfit        bool
}

// Curve is one response of an effect.
type Curve struct {
	Centre, Lower, Upper []float64
	Rows                 [][]float64
	DataX, DataY         []float64
}

const (
	mostEffects = 12
	mostLevels  = 20
	evenPoints  = 80   // of a curve
	finePoints  = 2048 // of one that those do not resolve
)

// tracer draws curves for a sample of checked rows.
type tracer struct {
	*Model
	level   float64
	checked []Row
	inputs  *table.Table // of those rows
	fitted  []float64    // their responses

	// Curves are averaged over these rows, which are spread evenly over the order of the fitted values.
	background *table.Table
	bandPoints int
	bands      []band
}

// effects returns the curves of the most relevant inputs.
func (m *Model) effects(ctx context.Context, t *table.Table, inputs []*input, checked []Row, level float64) (effects []Effect, err error) {
	weight := make([]float64, len(checked))
	for i, c := range checked {
		weight[i] = c.Weight * c.Trials
	}
	if inputs, err = m.byRelevance(ctx, inputs, t, weight); err != nil || len(inputs) == 0 {
		return nil, err
	}
	tr := &tracer{Model: m, level: level, checked: checked, inputs: t}
	if tr.fitted, err = m.predict(ctx, t, true); err != nil {
		return nil, err
	}
	tr.chooseBackground(weight)
	for _, in := range inputs {
		e, err := tr.trace(ctx, in)
		if err != nil {
			return nil, err
		}
		if len(e.X) > 1 {
			effects = append(effects, e)
		}
		if len(effects) == mostEffects {
			break
		}
	}
	together := 1
	if _, ok := m.Posterior.Mode.(posterior.Sampler); ok { // one draw of the coefficients then serves all
		together = mostEffects
	}
	for bands := range slices.Chunk(tr.bands, together) {
		if err := tr.addBands(ctx, bands); err != nil {
			return nil, err
		}
	}
	return effects, nil
}

func (tr *tracer) chooseBackground(weight []float64) {
	const pool = 4096
	k, joint := tr.responses(), tr.jointRows()/2
	size := max(joint/16, 8)
	if len(tr.inputs.Columns) == 1 && tr.inputs.Sparse == nil {
		size = 1
	}
	drawn, chosen := resample(weight, pool), make([]int, size)
	slices.SortStableFunc(drawn, func(i, j int) int { return cmp.Compare(tr.fitted[i*k], tr.fitted[j*k]) })
	for i := range chosen {
		chosen[i] = drawn[(2*i+1)*len(drawn)/(2*size)]
	}
	tr.background, tr.bandPoints = tr.inputs.Select(chosen), min(max(joint/size, 8), 3*evenPoints)
}

// along returns each response of the rows of t at each x, as a matrix with a line for each x. It leaves out, and does
// not return, an x at which the formula is undefined.
func (tr *tracer) along(ctx context.Context, in *input, t *table.Table, x []float64) ([]float64, dense.Matrix, error) {
	var kept, all []float64
	n := t.Len()
	for part := range slices.Chunk(x, 64) {
		values := make([]float64, len(part)*n)
		for i := range values {
			values[i] = part[i/n]
		}
		responses, err := tr.predict(ctx, in.with(t.Select(slices.Repeat(sequence(n), len(part))), values), true)
		if err != nil {
			return nil, dense.Matrix{}, err
		}
		for i, value := range part {
			if line := responses[i*n*tr.responses():][:n*tr.responses()]; isFinite(floats.Sum(line)) {
				kept, all = append(kept, value), append(all, line...)
			}
		}
	}
	return kept, dense.ByRow(len(kept), n*tr.responses(), all), nil
}

// grid returns the values at which to draw a number. An even grid would alias a cycle that is shorter than its steps,
// so if it fails to predict the curve at the rows' own values, it is joined by some of those or, if need be,
// by so many that it is fine.
func (tr *tracer) grid(ctx context.Context, in *input, own []float64) (x []float64, fine bool, err error) {
	spaced := func(n int) []float64 {
		// The fractions of multiples of the golden ratio keep the choice itself from having a period.
		chosen := make([]float64, min(n, len(own)))
		for i := range chosen {
			from, to := i*len(own)/len(chosen), (i+1)*len(own)/len(chosen)
			chosen[i] = own[from+int(math.Mod(float64(i)*math.Phi, 1)*float64(to-from))]
		}
		return chosen
	}
	one := tr.background.Slice(tr.background.Len()/2, tr.background.Len()/2+1)
	even := floats.Span(make([]float64, evenPoints), own[0], own[len(own)-1])
	probes, truth, err := tr.along(ctx, in, one, spaced(evenPoints-1))
	if err != nil {
		return nil, false, err
	}
	for _, joined := range []int{0, evenPoints} {
		x, curve, err := tr.along(ctx, in, one, distinct(slices.Concat(even, spaced(joined))))
		if err != nil || len(x) < 2 || resolves(x, curve, probes, truth) {
			return x, false, err
		}
	}
	return distinct(append(even, spaced(finePoints)...)), true, nil
}

// resolves reports whether curves along x give their true values at the probes, to 2% of their range.
func resolves(x []float64, curves dense.Matrix, probes []float64, truth dense.Matrix) bool {
	lines := curves.T().Clone()
	for k := range lines.Rows {
		line := lines.Row(k)
		tolerance := (floats.Max(line)-floats.Min(line))/50 + 1e-9*math.Abs(line[0])
		for i, probe := range probes {
			if math.Abs(interpolate(x, line, probe)-truth.At(i, k)) > tolerance {
				return false
			}
		}
	}
	return true
}

// interpolate returns y, which is given along the rising x, at one value.
func interpolate(x, y []float64, at float64) float64 {
	i, _ := slices.BinarySearch(x, at)
	i = min(max(i, 1), len(x)-1)
	share := (at - x[i-1]) / (x[i] - x[i-1])
	return (1-share)*y[i-1] + share*y[i]
}

// commonest returns the n commonest of some distinct values, rising.
func commonest(kinds, values []float64, n int) []float64 {
	counts := map[float64]int{}
	for _, v := range values {
		counts[v]++
	}
	kinds = slices.SortedStableFunc(slices.Values(kinds), func(a, b float64) int { return counts[b] - counts[a] })
	return distinct(kinds[:min(len(kinds), n)])
}

func (tr *tracer) trace(ctx context.Context, in *input) (e Effect, err error) {
	e = Effect{Input: in.name, Time: in.kind == table.Time}
	values := in.values(tr.inputs)
	x, fine := distinct(values), false
	if len(x) < 2 {
		return e, nil
	}
	category := in.levels != nil || len(x) == 2 && !e.Time
	if category {
		e.OmittedLevels, x = max(len(x)-mostLevels, 0), commonest(x, values, mostLevels)
	} else if x, fine, err = tr.grid(ctx, in, x); err != nil {
		return e, err
	}
	x, responses, err := tr.along(ctx, in, tr.background, x)
	if err != nil || len(x) < 2 {
		return e, err
	}
	e.X, e.Curves = x, make([]Curve, tr.responses())
	tr.average(&e, responses)
	tr.bands = append(tr.bands, band{in, x, e.Curves})
	if category {
		e.X = floats.Span(make([]float64, len(x)), 0, float64(len(x)-1))
		for _, value := range x {
			e.Levels = append(e.Levels, in.label(value))
		}
	}
	for i, value := range values {
		// Between the points of a fine grid the curve is not known.
		place, found := slices.BinarySearch(x, value)
		if !found && (category || fine && tr.traits.Link == site.IdentityLink) {
			values[i] = math.NaN()
		} else if category {
			values[i] = float64(place)
		}
	}
	for k := range e.Curves {
		tr.placeData(&e, k, values)
	}
	return e, nil
}

// average sets the centre of each curve. If the input interacts with others, the curves of a few rows are kept too.
func (tr *tracer) average(e *Effect, responses dense.Matrix) {
	const kept = 8
	n, k, lines := tr.background.Len(), tr.responses(), responses.T().Clone()
	for at := range lines.Rows {
		curve := &e.Curves[at%k]
		if curve.Centre == nil {
			curve.Centre = make([]float64, lines.Cols)
		}
		simd.Axpy(curve.Centre, 1/float64(n), lines.Row(at))
	}
	e.Interacts = tr.interacts(responses)
	for i := 0; i < kept && e.Interacts && k == 1; i++ {
		curve, line := &e.Curves[0], lines.Row((2*i+1)*n/(2*kept))
		if tr.traits.Link == site.IdentityLink {
			floats.AddConst(stat.Mean(curve.Centre, nil)-stat.Mean(line, nil), line)
		}
		curve.Rows = append(curve.Rows, line)
	}
}

// interacts reports whether, on the scale of the link, the average curve shows under half of the variance of the single
// rows' curves, and the rest is a visible part of the predictions' own.
func (tr *tracer) interacts(responses dense.Matrix) bool {
	n, k := tr.background.Len(), tr.responses()
	lines := dense.ByRow(responses.Rows, n*k, tr.linked(responses.Data)).T().Clone()
	centres, total, shown := dense.New(k, lines.Cols), 0.0, 0.0
	for at := range lines.Rows {
		simd.Axpy(centres.Row(at%k), 1/float64(n), lines.Row(at))
		total += stat.Variance(lines.Row(at), nil) / float64(n*k)
	}
	for class := range k {
		shown += stat.Variance(centres.Row(class), nil) / float64(k)
	}
	return total-shown > max(total/2, stat.Variance(tr.linked(tr.fitted), nil)/50)
}

// linked returns the responses of some rows on a scale on which a model's terms add up: for many classes, log
// probabilities less their mean.
func (m *Model) linked(responses []float64) []float64 {
	out := make([]float64, len(responses))
	for i, response := range responses {
		if out[i] = m.link(response); m.manyClasses() {
			out[i] = math.Log(max(response, 1e-300))
		}
	}
	for line := range slices.Chunk(out, m.responses()) {
		if len(line) > 1 {
			floats.AddConst(-stat.Mean(line, nil), line)
		}
	}
	return out
}

// placeData sets the dots of a curve: the curve, moved by the residuals of single rows or of neighbouring ones.
func (tr *tracer) placeData(e *Effect, class int, x []float64) {
	curve, k := &e.Curves[class], tr.responses()
	place := func(x, y float64) {
		if isFinite(x) && isFinite(y) {
			curve.DataX, curve.DataY = append(curve.DataX, x), append(curve.DataY, y)
		}
	}
	if tr.traits.Censored { // a censored row has no residual
		return
	}
	if tr.traits.Link == site.IdentityLink {
		for i, c := range tr.checked {
			place(x[i], interpolate(e.X, curve.Centre, x[i])+c.Observed-tr.fitted[i])
		}
		return
	}
	count := min(max(int(math.Sqrt(float64(len(x)))/2), 5), 20)
	if e.Levels != nil {
		count = len(x)
	}
	for _, run := range runs(sortedBy(x), x, count) {
		var weight, along, centre, observed, expected float64
		for _, i := range run {
			c := tr.checked[i]
			w, y := c.Weight*c.Trials, c.Observed
			if k > 1 {
				y = indicator(y == float64(class))
			}
			weight, along, centre = weight+w, along+w*(x[i]-x[run[0]]), centre+w*interpolate(e.X, curve.Centre, x[i])
			observed, expected = observed+w*y, expected+w*tr.fitted[i*k+class]
		}
		if at := x[run[0]] + along/weight; tr.traits.Classes > 0 {
			place(at, min(max((centre+observed-expected)/weight, 0), 1))
		} else {
			place(at, centre/weight*observed/expected)
		}
	}
}

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
