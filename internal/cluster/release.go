package cluster

import (
	"time"

	"k8s.io/apimachinery/pkg/util/version"
)

// MachineConfigPool is a pool of OpenShift's nodes that cannot take an update.
type MachineConfigPool struct {
	Meta
	// Degraded is the condition's reason or message, as it has been since Since.
	Degraded string
	Since    time.Time
}

// APIUse is the use of an API version that some release removes.
type APIUse struct {
	// API is written RESOURCE.VERSION.GROUP.
	API string
	// RemovedIn is a release such as 1.25.
	RemovedIn string
	// Users are user names, or the managers of an object's fields. They may not be known.
	Users []string
}

// APIRequestCount is OpenShift's record of the last day's requests to an API.
type APIRequestCount struct {
	Meta
	APIUse
}

// ParseRelease reads a version of Kubernetes such as 1.34 or v1.34.2-eks-1. It returns nil for any other text.
func ParseRelease(text string) *version.Version {
	if parsed, err := version.ParseGeneric(text); err == nil && parsed.Major() == 1 {
		return parsed
	}
	return nil
}
