// Holdpoint tells whether a cluster is safe to upgrade or drain, given its
// stateful workloads, and what to do if it is not.
package main

import "github.com/holdpoint/holdpoint/internal/cli"

func main() { cli.Main() }
