package main

import (
	"testing"

	"github.com/holdpoint/holdpoint/internal/systems"
)

// The page must not claim more, or less, than a definition says of itself.
func TestEveryDefinitionSaysWhatItWasTestedOn(t *testing.T) {
	for _, d := range systems.Builtin().All {
		if d.TestedOn == "" || d.Title == "" {
			t.Errorf("definition %s needs a title and testedOn", d.Name)
		}
	}
}
