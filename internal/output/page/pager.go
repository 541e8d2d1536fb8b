package page

import (
	"maps"
	"net/url"
	"strconv"
)

// pager says which part of a long list is shown.
type pager struct {
	// First and Last count from 1.
	First, Last, Total int
	// Previous and Next are links, empty where the list ends.
	Previous, Next string
}

// paginate returns the page of a list that the query's "page" names. A list can
// shrink under its reader, so a page beyond the end is the last one.
func paginate[T any](all []T, size int, query url.Values, part string) ([]T, pager) {
	number, _ := strconv.Atoi(query.Get("page")) // What is no number is the first page.
	pages := (len(all) + size - 1) / size
	number = max(1, min(number, pages))
	from, to := (number-1)*size, min(number*size, len(all))

	link := func(number int) string {
		other := maps.Clone(query)
		other.Set("page", strconv.Itoa(number))
		return address(other, part)
	}
	p := pager{First: from + 1, Last: to, Total: len(all)}
	if number > 1 {
		p.Previous = link(number - 1)
	}
	if number < pages {
		p.Next = link(number + 1)
	}
	return all[from:to], p
}
