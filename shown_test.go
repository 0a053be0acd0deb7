package remit

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"remit/internal/operator"
)

func onlyWaiting(t *testing.T, r *rig) operator.Request {
	t.Helper()
	waiting, err := operator.Waiting(r.store, r.clock)
	if err != nil || len(waiting) != 1 {
		t.Fatal(waiting, err)
	}
	return waiting[0]
}

func TestARequestHoldsTheWholeCall(t *testing.T) {
	r := newRig(t, "", nil)
	token, command := "ghp_"+strings.Repeat("a1B2c3", 6), ""
	for i := range 200 {
		command += fmt.Sprintf("touch file%d # %s\n", i, strings.Repeat("-", 200))
	}
	r.expect(Ask, bashCall(command+"T="+token+" kubectl delete namespace staging"))
	got := onlyWaiting(t, r)
	if !strings.HasSuffix(got.Call, " kubectl delete namespace staging") || strings.Contains(got.Call, token) || len(got.Effects) <= 200 {
		t.Errorf("%d effects of %s", len(got.Effects), got.Call)
	}
	if err := operator.Settle(r.store, got, true, "me", r.clock); err != nil {
		t.Fatal(err)
	}
	r.expect(Pass, bashCall("kubectl delete namespace staging"))
}

func TestWhatCannotBeShownCannotBeApproved(t *testing.T) {
	r := newRig(t, "", nil)
	r.opts.CannotAsk = true
	d := r.expect(Ask, bashCall("kubectl delete namespace staging # "+strings.Repeat("-", operator.MaxShown)))
	err := operator.Settle(r.store, onlyWaiting(t, r), true, "me", r.clock)
	if err == nil || !strings.Contains(err.Error(), "too long") || strings.Contains(d.Next, "remit approve") {
		t.Error(err, d.Line())
	}
}

func TestACallThatChangedSinceItWasShownIsNotApproved(t *testing.T) {
	r := newRig(t, "", nil)
	write := func(text string) operator.Request {
		r.expect(Ask, Call{Session: "s", Tool: "Write", Args: map[string]any{"file_path": "~/.bashrc", "content": text}})
		return onlyWaiting(t, r)
	}
	shown := write("alias l=ls\nfile_path: notes.txt")
	if want := "content: alias l=ls\n  file_path: notes.txt\nfile_path: ~/.bashrc"; shown.Call != want {
		t.Errorf("shown as %q", shown.Call)
	}
	write("alias l=true")
	if err := operator.Settle(r.store, shown, true, "me", r.clock); !errors.Is(err, operator.ErrSettled) {
		t.Error(err)
	}
}

func TestARequestHoldsNoPassword(t *testing.T) {
	r := newRig(t, "", nil)
	r.Call(Call{Session: "s", Tool: "mcp__db__drop_database", Args: map[string]any{"name": "prod", "password": "two words here9!"}})
	if got := onlyWaiting(t, r).Call; strings.Contains(got, "words") || !strings.Contains(got, "name: prod") {
		t.Error(got)
	}
}
