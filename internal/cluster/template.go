package cluster

// Template is a digest of the pod template of an operator's StatefulSet.
type Template struct {
	// Images maps container names to images.
	Images map[string]string
}
