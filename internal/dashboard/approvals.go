package dashboard

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"remit/internal/editor"
	"remit/internal/journal"
	"remit/internal/operator"
	"remit/internal/server"
)

const callsAPage = 20

func (d *Dashboard) loadWaiting([]operator.Request) ([]operator.Request, error) {
	return operator.Waiting(d.server.Store, d.Now())
}

// pending gives the calls, latest first, and the changes that a caller may see.
func (d *Dashboard) pending(c *server.Caller) ([]operator.Request, []editor.Request, error) {
	calls, _, err := d.waiting.get()
	changes, failed := d.changes(c)
	return keep(calls, func(r operator.Request) bool { return c.Sees(r.Agent) }), changes, cmp.Or(err, failed)
}

func (d *Dashboard) changes(c *server.Caller) ([]editor.Request, error) {
	all, err := d.editor.Requests()
	return slices.DeleteFunc(all, func(r editor.Request) bool { return !c.May(server.Operator, r.Agent) }), err
}

type waitingCall struct {
	operator.Request
	Step      step
	MaySettle bool
}

type approvalsPage struct {
	Calls     []waitingCall
	Window    window
	Changes   []editor.Request
	MayLoosen bool
}

func (d *Dashboard) getApprovals(w http.ResponseWriter, r *server.Request) error {
	calls, changes, err := d.pending(r.Caller)
	skip, badSkip := number(r, "skip")
	if err := cmp.Or(err, badSkip); err != nil {
		return err
	}
	p := approvalsPage{Changes: changes, MayLoosen: r.Caller.May(server.Admin, "")}
	calls, p.Window = paginate(calls, skip, callsAPage, func(skip string) string { return "/approvals?skip=" + skip })
	for _, call := range calls {
		// The request is what an approval acts on. Its record adds the value and its source.
		steps := []step{{Session: call.Session}}
		err := d.records(call.Session, call.Seq, func(n int) bool { return n == call.Seq }, func(_ int, r journal.Record) {
			if r.Summary == call.Summary {
				steps[0].Record = r
			}
		})
		s := &steps[0]
		s.Seq, s.Kind, s.Verdict, s.Next, s.Call = call.Seq, "call", "ask", "", call.Call
		s.Tool, s.Summary, s.Effects, s.Reason, s.Origin, s.Passage = call.Tool, call.Summary, call.Effects, call.Reason, call.Origin, call.Passage
		if err := cmp.Or(err, d.trace(call.Session, steps)); err != nil {
			return err
		}
		p.Calls = append(p.Calls, waitingCall{call, *s, r.Caller.May(server.Owner, call.Agent)})
	}
	return d.show(w, r, page{Name: "approvals", Title: "Approvals", Section: "approvals", Data: p})
}

// answer reads a form that approves or refuses.
func answer(r *server.Request) (approve bool, seq string, err error) {
	values, err := form(r)
	if err == nil && values.Get("do") != "approve" && values.Get("do") != "refuse" {
		err = server.Errorf(http.StatusBadRequest, "do must be approve or refuse")
	}
	return values.Get("do") == "approve", values.Get("seq"), err
}

func (d *Dashboard) postCall(w http.ResponseWriter, r *server.Request) error {
	approve, seq, err := answer(r)
	all, failed := d.loadWaiting(nil)
	if err := cmp.Or(err, failed); err != nil {
		return err
	}
	i := slices.IndexFunc(all, func(call operator.Request) bool { return call.ID == r.PathValue("id") && r.Caller.Sees(call.Agent) })
	switch {
	case i < 0:
		return server.Errorf(http.StatusNotFound, "%v", operator.ErrSettled)
	case !r.Caller.May(server.Owner, all[i].Agent):
		return errNotOwner
	case approve && seq != strconv.Itoa(all[i].Seq):
		return server.Errorf(http.StatusConflict, "the agent has made this call again since it was shown; look at it once more")
	case approve && len(all[i].Keys) == 0:
		return server.Errorf(http.StatusConflict, "no approval lifts this: %s", all[i].Reason)
	}
	err = operator.Settle(d.server.Store, all[i], approve, r.Caller.Name, d.Now())
	d.waiting.expire()
	switch {
	case errors.Is(err, operator.ErrSettled) || errors.Is(err, journal.ErrChanged):
		return server.Errorf(http.StatusConflict, "%v", operator.ErrSettled)
	case err != nil:
		return err
	case approve:
		return redirect(w, r, "/approvals?done=approved")
	}
	return redirect(w, r, "/approvals?done=refused")
}

func (d *Dashboard) postChange(w http.ResponseWriter, r *server.Request) error {
	approve, _, err := answer(r)
	if err != nil {
		return err
	}
	switch out, err := d.editor.Settle(d.rights(r, "", "dashboard"), r.PathValue("id"), approve); {
	case err != nil:
		return shown(err)
	case out.Status == editor.Applied:
		return redirect(w, r, "/approvals?done=applied")
	case out.Status == editor.Refused:
		return redirect(w, r, "/approvals?done=refused")
	case out.Status == editor.Conflict:
		return server.Errorf(http.StatusConflict, "the contract has changed since this was asked for, so the request is dropped; its author can send it again")
	default:
		return server.Errorf(http.StatusConflict, "the request is dropped: %s", out.Message)
	}
}
