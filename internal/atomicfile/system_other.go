//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
)

func openDescriptor(string) (*os.File, error) { return nil, nil }

func takeOwner(_ *os.File, old fs.FileInfo) fs.FileMode { return old.Mode().Perm() }
