package render

import (
	"cmp"
	"slices"
	"strings"

	v1 "github.com/holdpoint/holdpoint/api/v1"
)

// affectedPod is all that a drain does to one pod.
type affectedPod struct {
	workload v1.Workload
	name     string
	effects  []v1.Effect
	phrases  []string
}

// byPod gathers each pod's effects, with the pods that come to harm first.
func byPod(effects []v1.PodEffect) []affectedPod {
	var pods []affectedPod
	for _, e := range effects {
		i := slices.IndexFunc(pods, func(p affectedPod) bool { return p.workload == e.Workload && p.name == e.Pod })
		if i < 0 {
			i = len(pods)
			pods = append(pods, affectedPod{workload: e.Workload, name: e.Pod})
		}
		pods[i].effects, pods[i].phrases = append(pods[i].effects, e.Effect), append(pods[i].phrases, DescribeEffect(e))
	}
	slices.SortStableFunc(pods, func(a, b affectedPod) int { return cmp.Compare(b.harm(), a.harm()) })
	return pods
}

// harm ranks a pod by the worst of its effects.
type harm int

const (
	harmless harm = iota
	interrupts
	destroys
)

func (p affectedPod) harm() harm {
	switch {
	case slices.Contains(p.effects, v1.EffectLost), slices.Contains(p.effects, v1.EffectOutage):
		return destroys
	case slices.Contains(p.effects, v1.EffectDowntime), slices.Contains(p.effects, v1.EffectFailover):
		return interrupts
	}
	return harmless
}

func (p affectedPod) address() string { return p.workload.Namespace + "/" + p.name }

func (p affectedPod) describe() string { return strings.Join(p.phrases, "; ") }

// DescribeEffect begins with the effect's name, which is what the docs explain.
func DescribeEffect(e v1.PodEffect) string {
	switch e.Effect {
	case v1.EffectMoves:
		return "moves to another node"
	case v1.EffectWaits:
		return strings.TrimSuffix("waits for its node to return, as "+e.Why, ", as ")
	case v1.EffectFailover:
		return "failover, as it is the primary"
	case v1.EffectUpdate:
		return "update, as it comes back on a newer revision"
	case v1.EffectDowntime:
		return strings.TrimSuffix("downtime, as "+e.Why, ", as ")
	case v1.EffectOutage:
		return "outage, as its group does not stay up"
	case v1.EffectLost:
		return "lost, as it or its data does not come back"
	}
	// A newer exporter may know more effects.
	return string(e.Effect)
}

func (p printer) effects() {
	pods := byPod(p.report.Effects)
	if len(pods) == 0 {
		return
	}
	p.line("", plain, "")
	p.line("", bold, "Effects of the drain:")
	p.pods(pods)
}

func (p printer) pods(pods []affectedPod) {
	styles := map[harm]style{interrupts: yellow, destroys: red}
	for _, pod := range pods {
		p.line("  ", styles[pod.harm()], pod.address()+": "+pod.describe())
	}
}
