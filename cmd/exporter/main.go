// Exporter is the same program as cmd/holdpoint, for those who install it by
// this path.
package main

import "github.com/holdpoint/holdpoint/internal/cli"

func main() { cli.Main() }
