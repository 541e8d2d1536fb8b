package source

import (
	"github.com/holdpoint/holdpoint/internal/operators"
	"github.com/holdpoint/holdpoint/internal/operators/casskop"
	"github.com/holdpoint/holdpoint/internal/operators/cassoperator"
	"github.com/holdpoint/holdpoint/internal/operators/pravega"
)

func adapters() []operators.Adapter {
	return []operators.Adapter{
		casskop.Adapter(),
		cassoperator.DatacenterAdapter(),
		cassoperator.TaskAdapter(),
		pravega.Adapter(),
	}
}
