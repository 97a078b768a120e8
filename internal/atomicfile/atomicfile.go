// Package atomicfile replaces a file whole or not at all, so that a failure, a full disk or an
// interrupt never damages what was there.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write makes the file at path hold what write writes. It follows a symbolic link, keeps the
// permissions of a file that it replaces, and writes straight to a device or a pipe.
func Write(path string, write func(io.Writer) error) error {
	err := replace(path, write)
	if failure := new(fs.PathError); errors.As(err, &failure) && isOurs(failure.Path, path) {
		return fmt.Errorf("cannot write %s: %w", path, failure.Err)
	}
	return err
}

const suffix = ".partial"

func isOurs(failed, path string) bool { return failed == path || filepath.Ext(failed) == suffix }

func replace(path string, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return fill(path, os.O_WRONLY, write, func(*os.File) error { return nil })
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temporary := filepath.Join(filepath.Dir(path), "."+rand.Text()+suffix)
	defer os.Remove(temporary)
	err = fill(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, write, func(f *os.File) error {
		if old == nil {
			return f.Sync()
		}
		return errors.Join(f.Chmod(old.Mode().Perm()), f.Sync())
	})
	if err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

func fill(path string, flag int, write func(io.Writer) error, finish func(*os.File) error) error {
	f, err := os.OpenFile(path, flag, 0o666)
	if err != nil {
		return err
	}
	defer f.Close()
	buffer := bufio.NewWriterSize(f, 1<<16)
	if err := write(buffer); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	if err := finish(f); err != nil {
		return err
	}
	return f.Close()
}
