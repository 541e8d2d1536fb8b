package systems

import (
	"fmt"
	"slices"

	"k8s.io/client-go/util/jsonpath"
)

// fieldsTested returns the fields on both sides of a filter. It refuses an
// unknown operator, which the library notices only when a resource has a value there.
func fieldsTested(from []string, filter *jsonpath.FilterNode) ([][]string, error) {
	operators := []string{"==", "!=", "<", "<=", ">", ">="}
	if filter.Operator != "exists" && !slices.Contains(operators, filter.Operator) {
		return nil, fmt.Errorf("a filter compares with one of %v, not %s", operators, filter.Operator)
	}
	left, err := fieldsRead(from, filter.Left.Nodes)
	comparesFields := slices.ContainsFunc(filter.Right.Nodes, func(node jsonpath.Node) bool { return node.Type() == jsonpath.NodeField })
	if err != nil || !comparesFields {
		return left, err
	}
	right, err := fieldsRead(from, filter.Right.Nodes)
	return slices.Concat(left, right), err
}

// objectsOnTheWay returns the chain of keys to each field that a path follows
// with another field, as far as its first wildcard. JSONPath finds no field in a
// list there, which could pass for good news.
func objectsOnTheWay(nodes []jsonpath.Node) [][]string {
	var objects [][]string
	var keys []string
	afterField := false
	for _, node := range nodes {
		switch node := node.(type) {
		case *jsonpath.ListNode:
			return objectsOnTheWay(node.Nodes)
		case *jsonpath.WildcardNode:
			return objects
		case *jsonpath.FieldNode:
			if afterField {
				objects = append(objects, slices.Clone(keys))
			}
			keys = append(keys, node.Value)
		}
		afterField = node.Type() == jsonpath.NodeField
	}
	return objects
}

// isListAt reports whether a chain of keys ends at a list, through any element of the lists before it.
func isListAt(value any, keys []string) bool {
	switch value := value.(type) {
	case []any:
		return len(keys) == 0 || slices.ContainsFunc(value, func(element any) bool { return isListAt(element, keys) })
	case map[string]any:
		return len(keys) > 0 && isListAt(value[keys[0]], keys[1:])
	}
	return false
}
