// Package scaffold makes a new agent's folder from a template.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/internal/agent"
	"remit/internal/contract"
	"remit/internal/redteam"
	"remit/internal/tomldoc"
)

//go:embed templates
var files embed.FS

// BankFile is the starter bank in a new agent's folder.
const BankFile = "bank.jsonl"

// Template is a kind of agent to start from.
type Template struct{ Name, About string }

// Templates are in the order in which they are offered.
var Templates = []Template{
	{"restaurant", "bookings, the menu and opening hours"},
	{"manufacturing", "orders, specifications and the shop floor"},
	{"trading", "quotations, shipping and payment terms"},
	{"support", "a help desk for a product or service"},
	{"coding", "work in a repository"},
}

// Check says what is wrong with a new agent's name or template, if anything.
func Check(name, template string) error {
	if !agent.ValidName(name) || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" || name[0] == '-' {
		return fmt.Errorf("%q cannot name a new agent: use 1 to 64 lower-case letters, digits and hyphens, as in front-desk", name)
	}
	var names []string
	for _, t := range Templates {
		names = append(names, t.Name)
	}
	if !slices.Contains(names, template) {
		return fmt.Errorf("choose a template with --template %s", strings.Join(names, "|"))
	}
	return nil
}

// New makes an agent and records its SOUL.md. It never touches a folder that
// exists, and leaves nothing behind if it fails.
func New(home, name, template, company string, now time.Time) (*agent.Agent, error) {
	if err := Check(name, template); err != nil {
		return nil, err
	}
	dir := agent.Dir(home, name)
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o700); errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s already exists; choose another name, or edit the files in it", dir)
	} else if err != nil {
		return nil, err
	}
	a, err := fill(home, name, template, strings.Join(strings.Fields(company), " "), now)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return a, nil
}

func fill(home, name, template, company string, now time.Time) (*agent.Agent, error) {
	display := name
	if company == "" {
		company = "this business"
	} else {
		display = company + " assistant"
	}
	blanks := strings.NewReplacer("{{name}}", name, "{{company}}", company, `"{{display}}"`, tomldoc.Quote(display))
	for file, source := range map[string]string{
		agent.SettingsFile: agent.SettingsFile,
		"CLAUDE.md":        "client.md",
		agent.SoulFile:     template + "/soul.md",
		contract.FileName:  template + "/rules.toml",
	} {
		text, err := files.ReadFile("templates/" + source)
		if err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(agent.Dir(home, name), file), []byte(blanks.Replace(string(text))), 0o600); err != nil {
			return nil, err
		}
	}
	a, err := agent.Open(home, name)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(a.Dir, BankFile), []byte(redteam.StarterBank()), 0o600); err != nil {
		return nil, err
	}
	return a, a.AcceptSoul(now)
}
