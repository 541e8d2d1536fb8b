package main

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/holdpoint/holdpoint/internal/input/config"
)

func configurationSchema() (string, error) {
	schema := config.Schema()
	schema.Dialect, schema.Comment = "http://json-schema.org/draft-07/schema#", generated
	text, err := json.MarshalIndent(schema, "", "  ")
	return string(text) + "\n", err
}

// withConfiguration rewrites the last definition in the schema of the chart's
// values, and leaves what people wrote before it. Helm follows no reference to
// another file of a chart.
func withConfiguration(valuesSchema string) (string, error) {
	const key = "\n    \"configuration\": "
	before, _, found := strings.Cut(valuesSchema, key)
	if !found {
		return "", errors.New(`the schema of the chart's values must end with a definition named "configuration"`)
	}
	schema := config.Schema()
	schema.Comment = `"make generate" writes this definition, which must stay last. config.schema.json has it indented.`
	text, err := json.Marshal(schema)
	return before + key + string(text) + "\n  }\n}\n", err
}
