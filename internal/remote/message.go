package remote

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/vgauss/vgauss/internal/formula"
	"github.com/vgauss/vgauss/internal/release"
	"github.com/vgauss/vgauss/internal/rows"
	"github.com/vgauss/vgauss/internal/sparse"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

func init() {
	gob.Register(rows.Dense{})
	gob.Register(&rows.Sparse{})
}

// request asks for a survey if it has a Draft. With a Recipe it asks for the size of the rows, and
// for a sum, a sample or the pairs of columns if it has one. With neither it asks for the header.
type request struct {
	Version string
	Draft   *formula.Draft

	Recipe     []byte // as JSON
	Likelihood site.Site
	Pass       rows.Pass
	Sample     *sampling
	Slots      []int32 // see sparse.LocalPairs
}

type sampling struct {
	Size int
	Seed uint64
}

// reply answers a request for a run of partitions. The zero value stands for none.
type reply struct {
	Fault *table.Error // the first; the rest then means nothing

	Rows, Columns int
	Header        *table.Table
	Survey        *formula.Survey
	Sum           []float64
	Pairs         []sparse.Pair
	Sample        *rows.Block // nil if there are no rows
	Sampling      *sampling
}

// Merge combines the replies of neighbouring partitions to one request, given in their order.
func Merge(ctx context.Context, replies [][]byte) ([]byte, error) {
	all, err := merge(ctx, replies)
	if err != nil {
		return nil, err
	}
	return encode(all)
}

func merge(ctx context.Context, replies [][]byte) (*reply, error) {
	if len(replies) == 0 {
		return nil, errors.New("there are no partitions")
	}
	all := new(reply)
	var samples []*rows.Block
	for _, content := range replies {
		var next reply
		if err := decode(content, &next); err != nil {
			return nil, err
		}
		if next.Fault != nil {
			return &next, nil
		}
		if next.Sample != nil {
			samples, all.Sampling = append(samples, next.Sample), next.Sampling
		}
		all.add(&next)
	}
	if all.Pairs != nil {
		all.Pairs = sparse.Distinct(all.Columns, all.Pairs)
	}
	var err error
	if samples != nil {
		// A row's key depends on its contents alone, so the least keys of all are among the least of each.
		all.Sample, err = rows.NewLocal(rows.Concat(samples...)).Sample(ctx, all.Sampling.Size, all.Sampling.Seed)
	}
	return all, err
}

func (r *reply) add(later *reply) {
	if r.Rows == 0 { // only rows show what kind a column is
		r.Header = later.Header
	}
	r.Rows, r.Columns = r.Rows+later.Rows, max(r.Columns, later.Columns)
	r.Pairs = append(r.Pairs, later.Pairs...)
	if r.Survey == nil {
		r.Survey = later.Survey
	} else {
		r.Survey.Merge(later.Survey)
	}
	if r.Sum == nil {
		r.Sum = later.Sum
	} else {
		floats.Add(r.Sum, later.Sum)
	}
}

func encode(message any) ([]byte, error) {
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(message); err != nil {
		return nil, fmt.Errorf("this model cannot be sent to another process: %w", err)
	}
	return content.Bytes(), nil
}

func decode(content []byte, message any) error {
	if err := gob.NewDecoder(bytes.NewReader(content)).Decode(message); err != nil {
		return fmt.Errorf("vgauss %s cannot read a message from another process: %w", release.Version, err)
	}
	return nil
}
