package source

import (
	"github.com/holdpoint/holdpoint/internal/operators"
)

func adapters() []operators.Adapter {
	return []operators.Adapter{}
}
