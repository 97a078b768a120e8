//go:build unix

package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestADescriptorIsWrittenWhereItStands(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	err = errors.Join(text("a", nil)(log), Write(fmt.Sprint("/dev/fd/", log.Fd()), text("b", nil)), text("c", nil)(log))
	if content, _ := os.ReadFile(log.Name()); err != nil || string(content) != "abc" {
		t.Errorf("got %q, %v", content, err)
	}
}

func TestADanglingLinkIsFollowed(t *testing.T) {
	folder := t.TempDir()
	link, loop := filepath.Join(folder, "latest"), filepath.Join(folder, "loop")
	if err := errors.Join(os.Symlink("model", link), os.Symlink("loop", loop), Write(link, text("new", nil))); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(filepath.Join(folder, "model"))
	if target, _ := os.Readlink(link); target != "model" || string(content) != "new" {
		t.Errorf("the link leads to %q, which holds %q", target, content)
	}
	if err := Write(loop, text("new", nil)); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("a loop: got %v", err)
	}
}

func TestTheCopyOfAPrivateFileIsPrivate(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "model")
	err := errors.Join(os.WriteFile(path, nil, 0o600), Write(path, func(io.Writer) error {
		copies, _ := filepath.Glob(filepath.Join(folder, ".*"))
		info, err := os.Stat(copies[0])
		if err == nil && info.Mode().Perm() != 0o600 {
			t.Errorf("the copy has the mode %v", info.Mode())
		}
		return err
	}))
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheOwnerIsKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	if err := errors.Join(os.WriteFile(path, nil, 0o640), os.Chown(path, 1234, 5678)); err != nil {
		t.Skip("only root can give a file away:", err)
	}
	if err := Write(path, text("new", nil)); err != nil {
		t.Fatal(err)
	}
	info, _ := os.Stat(path)
	if stat := info.Sys().(*syscall.Stat_t); stat.Uid != 1234 || stat.Gid != 5678 || info.Mode().Perm() != 0o640 {
		t.Errorf("got %d:%d and %v", stat.Uid, stat.Gid, info.Mode())
	}
}

func TestAbandonLeavesNothing(t *testing.T) {
	folder := t.TempDir()
	_ = Write(filepath.Join(folder, "model"), func(io.Writer) error {
		Abandon()
		if files, _ := os.ReadDir(folder); len(files) > 0 {
			t.Errorf("%v is left", files)
		}
		return io.EOF
	})
}
