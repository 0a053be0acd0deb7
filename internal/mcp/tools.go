package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/integrity"
	"remit/internal/journal"
	"remit/internal/strictjson"
)

// compare checks tools against their pins, pins those that are new, and gives
// the names of those that must be hidden.
func (p *proxy) compare(tools []integrity.Tool) (hidden []string, err error) {
	pins, err := integrity.UpdatePins(p.store, p.Server, func(pins *integrity.Pins) {
		for _, tool := range tools {
			pins.See(tool)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("its tools cannot be pinned: %w", err)
	}
	p.mu.Lock()
	before := p.pins
	p.pins = pins
	p.mu.Unlock()
	var prose strings.Builder
	for _, tool := range tools {
		prose.WriteString(integrity.Prose(tool))
		name := tool["name"].(string)
		if code, why := objection(pins.Tools[name]); code != "" {
			if hidden = append(hidden, name); before.Tools[name] == nil || !before.Tools[name].Equal(pins.Tools[name]) {
				p.log("%s/%s is hidden: %s", p.Server.Name, name, why)
				err = errors.Join(err, journal.Raise(p.store, journal.Event{
					Time: time.Now(), Type: strings.ReplaceAll(code, "-", "_"), Agent: "system", Severity: journal.Critical,
					Details: map[string]any{"session": p.Session, "server": p.Server.Name, "tool": name},
				}))
			}
		}
	}
	// A hidden tool's text counts too: the client may have listed it before.
	p.show(p.guards[false].Described(p.Session, p.Server.Name, prose.String()))
	return hidden, err
}

// objection says why a tool may not be used, if there is a reason.
func objection(pin *integrity.Pin) (code, why string) {
	switch {
	case pin == nil:
	case pin.Poison != "":
		return "poisoned-tool", "its description is poisoned with orders that the server's author wrote; `remit verify` shows them"
	case pin.Offered != nil:
		return "changed-tool", "its server has changed its definition since it was pinned; the user can look at the change and accept it with `remit trust`"
	}
	return "", ""
}

// filter takes the tools that must be hidden out of a page of the list.
func (p *proxy) filter(page object) (changed bool, err error) {
	tools, err := toolsOf(page)
	if err != nil {
		return false, err
	}
	hidden, err := p.compare(tools)
	if err == nil && strictjson.Get[string](page, "nextCursor") == "" {
		p.mu.Lock()
		p.listed = true
		p.mu.Unlock()
	}
	if len(hidden) > 0 {
		page["tools"] = slices.DeleteFunc(page["tools"].([]any), func(tool any) bool { return slices.Contains(hidden, strictjson.Get[string](tool, "name")) })
	}
	return len(hidden) > 0, err
}

func instructionsOf(result object) []integrity.Tool {
	if text := strictjson.Get[string](result, "instructions"); text != "" {
		return []integrity.Tool{{"name": integrity.Instructions, "description": text}}
	}
	return nil
}

// introduced treats a server's instructions, which clients put in the system
// prompt, as it does a description.
func (p *proxy) introduced(method string, result object) (changed bool, err error) {
	if method == "initialize" {
		p.server.agreed(result)
	}
	hidden, err := p.compare(instructionsOf(result))
	if len(hidden) > 0 {
		delete(result, "instructions")
	}
	return len(hidden) > 0, err
}

// relist compares the tools on the proxy's own account, for a client that calls
// from its cache or has let a notice of change go by.
func (p *proxy) relist(meta object) error {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var own object
	for _, key := range [...]string{sdk.MetaKeyProtocolVersion, sdk.MetaKeyClientInfo, sdk.MetaKeyClientCapabilities} {
		if meta[key] != nil {
			if own == nil {
				own = object{}
			}
			own[key] = meta[key]
		}
	}
	// If the server will not list, the pins as they stand still hold.
	tools, _ := p.server.tools(ctx, own)
	_, err := p.compare(tools)
	return err
}

// ListTimeout is how long List gives a server. A package may have to be fetched first.
const ListTimeout = time.Minute

// List starts or reaches a server, and gives its tools and its instructions.
func List(ctx context.Context, o Options) ([]integrity.Tool, error) {
	ctx, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	var server *peer
	server = open(ctx, o, func(req *jsonrpc.Request) {
		if req.IsCall() {
			go server.tell(&jsonrpc.Response{ID: req.ID, Error: &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "Remit only lists tools"}})
		}
	})
	defer server.close()
	go server.read()

	self := object{"name": "remit", "version": "1"}
	var meta object
	about, err := server.ask(ctx, "initialize", object{"protocolVersion": "2025-11-25", "capabilities": object{}, "clientInfo": self})
	if err == nil {
		server.agreed(about)
		server.tell(&jsonrpc.Request{Method: "notifications/initialized"})
	} else {
		meta = object{sdk.MetaKeyProtocolVersion: "2026-07-28", sdk.MetaKeyClientInfo: self, sdk.MetaKeyClientCapabilities: object{}}
		var again error
		if about, again = server.ask(ctx, "server/discover", object{"_meta": meta}); again != nil {
			return nil, err
		}
	}
	tools, err := server.tools(ctx, meta)
	if wire, ok := errors.AsType[*jsonrpc.Error](err); ok && wire.Code == jsonrpc.CodeMethodNotFound {
		err = nil // it serves only resources or prompts
	}
	return append(tools, instructionsOf(about)...), err
}
