package formula

import (
	"slices"

	"github.com/vgauss/vgauss/table"
)

// bind returns the table's features, without entries that the model has no coefficient for.
func (f *features) bind(h header, findings *Findings) (*table.Sparse, error) {
	s := h.Sparse
	if s == nil {
		return f.fromColumns(h)
	}
	if f.Count == 0 || s.Cols <= f.Count { // a count of 0 is yet to be learned
		return s, nil
	}
	kept := &table.Sparse{Cols: f.Count, Starts: make([]int, 1, len(s.Starts))}
	for i := range h.Len() {
		index := s.Index[s.Starts[i]:s.Starts[i+1]]
		known, _ := slices.BinarySearch(index, int32(f.Count))
		for _, j := range index[known:] {
			findings.add(ExtraFeature, "", Example{h.First + i + 1, featureName(f.Base + int(j))})
		}
		kept.Index = append(kept.Index, index[:known]...)
		kept.Values = append(kept.Values, s.Values[s.Starts[i]:][:known]...)
		kept.Starts = append(kept.Starts, len(kept.Index))
	}
	return kept, nil
}

// fromColumns compresses the columns that bear the features' names.
func (f *features) fromColumns(h header) (*table.Sparse, error) {
	var columns []table.Column
	for j := range max(f.Count, 1) {
		c, err := h.column(featureName(f.Base + j))
		if err != nil {
			return nil, err
		}
		numbers, err := asNumbers(c, table.Number, h.First)
		if err != nil {
			return nil, err
		}
		columns = append(columns, numbers)
	}
	s := &table.Sparse{Cols: f.Count, Starts: []int{0}}
	for i := range h.Len() {
		for j := range columns {
			if value := columns[j].At(i); value != 0 {
				s.Index, s.Values = append(s.Index, int32(j)), append(s.Values, value)
			}
		}
		s.Starts = append(s.Starts, len(s.Index))
	}
	return s, nil
}

// withDenseFeatures returns the table with a column for each input that is only one of its features.
func withDenseFeatures(h header, inputs []input) *table.Table {
	s, t := h.Sparse, *h.Table
	t.Columns = slices.Clone(t.Columns)
	wanted := map[int32][]float64{}
	for _, in := range inputs {
		number, _ := parseNumber(in.Name[min(1, len(in.Name)):])
		if j := int(number) - s.Base; featureName(int(number)) == in.Name && j >= 0 && j < s.Cols && h.find(in.Name) == absent {
			wanted[int32(j)] = make([]float64, t.Len())
			t.Columns = append(t.Columns, table.Numbers(in.Name, wanted[int32(j)]))
		}
	}
	for i := range t.Len() {
		for k := s.Starts[i]; k < s.Starts[i+1]; k++ {
			if values := wanted[s.Index[k]]; values != nil {
				values[i] = s.Values[k]
			}
		}
	}
	return &t
}
