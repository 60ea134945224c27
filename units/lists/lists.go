// Package lists has what package slices lacks. No function changes its argument or returns nil,
// so an empty result is [] and not null in JSON.
package lists

import "slices"

// Map returns what f makes of each item.
func Map[T, R any](items []T, f func(T) R) []R {
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// Filter returns the items that are wanted.
func Filter[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(append([]T{}, items...), func(item T) bool { return !wanted(item) })
}

// Without returns the items that are not among some others.
func Without[T comparable](items, others []T) []T {
	return Filter(items, func(item T) bool { return !slices.Contains(others, item) })
}

// OrEmpty returns items, or an empty list in place of nil.
func OrEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
