package source

import (
	"github.com/holdpoint/holdpoint/internal/operators"
	"github.com/holdpoint/holdpoint/internal/operators/pravega"
)

func adapters() []operators.Adapter {
	return []operators.Adapter{
		pravega.Adapter(),
	}
}
