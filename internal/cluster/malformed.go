package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"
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
		return fmt.Sprintf("%s has %s where %s is expected", mismatch.Field, describeFound(mismatch.Value), describeExpected(mismatch.Type))
	}
	return err.Error()
}

// describeFound leaves out the value that may follow the type, as it could be a secret.
func describeFound(value string) string {
	switch jsonType, _, _ := strings.Cut(value, " "); jsonType {
	case "string", "number":
		return "a " + jsonType
	case "bool":
		return "a boolean"
	case "array":
		return "a list"
	case "object":
		return "an object"
	default:
		return "an invalid value"
	}
}

func describeExpected(t reflect.Type) string {
	if t == reflect.TypeFor[time.Time]() {
		return "a time"
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "a boolean"
	case reflect.Int, reflect.Int32, reflect.Int64:
		return fmt.Sprintf("a %d-bit integer", t.Bits())
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "another type"
	}
}
