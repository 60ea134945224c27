// Package filewatch reports changed files.
package filewatch

import "kranz/translate/config"

type Watcher struct{}

func New() *Watcher { return nil }
func (w *Watcher) Add(dir string, spec config.Watch, changed func(path string), trouble func(error)) (remove func()) {
	return func() {}
}
func (w *Watcher) Close() {}
