package site

// CheckAll returns the first row that s cannot observe, with the reason. Trials may be nil.
func CheckAll(s Site, y, trials []float64) (row int, err error) {
	var passed [128]bool // classes and small counts are checked once
	for i, value := range y {
		isSmall := trials == nil && isIndex(value, len(passed))
		if isSmall && passed[int(value)] {
			continue
		}
		if err := s.Check(value, at(trials, i, 1)); err != nil {
			return i, err
		}
		if isSmall {
			passed[int(value)] = true
		}
	}
	return 0, nil
}
