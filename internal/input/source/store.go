package source

import (
	"fmt"
	"reflect"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/holdpoint/holdpoint/internal/cluster"
)

type address struct{ namespace, name string }

// entry carries a record through the reflector, which gathers a whole list of
// them, and needs an object's name and version and little else of it.
type entry struct {
	at      address
	version string
	// annotations mark the bookmark that ends a streaming list.
	annotations map[string]string
	record      cluster.Record
}

func newEntry(o object, record cluster.Record) *entry {
	return &entry{at: address{shared(o.GetNamespace()), o.GetName()}, version: o.GetResourceVersion(), record: record}
}

func (e *entry) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: e.at.namespace, Name: e.at.name, ResourceVersion: e.version, Annotations: e.annotations}
}

func (*entry) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject shares the fields, which never change.
func (e *entry) DeepCopyObject() runtime.Object { return new(*e) }

// recordStore holds a feed's records.
type recordStore struct {
	changed func()

	mu      sync.Mutex
	records map[address]cluster.Record
}

// put stores a record, or removes one for nil. An update that leaves the
// record as it was, as most do, triggers nothing.
func (s *recordStore) put(at address, record cluster.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if reflect.DeepEqual(s.records[at], record) {
		return
	}
	if onlyRenews(s.records[at], record) {
		s.records[at] = record
		return
	}
	if record == nil {
		delete(s.records, at)
	} else {
		s.records[at] = record
	}
	s.changed()
}

func (s *recordStore) replace(records map[address]cluster.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.records) > 0 || len(records) > 0 {
		defer s.changed()
	}
	s.records = records
}

func (s *recordStore) size() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.records)
}

func (s *recordStore) appendTo(records []cluster.Record) []cluster.Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, record := range s.records {
		records = append(records, record)
	}
	return records
}

// syncingStore is a recordStore as a reflector sees it.
type syncingStore struct {
	records *recordStore
	synced  func()
}

func (s syncingStore) Add(item any) error { return s.Update(item) }

// Delete gets an entry without a record.
func (s syncingStore) Delete(item any) error { return s.Update(item) }

func (s syncingStore) Update(item any) error {
	e, ok := item.(*entry)
	if !ok {
		return fmt.Errorf("the reflector passed a %T", item)
	}
	s.records.put(e.at, e.record)
	return nil
}

func (s syncingStore) Replace(items []any, _ string) error {
	records := make(map[address]cluster.Record, len(items))
	for _, item := range items {
		if e, ok := item.(*entry); ok && e.record != nil {
			records[e.at] = e.record
		}
	}
	s.records.replace(records)
	s.synced()
	return nil
}

func (syncingStore) Resync() error { return nil }
