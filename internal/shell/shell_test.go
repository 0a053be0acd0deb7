package shell

import (
	goflag "flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"remit/internal/effect"
)

var update = goflag.Bool("update", false, "rewrite the effects in testdata/cases; read the diff")

// world is a machine whose disk is testdata/disk.txtar.
func world(t testing.TB) effect.World {
	archive, err := txtar.ParseFile("testdata/disk.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files, folders := map[string][]byte{}, map[string][]string{}
	for _, f := range archive.Files {
		files[f.Name] = f.Data
		for p, mark := f.Name, ""; p != "/"; p, mark = filepath.Dir(p), "/" {
			if name, dir := filepath.Base(p)+mark, filepath.Dir(p); !slices.Contains(folders[dir], name) {
				folders[dir] = append(folders[dir], name)
			}
		}
	}
	env := map[string]string{"CACHE": "/var/cache/app", "API_TOKEN": "must-never-show", "DB_URL": "postgres://u:must-never-show@db/app"}
	return effect.World{
		Dir: "/p", Home: "/home/u",
		ReadFile: func(p string) ([]byte, bool) { b, ok := files[p]; return b, ok },
		List:     func(p string) ([]string, bool) { l, ok := folders[p]; return l, ok },
		Getenv:   func(name string) string { return env[name] },
	}
}

// describe gives the effects a line each, leaving out that a program runs.
func describe(effects []effect.Effect, err error) (lines []string) {
	for _, e := range effects {
		if e.Kind == effect.Run && e.Class == effect.Program && e.Traits == 0 && !strings.HasPrefix(e.Target, "remit") {
			continue
		}
		s := e.String()
		if e.Traits != 0 {
			s += " (" + strings.Join(e.Traits.Names(), ", ") + ")"
		}
		for i, list := range [][]string{e.From, e.Only, e.Except} {
			if len(list) > 0 {
				s += fmt.Sprint([]string{" from ", " only ", " except "}[i], list)
			}
		}
		if e.Class == effect.Program {
			s += fmt.Sprint(" ", e.Args)
		}
		if e.Text != "" && (e.Class == effect.Agent || e.Class == effect.Program) {
			s += fmt.Sprintf(" %q", e.Text)
		}
		lines = append(lines, s)
	}
	if err != nil {
		lines = append(lines, "error: "+err.Error())
	}
	return lines
}

type example struct {
	command string
	effects []string
}

// examples reads a file in which "$ " starts a command, "> " continues it, and
// the indented lines after it are its effects. The commands are never run.
func examples(t testing.TB, file string) (list []example) {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(string(data), "\n") {
		switch last := len(list) - 1; {
		case strings.HasPrefix(line, "$ "):
			list = append(list, example{command: line[2:]})
		case strings.HasPrefix(line, "> "):
			list[last].command += "\n" + line[2:]
		case line != "":
			list[last].effects = append(list[last].effects, strings.TrimSpace(line))
		}
	}
	return list
}

func caseFiles(t testing.TB) []string {
	files, _ := filepath.Glob("testdata/cases/*.txt")
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	return files
}

func TestCases(t *testing.T) {
	w := world(t)
	for _, file := range caseFiles(t) {
		var out strings.Builder
		for _, ex := range examples(t, file) {
			effects, err := Effects(ex.command, w)
			got := describe(effects, err)
			if !*update && !slices.Equal(got, ex.effects) {
				t.Errorf("%s: %s\n got %q\nwant %q", file, ex.command, got, ex.effects)
			}
			for _, e := range effects {
				if text := fmt.Sprint(e.Target, e.Args, e.Text, e.Host); strings.Contains(text, "must-never-show") {
					t.Errorf("%s: an inherited credential is in %s", ex.command, text)
				}
			}
			fmt.Fprintf(&out, "$ %s\n", strings.ReplaceAll(ex.command, "\n", "\n> "))
			for _, line := range got {
				fmt.Fprintf(&out, "    %s\n", line)
			}
		}
		if *update {
			if err := os.WriteFile(file, []byte(out.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}
