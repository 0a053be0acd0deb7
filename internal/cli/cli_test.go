package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"
)

// checkExample holds each remit command in a script to the real commands and flags.
func checkExample(t *testing.T, where, script string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), where)
	if err != nil {
		t.Errorf("%v", err)
		return
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) < 2 || call.Args[0].Lit() != "remit" {
			continue
		}
		var args []string
		for _, word := range call.Args[1:] {
			args = append(args, script[word.Pos().Offset():word.End().Offset()])
		}
		if args[0] == "completion" || slices.Contains(args, "--help") {
			continue
		}
		cmd, rest, err := newRoot().Find(args)
		if err == nil && !cmd.DisableFlagParsing {
			if err = cmd.ParseFlags(rest); err == nil {
				err = cmd.ValidateArgs(cmd.Flags().Args())
			}
		}
		if err != nil {
			t.Errorf("%s: remit %s: %v", where, strings.Join(args, " "), err)
		}
	}
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	for queue := []*cobra.Command{newRoot()}; len(queue) > 0; queue = append(queue[1:], queue[0].Commands()...) {
		cmd := queue[0]
		if !cmd.Hidden && (cmd.Short == "" || !strings.Contains(cmd.Example, cmd.CommandPath())) {
			t.Errorf("%s has no summary, or no example of itself", cmd.CommandPath())
		}
		checkExample(t, cmd.CommandPath()+" --help", cmd.Example)
	}
}

func TestTheManualsCommandsAndLinksExist(t *testing.T) {
	top, _ := filepath.Glob("../../*.md")
	manual, _ := filepath.Glob("../../docs/*.md")
	if len(manual) == 0 {
		t.Fatal("no pages")
	}
	for _, page := range append(top, manual...) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```sh(?: run)?\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
			checkExample(t, page, block[1])
		}
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)[)#]`).FindAllStringSubmatch(string(text), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s links to %s, which is not there", page, link[1])
			}
		}
	}
}
