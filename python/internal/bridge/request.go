package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/internal/remote"
	"github.com/vgauss/vgauss/table"
)

// request holds the arguments of every operation.
type request struct {
	Op string

	Of, Into        int64 // the model or partition to use, and the number for one that is made
	Table, Previous *layout
	Threads         int

	Options  vgauss.Options
	Classify bool
	Names    []string // of the columns
	Text     []string // those that hold labels
	First    int      // the rows before a partition

	Level                        float64
	Times                        []float64
	Spread, Exponentiate, Latent bool
	N                            int
	Seed                         uint64
	Goal                         vgauss.Goal
	Path                         string

	answers
	search

	table, previous *table.Table
	buffers         [][]byte
	send            remote.Transport
}

// result is a value for JSON, and the parts of a body.
type result struct {
	value any
	body  [][]byte
}

var operations = map[string]func(*request, context.Context) (result, error){
	"roles":  (*request).roles,
	"fit":    (*request).fit,
	"update": (*request).update,

	"partition": (*request).partition,
	"answer":    (*request).answer,
	"merge":     (*request).merge,

	"decode":       (*request).decode,
	"encode":       (*request).encode,
	"save":         (*request).save,
	"summary":      (*request).summary,
	"coefficients": (*request).coefficients,

	"mean":          (*request).mean,
	"latent":        (*request).latent,
	"survival":      (*request).survival,
	"probabilities": (*request).probabilities,
	"predict":       (*request).predict,
	"project":       (*request).project,
	"target":        (*request).target,
	"score":         (*request).score,
	"suggest":       (*request).suggest,
	"sample":        (*request).sample,

	"effects":    (*request).effects,
	"contrasts":  (*request).contrasts,
	"compare":    (*request).compare,
	"report":     (*request).report,
	"replicate":  (*request).replicate,
	"covariance": (*request).covariance,
	"suggest_in": (*request).suggestIn,
	"optimizer":  (*request).optimizer,
	"ask":        (*request).ask,
	"tell":       (*request).tell,
	"best":       (*request).best,
}

func (r *request) perform(ctx context.Context, content []byte) (_ result, err error) {
	r.Level = usualLevel
	if err := json.Unmarshal(content, r); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("the parameter %s must be of type %s, not %s", parameterName(wrong.Field), wrong.Type, wrong.Value)
		}
		return result{}, err
	}
	if r.Table != nil {
		if r.table, err = r.Table.view(r.buffers); err != nil {
			return result{}, err
		}
	}
	if r.Previous != nil {
		if r.previous, err = r.Previous.view(r.buffers); err != nil {
			return result{}, err
		}
	}
	return operations[r.Op](r, vgauss.WithThreads(ctx, r.Threads))
}

func (r *request) model() *vgauss.Model { return lookup[*vgauss.Model](r.Of) }
