package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Malformed stands in for an object that could not be converted, which must
// not pass for an object that does not exist.
type Malformed struct {
	Meta
	// OfOneWorkload is true when the object belongs to one workload, so that the
	// others of its kind can still be believed.
	OfOneWorkload bool
	Problem       string
}

// Describe names the object and what is wrong with it.
func (m *Malformed) Describe() string {
	return fmt.Sprintf("%s %s is malformed: %s", m.Kind.Name(), m.Name, m.Problem)
}

// DescribeDecodeError names the field at fault in the object's terms, not Go's.
func DescribeDecodeError(err error) string {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		found, _, _ := strings.Cut(mismatch.Value, " ")
		return fmt.Sprintf("%s cannot hold this %s", mismatch.Field, found)
	}
	return err.Error()
}
