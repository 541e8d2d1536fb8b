// Command etcd is the etcd server behind the lab's API server. Packaged
// releases are too old to serve streaming lists, which would leave client-go's
// default way of listing untested.
package main

import (
	"os"

	"go.etcd.io/etcd/server/v3/etcdmain"
)

func main() {
	etcdmain.Main(os.Args)
}
