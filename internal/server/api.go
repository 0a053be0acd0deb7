package server

import (
	_ "embed" // for the OpenAPI document
	"encoding/json"
	"fmt"
	"net/http"

	"remit/internal/remote"
)

func (s *Server) apiRoutes() []Route {
	return []Route{
		{Pattern: "GET /healthz", Role: Public, Handle: s.getHealth},
		{Pattern: "GET /metrics", Role: Viewer, Handle: s.getMetrics},
		{Pattern: "GET /openapi.json", Role: Known, Handle: s.getOpenAPI},

		{Pattern: "POST /v1/start", Role: Agent, Handle: s.event(onStart)},
		{Pattern: "POST /v1/prompt", Role: Agent, Handle: s.event(onPrompt)},
		{Pattern: "POST /v1/call", Role: Agent, Handle: s.event(onCall)},
		{Pattern: "POST /v1/result", Role: Agent, Handle: s.event(onResult)},
		{Pattern: "POST /v1/reply", Role: Agent, Handle: s.event(onReply)},
		{Pattern: "POST /v1/checks-replies", Role: Agent, Handle: s.postChecksReplies},
		{Pattern: "POST " + remote.HookPath, Role: Agent, Handle: s.postHook, Refuse: refuseHook},
		{Pattern: "POST /v1/scan", Role: Known, Handle: postScan},
		{Pattern: "POST /v1/screen", Role: Known, Handle: postScreen},

		{Pattern: "GET /v1/sessions", Role: Known, Handle: s.listSessions},
		{Pattern: "GET /v1/sessions/{id}", Role: Known, Handle: s.getSession},
		{Pattern: "GET /v1/sessions/{id}/audit", Role: Known, Handle: s.getAudit},
		{Pattern: "POST /v1/sessions/{id}/clear", Role: Owner, Handle: s.postClear},
		{Pattern: "GET /v1/approvals", Role: Viewer, Handle: s.listApprovals},
		{Pattern: "POST /v1/approvals/{id}/approve", Role: Owner, Handle: s.settle(true)},
		{Pattern: "POST /v1/approvals/{id}/refuse", Role: Owner, Handle: s.settle(false)},
		{Pattern: "GET /v1/security-events", Role: Viewer, Handle: s.listSecurityEvents},
	}
}

//go:embed openapi.json
var openAPI []byte

// Describe merges part of an OpenAPI document, such as {"paths": {…}}, into the server's.
func (s *Server) Describe(fragment []byte) error {
	var more map[string]any
	if err := json.Unmarshal(fragment, &more); err != nil {
		return fmt.Errorf("reading an OpenAPI fragment: %w", err)
	}
	merge(s.api, more)
	return nil
}

func merge(into, from map[string]any) {
	for key, v := range from {
		old, _ := into[key].(map[string]any)
		if more, ok := v.(map[string]any); ok && old != nil {
			merge(old, more)
		} else {
			into[key] = v
		}
	}
}

func (s *Server) getOpenAPI(w http.ResponseWriter, _ *Request) error {
	return JSON(w, http.StatusOK, s.api)
}

func (s *Server) getHealth(w http.ResponseWriter, _ *Request) error {
	if _, err := s.Store.Get("health", "probe"); err != nil {
		return err
	}
	return JSON(w, http.StatusOK, map[string]string{"status": "ok"})
}
