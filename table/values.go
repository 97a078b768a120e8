package table

// Values returns a copy of the column's numbers, or of the codes of its text.
func (c *Column) Values() []float64 {
	values := make([]float64, c.Len())
	for i := range values {
		if c.Kind == Text {
			values[i] = float64(c.Codes[i])
		} else {
			values[i] = c.At(i)
		}
	}
	return values
}
