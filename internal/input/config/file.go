package config

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"go.yaml.in/yaml/v3"
)

// File is a configuration that follows a file.
type File struct {
	path    string
	current atomic.Pointer[loaded]
}

type loaded struct {
	config *Config
	// systems is what config was given under that key.
	systems string
	text    []byte
	// failure is why text, or the lack of it, did not replace config.
	failure error
}

// Open loads a configuration file. An empty path gives the defaults.
func Open(path string) (*File, error) {
	first := &loaded{config: &Config{}}
	if path != "" {
		var err error
		if first.text, err = read(path); err != nil {
			return nil, err
		}
		if first.config, err = Parse(path, first.text); err != nil {
			return nil, err
		}
		first.systems = systemsOf(first.text)
	}
	f := &File{path: path}
	f.current.Store(first)
	return f, nil
}

// Config returns the last configuration that was valid.
func (f *File) Config() *Config { return f.current.Load().config }

// Trouble says why the file as it now stands is not in use, if it is not.
func (f *File) Trouble() error {
	if failure := f.current.Load().failure; failure != nil {
		return fmt.Errorf("the last good configuration stays in force: %w", failure)
	}
	return nil
}

// Follow reloads the file when it changes, and calls reloaded after each try.
// It polls, since the kubelet updates a ConfigMap by swapping a link that a
// watch on the file would miss.
func (f *File) Follow(ctx context.Context, every time.Duration, reloaded func()) {
	if f.path == "" {
		return
	}
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	previous := f.current.Load().text
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		text, err := read(f.path)
		// A file that an editor is halfway through writing can be valid.
		settled := bytes.Equal(text, previous)
		if previous = text; settled && f.reload(text, err) {
			reloaded()
		}
	}
}

// reload reports whether there was anything new.
func (f *File) reload(text []byte, err error) bool {
	last := f.current.Load()
	unreadable := last.text == nil
	if bytes.Equal(text, last.text) && unreadable == (err != nil) {
		return false
	}
	next := &loaded{config: last.config, systems: last.systems, text: text, failure: err}
	if err == nil {
		var config *Config
		if config, next.failure = Parse(f.path, text); next.failure == nil {
			next.config, next.systems = config, systemsOf(text)
			// A new catalog makes the exporter list the whole cluster again.
			if next.systems == last.systems {
				config.Grouping.Systems = last.config.Grouping.Systems
			}
		}
	}
	f.current.Store(next)
	return true
}

// systemsOf returns a text that differs whenever the systems of two valid
// configurations do, and not for their comments or layout.
func systemsOf(text []byte) string {
	var document struct{ Systems yaml.Node }
	if err := yaml.Unmarshal(text, &document); err != nil {
		return string(text)
	}
	var values strings.Builder
	writeValues(&values, &document.Systems)
	return values.String()
}

func writeValues(w io.Writer, node *yaml.Node) {
	if node.Alias != nil {
		node = node.Alias
	}
	fmt.Fprintf(w, "%s %q [", node.Tag, node.Value)
	for _, child := range node.Content {
		writeValues(w, child)
	}
	fmt.Fprint(w, "]")
}
