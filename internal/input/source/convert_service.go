package source

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

func convertService(meta cluster.Meta, service *corev1.Service) (cluster.Record, error) {
	const dnsPort = 53
	return &cluster.Service{
		Meta: meta, Selector: shared(cluster.NewLabels(service.Spec.Selector)), LoadBalancer: service.Spec.Type == corev1.ServiceTypeLoadBalancer,
		DNS: slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == dnsPort }),
	}, nil
}

func convertAPIService(meta cluster.Meta, data []byte) (cluster.Record, error) {
	var object struct {
		Spec struct {
			Service struct {
				Namespace string `json:"namespace"`
				Name      string `json:"name"`
			} `json:"service"`
		} `json:"spec"`
	}
	if err := json.Unmarshal(data, &object); err != nil {
		return nil, err
	}
	record := &cluster.APIService{Meta: meta}
	if service := object.Spec.Service; service.Name != "" {
		record.Backend = cluster.Ref{Namespace: service.Namespace, Kind: cluster.KindService, Name: service.Name}
	}
	return record, nil
}
