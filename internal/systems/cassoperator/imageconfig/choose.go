package imageconfig

import (
	"errors"
	"fmt"
	"slices"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/finding"
)

// Choose returns the ImageConfig of the operator that manages a namespace's
// datacenters, or says why there is no telling. Nothing on a datacenter names
// its operator, so it narrows the candidates: to the configured locations if
// there are any, then to the namespace itself if it has one, and then, as the
// operator does, to a labelled ConfigMap before an unlabelled one beside it.
func Choose(found []*ConfigMap, configured []cluster.Ref, namespace string) (*ConfigMap, error) {
	candidates := found
	if len(configured) > 0 {
		var err error
		if candidates, err = atLocations(found, configured, namespace); err != nil {
			return nil, err
		}
	}
	if local := keep(candidates, func(c *ConfigMap) bool { return c.Namespace == namespace }); len(local) > 0 {
		candidates = local
	}
	candidates = keep(candidates, func(c *ConfigMap) bool {
		return c.Labelled || !slices.ContainsFunc(candidates, func(other *ConfigMap) bool { return other.Labelled && other.Namespace == c.Namespace })
	})
	switch len(candidates) {
	case 0:
		return nil, errors.New("no ImageConfig was found; name the operator's ConfigMap under imageConfigs in the configuration")
	case 1:
		return candidates[0], nil
	}
	names := make([]string, len(candidates))
	for i, c := range candidates {
		names[i] = c.Namespace + "/" + c.Name
	}
	return nil, fmt.Errorf("the ImageConfig is ambiguous: it could be %s; name one under imageConfigs in the configuration", finding.List(names))
}

// atLocations fails if a location that could apply to the namespace is empty,
// so that another operator's ImageConfig does not win by default.
func atLocations(found []*ConfigMap, configured []cluster.Ref, namespace string) ([]*ConfigMap, error) {
	hasLocal := slices.ContainsFunc(configured, func(at cluster.Ref) bool { return at.Namespace == namespace })
	var candidates []*ConfigMap
	for _, at := range configured {
		if hasLocal && at.Namespace != namespace {
			continue
		}
		i := slices.IndexFunc(found, func(c *ConfigMap) bool { return c.Namespace == at.Namespace && c.Name == at.Name })
		if i < 0 {
			return nil, fmt.Errorf("the configured ImageConfig %s/%s was not found, or has no key %s", at.Namespace, at.Name, Key)
		}
		if !slices.Contains(candidates, found[i]) {
			candidates = append(candidates, found[i])
		}
	}
	return candidates, nil
}

func keep(all []*ConfigMap, wanted func(*ConfigMap) bool) []*ConfigMap {
	return slices.DeleteFunc(slices.Clone(all), func(c *ConfigMap) bool { return !wanted(c) })
}
