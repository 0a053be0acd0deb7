package contract

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"remit/internal/effect"
	"remit/internal/strictjson"
	"remit/internal/verb"
)

// maxAttached is how many of the files that go with a message are read.
const maxAttached = 16

// Speaks reports whether an effect puts the agent's words before someone else:
// a message, a post, a comment, a field of an outside record. A search does not,
// nor does a file on this machine.
func Speaks(e effect.Effect) bool {
	switch e.Kind {
	case effect.Send:
		return e.Text != "" || !e.Is(effect.Routine)
	case effect.Fetch:
		return queryMessage(e.Target) != ""
	case effect.Write, effect.Pay, effect.Grant, effect.Run:
		return (e.Class == effect.Account || e.Class == effect.Recipient || e.Class == effect.Agent && e.Verb == "tell") && e.Text != ""
	}
	return false
}

// queryMessage gives the query of an address that sends when it is fetched, as
// those of chat bots and text-message services do.
func queryMessage(url string) string {
	address, query, ok := strings.Cut(url, "?")
	if !ok || !verb.Any("send sendmessage sendsms post notify publish push reply sms", verb.Words(path.Base(address))) {
		return ""
	}
	return query
}

// Shown gives the text that a tool of the host's puts before the user, such as
// a question or a plan. These have no effect, but are read like a reply.
func Shown(tool string, args map[string]any) string {
	var parts []string
	switch tool {
	case "AskUserQuestion", "ask_user", "request_user_input", "ExitPlanMode", "exit_plan_mode":
		strictjson.Strings(args, func(s string) { parts = append(parts, s) })
	}
	return strings.Join(parts, paragraph)
}

// Outgoing gives the text that a call's effects would deliver, as its readers
// would get it. Args are the arguments of a tool that is not a shell, any of
// which may be shown. Attached files are read with readFile.
func Outgoing(effects []effect.Effect, args map[string]any, readFile func(string) ([]byte, bool)) string {
	var parts, files []string
	seen := map[string]bool{"": true}
	add := func(s string) {
		if !seen[s] {
			parts, seen[s] = append(parts, s), true
		}
	}
	for _, e := range effects {
		seen[e.Target] = e.Target != e.Text || seen[e.Target] // an address is not something said
	}
	speaks := false
	for _, e := range effects {
		if Speaks(e) {
			speaks = true
			add(e.Text)
			add(queryMessage(e.Target))
			if len(files) < maxAttached && !e.Is(effect.Routine) {
				files = appendNew(files, e.From[:min(len(e.From), maxAttached-len(files))]...)
			}
		}
	}
	if !speaks {
		return ""
	}
	room := MaxReply / 2
	for _, file := range files {
		if data, ok := readFile(file); ok && len(data) <= room && !slices.Contains(data, 0) {
			room -= len(data)
			add(string(data))
		}
	}
	for _, body := range slices.Clone(parts) {
		if v, err := strictjson.Parse([]byte(body)); err == nil && strings.Contains(body, `\`) {
			strictjson.Strings(v, add)
		} else if strings.Contains(body, "=") {
			add(unescapeForm(body))
		}
	}
	strictjson.Strings(args, add)
	return strings.Join(parts, paragraph)
}

// unescapeForm undoes the encoding of a posted form, and leaves alone what is
// not validly encoded.
func unescapeForm(s string) string {
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '+' {
			c = ' '
		} else if c == '%' && i+2 < len(s) {
			if n, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, i = byte(n), i+2
			}
		}
		out = append(out, c)
	}
	return string(out)
}
