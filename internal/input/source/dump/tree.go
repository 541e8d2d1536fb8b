package dump

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// file is a stream of bytes, and how it was come by.
type file struct {
	// name is for messages.
	name string
	// path is the name with a slash before each folder, archive and file.
	path string
	// base decides what the file is taken for. Decompression strips its suffix.
	base string
	// named is set if the user asked for this very file, which must then be a
	// dump. One that is met in a folder or an archive may be anything.
	named  bool
	layers int
}

func (r *reader) readPath(name string) error {
	before := r.found
	r.layout = newLayout()
	var err error
	if name == Stdin {
		name = "standard input"
		err = r.readStdin(name)
	} else {
		err = walk(name, func(f file, _ fs.FileInfo) error { return r.readFile(f) })
	}
	if err == nil {
		err = r.settleDamage()
	}
	if err == nil && r.found == before {
		err = r.passOverEmpty(name)
	}
	return at(Position{File: name}, err)
}

// passOverEmpty returns the fault of a path without objects, unless its name
// shows that none of them would have been wanted.
func (r *reader) passOverEmpty(name string) error {
	if !r.isNamedForOther(file{base: filepath.Base(name)}) {
		return errEmpty
	}
	r.summary.Unread = append(r.summary.Unread, name)
	return nil
}

func (r *reader) readStdin(name string) error {
	if r.opts.Stdin == nil {
		return errEmpty
	}
	return r.readStream(file{name: name, path: "/" + name, named: true}, counted{r.opts.Stdin, r.meter.addStored})
}

func (r *reader) readFile(f file) error {
	r.layout.note(f)
	if !f.named && isBystander(f.base) {
		r.summary.SkippedFiles++
		return nil
	}
	in, err := os.Open(f.name)
	if err != nil {
		return pathError(f.name, err)
	}
	defer in.Close()
	if size, ok := zipSize(in); ok {
		return at(Position{File: f.name}, r.readZip(f, countedAt{in, r.meter.addStored}, size))
	}
	return r.readStream(f, counted{in, r.meter.addStored})
}

// walk visits root, or the regular files under it in lexical order. It follows
// symbolic links, which is how a mounted ConfigMap holds its files.
func walk(root string, visit func(file, fs.FileInfo) error) error {
	info, err := os.Stat(root)
	if err != nil {
		return pathError(root, err)
	}
	if !info.IsDir() {
		return visit(file{name: root, path: "/" + filepath.ToSlash(root), base: filepath.Base(root), named: true}, info)
	}
	return walkFolder(root, map[string]bool{}, visit)
}

func walkFolder(dir string, seen map[string]bool, visit func(file, fs.FileInfo) error) error {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil || seen[resolved] {
		return pathError(dir, err)
	}
	seen[resolved] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		return pathError(dir, err)
	}
	for _, entry := range entries {
		if isHidden(entry.Name()) || entry.Name() == insightsFolder {
			continue
		}
		name := filepath.Join(dir, entry.Name())
		info, err := os.Stat(name)
		switch {
		case err != nil && entry.Type()&fs.ModeSymlink != 0 && !hasDumpSuffix(name):
			continue // Copied log folders are full of dangling links.
		case err != nil:
			err = pathError(name, err)
		case info.IsDir():
			err = walkFolder(name, seen, visit)
		case info.Mode().IsRegular():
			err = visit(file{name: name, path: "/" + filepath.ToSlash(name), base: entry.Name()}, info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pathError places an error of package os without repeating the path.
func pathError(name string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return at(Position{File: name}, err)
}

// totalSize returns the bytes to be read under paths, or 0 if that is unknown.
func totalSize(paths []string) int64 {
	var total int64
	known := true
	for _, root := range paths {
		err := walk(root, func(f file, info fs.FileInfo) error {
			known = known && info.Mode().IsRegular()
			if f.named || !isBystander(f.base) {
				total += info.Size()
			}
			return nil
		})
		if root == Stdin || err != nil || !known {
			return 0
		}
	}
	return total
}

// isHidden covers version control, editors' copies and what macOS adds to archives.
func isHidden(base string) bool {
	return base == "__MACOSX" || strings.HasPrefix(base, ".") && base != "." && base != ".."
}

var bystander = regexp.MustCompile(`(?i)(\.log([.-].*)?|~|\.(bak|orig|swp|md|html|pcap))$|^logs\.txt$`)

// isBystander reports whether the name alone rules a file out. Logs can quote
// objects, and backups hold stale ones.
func isBystander(base string) bool {
	return !hasDumpSuffix(base) && bystander.MatchString(base)
}

func hasDumpSuffix(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".yaml", ".yml", ".kyaml", ".json", ".jsonl", ".ndjson":
		return true
	}
	return false
}

func hasArchiveSuffix(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".tar", ".zip", ".gz", ".tgz", ".bz2", ".xz", ".txz", ".zst", ".tzst":
		return true
	}
	return false
}

// readTimestamps reads a must-gather's "timestamp" file, which has a line from
// time.Time.String for the start of the gathering and one for its end.
func (r *reader) readTimestamps(in io.Reader) {
	const layout, maxBytes = "2006-01-02 15:04:05.999999999 -0700", 4096
	for lines := bufio.NewScanner(io.LimitReader(in, maxBytes)); lines.Scan(); {
		fields := strings.Fields(lines.Text())
		t, err := time.Parse(layout, strings.Join(fields[:min(3, len(fields))], " "))
		if err == nil && t.After(r.summary.GatheredAt) {
			r.summary.GatheredAt = t.UTC()
		}
	}
}
