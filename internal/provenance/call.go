package provenance

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"remit/internal/effect"
	"remit/internal/secret"
)

const (
	maxDepth   = 256 // of the walk of arguments; the engine refuses deeper calls
	maxReceipt = 300 // bytes
)

// ResultOf prepares what a call gave back for Record, with the secrets that
// find gives redacted.
func ResultOf(record int, tool string, args map[string]any, effects []effect.Effect, text string, find Secrets) Result {
	var values strings.Builder
	writeValues(&values, args, 0)
	r := Result{Record: record, Tool: tool, Args: find.redact(values.String()), Text: find.redact(text)}
	guide, receipt := len(effects) > 0, len(effects) > 0 && len(text) <= maxReceipt
	for _, e := range effects {
		if e.Class == effect.URL && r.Site == "" && !e.Is(effect.Routine) {
			r.Site = find.redact(strings.TrimPrefix(e.Host, "www."))
		}
		guide = guide && e.Class != effect.Agent && (e.Host == "" || e.Host == "search")
		receipt = receipt && e.Host != "" && e.Class != effect.URL && (e.Kind != effect.Read || e.Verb == "pull") && e.Kind != effect.Run
	}
	switch {
	case guide:
		r.Sort = Guide
	case receipt:
		r.Sort = Receipt
	}
	return r
}

// Secrets finds the secrets in a text. Nil finds those that a pattern knows.
type Secrets func(text string) []secret.Match

// redact puts a stand-in in place of each secret. Plain blanks would let a
// stranger hide a value from Find by calling it a password.
func (find Secrets) redact(text string) string {
	if find == nil {
		find = secret.Find
	}
	return secret.ReplaceWith(text, find(text), func(m secret.Match) string { return standIn(text[m.Start:m.End]) })
}

// standIn keeps 16 bits of a value's hash: enough to know it again among a
// session's secrets, too few to tell what it was.
func standIn(value string) string {
	return "redacted" + strconv.Itoa(int(keyOf(own, strings.Trim(value, ` .,"'`))>>16))
}

func writeValues(out *strings.Builder, v any, depth int) {
	if depth > maxDepth {
		return
	}
	switch x := v.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(x)) {
			if text, ok := x[key].(string); ok && secret.Named(key) && text != "" {
				out.WriteString(standIn(text) + "\n") // without its name, nothing would know it for a secret
				continue
			}
			writeValues(out, x[key], depth+1)
		}
	case []any:
		for _, item := range x {
			writeValues(out, item, depth+1)
		}
	case string:
		out.WriteString(x)
		out.WriteByte('\n')
	case float64:
		out.WriteString(strconv.FormatFloat(x, 'f', -1, 64) + "\n")
	case nil, bool:
	default:
		fmt.Fprintln(out, x)
	}
}
