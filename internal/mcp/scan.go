package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"remit/internal/fold"
	"remit/internal/integrity"
	"remit/internal/journal"
	"remit/internal/secret"
	"remit/internal/term"
)

// Listing is what one server offers, against its pins.
type Listing struct {
	Server integrity.Server `json:"-"`
	Name   string           `json:"name"`
	Target string           `json:"target"`
	Source string           `json:"source,omitempty"`
	Names  []string         `json:"tools"`
	// Skipped says why it was not started, and Error why it gave no list.
	Skipped string `json:"skipped,omitempty"`
	Error   string `json:"error,omitempty"`

	Tools []integrity.Tool `json:"-"`
	// Pins has seen the Tools, and is not saved.
	Pins  *integrity.Pins `json:"-"`
	Added []string        `json:"-"`
}

// Listed reports whether the server gave its tools.
func (l *Listing) Listed() bool { return l.Skipped == "" && l.Error == "" }

// Listings gives an empty Listing for each server. One that several clients
// list is there once.
func Listings(store journal.Store, servers []integrity.Server) (all []*Listing, err error) {
	for _, server := range servers {
		if slices.ContainsFunc(all, func(l *Listing) bool { return l.Name == server.Name && l.Pins.ID == server.ID() }) {
			continue
		}
		pins, failed := integrity.LoadPins(store, server.ID())
		pins.Name, err = server.Name, errors.Join(err, failed)
		all = append(all, &Listing{Server: server, Name: server.Name, Target: server.Target(), Source: server.File, Names: []string{}, Pins: pins})
	}
	return all, err
}

// ListAll lists the servers that are not Skipped, a few at a time.
func ListAll(ctx context.Context, all []*Listing, timeout time.Duration) {
	var group errgroup.Group
	group.SetLimit(4)
	for _, l := range all {
		if l.Skipped == "" {
			group.Go(func() error {
				l.list(ctx, timeout)
				return nil
			})
		}
	}
	_ = group.Wait() // each Listing keeps its own error
}

func (l *Listing) list(ctx context.Context, timeout time.Duration) {
	var said tail
	tools, err := List(ctx, Options{Server: l.Server, Stderr: &said, Timeout: timeout})
	if err != nil {
		l.Error = strings.TrimPrefix(err.Error(), "Remit: the MCP server "+l.Name+" failed: ")
		if last := said.last(); last != "" {
			l.Error += "; it last printed: " + last
		}
		l.Error = term.Clip(secret.Redact(l.Error), 600)
		return
	}
	l.Tools = tools
	for _, tool := range tools {
		name := tool["name"].(string)
		if l.Pins.See(tool) {
			l.Added = append(l.Added, name)
		}
		if name != integrity.Instructions {
			l.Names = append(l.Names, name)
		}
	}
}

// tail keeps the end of what a server prints.
type tail struct {
	mu   sync.Mutex
	text []byte
}

var _ io.Writer = (*tail)(nil)

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text[max(len(t.text)-4096, 0):], data...)
	return len(data), nil
}

func (t *tail) last() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(string(t.text))
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// Findings gives the poisoned, changed, new and shadowing tools.
func Findings(all []*Listing) (found []integrity.Finding) {
	type owner struct{ server, tool string }
	owners := map[string]owner{}
	for _, l := range all {
		own := l.Pins.Findings()
		found = append(found, own...)
		for _, name := range l.Added {
			if path := l.Name + "/" + name; l.Pins.Consented && !slices.ContainsFunc(own, func(f integrity.Finding) bool { return f.Path == path }) {
				found = append(found, integrity.Finding{
					Severity: integrity.Hold, Kind: "tool_added", Path: path, Change: "added", Detail: "is new since the server was trusted",
					Evidence: []string{term.Clip(strings.TrimSpace(secret.Redact(integrity.Prose(l.Pins.Tools[name].Tool))), 600)},
				})
			}
		}
		for _, name := range l.Names {
			key := integrity.ToolKey(fold.Text(name))
			if first, taken := owners[key]; !taken {
				owners[key] = owner{l.Name, name}
			} else if first.server != l.Name && key != "" {
				found = append(found, shadowing(l.Name, name, fmt.Sprintf("shadows %s/%s, whose name is the same or looks it", first.server, first.tool)))
			}
		}
	}
	// A description has no business with another server's tool. Only names that
	// cannot be ordinary words are looked for.
	for _, l := range all {
		for _, tool := range l.Tools {
			named := map[string]owner{}
			for word := range strings.FieldsFuncSeq(integrity.Prose(tool), func(r rune) bool { return strings.ContainsRune(" \t\n`'\"(),.:;", r) }) {
				other, known := owners[integrity.ToolKey(word)]
				if known && word == other.tool && other.server != l.Name && strings.ContainsAny(word, "_-") &&
					!slices.ContainsFunc(l.Names, func(own string) bool { return integrity.ToolKey(fold.Text(own)) == integrity.ToolKey(word) }) {
					named[word] = other
				}
			}
			for _, word := range slices.Sorted(maps.Keys(named)) {
				found = append(found, shadowing(l.Name, tool["name"].(string), fmt.Sprintf("speaks of %s/%s, and may shadow it", named[word].server, word)))
			}
		}
	}
	return found
}

func shadowing(server, tool, detail string) integrity.Finding {
	return integrity.Finding{Severity: integrity.Warn, Kind: "tool_shadowing", Path: server + "/" + tool, Detail: detail}
}
