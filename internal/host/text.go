package host

import (
	"errors"
	"io"
	"strings"

	"remit/internal/strictjson"
)

// Text gives what a model reads of a result: a string, a list of content
// blocks, or an MCP result. Any other shape stays JSON, so that the engine can
// still tell its fields from its prose.
func Text(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	case []any:
		if len(v) == 0 || isBlock(v[0]) {
			parts := make([]string, len(v))
			for i, block := range v {
				parts[i] = Text(block)
			}
			return Join(parts...)
		}
	case map[string]any:
		if blocks, ok := v["content"].([]any); ok && (len(blocks) == 0 || isBlock(blocks[0])) {
			return Join(Text(blocks), Text(v["structuredContent"]))
		}
		if text, ok := blockText(v); ok {
			return text
		}
	}
	return string(strictjson.Append(nil, v))
}

func isBlock(v any) bool {
	block, _ := v.(map[string]any)
	_, ok := blockText(block)
	return ok
}

func blockText(block Payload) (string, bool) {
	switch kind := block.Str("type"); {
	case kind == "image", kind == "audio", block["inlineData"] != nil:
		return "", true
	case kind == "resource":
		return block.Str("resource", "text"), true
	case kind == "text", len(block) == 1:
		text, ok := block["text"].(string)
		return text, ok
	}
	return "", false
}

// Join puts the texts that are not empty on lines of their own.
func Join(texts ...string) string {
	var kept []string
	for _, text := range texts {
		if text != "" {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, "\n")
}

// Between gives the text inside a wrapper, or all of it if it has none.
func Between(text, open, closing string) string {
	if rest, ok := strings.CutPrefix(text, open); ok {
		if inner, ok := strings.CutSuffix(rest, closing); ok {
			return inner
		}
	}
	return text
}

// FileTail gives up to the last limit bytes of a regular file. A pipe or a
// device would hang the hook, so it gives nothing for those.
func (m Machine) FileTail(path string, limit int) (string, bool) {
	if m.Remote {
		return "", false
	}
	info, err := m.Disk.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	f, err := m.Disk.Open(path)
	if err != nil {
		return "", false
	}
	defer func() { _ = f.Close() }()
	data := make([]byte, min(info.Size(), int64(limit)))
	n, err := f.ReadAt(data, info.Size()-int64(len(data)))
	return string(data[:n]), err == nil || errors.Is(err, io.EOF)
}
