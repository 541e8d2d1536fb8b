package lab

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
)

// T is the part of testing.TB that the lab needs.
type T interface {
	Cleanup(f func())
	Context() context.Context
	Errorf(format string, args ...any)
	Failed() bool
	Fatalf(format string, args ...any)
	Helper()
	Logf(format string, args ...any)
	TempDir() string
}

// Main runs body outside a test, cleans up, and returns an exit code. An
// interrupt cancels the T's context.
func Main(body func(T)) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	s := &session{ctx: ctx}
	untilFatal(func() { body(s) })
	for _, cleanup := range slices.Backward(s.cleanups) {
		untilFatal(cleanup)
	}
	if s.Failed() {
		return 1
	}
	return 0
}

// untilFatal gives f a goroutine for Fatalf to end.
func untilFatal(f func()) {
	var wg sync.WaitGroup
	wg.Go(f)
	wg.Wait()
}

// session is the T of a plain program.
type session struct {
	ctx      context.Context
	failed   atomic.Bool
	mu       sync.Mutex
	cleanups []func()
}

func (s *session) Context() context.Context        { return s.ctx }
func (s *session) Failed() bool                    { return s.failed.Load() }
func (s *session) Helper()                         {}
func (s *session) Logf(format string, args ...any) { log.Printf(format, args...) }

func (s *session) Cleanup(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, f)
}

func (s *session) Errorf(format string, args ...any) {
	s.failed.Store(true)
	s.Logf(format, args...)
}

func (s *session) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}

func (s *session) TempDir() string {
	dir, err := os.MkdirTemp("", "holdpoint-lab-")
	must(s, err, "make a temporary directory")
	s.Cleanup(func() { must(s, os.RemoveAll(dir), "remove %s", dir) })
	return dir
}

// must fails t if err is set, saying what was being done.
func must(t T, err error, doing string, args ...any) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", fmt.Sprintf(doing, args...), err)
	}
}
