package bridge

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vgauss/vgauss/table"
)

// next returns the head and the body of the job's next message.
func next(t *testing.T, id int64) (h head, body []byte) {
	t.Helper()
	if Wait(id, time.Minute) == nil {
		t.Fatal("no message came")
	}
	m := Take(id)
	if err := json.Unmarshal(m.Head, &h); err != nil {
		t.Fatal(err)
	}
	body = make([]byte, m.Size())
	m.CopyBody(body)
	return h, body
}

func call(t *testing.T, request string, buffers ...[]byte) (head, []byte) {
	t.Helper()
	Start(1, []byte(request), buffers, true)
	defer Release(1)
	return next(t, 1)
}

func TestFitThroughQuestions(t *testing.T) {
	const rows = `"Table": {"Rows": 4, "Matrix": {"Width": 2, "Cells": {"RowStep": 2, "ColumnStep": 1}}}`
	cells := cast[byte]([]float64{0, 1.01, 1, 2.99, 2, 4.99, 3, 7.01})
	call(t, `{"Op": "partition", "Into": 10, `+rows+`}`, cells)
	defer Release(10)

	Start(2, []byte(`{"Op": "fit", "Into": 11, "Options": {"target": "x2"}}`), nil, false)
	defer Release(11)
	defer Release(2)
	for h, question := next(t, 2); h.Question; h, question = next(t, 2) {
		_, reply := call(t, `{"Op": "answer", "Of": 10}`, question)
		Answer(2, [][]byte{reply})
	}
	h, body := call(t, `{"Op": "mean", "Of": 11, `+rows+`}`, cells)
	near := func(a, b float64) bool { return math.Abs(a-b) < 0.05 }
	if means := cast[float64](body); !slices.EqualFunc(means, []float64{1, 3, 5, 7}, near) {
		t.Errorf("got %v, %v", means, h.Failure)
	}
}

func TestReleaseEndsAJobThatAwaitsAnAnswer(t *testing.T) {
	Start(2, []byte(`{"Op": "fit"}`), nil, false)
	if h, _ := next(t, 2); !h.Question {
		t.Fatalf("got %+v, want a question", h)
	}
	j := lookup[*job](2)
	Release(2)
	if last := <-j.messages; !strings.Contains(string(last.Head), "canceled") {
		t.Errorf("the job ended with %s", last.Head)
	}
}

func TestLabels(t *testing.T) {
	c, err := asLabels(table.Numbers("y", []float64{math.Copysign(0, -1), 256, -1, 0, 255, math.NaN(), 256, -1}), 0)
	if err != nil || !slices.Equal(c.Levels, []string{"0", "256", "-1", "255"}) || !slices.Equal(c.Codes, []int32{0, 1, 2, 0, 3, -1, 1, 2}) {
		t.Errorf("got %v, %v", c, err)
	}
}

func TestFlagsBecomeParameters(t *testing.T) {
	got := inPython(`raise --max-iterations, not "--seed \" --seed" or a--b`)
	if want := "raise `max_iterations`" + `, not "--seed \" --seed" or a--b`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
