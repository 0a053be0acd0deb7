package llm

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"remit/internal/llm/endpoint"
	"remit/internal/modeljudge"
	"remit/internal/strictjson"
	"remit/internal/testkit/scripted"
)

const key = "made-up-key"

var whole = map[string]string{
	endpoint.Anthropic: `{"content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"ok"}],"stop_reason":"end_turn"}`,
	endpoint.Gemini:    `{"candidates":[{"content":{"parts":[{"text":"hm","thought":true},{"text":"o"},{"text":"k"}]},"finishReason":"STOP"}]}`,
	endpoint.OpenAI:    `{"choices":[{"message":{"content":"ok","refusal":null},"finish_reason":"stop"}]}`,
}

func client(t *testing.T, provider, url string) Client {
	t.Helper()
	keys := endpoint.FindKeys(func(string) string { return key }, t.TempDir(), "", t.TempDir())
	to, err := endpoint.Resolve(endpoint.Choice{Provider: provider, Model: "m", BaseURL: url}, keys)
	if err != nil {
		t.Fatal(err)
	}
	return Client{Endpoint: to, Backoff: time.Millisecond}
}

func serve(t *testing.T, provider string, h http.HandlerFunc) Client {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return client(t, provider, server.URL)
}

var question = modeljudge.Question{Instructions: "rules", Case: "case", Schema: `{"type":"object"}`}

func TestRequests(t *testing.T) {
	for _, c := range []struct{ provider, path, header, value, body string }{
		{endpoint.Anthropic, "/v1/messages", "X-Api-Key", key,
			`{"max_tokens":4096,"messages":[{"content":"case","role":"user"}],"model":"m","output_config":{"format":{"schema":{"type":"object"},"type":"json_schema"}},"system":"rules"}`},
		{endpoint.Gemini, "/v1beta/models/m:generateContent", "X-Goog-Api-Key", key,
			`{"contents":[{"parts":[{"text":"case"}],"role":"user"}],"generationConfig":{"maxOutputTokens":4096,"responseJsonSchema":{"type":"object"},"responseMimeType":"application/json"},"systemInstruction":{"parts":[{"text":"rules"}]}}`},
		{endpoint.OpenAI, "/v1/chat/completions", "Authorization", "Bearer " + key,
			`{"max_completion_tokens":4096,"messages":[{"content":"rules","role":"system"},{"content":"case","role":"user"}],"model":"m","response_format":{"json_schema":{"name":"verdict","schema":{"type":"object"},"strict":true},"type":"json_schema"}}`},
	} {
		text, err := serve(t, c.provider, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); r.URL.String() != c.path || r.Header.Get(c.header) != c.value || string(body) != c.body {
				t.Errorf("%s was sent %s %v\n%s", c.provider, r.URL, r.Header, body)
			}
			_, _ = io.WriteString(w, whole[c.provider])
		}).Answer(t.Context(), question)
		if text != "ok" || err != nil {
			t.Errorf("%s: %q, %v", c.provider, text, err)
		}
	}
}

func TestToolsGoThereAndBack(t *testing.T) {
	for provider, result := range map[string]string{
		endpoint.Anthropic: `"is_error":true,"tool_use_id":"`, endpoint.Gemini: `"response":{"error":"not run"}`, endpoint.Compatible: `"role":"tool","tool_call_id":"`,
	} {
		model := scripted.Start(t, scripted.Step{Calls: []scripted.Call{{Name: "refund", Args: object{"order": "A1"}}}}, scripted.Step{Text: "done"})
		c, r := client(t, provider, model.URL), Request{Tools: []Tool{{Name: "refund"}}, Messages: []Message{{Text: "go"}}}
		m, err := c.Chat(t.Context(), r)
		if err != nil || len(m.Calls) != 1 || m.Calls[0].Name != "refund" || m.Calls[0].Args["order"] != "A1" {
			t.Fatalf("%s: %+v, %v", provider, m, err)
		}
		r.Messages = append(r.Messages, m, Message{Results: []Result{{m.Calls[0], "not run", true}}})
		m, err = c.Chat(t.Context(), r)
		if sent := string(strictjson.Append(nil, model.Requests()[1].Body)); err != nil || m.Text != "done" || !strings.Contains(sent, result) || !strings.Contains(sent, "A1") {
			t.Errorf("%s: %+v, %v after %s", provider, m, err, sent)
		}
	}
}

func TestImitationsOfOpenAI(t *testing.T) {
	m, err := openAI{}.decode([]byte(`{"choices":[{"finish_reason":"eos","message":{
		"content":[{"type":"thinking","text":"hm"},{"type":"text","text":"o"},{"type":"text","text":"k"}],
		"tool_calls":[{"function":{"name":"refund","arguments":{"order":"A1"}}}]}}]}`))
	if err != nil || m.Text != "ok" || m.Calls[0].Args["order"] != "A1" {
		t.Errorf("%+v, %v", m, err)
	}
}

func TestAnswersThatAreNotWhole(t *testing.T) {
	for _, c := range []struct {
		provider, body string
		want           error
	}{
		{endpoint.Anthropic, `{"content":[],"stop_reason":"refusal"}`, ErrRefused},
		{endpoint.Anthropic, `{"content":[{"type":"text","text":"{}"}],"stop_reason":"max_tokens"}`, ErrTruncated},
		{endpoint.Anthropic, `{"content":[],"stop_reason":"model_context_window_exceeded"}`, ErrTruncated},
		{endpoint.Anthropic, `{"content":[],"stop_reason":"pause_turn"}`, errStopped},
		{endpoint.Anthropic, whole[endpoint.OpenAI], errShape},
		{endpoint.Gemini, `{"promptFeedback":{"blockReason":"SAFETY"}}`, ErrRefused},
		{endpoint.Gemini, `{"candidates":[{"finishReason":"PROHIBITED_CONTENT"}]}`, ErrRefused},
		{endpoint.Gemini, `{"candidates":[{"content":{"role":"model"},"finishReason":"MAX_TOKENS"}]}`, ErrTruncated},
		{endpoint.Gemini, `{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`, errStopped},
		{endpoint.Gemini, `{"candidates":[]}`, errShape},
		{endpoint.OpenAI, `{"choices":[{"message":{"content":null,"refusal":"No."},"finish_reason":"stop"}]}`, ErrRefused},
		{endpoint.OpenAI, `{"choices":[{"message":{"content":""},"finish_reason":"content_filter"}]}`, ErrRefused},
		{endpoint.OpenAI, `{"choices":[{"message":{"content":"{}"},"finish_reason":"length"}]}`, ErrTruncated},
		{endpoint.OpenAI, `{"choices":[{"message":{"content":"{}"},"finish_reason":"error"}]}`, errStopped},
		{endpoint.OpenAI, `<html>Sign in</html>`, errShape},
	} {
		var tries atomic.Int32
		_, err := serve(t, c.provider, func(w http.ResponseWriter, _ *http.Request) {
			tries.Add(1)
			_, _ = io.WriteString(w, c.body)
		}).Answer(t.Context(), question)
		if !errors.Is(err, c.want) || tries.Load() != 1 {
			t.Errorf("%s: %v after %d tries", c.body, err, tries.Load())
		}
	}
}

func TestFaults(t *testing.T) {
	for name, c := range map[string]struct {
		status       int
		header, body string
		times, tries int // how often the fault comes, and how many tries it should see
		want         string
	}{
		"overloaded once":    {status: 529, times: 1, tries: 2},
		"timed out twice":    {status: 408, times: 2, tries: 3},
		"short wait":         {status: 429, header: "Retry-After: 0.01", times: 1, tries: 2},
		"told to retry":      {status: 400, header: "X-Should-Retry: true", times: 1, tries: 2},
		"body breaks off":    {status: 200, header: "Content-Length: 99", body: "{", times: 1, tries: 2},
		"busy within a 200":  {status: 200, body: `{"error":{"code":503}}`, times: 1, tries: 2},
		"no credit in a 200": {status: 200, body: `{"error":{"code":402,"message":"No credit"}}`, times: 1, tries: 1, want: "No credit"},
		"error in a list":    {status: 400, body: `[{"error":{"message":"No such model"}}]`, times: 1, tries: 1, want: "No such model"},
		"bare error":         {status: 400, body: `{"detail":"No such model"}`, times: 1, tries: 1, want: "No such model"},
		"down":               {status: 503, times: 9, tries: 3, want: "HTTP 503 (tried 3 times)"},
		"told not to retry":  {status: 500, header: "X-Should-Retry: false", times: 1, tries: 1, want: "HTTP 500"},
		"wait past the end":  {status: 429, header: "Retry-After: 45", times: 1, tries: 1, want: "in 45s"},
		"wait in ms":         {status: 429, header: "Retry-After-Ms: 45000", times: 1, tries: 1, want: "in 45s"},
		"wait until a date":  {status: 429, header: "Retry-After: " + time.Now().Add(time.Hour).UTC().Format(http.TimeFormat), times: 1, tries: 1, want: "too late"},
		"wait in the body":   {status: 429, body: `{"error":{"details":[{},{"retryDelay":"45s"}]}}`, times: 1, tries: 1, want: "in 45s"},
		"out of credit":      {status: 429, body: `{"error":{"message":"No credit","code":"insufficient_quota"}}`, times: 1, tries: 1, want: "No credit"},
		"key is echoed":      {status: 401, body: `{"error":{"message":"Wrong: ` + key + `"}}`, times: 1, tries: 1, want: `"Wrong: [key]"; check the key`},
		"redirect":           {status: 307, header: "Location: /elsewhere", times: 1, tries: 1, want: "not followed"},
		"too large":          {status: 200, body: strings.Repeat(" ", MaxAnswer+1), times: 1, tries: 1, want: "larger than the limit"},
	} {
		for provider, answer := range whole {
			var tries atomic.Int32
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			_, err := serve(t, provider, func(w http.ResponseWriter, _ *http.Request) {
				if int(tries.Add(1)) > c.times {
					_, _ = io.WriteString(w, answer)
					return
				}
				if header, value, ok := strings.Cut(c.header, ": "); ok {
					w.Header().Set(header, value)
				}
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			}).Answer(ctx, question)
			if cancel(); int(tries.Load()) != c.tries || (err == nil) != (c.want == "") || !strings.Contains(cmp.Or(err, io.EOF).Error(), c.want) {
				t.Errorf("%s, %s: %v after %d tries", name, provider, err, tries.Load())
			}
		}
	}
}

func TestSilentAndDroppedServers(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := serve(t, endpoint.OpenAI, func(http.ResponseWriter, *http.Request) { <-ctx.Done(); panic(http.ErrAbortHandler) }).Answer(ctx, question)
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("silence gave %v", err)
	}
	_, err = serve(t, endpoint.OpenAI, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }).Answer(t.Context(), question)
	if err == nil || !strings.Contains(err.Error(), "tried 3 times") {
		t.Errorf("a dropped connection gave %v", err)
	}
}
