package disruption

import (
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/judge/health"
	"github.com/holdpoint/holdpoint/internal/systems"
	"github.com/holdpoint/holdpoint/internal/systems/platform"
)

// Role is what some pods are to the rest of the cluster.
type Role int

// The roles, least first. A Service has the greatest that applies to it.
const (
	// RoleOther is only counted.
	RoleOther Role = iota
	// RoleOperator creates or moves the pods of its instances. It has no Service.
	RoleOperator
	RoleProxy
	RoleIngress
	RoleLoadBalancer
	RoleAPIService
	RoleDNS
	// RoleWebhook fails closed on the creation of pods, and RoleOwnWebhook on that of its own too.
	RoleWebhook
	RoleOwnWebhook
)

// Dependency is pods of which one must be Ready for others to be reached, or to come back.
type Dependency struct {
	Role Role
	// Service is nil for an operator, which has a Definition.
	Service    *cluster.Service
	Definition *systems.Definition
	// Webhooks are those that the Service answers on the creation of pods.
	Webhooks []AdmissionWebhook
	Pods     []Member
	ready    int
}

// AdmissionWebhook is a webhook with its configuration.
type AdmissionWebhook struct {
	*cluster.Webhook
	Configuration *cluster.WebhookConfiguration
	// Backend is the pods that should answer it.
	Backend []Member
}

// Critical reports whether the whole cluster suffers without it.
func (d *Dependency) Critical() bool { return d.Role >= RoleAPIService }

// gathered returns the Ready pods of a Dependency that is named, if one node has them all.
func (d *Dependency) gathered() []Member {
	if d.Role == RoleOther || d.ready == 0 {
		return nil
	}
	ready := slices.DeleteFunc(slices.Clone(d.Pods), func(m Member) bool { return !m.Healthy() })
	if slices.ContainsFunc(ready, func(m Member) bool { return m.Node != ready[0].Node }) {
		return nil
	}
	return ready
}

// isNeededBy reports whether a pod cannot be created again without it.
func (d *Dependency) isNeededBy(snapshot *cluster.Snapshot, m Member) bool {
	if d.Definition != nil {
		return m.Workload.Definition == d.Definition.Name && m.Owner().Kind.IsCustom()
	}
	return slices.ContainsFunc(d.Webhooks, func(webhook AdmissionWebhook) bool {
		_, surely := webhook.CoversPod(snapshot, m.Pod)
		return surely
	})
}

type dependencyIndex struct {
	all       []*Dependency
	ofService map[cluster.Ref]*Dependency
	ofPod     map[*cluster.Pod][]*Dependency
	// creators are those that some pods need in order to come back.
	creators []*Dependency
	// covered has, for each webhook, the namespaces with a pod that it may be called for.
	covered map[Trait][]string
}

// maxServices bounds the Services found for one pod, since any tenant can create thousands.
// The cluster's own decide verdicts and only an admin adds to them, so they are found apart.
const maxServices = 32

func (v *View) findDependencies() dependencyIndex {
	services := cluster.All[*cluster.Service](v.Snapshot)
	index := dependencyIndex{ofService: make(map[cluster.Ref]*Dependency, len(services)), ofPod: map[*cluster.Pod][]*Dependency{}, covered: map[Trait][]string{}}
	hasData := map[string]bool{}
	for _, w := range v.Workloads {
		hasData[w.Namespace] = hasData[w.Namespace] || w.Stateful
	}
	var ofCluster, ofTenants []*cluster.Service
	isCalled := calledByAPIServer(v.Snapshot)
	for _, service := range services {
		d := &Dependency{Service: service, Role: roleOf(service, hasData[service.Namespace])}
		index.all, index.ofService[service.Ref()] = append(index.all, d), d
		if d.Role == RoleDNS || isCalled[service.Ref()] {
			ofCluster = append(ofCluster, service)
		} else {
			ofTenants = append(ofTenants, service)
		}
	}
	index.addPods(cluster.NewSelectorIndex(ofCluster, len(ofCluster)), v.Workloads)
	index.addPods(cluster.NewSelectorIndex(ofTenants, maxServices), v.Workloads)
	index.addClients(v.Snapshot, v.Whole)
	index.all = append(index.all, v.operators()...)
	for _, d := range index.all {
		if d.Webhooks != nil || d.Definition != nil {
			index.creators = append(index.creators, d)
		}
		// A group says more of its own members than their Service does.
		if !d.Critical() && d.Role != RoleProxy && slices.ContainsFunc(d.Pods, func(m Member) bool { return m.Workload.Stateful }) {
			continue
		}
		for _, m := range d.Pods {
			if m.Healthy() {
				d.ready, index.ofPod[m.Pod] = d.ready+1, append(index.ofPod[m.Pod], d)
			}
		}
	}
	return index
}

// calledByAPIServer returns the Services of aggregated APIs and of webhooks.
func calledByAPIServer(snapshot *cluster.Snapshot) map[cluster.Ref]bool {
	called := map[cluster.Ref]bool{}
	for _, api := range cluster.All[*cluster.APIService](snapshot) {
		called[api.Backend] = true
	}
	for _, configuration := range cluster.All[*cluster.WebhookConfiguration](snapshot) {
		for _, webhook := range configuration.AllWebhooks() {
			called[webhook.Service()] = true
		}
	}
	return called
}

func roleOf(service *cluster.Service, besideData bool) Role {
	switch {
	case platform.IsClusterDNS(service):
		return RoleDNS
	case service.LoadBalancer:
		return RoleLoadBalancer
	case platform.IsIngressController(service):
		return RoleIngress
	case besideData && platform.IsProxy(service):
		return RoleProxy
	}
	return RoleOther
}

func (x *dependencyIndex) addPods(services *cluster.SelectorIndex[*cluster.Service], workloads []*cluster.Workload) {
	for m, service := range selected(workloads, services) {
		// A chart's hooks run in Jobs that carry the same labels, and serve nothing.
		if d := x.ofService[service.Ref()]; !m.OfJob() {
			d.Pods = append(d.Pods, m)
		}
	}
}

// addClients raises the roles of the Services that the API server calls.
func (x *dependencyIndex) addClients(snapshot *cluster.Snapshot, whole *Ties) {
	for _, api := range cluster.All[*cluster.APIService](snapshot) {
		if d := x.ofService[api.Backend]; d != nil {
			d.Role = max(d.Role, RoleAPIService)
		}
	}
	for _, configuration := range cluster.All[*cluster.WebhookConfiguration](snapshot) {
		for i := range configuration.OnPodCreation {
			d := x.ofService[configuration.OnPodCreation[i].Service()]
			if d == nil {
				continue
			}
			webhook := AdmissionWebhook{&configuration.OnPodCreation[i], configuration, d.Pods}
			trait := podUnder(webhook)
			x.covered[trait] = webhook.coveredNamespaces(snapshot)
			// A webhook that no pod has opted in to holds nothing up.
			if x.covered[trait] == nil && !whole.has(trait) {
				continue
			}
			d.Webhooks, d.Role = append(d.Webhooks, webhook), max(d.Role, RoleWebhook)
			if len(d.Pods) > 0 && !slices.ContainsFunc(d.Pods, func(m Member) bool { return !d.isNeededBy(snapshot, m) }) {
				d.Role = RoleOwnWebhook
			}
		}
	}
}

func (w AdmissionWebhook) coveredNamespaces(snapshot *cluster.Snapshot) []string {
	mayCover := func(pod *cluster.Pod) bool {
		may, _ := w.CoversPod(snapshot, pod)
		return may
	}
	var covered []string
	for namespace := range snapshot.NamespacesWithPods() {
		if slices.ContainsFunc(snapshot.PodsIn(namespace), mayCover) {
			covered = append(covered, namespace)
		}
	}
	return covered
}

// operators returns those that have an instance, and that a drain needs.
func (v *View) operators() []*Dependency {
	var found []*Dependency
	for _, definition := range v.Systems.All {
		if definition.Operator == nil || definition.Operator.NeededFor != systems.ForDrain {
			continue
		}
		isInstance := func(s *health.System) bool { return s.Definition == definition }
		if !slices.ContainsFunc(v.Health.Systems(), isInstance) && !v.Whole.has(instanceOf(definition)) {
			continue
		}
		d := &Dependency{Role: RoleOperator, Definition: definition}
		for _, pod := range v.Health.PodsOfOperator(definition) {
			if w := v.workloadOf(pod); w != nil {
				d.Pods = append(d.Pods, Member{Pod: pod, Workload: w})
			}
		}
		found = append(found, d)
	}
	return found
}

// Operators returns the operators that drains need.
func (v *View) Operators() []*Dependency {
	return slices.DeleteFunc(slices.Clone(v.dependencies().creators), func(d *Dependency) bool { return d.Definition == nil })
}

// workloadOf returns the workload of one of the Snapshot's pods, or nil.
func (v *View) workloadOf(pod *cluster.Pod) *cluster.Workload {
	first, _ := slices.BinarySearchFunc(v.Workloads, cluster.Ref{Namespace: pod.Namespace}, (*cluster.Workload).Compare)
	for _, w := range v.Workloads[first:] {
		if w.Namespace != pod.Namespace {
			break
		}
		if slices.Contains(w.Pods, pod) {
			return w
		}
	}
	return nil
}

// IsOnlyCreator reports whether a pod is the only Ready one of a webhook or an operator
// that other pods need in order to come back.
func (v *View) IsOnlyCreator(pod *cluster.Pod) bool {
	return slices.ContainsFunc(v.dependencies().ofPod[pod], func(d *Dependency) bool {
		return d.ready == 1 && (d.Webhooks != nil || d.Definition != nil)
	})
}
