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
	"sync"
	"syscall"
)

// Write makes the file at path hold what write writes. It follows symbolic links, and keeps the
// permissions and, as far as the system allows, the owner of a file that it replaces. It writes
// straight to a device, a pipe, or an open descriptor such as /dev/stdout.
func Write(path string, write func(io.Writer) error) error {
	err := replace(path, write)
	if failure := new(fs.PathError); errors.As(err, &failure) && isOurs(failure.Path, path) {
		return fmt.Errorf("cannot write %s: %w", path, failure.Err)
	}
	return err
}

const suffix = ".partial"

func isOurs(failed, path string) bool { return failed == path || filepath.Ext(failed) == suffix }

// pending holds the names of the temporary files that are being written.
var pending sync.Map

// Abandon removes the temporary files of unfinished writes, for a process that is about to exit.
func Abandon() {
	for name := range pending.Range {
		_ = os.Remove(name.(string)) // it may just have been renamed
	}
}

func replace(path string, write func(io.Writer) error) error {
	target, f, err := resolve(path)
	if err != nil {
		return &fs.PathError{Path: path, Err: err}
	}
	old, err := os.Stat(path)
	if f == nil && err == nil && !old.Mode().IsRegular() {
		if f, err = os.OpenFile(path, os.O_WRONLY, 0); err != nil {
			return err
		}
	}
	if f != nil {
		return errors.Join(fill(f, write), f.Close())
	}

	folder, _ := filepath.Split(target)
	temporary, mode := folder+"."+rand.Text()+suffix, fs.FileMode(0o666)
	if old != nil {
		mode = 0o600 // until it has the old file's owner
	}
	pending.Store(temporary, nil)
	defer pending.Delete(temporary)
	if f, err = os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err != nil {
		return err
	}
	defer os.Remove(temporary)
	defer f.Close()
	if err := fill(f, write); err != nil {
		return err
	}
	if old != nil {
		err = f.Chmod(takeOwner(f, old))
	}
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(temporary, target)
}

// resolve follows the links from path, even to a name that does not exist yet. If they lead to one
// of this process's descriptors, it returns a copy of that.
func resolve(path string) (target string, descriptor *os.File, err error) {
	const mostLinks = 40
	for range mostLinks {
		if descriptor, err = openDescriptor(path); descriptor != nil || err != nil {
			return "", descriptor, err
		}
		link, err := os.Readlink(path)
		if err != nil {
			return path, nil, nil //nolint:nilerr // it is no link
		}
		folder, _ := filepath.Split(path)
		if path = link; !filepath.IsAbs(link) {
			path = folder + link // not cleaned, since ".." may follow a linked folder
		}
	}
	return "", nil, syscall.ELOOP
}

func fill(f *os.File, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(f, 1<<16)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}
