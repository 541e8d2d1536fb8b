package upgrade

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/holdpoint/holdpoint/internal/finding"
)

// Without a terminal, a wait gets a line once it has lasted worthTelling, and again every remindAfter.
const worthTelling, remindAfter = 2 * time.Second, 30 * time.Second

// Progress writes a line for each step. On a terminal it keeps the state of the whole
// run beneath those lines. It is safe for concurrent use.
type Progress struct {
	out io.Writer
	// width is nil unless out is a terminal.
	width func() int
	now   func() time.Time

	mu               sync.Mutex
	total, remaining int
	ends             time.Time
	waits            map[string]wait
	// rows is the height of the state on the terminal. It is not drawn over half a line of a command's.
	rows     int
	halfLine bool
}

type wait struct {
	what        string
	since, told time.Time
}

// NewProgress takes a nil width for what is not a terminal.
func NewProgress(out io.Writer, width func() int, now func() time.Time) *Progress {
	return &Progress{out: out, width: width, now: now, waits: map[string]wait{}}
}

// Write passes on a command's output, or the log.
func (p *Progress) Write(output []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	defer p.draw()
	p.halfLine = !bytes.HasSuffix(output, []byte("\n"))
	return p.out.Write(output)
}

// Say writes a line about the whole run.
func (p *Progress) Say(text string) { p.did("", text) }

// Tick keeps the times on show current. It is to be called every second.
func (p *Progress) Tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	defer p.draw()
	for _, subject := range slices.Sorted(maps.Keys(p.waits)) {
		if w := p.waits[subject]; p.width == nil && p.now().Sub(w.since) >= worthTelling && p.now().Sub(w.told) >= remindAfter {
			w.told = p.now()
			p.waits[subject] = w
			p.line(subject, "waiting for "+w.what)
		}
	}
}

// Clear takes the state off the terminal.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.total = 0
	clear(p.waits)
}

func (p *Progress) planned(total, remaining int, left time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	hasNews := p.total == 0 || p.remaining != remaining
	if p.total, p.remaining, p.ends = total, remaining, p.now().Add(left); hasNews && p.width == nil {
		p.line("", p.summary())
	}
}

func (p *Progress) did(node, what string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	defer p.draw()
	p.line(node, what)
}

// waiting takes "" for the end of a wait.
func (p *Progress) waiting(subject, what string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.waits[subject]
	// A count that goes up does not make it another wait.
	if withoutDigits(w.what) != withoutDigits(what) {
		w = wait{since: p.now()}
	}
	w.what = what
	if p.waits[subject] = w; what == "" {
		delete(p.waits, subject)
	}
}

func withoutDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "")
}

func (p *Progress) summary() string {
	outlook := "taking longer than planned"
	if left := p.ends.Sub(p.now()); left > -time.Second {
		outlook = "about " + duration.HumanDuration(left) + " left"
	}
	return fmt.Sprintf("%d of %s done, %s", p.total-p.remaining, finding.Plural(p.total, "node"), outlook)
}

func about(subject, text string) string {
	return finding.Printable(strings.TrimPrefix(subject+": "+text, ": "))
}

func (p *Progress) line(subject, text string) {
	if p.halfLine {
		fmt.Fprintln(p.out)
	}
	p.halfLine = false
	fmt.Fprintln(p.out, p.now().Format(time.TimeOnly), about(subject, text))
}

func (p *Progress) erase() {
	if p.rows > 0 {
		fmt.Fprintf(p.out, "\r\x1b[%dA\x1b[J", p.rows)
	}
	p.rows = 0
}

func (p *Progress) draw() {
	if p.width == nil || p.halfLine {
		return
	}
	var lines []string
	if p.total > 0 {
		lines = append(lines, p.summary())
	}
	for _, subject := range slices.Sorted(maps.Keys(p.waits)) {
		w := p.waits[subject]
		lines = append(lines, about(subject, fmt.Sprintf("waiting %s for %s", duration.HumanDuration(p.now().Sub(w.since)), w.what)))
	}
	for _, line := range lines {
		fmt.Fprintln(p.out, line)
		p.rows += 1 + (utf8.RuneCountInString(line)-1)/max(p.width(), 1)
	}
}
