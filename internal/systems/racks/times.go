package racks

import (
	"encoding/json"
	"reflect"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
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

// ManagedFields is metadata.managedFields, the one place where the API dates
// an edit. kubectl leaves it out of dumps.
type ManagedFields []struct {
	Time   Timestamp `json:"time"`
	Fields struct {
		Spec   map[string]struct{} `json:"f:spec"`
		Status *struct{}           `json:"f:status"`
	} `json:"fieldsV1"`
}

// Edited returns when whoever set one of these members of the spec last wrote,
// or zero. A writer of the status is the operator, whose loops keep its time new.
func (m ManagedFields) Edited(members ...string) time.Time {
	var last time.Time
	for _, entry := range m {
		for _, member := range members {
			if _, owns := entry.Fields.Spec["f:"+member]; owns && entry.Fields.Status == nil {
				last = cluster.Latest(last, entry.Time.Time)
			}
		}
	}
	return last
}
