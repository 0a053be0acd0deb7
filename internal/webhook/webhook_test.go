package webhook

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/internal/journal"
	"remit/internal/testkit"
)

var testSecret = "whsec_" + strings.Repeat("abcd", 10)

type receiver struct {
	t     *testing.T
	store journal.Store
	url   string

	mu      sync.Mutex
	clock   time.Time
	status  int
	headers []http.Header
	bodies  []string
}

func listen(t *testing.T) *receiver {
	r := &receiver{t: t, store: journal.Files(t.TempDir()), status: 204, clock: time.Now()}
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.headers, r.bodies = append(r.headers, req.Header), append(r.bodies, string(body))
		w.WriteHeader(r.status)
	}))
	t.Cleanup(s.Close)
	r.url = s.URL
	return r
}

// deliver starts a new Hook each time, as a restart would.
func (r *receiver) deliver(slack bool) {
	h, err := New(r.store, r.url, testSecret, slack)
	if err == nil {
		h.now = func() time.Time { return r.clock }
		err = h.Deliver(r.t.Context())
	}
	if err != nil {
		r.t.Error(err)
	}
}

func (r *receiver) raise(kind, severity string) {
	if err := journal.Raise(r.store, journal.Event{Time: r.clock, Type: kind, Agent: "shop", Severity: severity, Details: map[string]any{"rule": "<!channel>"}}); err != nil {
		r.t.Fatal(err)
	}
}

func (r *receiver) want(kinds string) {
	r.t.Helper()
	if !slices.EqualFunc(r.bodies, strings.Fields(kinds), func(body, kind string) bool { return strings.Contains(body, `"type":"`+kind+`"`) }) {
		r.t.Fatalf("got %q, want %s", r.bodies, kinds)
	}
}

func TestRetriedInOrderAcrossRestarts(t *testing.T) {
	r := listen(t)
	r.raise("before", journal.Critical)
	r.deliver(false)
	r.raise("a", journal.Critical)
	r.raise("minor", journal.Warning)
	r.raise("b", journal.Critical)
	r.status = 503
	r.deliver(false)
	r.deliver(false)
	r.want("a")
	r.status, r.clock = 200, r.clock.Add(2*firstWait)
	r.deliver(false)
	r.deliver(false)
	r.want("a a b")
	if id := func(i int) string { return r.headers[i].Get("Webhook-Id") }; id(0) != id(1) || id(1) == id(2) {
		t.Errorf("the ids are %v", r.headers)
	}
}

func TestARejectedEventDoesNotBlockTheRest(t *testing.T) {
	r := listen(t)
	r.deliver(false)
	r.raise("a", journal.Critical)
	r.raise("b", journal.Critical)
	r.status = 400
	for range maxRejections {
		r.clock = r.clock.Add(maxWait)
		r.deliver(false)
	}
	r.want("a a a a a b")
}

func TestReplicasSendOnce(t *testing.T) {
	r := listen(t)
	r.deliver(false)
	r.raise("a", journal.Critical)
	r.raise("b", journal.Critical)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { r.deliver(false) })
	}
	wg.Wait()
	r.want("a b")
}

func TestSlackTextMentionsNobody(t *testing.T) {
	r := listen(t)
	r.deliver(true)
	r.raise("a", journal.Critical)
	r.deliver(true)
	if len(r.bodies) != 1 || !strings.Contains(r.bodies[0], `"text":"Remit: a for agent shop`) || !strings.Contains(r.bodies[0], "&lt;!channel&gt;") {
		t.Errorf("got %q", r.bodies)
	}
}

func TestTheReferenceLibraryVerifies(t *testing.T) {
	python := testkit.Need(t, "python3")
	if exec.Command(python, "-c", "import standardwebhooks").Run() != nil {
		testkit.Missing(t, "python-clients", "pip install standardwebhooks")
	}
	r := listen(t)
	r.deliver(false)
	r.raise("a", journal.Critical)
	r.deliver(false)
	r.want("a")
	h := r.headers[0]
	const verify = `import sys, standardwebhooks as s; _, key, body, *v = sys.argv
s.Webhook(key).verify(body, dict(zip(["webhook-id", "webhook-timestamp", "webhook-signature"], v)))`
	if out, err := exec.Command(python, "-c", verify, testSecret, r.bodies[0], h.Get("Webhook-Id"), h.Get("Webhook-Timestamp"), h.Get("Webhook-Signature")).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestBadSettings(t *testing.T) {
	for _, c := range [][2]string{{"ftp://127.0.0.1/hidden", testSecret}, {"http://127.0.0.1/hidden", ""}, {"http://127.0.0.1/hidden", "whsec_c2hvcnQ="}} {
		if _, err := New(&journal.Memory{}, c[0], c[1], false); err == nil || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%q gave %v", c, err)
		}
	}
}
