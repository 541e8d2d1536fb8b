package engine

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/holdpoint/holdpoint/api/v1"
	"github.com/holdpoint/holdpoint/internal/cluster"
)

// missingNamespaces returns a blind spot for each namespace that a dump lacks.
func missingNamespaces(snapshot *cluster.Snapshot) []v1.BlindSpot {
	var spots []v1.BlindSpot
	for _, namespace := range snapshot.MissingNamespaces() {
		// A name from a file goes into a command only if it is a valid one.
		argument := namespace
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			argument = "NAME"
		}
		spots = append(spots, v1.BlindSpot{Namespace: namespace, Message: fmt.Sprintf(
			"the input lacks namespace %s, which has bound PersistentVolumes; add the output of "+
				"`oc adm inspect ns/%[2]s` or `holdpoint snapshot -n %[2]s` with -f, or pass --gate.namespaces='!%[2]s'",
			namespace, argument)})
	}
	return spots
}

// unreadFileNotices names the files of a dump that were passed over.
func unreadFileNotices(snapshot *cluster.Snapshot) []string {
	const most = 20
	var notices []string
	for i, name := range snapshot.UnreadFiles {
		if i == most {
			return append(notices, fmt.Sprintf("%d more files were passed over", len(snapshot.UnreadFiles)-most))
		}
		notices = append(notices, fmt.Sprintf("file %s was passed over, since it is empty, damaged or only an error message", name))
	}
	return notices
}
