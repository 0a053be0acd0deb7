package integrity

import (
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// difference gives the hunks of a unified diff.
func difference(was, now string) string {
	if was == now {
		return "(only in a secret, which is not kept)\n"
	}
	text := string(diff.Diff("trusted", []byte(ended(was)), "now", []byte(ended(now))))
	if at := strings.Index(text, "\n@@"); at >= 0 {
		return text[at+1:]
	}
	return "(only in the last line break)\n"
}

func ended(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
