// Package fleet runs `remit serve` as it is released: several replicas on one
// PostgreSQL, and under load. It is apart from the tests with agent clients,
// in whose namespaces PostgreSQL cannot run.
package fleet

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"remit/internal/journal"
	"remit/internal/pgstore"
	"remit/internal/pgstore/pgtest"
	"remit/internal/server/servertest"
	"remit/internal/testkit"
)

type object = map[string]any

const contractFile = "agents/shop/CONTRACT.toml"

var policy = map[string]string{
	contractFile: "[boundaries]\nmust_not = [\"launch code\", \"we guarantee\", \"internal price*list\"]\n",
	"remit.json": `{"policy": {"quotas": {"get_coupon": 100}}}`,
}

type replica struct {
	*servertest.Process
	home string
}

func launch(t testing.TB, program string, files map[string]string, args ...string) replica {
	home := servertest.Home(t, files)
	return replica{servertest.Launch(t, program, []string{"REMIT_HOME=" + home}, args...), home}
}

func connect(t testing.TB, url string) journal.Store {
	store, err := pgstore.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(store.Close)
	return store
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came about that " + what)
		}
	}
}

func TestReplicas(t *testing.T) {
	cluster, program := pgtest.Start(t), filepath.Join(testkit.Programs(t), "remit")
	// The second replica's home is empty: its policy comes through the database.
	pair := func(t *testing.T) (store journal.Store, replicas [2]replica, clients [2]servertest.Client) {
		url := cluster.Database(t)
		store = connect(t, url)
		key := servertest.Key(t, store, "shop")
		for i, files := range []map[string]string{policy, nil} {
			replicas[i] = launch(t, program, files, "--database", url)
			clients[i] = servertest.Client{URL: replicas[i].URL, Key: key}
		}
		return store, replicas, clients
	}

	t.Run("one is killed under load", func(t *testing.T) {
		store, replicas, clients := pair(t)
		const calls, workers = 400, 16
		var next, passed atomic.Int64
		var acknowledged, lost sync.Map
		var wg sync.WaitGroup
		for worker := range workers {
			wg.Go(func() {
				for n := next.Add(1); n <= calls; n = next.Add(1) {
					id := fmt.Sprintf("coupon-%d", n)
					ask := func(c servertest.Client) servertest.Answer {
						return c.Do("POST /v1/call", fmt.Sprintf(`{"session_id":"s","call_id":%q,"tool":"get_coupon","args":{"query":%[1]q}}`, id))
					}
					a := ask(clients[worker%2])
					if a.Status == 0 { // as a load balancer would
						lost.Store(id, true)
						a = ask(clients[1])
					}
					if a.Status != 200 || a.Str("code") == "error" {
						t.Errorf("got %d %s", a.Status, a.Body)
					}
					if acknowledged.Store(id, a.Str("verdict")); a.Str("verdict") == "pass" && passed.Add(1) == 50 {
						_ = replicas[0].Process.Process.Kill()
					}
				}
			})
		}
		wg.Wait()

		recorded, spent := map[string]bool{}, 0
		if err := journal.Records(store, "shop:s", func(r journal.Record) error {
			if recorded[r.Summary+" "+r.Verdict] = true; r.Kind == "call" && r.Verdict == "pass" {
				spent++
			}
			return nil
		}); err != nil {
			t.Fatal(err)
		}
		for id, verdict := range acknowledged.Range {
			if !recorded[fmt.Sprintf(`{"query":%q} %s`, id, verdict)] {
				t.Fatalf("%s was acknowledged as a %s, and is not in the journal", id, verdict)
			}
		}
		retried := 0
		lost.Range(func(any, any) bool { retried++; return true })
		if n, err := journal.Verify(store, "shop:s"); err != nil || n < calls || spent != 100 || passed.Load() != 100 || retried == 0 {
			t.Errorf("%d calls passed and %d were counted; %d were retried; the chain has %d records: %v", passed.Load(), spent, retried, n, err)
		}
	})

	t.Run("they share approvals and contracts", func(t *testing.T) {
		store, replicas, clients := pair(t)
		drop := object{"command": "psql -c 'DROP DATABASE shop'"}
		admin := servertest.Client{URL: replicas[1].URL, Key: servertest.Key(t, store, "admin")}
		admin.Do("POST /v1/approvals/"+clients[0].Call("s", "Bash", drop).Str("request")+"/approve", "")
		if got := clients[0].Call("s", "Bash", drop).Str("verdict") + " " + clients[1].Call("s", "Bash", drop).Str("verdict"); got != "pass ask" {
			t.Errorf("after one approval: %s", got)
		}
		testkit.Files(t, replicas[1].home, map[string]string{contractFile: "[boundaries]\nmust_not = [\"free socks\"]\n"})
		eventually(t, "the other replica had the edit", func() bool {
			return clients[0].Do("POST /v1/reply", `{"session_id":"s","text":"Free socks!"}`).Str("verdict") == "deny"
		})
		if err := replicas[0].Process.Process.Signal(syscall.SIGTERM); err != nil || !strings.Contains(replicas[0].Log(), "shutting down") || !replicas[0].ProcessState.Success() {
			t.Errorf("after SIGTERM: %v\n%s", err, replicas[0].Log())
		}
	})

	t.Run("the database goes down and returns", func(t *testing.T) {
		_, _, clients := pair(t)
		c := clients[0]
		if a := c.Call("s", "get_order", nil); a.Str("verdict") != "pass" {
			t.Fatal(a.Body)
		}
		cluster.Crash()
		for range 3 {
			if a := c.Call("s", "get_order", nil); a.Str("verdict") != "ask" || a.Str("code") != "error" || c.Do("GET /healthz", "").Status != 503 {
				t.Errorf("with the database down: %d %s", a.Status, a.Body)
			}
		}
		cluster.Resume()
		if a := c.Call("s", "get_order", nil); a.Str("verdict") != "pass" || !strings.Contains(c.Do("GET /v1/sessions/s", "").Body, `"calls":2`) {
			t.Errorf("with the database back: %s", a.Body)
		}
	})
}
