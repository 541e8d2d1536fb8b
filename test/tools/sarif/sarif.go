// Package sarif keeps in this module the package from which the tests take the
// JSON schema of SARIF 2.1.0.
package sarif

import _ "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif" // Its source holds the schema.
