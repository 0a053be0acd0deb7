// Package standin holds loopback servers that stand in for GitHub, Google's OAuth
// and Jira. Each is written from its service's API documentation, and checks
// signatures, scopes and expiry as that says the service does.
package standin

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

// Service is what the stand-ins share. Change a field only between requests.
type Service struct {
	URL string
	// Now is the service's clock.
	Now func() time.Time
	// Instead, if set, answers every request.
	Instead http.HandlerFunc

	mu sync.Mutex
}

func (s *Service) start(t testing.TB, mux *http.ServeMux) {
	s.Now = time.Now
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if w.Header().Set("Date", s.Now().UTC().Format(http.TimeFormat)); s.Instead != nil {
			s.Instead(w, r)
		} else {
			mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
}

type object = map[string]any

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
