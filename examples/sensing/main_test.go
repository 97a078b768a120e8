package main

import (
	"path/filepath"
	"testing"
)

func TestRunsOnItsSceneAndOnAnyPNG(t *testing.T) {
	first, second := filepath.Join(t.TempDir(), "first.png"), filepath.Join(t.TempDir(), "second.png")
	if err := run(t.Context(), "", 8, first); err != nil {
		t.Fatal(err)
	}
	if err := run(t.Context(), first, 10, second); err != nil {
		t.Fatal(err)
	}
	if run(t.Context(), "main.go", 8, second) == nil || run(t.Context(), "", 9, second) == nil {
		t.Error("a file that is no PNG, or an odd side, was accepted")
	}
}
