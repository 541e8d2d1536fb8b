package cli

import (
	"github.com/alecthomas/kingpin/v2"

	"github.com/holdpoint/holdpoint/internal/finding"
	"github.com/holdpoint/holdpoint/internal/input/zookeeper"
)

func (f *sharedFlags) addZnode(app *kingpin.Application) {
	f.znode.add(app, "zookeeper", "Whether to connect to ZooKeeper pods: always, never, or auto for serve on a live cluster and check inside one.")
}

// prober returns nil unless ZooKeeper is to be dialled. auto is the answer
// for --zookeeper.dial=auto.
func (e *environment) prober(auto bool) *zookeeper.Prober {
	dial := e.flags.znode.dial
	mayDial := dial == dialAlways || (dial == dialAuto && auto)
	if !mayDial || !*e.flags.collectors[finding.CheckZnode] {
		return nil
	}
	return zookeeper.NewProber(e.dialling)
}
