package systems

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

// Selecting is the record of a resource that applies to the pods which its
// spec.selector selects, as a PodDisruptionBudget does.
type Selecting struct {
	cluster.Meta
	Selector labels.Selector
}

func convertSelecting(meta cluster.Meta, data []byte) (cluster.Record, error) {
	var object struct {
		Spec struct {
			Selector *metav1.LabelSelector `json:"selector"`
		} `json:"spec"`
	}
	if err := json.Unmarshal(data, &object); err != nil {
		return nil, err
	}
	selector, err := metav1.LabelSelectorAsSelector(object.Spec.Selector)
	if err != nil {
		return nil, fmt.Errorf("spec.selector: %w", err)
	}
	return &Selecting{Meta: meta, Selector: selector}, nil
}

// AnySelects reports whether a resource of a kind selects a pod with these labels.
func AnySelects(snapshot *cluster.Snapshot, kind Kind, namespace string, podLabels cluster.Labels) bool {
	return slices.ContainsFunc(cluster.All[*Selecting](snapshot), func(s *Selecting) bool {
		return kind.matches(s.Kind) && s.Namespace == namespace && s.Selector.Matches(podLabels)
	})
}
