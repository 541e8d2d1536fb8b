package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/holdpoint/holdpoint/test/lab"
)

// dumpResult is one `holdpoint check -f`.
type dumpResult struct {
	format     string
	size, pods int
	took       time.Duration
	peak       float64
}

// measureDumps saves a tenth of the fleet with kubectl, which is slow to print
// more, and repeats that under other names up to size.
func (b *bench) measureDumps(size int) []dumpResult {
	var results []dumpResult
	for _, format := range []struct{ name, opener, closer, separator string }{
		{"yaml", "items:\n", "kind: List\n", ""},
		{"json", `"items": [`, "\n    ],\n    \"kind\": \"List\"", ","},
	} {
		var head, tail string
		items := func(args ...string) string {
			list := b.cluster.Kubectl(b.t, append([]string{"get", "-o", format.name}, args...)...)
			start, end := strings.Index(list, format.opener)+len(format.opener), strings.LastIndex(list, format.closer)
			head, tail = list[:start], list[end:]
			return list[start:end]
		}
		sample, pods := b.sample(items)
		path := filepath.Join(b.t.TempDir(), "dump."+format.name)
		copies := b.writeDump(path, head, strings.Join(sample, format.separator), format.separator, tail, size)
		result := b.check(path, copies*b.sickSetsInSample())
		result.format, result.pods = format.name, copies*pods
		results = append(results, result)
		must(b.t, os.Remove(path))
	}
	return results
}

// sampled lists the namespaces that go into a dump: the last tenth, since the
// very last holds the sick sets.
func (b *bench) sampled() (first, count int) {
	count = max(b.fleet.namespaces/10, 1)
	return b.fleet.namespaces - count, count
}

func (b *bench) sickSetsInSample() int {
	first, _ := b.sampled()
	sick := 0
	for set := range b.fleet.sets {
		if isSick(set) && set%b.fleet.namespaces >= first {
			sick++
		}
	}
	return sick
}

func (b *bench) sample(items func(args ...string) string) (parts []string, pods int) {
	parts = []string{items("nodes,storageclasses")}
	first, count := b.sampled()
	for i := range count {
		namespace := b.fleet.namespace(first + i)
		parts = append(parts,
			items("pods,statefulsets,replicasets,controllerrevisions,pvc,pdb", "-n", namespace),
			items("pv", "-l", namespaceLabel+"="+namespace))
	}
	return parts, b.fleet.pods() * count / b.fleet.namespaces
}

func (b *bench) writeDump(path, head, items, separator, tail string, size int) (copies int) {
	file, err := os.Create(path)
	must(b.t, err)
	out := bufio.NewWriter(file) // It keeps the first error for Flush.
	fmt.Fprint(out, head)
	for ; copies*len(items) < size; copies++ {
		if copies > 0 {
			fmt.Fprint(out, separator)
		}
		fmt.Fprint(out, strings.ReplaceAll(items, fleetMark, fmt.Sprintf("f%04d", copies)))
	}
	fmt.Fprint(out, tail)
	must(b.t, out.Flush())
	must(b.t, file.Close())
	return copies
}

// check runs Holdpoint on a dump, and makes sure that it judged all of it.
func (b *bench) check(path string, wantSick int) dumpResult {
	info, err := os.Stat(path)
	must(b.t, err)
	var stdout bytes.Buffer
	command := exec.CommandContext(b.t.Context(), lab.Binary(b.t), "check", "-f", path, "-o", "json")
	command.Stdout, command.Stderr = &stdout, os.Stderr
	began := time.Now()
	must(b.t, command.Start())
	peak := watchPeak(command.Process.Pid)
	err = command.Wait() // A blocker makes it exit with 1.
	took := time.Since(began)
	if sick := bytes.Count(stdout.Bytes(), []byte(`"WorkloadSinglePointOfFailure"`)); !json.Valid(stdout.Bytes()) || sick != wantSick {
		b.t.Fatalf("check found %d of %d sick StatefulSets: %v", sick, wantSick, err)
	}
	return dumpResult{size: int(info.Size()), took: took, peak: <-peak}
}

// watchPeak follows a process's peak RSS until it ends. The figure in its
// rusage would include the peak of the process that started it.
func watchPeak(pid int) <-chan float64 {
	result := make(chan float64, 1)
	go func() {
		var kibibytes float64
		for ; syscall.Kill(pid, 0) == nil; time.Sleep(5 * time.Millisecond) {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			if _, rest, ok := strings.Cut(string(status), "VmHWM:"); ok {
				_, _ = fmt.Sscan(rest, &kibibytes)
			}
		}
		result <- kibibytes / 1024
	}()
	return result
}
