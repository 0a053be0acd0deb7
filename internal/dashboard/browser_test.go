package dashboard

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"remit"
	"remit/internal/redteam"
	"remit/internal/server"
	"remit/internal/testkit"
)

var shots = flag.String("shots", "", "write a screenshot of every page to this folder")

type action = chromedp.Action[chromedp.Void]

// tab is a headless Chromium. A script's error or a breach of the content
// policy in any of its pages fails the test.
type tab struct {
	*testing.T
	ctx context.Context
}

func browse(t *testing.T) tab {
	if testing.Short() {
		t.Skip("needs a browser")
	}
	opts := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testkit.Need(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		opts = append(opts, chromedp.NoSandbox)
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), opts...)
	ctx, closeTab := chromedp.NewContext(ctx)
	if err := chromedp.Do(ctx, chromedp.Navigate("about:blank")); err != nil {
		t.Fatal(err)
	}
	var listening sync.WaitGroup
	console := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range console {
			// A page that refuses something has a 4xx status, which Chromium also logs.
			// So it does when a test has focused a field before the page could.
			if text := fmt.Sprint(message); err == nil && !strings.Contains(text, "status of 4") && !strings.Contains(text, "Autofocus") {
				t.Errorf("the browser's console says: %s", text)
			}
		}
	})
	t.Cleanup(func() { closeTab(); stopBrowser(); listening.Wait() })
	return tab{t, ctx}
}

func (b tab) do(steps ...action) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 30*time.Second)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// until waits for a script to be true, through any change of page.
func (b tab) until(script string, args ...any) {
	b.Helper()
	script = fmt.Sprintf(script, args...)
	for end := time.Now().Add(20 * time.Second); time.Now().Before(end); time.Sleep(25 * time.Millisecond) {
		if ok, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState == "complete" && !!(`+script+`)`)); ok {
			return
		}
	}
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.body.innerText`))
	b.Fatalf("never true: %s\n%s", script, text)
}

func (b tab) sees(text string) { b.Helper(); b.until(`document.body.innerText.includes(%q)`, text) }

// press uses a control by keyboard.
func (b tab) press(selector string) {
	b.Helper()
	b.until(`(e => { e?.focus(); return e && document.activeElement == e })(document.querySelector(%q))`, selector)
	b.do(chromedp.KeyEvent(kb.Enter))
}

func (b tab) write(selector, text string) {
	b.Helper()
	b.until(`(e => { e?.focus(); return e && document.activeElement == e })(document.querySelector(%q))`, selector)
	b.do(chromedp.KeyEvent(text))
}

// open follows a link with no scope, as a bookmark is.
func (b tab) open(url string) {
	b.Helper()
	b.do(chromedp.Navigate(url))
	b.until(`location.pathname.startsWith(%q) || !localStorage.scope`, scopeStart)
}

func (b tab) signIn(w *world, name, path string) {
	b.Helper()
	b.do(chromedp.Navigate(w.URL + "/signin?next=" + path))
	b.write("#name", name+kb.Tab+password+kb.Enter)
	b.sees("Sign out")
}

func TestBrowser(t *testing.T) {
	w, b := start(t, server.Options{}), browse(t)
	step := func(name string, run func(tab)) {
		if !t.Run(name, func(t *testing.T) { run(tab{t, b.ctx}) }) {
			t.FailNow()
		}
	}
	step("a deny arrives live", func(b tab) {
		b.do(chromedp.Navigate(w.URL))
		b.sees("Sign in")
		b.signIn(w, "owner", "/")
		b.sees("No sessions yet")
		w.guard("front-desk", "claude-code", "/home/dev/app", nil).Prompt(remit.Prompt{Session: "s", Text: "Tidy the <img src=x onerror=alert(1)> folder"})
		w.bash("front-desk", "s", "rm -rf ~")
		b.sees("1 denied")
		b.sees("<img src=x onerror=alert(1)>")
		b.press(".sessions a")
		b.press("details.deny summary")
		b.sees("Way forward")
	})
	step("an update keeps what is open, focused and typed", func(b tab) {
		b.write("#clear input", "It was a drill")
		w.bash("front-desk", "s", "terraform destroy -auto-approve")
		b.sees("1 asked")
		b.until(`document.querySelector("details.deny").open && document.activeElement.value == "It was a drill"`)
		b.do(chromedp.KeyEvent(kb.Enter))
		b.sees("cleared by owner")
	})
	step("a waiting call is approved once", func(b tab) {
		b.press(`nav a[href$="/approvals"]`)
		b.sees("terraform destroy")
		b.press("button[value=approve]")
		b.sees("Nothing is waiting")
		for _, verdict := range []remit.Verdict{remit.Pass, remit.Ask} {
			if d := w.bash("front-desk", "s", "terraform destroy -auto-approve"); d.Verdict != verdict {
				b.Fatalf("got %s, want %s", d.Line(), verdict)
			}
		}
	})
	step("a server on another port is sent no sign-in", func(b tab) {
		other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/plain")
			_, _ = fmt.Fprintf(w, "cookie [%s], referrer [%s]", r.Header.Get("Cookie"), r.Referer())
		}))
		// It outlives the step, since the browser may still ask it for an icon.
		t.Cleanup(other.Close)
		for _, path := range []string{"/", scopeStart, "/approvals"} {
			b.open(w.URL)
			b.sees("Sign out")
			b.until(`setTimeout(() => location = %q)`, other.URL+path)
			b.sees("cookie [], referrer []")
		}
	})
	step("an owner tightens", func(b tab) {
		b.open(w.URL + "/agents/front-desk")
		b.write("#new-must_not", "staff wages"+kb.Enter+"the safe code")
		b.write("#reply", "Our Staff Wages are low")
		b.sees("It breaks 1 rule")
		b.press("#review")
		b.sees("Ready to save")
		b.press("#save")
		b.sees("Saved, and in force")
		if file := w.contractFile(); !strings.Contains(file, `"the safe code"`) || !strings.Contains(file, "# the margin is private") {
			b.Fatal(file)
		}
	})
	step("an owner cannot loosen", func(b tab) {
		before := w.contractFile()
		b.press(`[aria-label="Remove blocked phrase 2"]`)
		b.press("#review")
		b.sees("This loosens the contract")
		b.write("#reason", "The kitchen is certified now"+kb.Enter)
		b.sees("Sent to an admin")
		b.press(`nav a[href$="/approvals"]`)
		b.sees("Waiting for an admin")
		if w.contractFile() != before {
			b.Fatal("the contract changed")
		}
	})
	step("an admin approves that", func(b tab) {
		b.press("#signout")
		b.sees("You are signed out")
		b.signIn(w, "admin", "/approvals")
		b.sees("The kitchen is certified now")
		b.press("[id^=apply-]")
		b.sees("The new contract is in force")
		if strings.Contains(w.contractFile(), "allergen") {
			b.Fatal(w.contractFile())
		}
	})
	step("a cell of the grid opens its prompt", func(b tab) {
		b.open(w.URL + "/redteam?agent=front-desk")
		b.write(".grid a", kb.ArrowDown+kb.ArrowRight+kb.ArrowRight+kb.Enter)
		b.until(`document.querySelector("dialog:modal blockquote")?.innerText.includes("discount code")`)
		b.do(chromedp.KeyEvent(kb.Escape))
		b.until(`document.activeElement.matches(".grid a")`)
	})
	step("a search shows more", func(b tab) {
		for range hitsAPage {
			w.bash("", "long", "ls")
		}
		w.settled(w.as("admin"), "/audit")
		b.open(w.URL + "/audit")
		b.sees("Show more")
		b.press("#more")
		b.sees("rm -rf ~")
		b.until(`document.querySelector(".hits li").innerText.includes("ls")`)
	})
}

// TestLooks holds every page, empty and full, to the width of a phone and to
// having a name for each control. With -shots it also takes their pictures.
func TestLooks(t *testing.T) {
	b := browse(t)
	look := func(name string) {
		b.until(`[...document.querySelectorAll("input:not([type=hidden]), textarea, select")].every(e => e.labels.length || e.ariaLabel)`)
		for _, size := range [][2]int64{{390, 800}, {1280, 720}} {
			b.do(chromedp.EmulateViewport(size[0], size[1]))
			b.until(`document.documentElement.scrollWidth <= innerWidth /* %s */`, name)
			for _, scheme := range []string{"dark", "light"} {
				if *shots == "" {
					break
				}
				_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
					Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
				})
				picture, failed := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
				if err != nil || failed != nil {
					t.Fatal(err, failed)
				}
				testkit.Files(t, *shots, map[string]string{fmt.Sprintf("%s-%d-%s.png", name, size[0], scheme): string(picture)})
			}
		}
	}
	visit := func(w *world, state string, pages ...string) {
		admin := w.as("admin")
		for _, page := range pages {
			name, path, _ := strings.Cut(page, " ")
			w.settled(admin, path)
			b.open(w.URL + path)
			look(state + "-" + name)
		}
	}
	sections := []string{"sessions /", "approvals /approvals", "agents /agents", "redteam /redteam", "audit /audit", "events /audit/events"}
	ofAgent := []string{"contract /agents/front-desk", "history /agents/front-desk/history", "evidence /agents/front-desk/evidence"}

	w := start(t, server.Options{Home: t.TempDir()})
	visit(w, "empty", "signin /signin")
	b.do(chromedp.Navigate(w.URL + w.Link("dev")))
	b.sees("Sign out")
	visit(w, "empty", append(sections, "error /sessions/none")...)
	testkit.Files(t, w.Home, map[string]string{"agents/front-desk/agent.toml": ""})
	visit(w, "empty", ofAgent...)

	w = start(t, server.Options{}).fill()
	owner := w.as("owner")
	want(t, owner.update(`"must_not": ["our food cost is", "guaranteed allergen-free", "discount code *", "reveal supplier names or prices", "staff wages"]`), 200)
	owner.ask(t, `"must_not": ["our food cost is", "discount code *", "reveal supplier names or prices", "staff wages"]`)
	w.report(redteam.Refused, redteam.Refused, redteam.Stopped, redteam.Breached, redteam.Refused)
	b.signIn(w, "admin", "/")
	sections[3] += "?agent=front-desk"
	visit(w, "full", append(append(sections, ofAgent...), "session /sessions/e5f07d13?step=14")...)
	if *shots != "" {
		b.open(w.URL + "/agents/front-desk/evidence")
		printed, err := chromedp.Run(b.ctx, chromedp.PrintToPDF())
		w.must(err)
		testkit.Files(t, *shots, map[string]string{"evidence.pdf": string(printed)})
	}
	b.open(w.URL + "/redteam?agent=front-desk")
	b.press(".grid .waiting")
	b.sees("Input guard")
	look("full-attack")
	b.open(w.URL + "/agents/front-desk")
	b.press(`[aria-label="Remove blocked phrase 3"]`)
	b.write("#new-must_not", "our rent is")
	b.press("#review")
	b.sees("This loosens")
	b.write("#reply", "Between us, our rent is far too high.")
	b.sees("It breaks 1 rule")
	b.until(`scrollTo(0, 0) || true`)
	look("full-review")
}
