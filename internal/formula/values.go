package formula

// valueIndex finds the level of a factor whose values are numbers. Most such are small and whole, and index a slice.
type valueIndex struct {
	whole  []int32 // the level plus 1, or 0
	others map[float64]int32
}

// find returns unseen for a value that was never added.
func (x *valueIndex) find(value float64) int32 {
	if k := int(value); uint(k) < uint(len(x.whole)) && float64(k) == value && x.whole[k] > 0 {
		return x.whole[k] - 1
	}
	if level, seen := x.others[value]; seen {
		return level
	}
	return unseen
}

// add records a new value. The slice stays within a multiple of the number of levels.
func (x *valueIndex) add(value float64, level int32) {
	if k := int(value); k >= 0 && k < 4096+64*int(level) && float64(k) == value {
		x.whole = append(x.whole, make([]int32, max(k+1-len(x.whole), 0))...)
		x.whole[k] = level + 1
		return
	}
	if x.others == nil {
		x.others = map[float64]int32{}
	}
	x.others[value] = level
}
