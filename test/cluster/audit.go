package main

import (
	"net/http"

	"github.com/holdpoint/holdpoint/test/lab"
)

func (s *suite) readAuditLog(t lab.T) {
	if s.auditLog == "" {
		t.Logf("Not checked: AUDIT_LOG is not set")
		return
	}
	requests := lab.AuditedRequests(t, s.auditLog, "system:serviceaccount:"+s.release+":"+s.release)
	if len(requests) == 0 {
		t.Errorf("%s has none of Holdpoint's requests; its policy must log service accounts", s.auditLog)
	}
	for _, request := range requests {
		// Under an older chart's role, today's image asks for rights that came later.
		isMismatched := s.previousImage == s.image && request.Time.Before(s.upgraded)
		if !isMismatched && (request.Code == http.StatusForbidden || request.Code == http.StatusUnauthorized) {
			t.Errorf("denied: %s", request)
		}
	}
	t.Logf("%d requests were logged", len(requests))
}
