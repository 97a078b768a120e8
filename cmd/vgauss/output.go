package main

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/vgauss/vgauss/internal/atomicfile"
	"github.com/vgauss/vgauss/internal/spec"
	"github.com/vgauss/vgauss/read"
)

// checkOutput refuses, before any work is done, an output that has no folder to go in or that would
// change one of the command's inputs.
func checkOutput(path string, inputs ...string) error {
	name := "-o " + path
	output, _ := os.Stat(path)
	if path == "" || path == "-" {
		name = "standard output"
		output, _ = os.Stdout.Stat()
	} else if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	switch {
	case output == nil:
	case output.IsDir():
		return fmt.Errorf("cannot write %s: it is a folder", path)
	case output.Mode().IsRegular() && slices.ContainsFunc(inputs, func(input string) bool { return holds(input, output) }):
		return spec.Errorf("%s would replace an input of this command", name)
	}
	return nil
}

// holds reports whether an input is the file, or a folder with the file among its parts.
func holds(input string, file fs.FileInfo) bool {
	info, _ := os.Stat(input)
	if input == "-" {
		info, _ = os.Stdin.Stat()
	}
	if info == nil || !info.IsDir() {
		return os.SameFile(info, file)
	}
	parts, _ := read.Parts(input) // reading reports a failure
	return slices.ContainsFunc(parts, func(part string) bool { return holds(filepath.Join(input, part), file) })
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
