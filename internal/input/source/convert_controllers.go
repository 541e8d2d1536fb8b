package source

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/systems"
)

func statefulSetConverter(catalog *systems.Catalog) func(cluster.Meta, *appsv1.StatefulSet) (cluster.Record, error) {
	return func(meta cluster.Meta, set *appsv1.StatefulSet) (cluster.Record, error) {
		record, err := convertStatefulSet(meta, set)
		if err != nil {
			return nil, err
		}
		annotations := maps.Clone(set.Spec.Template.Annotations)
		if annotations == nil {
			annotations = map[string]string{}
		}
		maps.Copy(annotations, set.Annotations)
		record.Annotations = catalog.ReadAnnotations(annotations, record.PodLabels)
		if describe := catalog.HookOf(meta.Owner().Kind).Describe; describe != nil {
			describe(set, record)
		}
		return record, nil
	}
}

func convertStatefulSet(meta cluster.Meta, set *appsv1.StatefulSet) (*cluster.StatefulSet, error) {
	record := &cluster.StatefulSet{
		Meta:               meta,
		Labels:             shared(cluster.NewLabels(set.Labels)),
		Generation:         set.Generation,
		ObservedGeneration: set.Status.ObservedGeneration,
		Replicas:           int(ptr.Deref(set.Spec.Replicas, 1)),
		StatusReplicas:     int(set.Status.Replicas),
		StatusReady:        int(set.Status.ReadyReplicas),
		StatusAvailable:    int(set.Status.AvailableReplicas),
		MinReady:           time.Duration(set.Spec.MinReadySeconds) * time.Second,
		Image:              firstImage(&set.Spec.Template.Spec),
		UpdateRevision:     set.Status.UpdateRevision,
		OnDelete:           set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType,
		PodLabels:          cluster.NewLabels(set.Spec.Template.Labels),
		Scheduling:         cluster.NewScheduling(&set.Spec.Template.Spec),
		Parts:              shared(systems.PartsOf(set)),
		SharedClaims:       claimNames(&set.Spec.Template.Spec),
	}
	if record.Replicas < 0 {
		return nil, fmt.Errorf("spec.replicas is %d", record.Replicas)
	}
	if selector := set.Spec.Selector; selector != nil {
		record.Selector = cluster.NewLabels(selector.MatchLabels)
	}
	if ordinals := set.Spec.Ordinals; ordinals != nil {
		record.FirstOrdinal = int(ordinals.Start)
	}
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil && !record.OnDelete {
		record.Partition = int(ptr.Deref(rolling.Partition, 0))
	}
	for i := range set.Spec.VolumeClaimTemplates {
		template := &set.Spec.VolumeClaimTemplates[i]
		spec, err := convertClaimSpec(template)
		if err != nil {
			return nil, fmt.Errorf("spec.volumeClaimTemplates[%d].%w", i, err)
		}
		record.ClaimTemplates = append(record.ClaimTemplates, cluster.ClaimTemplate{
			Name: template.Name, ClaimSpec: spec, CarriesConsent: convertConsent(template) != cluster.Consent{},
		})
	}
	return record, nil
}

func convertReplicaSet(meta cluster.Meta, set *appsv1.ReplicaSet) (cluster.Record, error) {
	replicas := max(int(ptr.Deref(set.Spec.Replicas, 1)), 0)
	// Most ReplicaSets are a Deployment's history.
	if replicas == 0 && set.Status.Replicas == 0 {
		return nil, nil
	}
	ownerReplicas, _ := strconv.Atoi(set.Annotations["deployment.kubernetes.io/desired-replicas"])
	return &cluster.ReplicaSet{Meta: meta, Replicas: replicas, OwnerReplicas: max(ownerReplicas, 0)}, nil
}

func convertRevision(meta cluster.Meta, _ *appsv1.ControllerRevision) (cluster.Record, error) {
	if meta.Owner().Kind.Name() == "DaemonSet" {
		return nil, nil
	}
	return &cluster.ControllerRevision{Meta: meta}, nil
}

func convertBudget(meta cluster.Meta, budget *policyv1.PodDisruptionBudget) (cluster.Record, error) {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil {
		return nil, fmt.Errorf("spec.selector: %w", err)
	}
	record := &cluster.Budget{
		Meta:               meta,
		Selector:           selector,
		MinAvailable:       budget.Spec.MinAvailable,
		MaxUnavailable:     budget.Spec.MaxUnavailable,
		AlwaysAllow:        ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow,
		Observed:           budget.Status.ObservedGeneration >= budget.Generation,
		ExpectedPods:       int(budget.Status.ExpectedPods),
		CurrentHealthy:     int(budget.Status.CurrentHealthy),
		DesiredHealthy:     int(budget.Status.DesiredHealthy),
		DisruptionsAllowed: int(budget.Status.DisruptionsAllowed),
		WrittenThrough:     removedVersions(budget, "PodDisruptionBudget", "poddisruptionbudgets"),
		DisruptedPods:      len(budget.Status.DisruptedPods),
	}
	if condition := apimeta.FindStatusCondition(budget.Status.Conditions, policyv1.DisruptionAllowedCondition); condition != nil {
		record.Changed = condition.LastTransitionTime.UTC()
		if condition.Reason == policyv1.SyncFailedReason {
			record.SyncFailure = cmp.Or(condition.Message, condition.Reason)
		}
	}
	return record, nil
}
