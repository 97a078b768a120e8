package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func text(content string, err error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, _ = io.WriteString(w, content)
		return err
	}
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	if err := Write(path, text("old", nil)); err != nil {
		t.Fatal(err)
	}
	err := Write(path, text(strings.Repeat("new", 1<<20), syscall.ENOSPC))
	content, _ := os.ReadFile(path)
	files, _ := os.ReadDir(filepath.Dir(path))
	if !errors.Is(err, syscall.ENOSPC) || string(content) != "old" || len(files) != 1 {
		t.Errorf("error %v, content %.9q, %d files", err, content, len(files))
	}
}

func TestALinkAndPermissionsAreKept(t *testing.T) {
	path, link := filepath.Join(t.TempDir(), "model"), filepath.Join(t.TempDir(), "link")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Symlink(path, link), Write(link, text("new", nil))); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(path)
	if info, _ := os.Stat(path); string(content) != "new" || info.Mode().Perm() != 0o600 {
		t.Errorf("content %q, mode %v", content, info.Mode())
	}
}

func TestTheErrorNamesTheUsersPath(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent", "model")
	if err := Write(path, text("", nil)); err == nil || !strings.HasPrefix(err.Error(), "cannot write "+path+":") {
		t.Error(err)
	}
}
