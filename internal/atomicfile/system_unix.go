//go:build unix

package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// openDescriptor returns a copy of the descriptor that a path such as /dev/fd/1 names, or else nil.
// Opening that path anew would lose the position in the file.
func openDescriptor(path string) (*os.File, error) {
	number, err := strconv.Atoi(filepath.Base(path))
	folder, _ := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil || folder != "/dev/fd" && folder != "/proc/"+strconv.Itoa(os.Getpid())+"/fd" {
		return nil, nil //nolint:nilerr // it names none
	}
	copied, err := syscall.Dup(number)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(copied), path), nil
}

// takeOwner gives f the owner and group of old, or failing that the group alone, and returns the
// permissions for it: those of old, but none for a group other than old's.
func takeOwner(f *os.File, old fs.FileInfo) fs.FileMode {
	stat := old.Sys().(*syscall.Stat_t)
	if f.Chown(int(stat.Uid), int(stat.Gid)) != nil && f.Chown(-1, int(stat.Gid)) != nil {
		return old.Mode().Perm() &^ 0o070
	}
	return old.Mode().Perm()
}
