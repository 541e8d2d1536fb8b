package cluster

import "slices"

// VolumeCopy is one copy of a volume that a storage system in the cluster keeps on a node.
type VolumeCopy struct {
	Meta
	Volume, Node string
	// Healthy copies hold all the data.
	Healthy bool
}

// LastCopyPolicy says whether a storage system lets the node with a volume's last healthy copy go.
type LastCopyPolicy struct {
	Meta
	// LetsGo is also true if it first detaches the volume, or copies it elsewhere.
	LetsGo bool
}

// LastCopiesOn names the volumes that keep a storage system in a namespace from letting a node go.
func (s *Snapshot) LastCopiesOn(namespace, node string) []string {
	var policy LastCopyPolicy
	for _, p := range All[*LastCopyPolicy](s) {
		if p.Namespace == namespace {
			policy = *p
		}
	}
	var volumes []string
	isElsewhere := map[string]bool{}
	for _, c := range All[*VolumeCopy](s) {
		switch {
		case c.Namespace != namespace || !c.Healthy || c.Terminating():
		case c.Node != node:
			// A copy on a node that is down, or is being drained, is none to count on.
			other := s.Node(c.Node)
			isElsewhere[c.Volume] = isElsewhere[c.Volume] || other == nil || (!other.Down && !other.Cordoned)
		case !policy.LetsGo:
			volumes = append(volumes, c.Volume)
		}
	}
	return slices.DeleteFunc(volumes, func(volume string) bool { return isElsewhere[volume] })
}
