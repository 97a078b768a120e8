// Package remote holds the two ends of a fit whose rows are in other processes. It knows of no
// network: requests and replies are bytes, and the caller carries them.
//
// The solver's end is [Data], for vgauss.FitRemote. It hands each request to a [Transport], which
// has every [Partition] answer it and returns the replies in the partitions' order. Neighbouring
// replies may be combined on the way with [Merge], so that the solver receives only a few.
//
// A request is complete in itself. A partition that is lost can be made again from its rows, and
// asked the same question.
//
// Messages are in encoding/gob, for ends that trust each other and are of the same release.
package remote
