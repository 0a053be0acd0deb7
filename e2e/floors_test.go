package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// TestFloors holds the imports to the table in ARCHITECTURE.md.
func TestFloors(t *testing.T) {
	page, err := os.ReadFile("../ARCHITECTURE.md")
	if err != nil {
		t.Fatal(err)
	}
	type unit struct {
		name, floor string
		depth       int
	}
	_, table, _ := strings.Cut(string(page), "| Floor |")
	table, _, _ = strings.Cut(table, "\n\n")
	units := map[string]unit{}
	for depth, row := range regexp.MustCompile("(?m)^\\| (\\w+) \\| (`.*?) \\|").FindAllStringSubmatch(table, -1) {
		for _, name := range strings.Fields(strings.ReplaceAll(row[2], "`", "")) {
			path := "remit/internal/" + name
			if name[0] == '/' {
				path = strings.TrimSuffix("remit"+name, "/")
			}
			units[path] = unit{name, row[1], depth}
		}
	}
	unitOf := func(path string) unit {
		for p := path; p != "remit" || path == "remit"; p = p[:strings.LastIndex(p, "/")] {
			if u, ok := units[p]; ok {
				return u
			}
		}
		t.Fatalf("%s is on no floor", path)
		return unit{}
	}

	// Starting from the programs leaves out what only tests use.
	out, err := exec.Command("go", "list", "-deps", "-f", `{{if eq (printf "%.5s" .ImportPath) "remit"}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, "remit/cmd/...").Output()
	if err != nil || len(out) == 0 {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		from := unitOf(paths[0])
		for _, path := range paths[1:] {
			if !strings.HasPrefix(path, "remit") {
				continue
			}
			if to := unitOf(path); to.depth < from.depth || to.floor == "checks" && from.floor == "checks" && to != from {
				t.Errorf("%s (%s) imports %s (%s)", paths[0], from.floor, path, to.floor)
			}
		}
	}
}
