package read

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vgauss/vgauss/table"
)

func showSparse(s *table.Sparse) string {
	if s == nil {
		return ""
	}
	return fmt.Sprintf(" | %d from %d: %v %v %v", s.Cols, s.Base, s.Starts, s.Index, s.Values)
}

func TestLIBSVM(t *testing.T) {
	const entries = ": [0 2 2 3] [0 2 1] [0.5 -2 1]"
	const fromOne, fromZero = "label: 1 -1 1 | 3 from 1" + entries, "label: 1 -1 1 | 3 from 0" + entries
	check(t, []example{
		{name: "plain", input: "+1 1:0.5 3:-2\n-1\n+1 2:1\n", want: fromOne},
		{name: "untidy", input: "# made today\r\n\r\n 1\t3:-2e0  01:+.5 # first\r\n-1.0 \r\n1 2:1#last", want: fromOne},
		{name: "qid", input: "1 qid:7 1:0.5 3:-2\n-1 qid:7\n1 qid:8 2:1\n", want: fromOne, note: "qid"},
		{name: "from zero", input: "1 0:0.5 2:-2\n-1\n1 1:1\n", want: fromZero},
		{name: "from zero as the model was", input: "1 2:1\n", options: Options{Defaults: table.Conventions{IndexBase: "0"}}, want: "label: 1 | 3 from 0: [0 1] [2] [1]"},
		{name: "no labels", input: "1:2 2:3\n", want: "label: NA | 2 from 1: [0 2] [0 1] [2 3]"},
		{name: "text labels", input: "spam 1:2\n", options: Options{Format: "libsvm"}, want: "label: 'spam' | 1 from 1: [0 1] [0] [2]"},
		{name: "a repeated index", input: "1 1:1\n1 2:1 1:1 2:1\n", fail: "row 2: has index 2 twice"},
		{name: "no value", input: "1 1:1\n1 2:\n", fail: `row 2: "2:" is not of the form index:value`},
		{name: "a bad value", input: "1 1:1 2:nan\n", fail: "not a finite number"},
		{name: "a negative index", input: "1 1:1 -2:1\n", fail: "index:value"},
		{name: "a huge index", input: "1 2000000000:1\n", fail: "past the limit"},
		{name: "several labels", input: "1,2 1:1\n", fail: "not one label"},
		{name: "empty", input: "# nothing\n", options: Options{Format: "libsvm"}, fail: "empty"},
		{name: "times are not LIBSVM", input: "when\n2021-03-04 12:30\n", want: "when: @2021-03-04 12:30:00"},
	})
}

func TestLIBSVMIndexZeroInALateRow(t *testing.T) {
	text := strings.Repeat("1 1:0.123456789 200:0.123456789 3000:0.123456789\n", 50_000) + "1 0:1\n"
	got := mustRead(t, text, Options{})
	if s := got.Sparse; got.Conventions.IndexBase != "0" || s.Cols != 3001 || s.Index[0] != 1 || s.Starts[50_000] != 150_000 {
		t.Errorf("got %v, with %d columns", got.Conventions, s.Cols)
	}
	if err := batchError(t, text, Options{}); err == nil || !strings.Contains(err.Error(), "row 50001: has index 0") {
		t.Errorf("in batches: got %v", err)
	}
}

func TestLIBSVMBaseOfNewData(t *testing.T) {
	model := func(base string, given bool, flag string) Options {
		return Options{IndexBase: flag, Defaults: table.Conventions{IndexBase: base, IndexBaseGiven: given, Features: 3}}
	}
	entries := func(base int, index, values string) string {
		return fmt.Sprintf("label: 1 | 3 from %d: [0 %d] [%s] [%s]", base, len(strings.Fields(index)), index, values)
	}
	check(t, []example{
		{name: "0 only here", input: "1 0:5 2:7\n", options: model("1", false, ""), fail: "--index-base"},
		{name: "and both are from 0", input: "1 0:5 2:7\n", options: model("1", false, "0"), want: entries(1, "1", "7"), note: "index 0 is ignored"},
		{name: "and the model's was from 1", input: "1 0:5 2:7\n", options: model("1", true, ""), want: entries(1, "0 2", "5 7"), note: "start at 0"},
		{name: "against the flag", input: "1 0:5\n", options: model("1", true, "1"), fail: "--index-base is 1"},
		{name: "0 only there", input: "1 2:7\n", options: model("0", false, ""), want: entries(0, "2", "7")},
		{name: "and one index too high", input: "1 3:7\n", options: model("0", false, ""), fail: "--index-base"},
		{name: "and this is from 1", input: "1 3:7\n", options: model("0", false, "1"), want: entries(0, "2", "7")},
		{name: "a matrix, and index 0", input: "1 0:7\n", options: model("", false, ""), want: entries(1, "0", "7")},
		{name: "a matrix, and its last index from 1", input: "1 3:7\n", options: model("", false, ""), want: entries(1, "2", "7")},
		{name: "a matrix, and neither", input: "1 2:7\n", options: model("", false, ""), fail: "--index-base"},
	})
}
