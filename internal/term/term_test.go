package term

import "testing"

func TestSafe(t *testing.T) {
	if got, want := Safe("a\x1b[2J\r\n\u202e好\u009b"), `a\u001b[2J\u000d\n\u202e好\u009b`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestClip(t *testing.T) {
	if got := Clip("你好世界", 10) + Clip("你好", 6); got != "你好…你好" {
		t.Errorf("got %s", got)
	}
}
