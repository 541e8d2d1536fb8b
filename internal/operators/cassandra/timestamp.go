package cassandra

import (
	"encoding/json"
	"reflect"
	"time"
)

// Timestamp decodes a time as metav1.Time does, but fails with the kind of
// error to which the decoder adds the name of the field.
type Timestamp struct{ time.Time }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Timestamp) UnmarshalJSON(data []byte) error {
	if err := t.Time.UnmarshalJSON(data); err != nil {
		return &json.UnmarshalTypeError{Value: "value", Type: reflect.TypeFor[time.Time]()}
	}
	t.Time = t.UTC()
	return nil
}
