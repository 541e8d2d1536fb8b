package operators

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// DescribeDecodeError names the field at fault in the object's terms, not Go's.
func DescribeDecodeError(err error) string {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		found, _, _ := strings.Cut(mismatch.Value, " ")
		return fmt.Sprintf("%s cannot hold this %s", mismatch.Field, found)
	}
	return err.Error()
}
