package read

import "cmp"

func baseOf(name string) int {
	if name == "0" {
		return 0
	}
	return 1
}

// settleBase decides which index is the first feature. An index 0 shows it. Without one, a file
// alone is read from 1, and a model's new data as the model's own was.
func (l *libsvm) settleBase(blocks []sparseBlock) error {
	zeroRow, highest, rows := -1, -1, l.rows
	for k := range blocks {
		if zeroRow < 0 && blocks[k].zeroRow > 0 {
			zeroRow = rows + blocks[k].zeroRow - 1
		}
		highest, rows = max(highest, int(blocks[k].highest)), rows+len(blocks[k].ends)
	}
	given, model := l.options.IndexBase, l.options.Defaults
	onlyAssumed := model.IndexBase == "1" && !model.IndexBaseGiven
	// The index that is one past the model's last feature from 0 is that very feature from 1.
	suggestsOne := model.Features > 0 && highest == model.Features
	switch {
	case given == "0" && onlyAssumed: // so the model's data was from 0 too, and never had its first feature
		l.settled.IndexBase = "1"
		l.dropIndexZero(blocks)
	case given == "1" && zeroRow >= 0:
		return faultAt(zeroRow, "", "has index 0, but --index-base is 1")
	case given != "":
		l.settled.IndexBase, l.settled.IndexBaseGiven = given, true
	case zeroRow >= 0 && onlyAssumed:
		return faultAt(zeroRow, "", "has index 0, and the model's data had none: give --index-base 0 if both count from 0, "+
			"or fit again with --index-base 1 if only this file does")
	case zeroRow >= 0 && l.rows > 0 && l.settled.IndexBase != "0":
		return faultAt(zeroRow, "", "has index 0, but the rows before it were read with indices from 1: give --index-base 0")
	case zeroRow >= 0:
		l.settled.IndexBase, l.baseIsSure = "0", true
		if model.IndexBase == "1" {
			l.note("indices start at 0 here, and at 1 in the model's data: index 0 is read as its feature 1")
		}
	case l.baseIsSure:
	case model.IndexBase == "0" && suggestsOne:
		return fault("the model's indices run from 0 to %d, but this file has no 0 and has %d: give --index-base 0 or 1", highest-1, highest)
	case model.IndexBase == "" && model.Features > 0 && !suggestsOne && highest >= 0:
		return fault("the model was fitted to a matrix, and these indices could start at 0 or at 1: give --index-base")
	default:
		l.settled.IndexBase, l.baseIsSure = cmp.Or(model.IndexBase, "1"), model.IndexBase == ""
	}
	return nil
}

func (l *libsvm) dropIndexZero(blocks []sparseBlock) {
	for k := range blocks {
		b := &blocks[k]
		if b.zeroRow == 0 {
			continue
		}
		l.note("index 0 is ignored: the model's data did not have that feature")
		kept, at := 0, 0
		for i, end := range b.ends {
			for ; at < end; at++ {
				if b.index[at] != 0 {
					b.index[kept], b.values[kept] = b.index[at], b.values[at]
					kept++
				}
			}
			b.ends[i] = kept
		}
		b.index, b.values = b.index[:kept], b.values[:kept]
	}
}
