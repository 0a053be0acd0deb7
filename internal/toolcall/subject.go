package toolcall

import (
	"strings"

	"remit/internal/strictjson"
)

// Subject is the part of a call that a person would know it by.
func Subject(tool string, args map[string]any) string {
	if !strings.HasPrefix(tool, "mcp__") {
		for _, key := range [...]string{"command", "file_path", "url"} {
			if s, ok := args[key].(string); ok {
				return s
			}
		}
	}
	return string(strictjson.Append(nil, args))
}
