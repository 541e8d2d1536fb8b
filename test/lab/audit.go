package lab

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: None, userGroups: ["system:masters"]}
- {level: Metadata}
`

// Request is one request in the audit log.
type Request struct {
	Time             time.Time
	Verb, URI, Agent string
	// Resource is as in RBAC, such as "pods/eviction"; empty for other paths.
	Group, Resource, Namespace, Name string
	Code                             int
}

// IsWrite reports whether the request asked for a change, even as a dry run.
// A SelfSubjectAccessReview is sent as a create, but is a question and stores nothing.
func (r Request) IsWrite() bool {
	return !slices.Contains([]string{"get", "list", "watch"}, r.Verb) && r.Resource != "selfsubjectaccessreviews"
}

func (r Request) String() string { return fmt.Sprintf("%s %s: %d", r.Verb, r.URI, r.Code) }

type auditEvent struct {
	AuditID, Verb, RequestURI, UserAgent string
	RequestReceivedTimestamp             time.Time
	User                                 struct{ Username string }
	ObjectRef                            struct{ APIGroup, Resource, Subresource, Namespace, Name string }
	ResponseStatus                       struct{ Code int }
}

// Requests returns what a user has asked of the API server so far, in the order
// of the answers. A watch counts once, when it starts.
func (c *Cluster) Requests(t T, user User) []Request {
	t.Helper()
	return AuditedRequests(t, c.auditFile(), user.Name)
}

// AuditedRequests is [Cluster.Requests] for the audit log of any API server.
func AuditedRequests(t T, auditLog, user string) []Request {
	t.Helper()
	var requests []Request
	seen := map[string]bool{}
	for line := range bytes.Lines(readFile(t, auditLog)) {
		if !bytes.HasSuffix(line, []byte("\n")) || !bytes.Contains(line, []byte(user)) {
			continue
		}
		var event auditEvent
		must(t, json.Unmarshal(line, &event), "read the audit log")
		if event.User.Username != user || seen[event.AuditID] {
			continue
		}
		seen[event.AuditID] = true
		object := event.ObjectRef
		requests = append(requests, Request{
			Time: event.RequestReceivedTimestamp, Verb: event.Verb, URI: event.RequestURI, Agent: event.UserAgent,
			Group: object.APIGroup, Resource: strings.TrimSuffix(object.Resource+"/"+object.Subresource, "/"),
			Namespace: object.Namespace, Name: object.Name, Code: event.ResponseStatus.Code,
		})
	}
	return requests
}

func (c *Cluster) auditFile() string { return filepath.Join(c.dir, "audit.log") }
