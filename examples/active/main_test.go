package main

import (
	"path/filepath"
	"testing"

	"github.com/vgauss/vgauss"
)

func TestSuggestionsFindABetterRecipeSooner(t *testing.T) {
	const rounds = 3
	c, err := compare(t.Context(), rounds, 3)
	if err != nil {
		t.Fatal(err)
	}
	if suggested, random := c[vgauss.Maximize].shortfall[rounds], c[atRandom].shortfall[rounds]; suggested >= random {
		t.Errorf("suggestions fall %v short of the best, and random rows %v", suggested, random)
	}
	if err := c.draw(filepath.Join(t.TempDir(), "active.png")); err != nil {
		t.Error(err)
	}
}
