package bridge

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/vgauss/vgauss"
	"github.com/vgauss/vgauss/internal/remote"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/site"
	"github.com/vgauss/vgauss/table"
)

// roles gives the columns that the left side of the formula reads, and those of Names that are text,
// only name levels, or are not read. All are spelt as in Names.
func (r *request) roles(context.Context) (result, error) {
	exact, folded := map[string]bool{}, map[string]string{}
	for _, name := range slices.Backward(r.Names) {
		exact[name], folded[table.Fold(name)] = true, name
	}
	respell := func(names []string) []string {
		spelt := []string{}
		for _, name := range names {
			if !exact[name] {
				name = cmp.Or(folded[table.Fold(name)], name)
			}
			spelt = append(spelt, name)
		}
		return spelt
	}
	text := respell(r.Text)
	if k := slices.IndexFunc(text, func(name string) bool { return !exact[name] }); k >= 0 {
		return result{}, &table.Error{Column: text[k], Cause: "is named in --text, but there is no such column"}
	}
	left, _, _ := strings.Cut(r.Options.Formula, "~")
	use, kinds := r.Options.Reading()
	response, factors := respell(columnsOf(left)), respell(slices.Collect(maps.Keys(kinds)))
	unread := respell(r.Options.Ignore)
	if use != nil {
		unused := maps.Clone(exact)
		for _, name := range respell(use) {
			delete(unused, name)
		}
		unread = slices.AppendSeq(unread, maps.Keys(unused))
	}
	return result{value: map[string][]string{"text": text, "unread": unread, "factors": factors, "response": response}}, nil
}

// columnsOf returns the columns that a formula's left side reads.
func columnsOf(target string) []string {
	names, _ := (&vgauss.Options{Formula: target + "~ 1"}).Reading()
	return names
}

// fit fits to the request's table, or else to the partitions that the caller reaches.
func (r *request) fit(ctx context.Context) (_ result, err error) {
	o := r.Options
	// The estimator, not the look of the target, decides between numbers and classes.
	if o.Likelihood == "" && !r.Classify && o.Exposure == "" && !strings.HasPrefix(strings.TrimSpace(o.Formula), "Surv(") {
		o.Likelihood = "gaussian"
	}
	if o.Likelihood == "" && r.hasShares() {
		o.Likelihood = "logistic"
	}
	if likelihood, err := site.Parse(o.Likelihood); err == nil && hasClasses(likelihood.Traits()) != r.Classify {
		return result{}, wrongTask(likelihood.Name(), r.Classify)
	}
	m, err := r.fitRows(ctx, o)
	if err != nil {
		return result{}, err
	}
	if hasClasses(m.Traits()) != r.Classify {
		return result{}, wrongTask("default", r.Classify)
	}
	return r.keep(m)
}

func (r *request) fitRows(ctx context.Context, o vgauss.Options) (*vgauss.Model, error) {
	if r.table == nil {
		return vgauss.FitRemote(ctx, r.send, o)
	}
	if err := r.labelTarget(); err != nil {
		return nil, err
	}
	return vgauss.Fit(ctx, r.table, o)
}

func hasClasses(t site.Traits) bool {
	return t.Target == site.Binary || t.Target == site.Ordered || t.Target == site.Categorical
}

func wrongTask(likelihood string, classify bool) error {
	if classify {
		return spec.Errorf("the %s likelihood of this target is for a regressor, not a classifier", likelihood)
	}
	return spec.Errorf("the %s likelihood is for a classifier, not a regressor", likelihood)
}

// numericTarget returns the column of a classifier's target if that holds numbers, and otherwise nil.
func (r *request) numericTarget() *table.Column {
	if !r.Classify || r.table == nil {
		return nil
	}
	left, _, _ := strings.Cut(r.Options.Formula, "~")
	for j, c := range r.table.Columns {
		if c.Kind == table.Number && (c.Name == r.Options.Target || left != "" && table.Fold(c.Name) == table.Fold(strings.Trim(left, " `"))) {
			return &r.table.Columns[j]
		}
	}
	return nil
}

// hasShares reports whether a classifier's target is shares of the trials that its weights count.
func (r *request) hasShares() (some bool) {
	c := r.numericTarget()
	for i := 0; c != nil && r.Options.Weights != "" && i < c.Len(); i++ {
		if c.At(i) < 0 || c.At(i) > 1 {
			return false
		}
		some = some || c.At(i) > 0 && c.At(i) < 1
	}
	return some
}

// labelTarget makes the numbers of a classifier's target its labels, unless they count successes or are shares of them.
func (r *request) labelTarget() (err error) {
	if c := r.numericTarget(); c != nil && r.Options.Trials == "" && !r.hasShares() {
		*c, err = asLabels(*c, r.table.First)
	}
	return err
}

func (r *request) update(ctx context.Context) (result, error) {
	m := r.model()
	updated, err := m.Update(ctx, r.table, r.previous)
	if err != nil {
		return result{}, err
	}
	before, _ := m.Summary(usualLevel)
	if after, _ := updated.Summary(usualLevel); after.Rows < before.Rows+r.table.Len() {
		// Rows were left out. Scoring finds whether for a fault, or only for a weight of zero.
		if _, err := r.score(ctx); err != nil {
			return result{}, err
		}
	}
	return r.keep(updated)
}

// partition makes one that views the request's buffers for as long as it is held.
func (r *request) partition(context.Context) (result, error) {
	r.table.First = r.First
	held.Store(r.Into, remote.NewPartition(r.table))
	return result{}, r.labelTarget()
}

func (r *request) answer(ctx context.Context) (result, error) {
	reply, err := lookup[*remote.Partition](r.Of).Answer(ctx, r.buffers[0])
	return result{body: [][]byte{reply}}, err
}

func (r *request) merge(ctx context.Context) (result, error) {
	reply, err := remote.Merge(ctx, r.buffers)
	return result{body: [][]byte{reply}}, err
}
