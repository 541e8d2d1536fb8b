package systems

import (
	"fmt"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// ConflictError says that a definition cannot be in one catalog with the others.
type ConflictError struct {
	// Definition is the one to change.
	Definition *Definition
	problem    string
}

func (e *ConflictError) Error() string { return e.problem }

// readTwice blames the first definition, since a user's come before the built-in ones.
func readTwice(kind cluster.Kind, first, second *Definition) *ConflictError {
	problem := fmt.Sprintf("systems %s and %s both read %s; to replace the second, give the first its name", first.Name, second.Name, kind)
	if first == second {
		problem = fmt.Sprintf("system %s lists %s twice", first.Name, kind)
	}
	return &ConflictError{Definition: first, problem: problem}
}
