package cluster

import (
	"slices"
	"sort"
)

// Splice takes two lists and some namespaces, each in the order of the namespaces. It
// returns the first list with the items of the second in place of those namespaces' own.
func Splice[T any](list, fresh []T, namespaces []string, namespaceOf func(*T) string) []T {
	var pieces [][]T
	for _, namespace := range namespaces {
		start, end := span(list, namespace, namespaceOf)
		from, to := span(fresh, namespace, namespaceOf)
		pieces, list = append(pieces, list[:start], fresh[from:to]), list[end:]
	}
	return slices.Concat(append(pieces, list)...)
}

// Within returns the items that Splice would take out of a list.
func Within[T any](list []T, namespaces []string, namespaceOf func(*T) string) []T {
	var items []T
	for _, namespace := range namespaces {
		start, end := span(list, namespace, namespaceOf)
		items = append(items, list[start:end]...)
	}
	return items
}

func span[T any](list []T, namespace string, namespaceOf func(*T) string) (start, end int) {
	return sort.Search(len(list), func(i int) bool { return namespaceOf(&list[i]) >= namespace }),
		sort.Search(len(list), func(i int) bool { return namespaceOf(&list[i]) > namespace })
}
