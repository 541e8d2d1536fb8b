package render

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// PlanText writes a Plan for a person: the verdict, the duration and the costs,
// and then the waves.
func PlanText(w io.Writer, plan *v1.Plan, colour bool) error {
	p := printer{out: bufio.NewWriter(w), colour: colour}
	p.line("", styleOf(plan.Verdict), "Verdict: "+string(plan.Verdict))
	p.line("  ", plain, plan.Summary)
	if len(plan.Waves) > 0 {
		p.line("", bold, DescribeDuration(plan))
		fmt.Fprintln(p.out)
		p.costs(plan.Costs)
		fmt.Fprintln(p.out)
	}
	for i, wave := range plan.Waves {
		p.wave(i+1, wave)
	}
	fmt.Fprintln(p.out)
	for _, line := range slices.Concat(plan.Notes, planProvenance(plan)) {
		p.line("", faint, line)
	}
	return p.out.Flush()
}

func (p printer) costs(costs []v1.Cost) {
	if len(costs) == 0 {
		p.line("", plain, noCosts)
	}
	for _, cost := range costs {
		heading := yellow
		if cost.CertainlyGrave() {
			heading = red
		}
		p.line("", heading, CostHeading(cost))
		p.line("  ", plain, cost.Message)
		label := "  To avoid it: "
		for _, line := range cost.Remedy.Lines() {
			if line.Command {
				p.line("    ", cyan, line.Text)
			} else {
				p.line(label, plain, line.Text)
			}
			label = "  "
		}
	}
}

func (p printer) wave(number int, wave v1.Wave) {
	p.line("", bold, fmt.Sprintf("Wave %d: %s (%s)", number, describeNodes(wave), Roughly(wave.Seconds)))
	for _, hang := range wave.Hangs {
		p.line("  ", red, DescribeHang(hang))
	}
	p.pods(byPod(wave.Effects))
}

// PlanMarkdown writes a Plan for a change ticket.
func PlanMarkdown(w io.Writer, plan *v1.Plan) error {
	m := markdown{out: bufio.NewWriter(w)}
	m.heading(1, "Upgrade plan")
	facts := []string{fmt.Sprintf("Verdict: %s (%s)", plan.Verdict, plan.Summary)}
	if len(plan.Waves) > 0 {
		facts = append(facts, DescribeDuration(plan))
	}
	m.list(append(facts, planProvenance(plan)...))
	if len(plan.Waves) > 0 {
		m.costs(plan.Costs)
		m.waves(plan.Waves)
	}
	m.heading(2, "Notes")
	m.list(plan.Notes)
	return m.out.Flush()
}

func (m markdown) costs(costs []v1.Cost) {
	m.heading(2, "What it costs")
	if len(costs) == 0 {
		m.paragraph(noCosts)
	}
	for _, cost := range costs {
		m.heading(3, CostHeading(cost))
		m.paragraph(cost.Message)
		m.remedy(cost.Remedy.Lines())
	}
}

func (m markdown) waves(waves []v1.Wave) {
	m.heading(2, "Waves")
	rows := [][]string{{"Wave", "Nodes", "Starts after", "Takes", "What happens"}}
	var elapsed int64
	for i, wave := range waves {
		rows = append(rows, []string{strconv.Itoa(i + 1), describeNodes(wave), Roughly(elapsed), Roughly(wave.Seconds), summariseWave(wave)})
		elapsed += wave.Seconds
	}
	m.table(rows)
}

// summariseWave names what comes to harm, and counts the other stateful pods.
func summariseWave(wave v1.Wave) string {
	var sentences []string
	for _, hang := range wave.Hangs {
		sentences = append(sentences, DescribeHang(hang)+".")
	}
	unharmed := 0
	for _, pod := range byPod(wave.Effects) {
		if pod.harm() == harmless {
			unharmed++
		} else {
			sentences = append(sentences, pod.address()+": "+pod.describe()+".")
		}
	}
	if unharmed > 0 {
		sentences = append(sentences, "Restarted without harm: "+finding.Plural(unharmed, "stateful pod")+".")
	}
	return strings.Join(sentences, " ")
}

// PlanNodes writes a line for each wave, with a space between its nodes. A shell
// loop will act on them, so it writes nothing if the plan leaves nodes out, or has
// a name that could be a flag, a pattern or several words.
func PlanNodes(w io.Writer, plan *v1.Plan) error {
	if len(plan.Unplanned) > 0 {
		return errors.New("the plan was cut short, and a loop over it would leave nodes out; plan one pool at a time, with --selector")
	}
	var lines strings.Builder
	for _, wave := range plan.Waves {
		for _, node := range wave.Nodes {
			if len(validation.IsDNS1123Subdomain(node)) > 0 {
				return fmt.Errorf("%.100q cannot be the name of a node, and is not safe to give to a shell; check the input", node)
			}
		}
		lines.WriteString(strings.Join(wave.Nodes, " ") + "\n")
	}
	_, err := io.WriteString(w, lines.String())
	return err
}

const noCosts = "No outage, hang, downtime or failover is foreseen."

// DescribeDuration sums a Plan up.
func DescribeDuration(plan *v1.Plan) string {
	nodes := 0
	for _, wave := range plan.Waves {
		nodes += len(wave.Nodes)
	}
	text := fmt.Sprintf("Duration: about %s, for %s in %s", Roughly(plan.Seconds), finding.Plural(nodes, "node"), finding.Plural(len(plan.Waves), "wave"))
	if slices.ContainsFunc(plan.Waves, func(w v1.Wave) bool { return len(w.Hangs) > 0 }) {
		text += ", if no drain hangs"
	}
	if len(plan.Unplanned) > 0 {
		text += "; cut short, with " + finding.Plural(len(plan.Unplanned), "node") + " left out"
	}
	return text
}

// CostHeading names a cost's kind, workload and waves.
func CostHeading(cost v1.Cost) string {
	kind := map[v1.CostKind]string{
		v1.CostLost: "loss", v1.CostOutage: "outage", v1.CostHang: "hang", v1.CostDowntime: "downtime", v1.CostFailover: "failover",
	}[cost.Kind]
	if kind == "" {
		// A newer exporter may know more kinds.
		kind = "cost " + string(cost.Kind)
	}
	if cost.Possible {
		kind = "possible " + kind
	}
	numbers := make([]string, len(cost.Waves))
	for i, wave := range cost.Waves {
		numbers[i] = strconv.Itoa(wave)
	}
	when := "in wave "
	switch {
	case cost.Possible && cost.Kind == v1.CostOutage:
		when = "from wave "
	case len(numbers) > 1:
		when = "in waves "
	}
	heading := fmt.Sprintf("%s: %s %s, %s", strings.ToUpper(kind[:1])+kind[1:], cost.Workload.Kind, cost.Workload, when+finding.List(numbers))
	if cost.Excused != "" {
		heading += " (" + strings.ReplaceAll(string(cost.Excused), "-", " the ") + ")"
	}
	return heading
}

func describeNodes(wave v1.Wave) string {
	names := slices.Clone(wave.Nodes)
	for i, name := range names {
		if slices.Contains(wave.Replaced, name) {
			names[i] += " (replaced)"
		}
	}
	return strings.Join(names, ", ")
}

// DescribeHang names the node and the workload.
func DescribeHang(hang v1.Hang) string {
	verb := "hangs"
	if hang.Possible {
		verb = "may hang"
	}
	return fmt.Sprintf("The drain of %s %s on %s", hang.Node, verb, hang.Workload)
}

// Roughly gives a time to the nearest minute, as an estimate is no better than that.
func Roughly(seconds int64) string {
	if seconds > 0 && seconds < 60 {
		return fmt.Sprintf("%ds", seconds)
	}
	minutes := (seconds + 30) / 60
	if minutes < 60 {
		return fmt.Sprintf("%dm", minutes)
	}
	return fmt.Sprintf("%dh%02dm", minutes/60, minutes%60)
}

// planProvenance says what was planned, and with which options.
func planProvenance(plan *v1.Plan) []string {
	var lines []string
	if cluster := describeCluster(plan.Cluster); cluster != "" {
		lines = append(lines, "Cluster: "+cluster)
	}
	line := fmt.Sprintf("Planned with at most %s at a time and %s for each", finding.Plural(plan.MaxParallel, "node"), Roughly(plan.NodeSeconds))
	if plan.Selector != "" {
		line += ", among those that match " + plan.Selector
	}
	if !plan.EvaluatedAt.IsZero() {
		line += ", as of " + plan.EvaluatedAt.Format(time.RFC3339)
	}
	return append(lines, line+".")
}
