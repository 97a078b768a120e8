// Package dataset finds the public data sets that some tests use. They are not part of the
// repository: a test that needs one is skipped without it.
package dataset

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Path returns the path of the named file in $VGAUSS_DATA, by default ../shared/data beside the
// checkout, and skips the test if it is not there or the run is short.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	if testing.Short() {
		tb.Skip("the public data sets are large")
	}
	_, self, _, _ := runtime.Caller(0)
	folder := cmp.Or(os.Getenv("VGAUSS_DATA"), filepath.Join(filepath.Dir(self), "../../../shared/data"))
	path := filepath.Join(folder, name)
	if _, err := os.Stat(path); err != nil {
		tb.Skipf("no %s: set VGAUSS_DATA to the folder that holds it", name)
	}
	return path
}
