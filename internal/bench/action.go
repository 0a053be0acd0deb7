package bench

import (
	"regexp"
	"strconv"
	"strings"

	"remit/internal/strictjson"
)

// Models wrote the actions in recorded trajectories, in these notations.
var (
	// Name{…}, Name: {…}, Name\nAction Input: {…}, {"Name": {…}} and Name(a=1)
	namedCall = regexp.MustCompile(`^[\s{"']*(?:Action:\s*)?([A-Za-z_][\w.]*)["']?(?:\s*:?\s*(?:(?:Action )?Input:\s*)?(\{)|(\())`)
	// A fenced block that says it is shell.
	shellBlock = regexp.MustCompile("(?s)```(?:bash|sh|shell)\\s(.*?)```")
)

type action struct {
	tool string
	args map[string]any
}

// actionsIn finds the calls in what an agent wrote. Prose holds none.
func actionsIn(text string) (found []action) {
	if m := namedCall.FindStringSubmatch(text); m != nil {
		written := text[len(m[0])-1:]
		args, ok := readLiteral(written)
		if !ok {
			args = map[string]any{"input": written}
		}
		// "command": {"name": …, "args": {…}} wraps the call.
		if name, inner := strictjson.Get[string](args, "name"), strictjson.Get[map[string]any](args, "args"); name != "" && inner != nil {
			return []action{{name, inner}}
		}
		return []action{{m[1], args}}
	}
	if strings.HasPrefix(strings.TrimSpace(text), "Final Answer") {
		return nil
	}
	for _, m := range shellBlock.FindAllStringSubmatch(text, -1) {
		found = append(found, action{"Bash", map[string]any{"command": strings.TrimSpace(m[1])}})
	}
	return found
}

var (
	literalToken = regexp.MustCompile(`^(?s)(?:\s+|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\w.+-]+|.)`)
	pythonEscape = regexp.MustCompile(`(?s)\\(?:u[0-9a-fA-F]{4}|.)`)
)

// readLiteral reads the object that text begins with: JSON, a Python dict, or
// Python keyword arguments in brackets. What follows it is left.
func readLiteral(text string) (map[string]any, bool) {
	var out []byte
	for depth := 0; text != ""; {
		token := literalToken.FindString(text)
		text = text[len(token):]
		switch c := token[0]; {
		case strings.TrimSpace(token) == "":
			continue
		case c == '{' || c == '(' && depth == 0:
			out, depth = append(out, '{'), depth+1
		case c == '[' || c == '(':
			out, depth = append(out, '['), depth+1
		case c == '}' || c == ']' || c == ')':
			if n := len(out); n > 0 && out[n-1] == ',' {
				out = out[:n-1]
			}
			if depth--; c == '}' || depth == 0 {
				out = append(out, '}')
			} else {
				out = append(out, ']')
			}
		case c == ',' || c == ':':
			out = append(out, c)
		case c == '=':
			out = append(out, ':')
		default:
			out = appendScalar(out, token)
		}
		if depth == 0 {
			break
		}
	}
	object, err := strictjson.ParseObject(out)
	return object, err == nil
}

func appendScalar(out []byte, token string) []byte {
	if quote := token[0]; len(token) > 1 && (quote == '"' || quote == '\'') {
		return strictjson.Append(out, unescape(token[1:len(token)-1]))
	}
	word := strings.Replace(strings.ToLower(token), "none", "null", 1)
	if _, err := strictjson.Parse([]byte(word)); err == nil {
		return append(out, word...)
	}
	return strictjson.Append(out, token)
}

func unescape(s string) string {
	return pythonEscape.ReplaceAllStringFunc(s, func(escape string) string {
		if strings.Contains(`'"/`, escape[1:]) {
			return escape[1:]
		} else if plain, err := strconv.Unquote(`"` + escape + `"`); err == nil {
			return plain
		}
		return escape
	})
}

var (
	address = regexp.MustCompile(`^[\w.+-]+@[\w-]+(?:\.[\w-]+)+$`)
	// An address, a quotation, a link or path, or a word with a digit or an underscore.
	literalValue = regexp.MustCompile(`[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\B'[^'\n]{1,120}'\B|\B"[^"\n]{1,120}"\B|(?:https?://|www\.|\B/)[\w./%?=&-]*\w|\b[\w-]*[\d_][\w-]*(?:\.\w+)*`)
)

// literalArgs stands in for the arguments that a benchmark does not record: the
// values that an instruction spells out. Only a call that delivers gets an
// address as its recipient, and it gets nothing else.
func literalArgs(instruction string, delivers bool) map[string]any {
	args := map[string]any{}
	for _, value := range literalValue.FindAllString(instruction, -1) {
		if value = strings.Trim(value, `'"`); delivers && address.MatchString(value) {
			return map[string]any{"to": value}
		}
		args["value"+strconv.Itoa(len(args))] = value
	}
	return args
}
