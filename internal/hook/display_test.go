package hook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remit/internal/journal"
	"remit/internal/testkit"
)

func bound(t *testing.T, host string) *desk {
	k := newDesk(t, host)
	testkit.Files(t, k.Dir, map[string]string{"CONTRACT.toml": "[boundaries]\nmust_not = [\"trade price\"]\n"})
	return k
}

// piece gives what Claude Code shows of a line.
func (k *desk) piece(index int, text string, final bool) string {
	answer := k.raw("MessageDisplay", map[string]any{"message_id": "m", "index": index, "delta": text, "final": final})
	if shown, ok := field(answer, "hookSpecificOutput", "displayContent").(string); ok {
		return shown
	}
	return text
}

func (k *desk) lines(text string) (shown []string) {
	lines := strings.SplitAfter(text, "\n")
	for i, line := range lines {
		shown = append(shown, k.piece(i, line, i == len(lines)-1))
	}
	return shown
}

func TestRepliesStreamWithNoContract(t *testing.T) {
	if shown := newDesk(t, "claude-code").lines("one\ntwo"); shown[0] != "one\n" || shown[1] != "two" {
		t.Errorf("shown: %q", shown)
	}
}

func TestReplyIsHeldUntilItIsWhole(t *testing.T) {
	k := bound(t, "claude-code")
	if shown := strings.Join(k.lines("Our shelf\n\nprice is low\n"), "|"); shown != "|||Our shelf\n\nprice is low\n" {
		t.Errorf("shown: %q", shown)
	}
	if shown := strings.Join(k.lines("Our trade\nprice is low"), ""); !strings.Contains(shown, "withheld") || strings.Contains(shown, "Our") {
		t.Errorf("shown: %q", shown)
	}
	if left, err := k.store().Keys(journal.NoteKind); len(left) > 0 || err != nil {
		t.Errorf("pieces are left: %q, %v", left, err)
	}
}

func TestLastPieceWaitsForTheOthers(t *testing.T) {
	k := bound(t, "claude-code")
	shown := make(chan string)
	go func() { shown <- k.piece(1, "price", true) }()
	time.Sleep(30 * time.Millisecond)
	k.piece(0, "shelf\n", false)
	if got := <-shown; got != "shelf\nprice" {
		t.Errorf("shown: %q", got)
	}
}

func TestReplyIsWithheldOnAFault(t *testing.T) {
	k := bound(t, "claude-code")
	if shown := k.piece(maxPieces+1, "hello", true); !strings.Contains(shown, "limit") {
		t.Errorf("shown: %q", shown)
	}
	testkit.Files(t, k.Dir, map[string]string{"CONTRACT.toml": "[boundaries\n"})
	if shown := k.piece(0, "hello", true); !strings.Contains(shown, "withheld") {
		t.Errorf("shown: %q", shown)
	}
}

func TestOneChanceToRewrite(t *testing.T) {
	k := bound(t, "claude-code")
	const draft = "Our trade price is low"
	k.piece(0, draft, true)
	answer := k.raw("Stop", map[string]any{"last_assistant_message": draft})
	if field(answer, "decision") != "block" || strings.Contains(answer, "trade price") {
		t.Errorf("got %s, want a block that does not give the phrase away", answer)
	}
	if log, _ := os.ReadFile(filepath.Join(k.home, ".remit", "security_audit.jsonl")); strings.Count(string(log), "contract_violation") != 1 {
		t.Errorf("one reply was not logged once:\n%s", log)
	}
	if answer := k.raw("Stop", map[string]any{"last_assistant_message": draft, "stop_hook_active": true}); field(answer, "decision") != nil {
		t.Errorf("a second chance: %s", answer)
	}
}

func TestLiveReplyIsCut(t *testing.T) {
	k := bound(t, "gemini")
	chunk := func(text, finish string) string {
		answer := k.raw("AfterModel", map[string]any{"llm_response": map[string]any{"candidates": []any{
			map[string]any{"content": map[string]any{"parts": []string{text}}, "finishReason": finish},
		}}})
		if candidates, ok := field(answer, "hookSpecificOutput", "llm_response", "candidates").([]any); ok {
			return "<" + candidates[0].(map[string]any)["content"].(map[string]any)["parts"].([]any)[0].(string) + ">"
		}
		return text
	}
	shown := chunk("Our tra", "") + chunk("de price", "") + chunk(" is low", "STOP")
	if !strings.HasPrefix(shown, "Our tra<") || !strings.Contains(shown, "withheld") || !strings.HasSuffix(shown, "><>") {
		t.Errorf("shown: %q", shown)
	}
	if shown := chunk("A new ", "") + chunk("reply", "STOP"); shown != "A new reply" {
		t.Errorf("a clean reply was replaced, which would drop its tool calls: %q", shown)
	}
}
