package design

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/table"
)

// Dimension is one coordinate of a search space.
type Dimension struct {
	Name       string
	Low, High  float64
	Log, Whole bool
	Choices    []string // if it has them, its values are their places
}

// Space is a box to search. A point holds a value for each dimension.
type Space []Dimension

var dimensionText = regexp.MustCompile("(?s)^\\s*(`[^`]+`|[^=;`]+?)\\s*=\\s*(\\w+)\\s*\\(((?:\"[^\"]*\"|[^\")])*)\\)\\s*(?:;|$)")

// ParseSpace reads text such as "a=real(-1, 1); b=log(1e-5, 1); k=int(1, 8); c=choice(x, y)".
func ParseSpace(text string) (space Space, err error) {
	for rest := text; strings.TrimSpace(rest) != "" || space == nil; {
		match := dimensionText.FindStringSubmatch(rest)
		if match == nil {
			return nil, spec.Errorf("cannot read the space at %.60q: write it as in 'a=real(-1, 1); k=int(1, 8); c=choice(x, y)'", rest)
		}
		d, err := parseDimension(strings.Trim(match[1], "`"), strings.ToLower(match[2]), match[3])
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(space, func(other Dimension) bool { return table.Fold(other.Name) == table.Fold(d.Name) }) {
			return nil, spec.Errorf("the space has %q twice", d.Name)
		}
		space, rest = append(space, d), rest[len(match[0]):]
	}
	return space, nil
}

func parseDimension(name, kind, arguments string) (Dimension, error) {
	if kinds := []string{"real", "log", "int", "logint", "choice"}; !slices.Contains(kinds, kind) {
		return Dimension{}, spec.Unknown("kind of dimension", kind, kinds)
	}
	reader := csv.NewReader(strings.NewReader(strings.TrimSpace(strings.ReplaceAll(arguments, "\n", " "))))
	reader.TrimLeadingSpace = true
	values, _ := reader.Read()
	for i := range values {
		values[i] = strings.TrimSpace(values[i])
	}
	d := Dimension{Name: name, Log: strings.HasPrefix(kind, "log"), Whole: kind != "real" && kind != "log"}
	if kind == "choice" {
		if len(values) == 0 || slices.Contains(values, "") || len(slices.Compact(slices.Sorted(slices.Values(values)))) < len(values) {
			return d, spec.Errorf("%s: choice takes different values, with commas between them", name)
		}
		d.Choices, d.High = values, float64(len(values)-1)
		return d, nil
	}
	values = append(values, "", "")
	low, lowErr := strconv.ParseFloat(values[0], 64)
	high, highErr := strconv.ParseFloat(values[1], 64)
	switch d.Low, d.High = low, high; {
	case len(values) != 4 || lowErr != nil || highErr != nil || !(low < high) || math.IsInf(high-low, 0):
		return d, spec.Errorf("%s: %s takes two finite numbers, the lower first", name, kind)
	case d.Log && low <= 0:
		return d, spec.Errorf("%s: the limits of %s must be above 0", name, kind)
	case d.Whole && (low != math.Round(low) || high != math.Round(high) || max(-low, high) > 1<<53):
		return d, spec.Errorf("%s: the limits of %s must be whole numbers", name, kind)
	}
	return d, nil
}

// ends returns the limits on the scale on which values are spread evenly. Each whole number has a cell around it.
func (d *Dimension) ends() (low, high float64) {
	low, high = d.Low, d.High
	if d.Whole {
		low, high = low-0.5, high+0.5
	}
	if d.Log {
		return math.Log(low), math.Log(high)
	}
	return low, high
}

// value returns the one at a share u of the way along the dimension.
func (d *Dimension) value(u float64) float64 {
	low, high := d.ends()
	v := (1-u)*low + u*high
	switch {
	case u <= 0:
		return d.Low
	case u >= 1:
		return d.High
	case d.Log:
		v = math.Exp(v)
	}
	if d.Whole {
		v = math.Floor(v + 0.5)
	}
	return min(max(v, d.Low), d.High)
}

// share is the inverse of value.
func (d *Dimension) share(v float64) float64 {
	low, high := d.ends()
	if d.Log {
		v = math.Log(v)
	}
	return (v - low) / (high - low)
}

// Parse reads a value of the dimension, which may lie beyond its limits: a number, or a choice as it is spelt.
func (d *Dimension) Parse(text string) (float64, error) {
	v, err := strconv.ParseFloat(text, 64)
	if d.Choices == nil {
		if err != nil || math.IsNaN(v) || math.IsInf(v, 0) || d.Log && v <= 0 {
			return 0, fmt.Errorf("%.60q is no value that the space allows", text)
		}
		return v, nil
	}
	place := slices.Index(d.Choices, text)
	if place < 0 { // a file may have spelt it otherwise
		place = slices.IndexFunc(d.Choices, func(choice string) bool {
			number, choiceErr := strconv.ParseFloat(choice, 64)
			return table.Fold(choice) == table.Fold(text) || err == nil && choiceErr == nil && number == v
		})
	}
	if place < 0 {
		return 0, fmt.Errorf("%.60q is none of the space's choices", text)
	}
	return float64(place), nil
}

// Table returns points as rows.
func (s Space) Table(points [][]float64) *table.Table {
	t := new(table.Table)
	for j, d := range s {
		c := table.Column{Name: d.Name}
		for _, point := range points {
			if d.Choices != nil {
				c.Kind, c.Levels, c.Codes = table.Text, d.Choices, append(c.Codes, int32(point[j]))
			} else {
				c.Numbers = append(c.Numbers, point[j])
			}
		}
		t.Columns = append(t.Columns, c)
	}
	return t
}

// random returns a point drawn evenly.
func (s Space) random(random *rand.Rand) []float64 {
	point := make([]float64, len(s))
	for j := range s {
		point[j] = s[j].value(random.Float64())
	}
	return point
}

// Sample returns a Latin hypercube of n points: each dimension has one in each of n equal parts.
func (s Space) Sample(n int, seed uint64) [][]float64 {
	random, points := rand.New(rand.NewPCG(seed, 0)), make([][]float64, n)
	for j := range s {
		for i, part := range random.Perm(n) {
			points[i] = append(points[i], s[j].value((float64(part)+random.Float64())/float64(n)))
		}
	}
	return points
}

// Same reports whether two points differ by no more than a rounded copy would.
func (s Space) Same(a, b []float64) bool {
	for j := range s {
		if d := &s[j]; a[j] != b[j] && (d.Whole || math.Abs(d.share(a[j])-d.share(b[j])) > 1e-5) {
			return false
		}
	}
	return true
}

func (s Space) holds(points [][]float64, point []float64) bool {
	return slices.ContainsFunc(points, func(other []float64) bool { return s.Same(other, point) })
}
