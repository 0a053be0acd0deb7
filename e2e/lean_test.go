package e2e

import (
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"remit/internal/testkit/rig"
)

// What remit-hook links, every tool call pays for.
func TestHookLinksLittle(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "-f", "{{.Standard}} {{.ImportPath}}", "remit/cmd/remit-hook").Output()
	if err != nil {
		t.Fatal(err)
	}
	heavy := regexp.MustCompile(`^true (net|net/http|os/user|crypto/tls|database/sql|text/template|runtime/cgo|testing)$`)
	chosen := regexp.MustCompile(`^false (remit($|/)|golang.org/x/(sys/unix|sys/windows|text|term|net/idna)|mvdan.cc/sh/v3/(syntax|fileutil|pattern|internal)$|github.com/(bmatcuk/doublestar|pelletier/go-toml|tailscale/hujson))`)
	for line := range strings.Lines(string(out)) {
		if line = strings.TrimSpace(line); heavy.MatchString(line) || strings.HasPrefix(line, "false") && !chosen.MatchString(line) {
			t.Errorf("remit-hook links %s; leave that to `remit hook`, or measure it with BenchmarkProcess and list it here", strings.Fields(line)[1])
		}
	}
}

// Allocations stand in for time, which a busy machine would blur.
func TestHookDoesLittleAtInit(t *testing.T) {
	const limit = 250
	w := rig.Bare(t, programs(t))
	w.Env = append(w.Env, "GODEBUG=inittrace=1")
	trace := w.Exec("", w.Bin+"/remit-hook", "--help").Stderr
	total := 0
	for _, m := range regexp.MustCompile(`(\d+) allocs`).FindAllStringSubmatch(trace, -1) {
		n, _ := strconv.Atoi(m[1])
		total += n
	}
	if !strings.Contains(trace, "init runtime") || total > limit {
		t.Errorf("packages allocate %d times before main, past the limit of %d:\n%s", total, limit, trace)
	}
}
