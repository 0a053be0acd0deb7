package hook

import "remit/internal/strictjson"

// flatten turns whatever is nested too deeply in a JSON text into a string. A
// stranger chooses the shape of a result, and must not be able to keep its text
// from the engine by nesting it.
func flatten(text []byte) []byte {
	var out []byte
	depth, kept, quoted := 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			if depth++; depth == strictjson.MaxDepth/2 {
				out, kept = append(out, text[kept:i]...), i
			}
		case c == '}' || c == ']':
			if depth == strictjson.MaxDepth/2 {
				out, kept = strictjson.AppendString(out, string(text[kept:i+1])), i+1
			}
			depth--
		}
	}
	return append(out, text[kept:]...)
}
