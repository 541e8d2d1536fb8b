package strictyaml

import (
	"fmt"
	"reflect"
)

// Located is written as a T, and remembers where. It is for a value that can be
// checked only beside others, once the whole document has been decoded.
type Located[T any] struct {
	Value T
	line  int
}

// Errorf returns an error that begins with the value's line, as Unmarshal's do.
func (l *Located[T]) Errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", l.line, fmt.Errorf(format, args...))
}

// locator is a Located of any type.
type locator interface {
	// locate records the line, and returns the value to decode into.
	locate(line int) reflect.Value
}

func (l *Located[T]) locate(line int) reflect.Value {
	l.line = line
	return reflect.ValueOf(&l.Value).Elem()
}
