// Package strimzi reads the StrimziPodSet, which Strimzi uses in place of a StatefulSet.
package strimzi

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

type podSet struct {
	Spec struct {
		Pods []struct {
			Metadata struct {
				Name   string            `json:"name"`
				Labels map[string]string `json:"labels"`
			} `json:"metadata"`
			Spec struct {
				Volumes []struct {
					Claim struct {
						Name string `json:"claimName"`
					} `json:"persistentVolumeClaim"`
				} `json:"volumes"`
			} `json:"spec"`
		} `json:"pods"`
	} `json:"spec"`
}

// ConvertPodSet reads the pods that a StrimziPodSet asks for. They are a better
// guide than a node pool's replicas, which stay as they are when the operator
// refuses to scale down.
func ConvertPodSet(meta cluster.Meta, object []byte) (cluster.Record, error) {
	var set podSet
	if err := json.Unmarshal(object, &set); err != nil {
		return nil, err
	}
	record := &cluster.PodSet{Meta: meta}
	for i, pod := range set.Spec.Pods {
		if pod.Metadata.Name == "" {
			return nil, fmt.Errorf("spec.pods[%d].metadata.name is missing", i)
		}
		wanted := cluster.WantedPod{Name: pod.Metadata.Name, Labels: cluster.NewLabels(pod.Metadata.Labels)}
		for _, volume := range pod.Spec.Volumes {
			if volume.Claim.Name != "" {
				wanted.Claims = append(wanted.Claims, volume.Claim.Name)
			}
		}
		record.Wanted = append(record.Wanted, wanted)
	}
	slices.SortFunc(record.Wanted, func(a, b cluster.WantedPod) int { return cmp.Compare(a.Name, b.Name) })
	return record, nil
}
