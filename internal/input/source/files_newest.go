package source

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strconv"
	"time"

	"github.com/holdpoint/holdpoint/internal/cluster"
	"github.com/holdpoint/holdpoint/internal/input/source/dump"
)

// digest stands for an object's namespace and name in a quarter of their memory.
type digest [16]byte

func digestOf(id dump.Identity) digest {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q", id.Namespace, id.Name))
	return digest(sum[:])
}

// objectCopy is the newest copy of an object so far.
type objectCopy struct {
	// record is nil for an object that no check cares about, which still
	// supersedes its older copies.
	record  cluster.Record
	version version
	// snapshot counts from 1 the snapshot that the copy is from, if any.
	snapshot int
}

func (f *files) keepNewest(kind *fileKind, o dump.Object, offered objectCopy) error {
	at := digestOf(o.Identity)
	kept := kind.copies[at]
	if kept == nil {
		kept = &objectCopy{}
		kind.copies[at], f.copies = kept, append(f.copies, kept)
	} else if f.older(offered, *kept) {
		return nil
	}
	*kept = offered
	kept.record = kind.FromJSON(o.JSON)
	if m, ok := kept.record.(*cluster.Malformed); ok {
		m.Namespace, m.Name = o.Namespace, o.Name // Decoding may have stopped short of them.
	}
	if f.Observe == nil {
		return nil
	}
	return f.Observe(cluster.Ref{Namespace: o.Namespace, Kind: kind.Name, Name: o.Name}, kept.record, o.JSON)
}

// version orders the copies of an object. A manifest that never met an API
// server has none, and so yields to any copy that did.
type version struct {
	created, generation int64
	resource            uint64
}

func versionOf(id dump.Identity) version {
	v := version{generation: id.Generation}
	if created, err := time.Parse(time.RFC3339, id.CreationTimestamp); err == nil {
		v.created = created.Unix()
	}
	v.resource, _ = strconv.ParseUint(id.ResourceVersion, 10, 64)
	return v
}

// older looks at creation first, since a restore from backup makes the object
// anew under resource versions that start over.
func (f *files) older(a, b objectCopy) bool {
	return cmp.Or(
		cmp.Compare(a.version.created, b.version.created), cmp.Compare(a.version.resource, b.version.resource),
		cmp.Compare(a.version.generation, b.version.generation), f.takenAt(a).Compare(f.takenAt(b)),
	) < 0
}

// takenAt returns the time of the snapshot that holds a copy, or zero.
func (f *files) takenAt(c objectCopy) time.Time {
	if c.snapshot == 0 {
		return time.Time{}
	}
	return f.headers[c.snapshot-1].TakenAt
}
