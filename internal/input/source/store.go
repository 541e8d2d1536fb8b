package source

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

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

	mu sync.Mutex
	// records are by namespace, and then by name.
	records map[string]map[string]cluster.Record
	// touched has the namespaces whose records have changed since they were last asked for.
	touched sets.Set[string]
}

func newRecordStore(changed func()) *recordStore {
	return &recordStore{changed: changed, records: map[string]map[string]cluster.Record{}, touched: sets.New[string]()}
}

// put stores a record, or removes one for nil. An update that leaves the
// record as it was, as most do, triggers nothing.
func (s *recordStore) put(at address, record cluster.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.set(at, record)
}

func (s *recordStore) set(at address, record cluster.Record) {
	earlier := s.records[at.namespace][at.name]
	switch {
	case reflect.DeepEqual(earlier, record):
		return
	case record == nil && len(s.records[at.namespace]) == 1:
		delete(s.records, at.namespace)
	case record == nil:
		delete(s.records[at.namespace], at.name)
	case s.records[at.namespace] == nil:
		s.records[at.namespace] = map[string]cluster.Record{at.name: record}
	default:
		s.records[at.namespace][at.name] = record
	}
	if !onlyRenews(earlier, record) {
		s.touched.Insert(at.namespace)
		s.changed()
	}
}

// replace keeps the records that a new list has not changed.
func (s *recordStore) replace(records map[address]cluster.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for namespace, named := range s.records {
		for name := range named {
			if at := (address{namespace, name}); records[at] == nil {
				s.set(at, nil)
			}
		}
	}
	for at, record := range records {
		s.set(at, record)
	}
}

// takeTouched moves the namespaces that have changed into a set.
func (s *recordStore) takeTouched(into sets.Set[string]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(into, s.touched)
	clear(s.touched)
}

// namespaces returns those that have a record.
func (s *recordStore) namespaces() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.records))
}

// appendTo adds the records of some namespaces to a list.
func (s *recordStore) appendTo(records []cluster.Record, namespaces ...string) []cluster.Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, namespace := range namespaces {
		records = slices.AppendSeq(records, maps.Values(s.records[namespace]))
	}
	return records
}

func (s *recordStore) all() []cluster.Record { return s.appendTo(nil, s.namespaces()...) }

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
