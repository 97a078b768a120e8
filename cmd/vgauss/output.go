package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/vgauss/vgauss/internal/atomicfile"
	"github.com/vgauss/vgauss/internal/spec"
)

// checkOutput refuses, before any work is done, an output that has no folder to go in or that would
// replace one of the command's inputs.
func checkOutput(path string, inputs ...string) error {
	if path == "" || path == "-" {
		return nil
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	output, _ := os.Stat(path)
	if output != nil && output.IsDir() {
		return fmt.Errorf("cannot write %s: it is a folder", path)
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, output) {
			return spec.Errorf("-o %s would replace an input of this command", path)
		}
	}
	return nil
}

// writeTo writes to standard output or, given a path, replaces that file atomically.
func writeTo(path string, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		return write(os.Stdout)
	}
	return atomicfile.Write(path, write)
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
