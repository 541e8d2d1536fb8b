package cluster

import (
	"maps"

	"k8s.io/apimachinery/pkg/labels"
)

// Service is what the checks need of a Service.
type Service struct {
	Meta
	// Selector is empty if the endpoints are kept by hand.
	Selector     Labels
	LoadBalancer bool
	// DNS is true if it has port 53.
	DNS bool
}

// PodSelector implements Selecting.
func (s *Service) PodSelector() labels.Selector {
	if s.Selector == "" {
		return labels.Nothing()
	}
	return labels.SelectorFromValidatedSet(maps.Collect(s.Selector.All()))
}

// Selects implements Selecting.
func (s *Service) Selects(pod *Pod) bool {
	for key, value := range s.Selector.All() {
		if own, has := pod.Labels.Lookup(key); !has || own != value {
			return false
		}
	}
	return s.Selector != ""
}

// APIService is a version of an API group. Backend is zero if the API server serves it itself.
type APIService struct {
	Meta
	Backend Ref
}
