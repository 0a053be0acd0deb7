package remit

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"remit/internal/check"
	"remit/internal/disk"
)

// digest names a list of texts, in n hex digits.
func digest(n int, parts ...string) string {
	size := 0
	for _, part := range parts {
		size += binary.MaxVarintLen32 + len(part)
	}
	all := make([]byte, 0, size)
	for _, part := range parts {
		all = append(binary.AppendUvarint(all, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(all)
	return hex.EncodeToString(sum[:n/2])
}

// One call can reach Remit twice: when it is installed both for the user and for
// the project, or when one host runs another's hooks as well. The second
// sighting has the same ID, or comes through another host within moments. Each
// call has at most one twin, so repeating a call never gets it for free.
const (
	maxRecent   = 8
	twinSeconds = 20
)

// sighting gives the two marks of this call: what it does, and which one it is.
func (e *event) sighting() (what, id string) {
	parts := []string{e.call.Tool, e.record.Summary}
	for _, eff := range e.effects {
		parts = append(parts, eff.Target, eff.Text)
	}
	if e.call.ID != "" {
		id = digest(8, e.call.ID)
	}
	return digest(16, parts...), id
}

// mark notes the call in the session's state as "what id host time agent verdict".
func (e *event) mark() {
	what, id := e.sighting()
	s := e.session
	mark := fmt.Sprintf("%s %s %s %x %s %d", what, id, digest(4, e.Host), e.now.Unix(), e.agentMark(), e.out.Verdict)
	s.Recent = append(s.Recent[max(len(s.Recent)+1-maxRecent, 0):], mark)
}

func (e *event) twinIndex() int {
	if len(e.session.Recent) == 0 {
		return -1
	}
	what, id := e.sighting()
	return slices.IndexFunc(e.session.Recent, func(mark string) bool {
		if !strings.HasPrefix(mark, what) {
			return false
		}
		f := strings.Split(mark, " ")
		at, _ := strconv.ParseInt(f[3], 16, 64)
		return e.now.Unix()-at <= twinSeconds && (id != "" && f[1] == id || f[2] != digest(4, e.Host))
	})
}

func (e *event) agentMark() string {
	if e.Agent == "" {
		return ""
	}
	return digest(8, e.Agent)
}

// twin reports whether the call was seen a moment ago, whether it passed then,
// and whether that was under this agent's contract.
func (e *event) twin() (seen, passed, sameAgent bool) {
	i := e.twinIndex()
	if i < 0 {
		return false, false, false
	}
	f := strings.Split(e.session.Recent[i], " ")
	return true, f[len(f)-1] == "0", f[len(f)-2] == e.agentMark()
}

// pair records the call as a repeat, which counts for nothing.
func (e *event) pair() {
	i := e.twinIndex()
	e.session.Recent = slices.Delete(e.session.Recent, i, i+1)
	e.record.Kind = "repeat"
}

// A replica can die between recording a call and answering it. The client then
// sends the call again, by when a busy session has forgotten its mark, and it
// must not spend a quota twice. So a server also logs the calls that passed.
const (
	passedLog = "passed"
	// passedWindow is how much of the log's end is searched: some hundreds of calls.
	passedWindow = 12 << 10
)

func (e *event) retryMark() string {
	if e.disk != disk.None || e.call.ID == "" || len(e.cfg.Policy.Quotas) == 0 {
		return ""
	}
	what, id := e.sighting()
	return what + id
}

func (e *event) notePassed() {
	if mark := e.retryMark(); mark != "" && e.out.Verdict == Pass {
		e.session.Append(passedLog, fmt.Appendf(nil, "%s%x\n", mark, e.now.Unix()))
	}
}

// unacknowledged reports whether the call passed a moment ago. Like a twin, it
// gets one more pass and no third.
func (e *event) unacknowledged() bool {
	mark := e.retryMark()
	if mark == "" {
		return false
	}
	size := e.session.Len(passedLog)
	tail := e.session.Read(passedLog, max(size-passedWindow, 0), size)
	at := bytes.LastIndex(tail, []byte(mark))
	if at < 0 {
		return false
	}
	stamp, _, _ := bytes.Cut(tail[at+len(mark):], []byte("\n"))
	if passed, _ := strconv.ParseInt(string(stamp), 16, 64); e.now.Unix()-passed > twinSeconds {
		return false
	}
	if e.session.Append(passedLog, []byte(mark+"0\n")); e.twinIndex() >= 0 {
		e.pair()
	}
	return true
}

const seenLog = "seen"

// resent reports whether a door that resends history has sent this before.
func (e *event) resent(kind, id string) bool {
	if !e.Resends || id == "" {
		return false
	}
	if e.discard = e.seen(kind, id); !e.discard {
		e.session.Append(seenLog, seenEntry(kind, id))
	}
	return e.discard
}

func (e *event) seen(kind, id string) bool {
	return bytes.Contains(check.All(e.session, seenLog), seenEntry(kind, id))
}

func seenEntry(kind, id string) []byte { return []byte(digest(20, kind, id) + "\n") }

const (
	refusedReply = "reply refused"
	// replyMark is how much of a reply tells it from others. Its first sighting
	// may have been cut short.
	replyMark = 24
)

// pairReply records the second sighting of a refused reply as a repeat.
func (e *event) pairReply(r Reply) {
	if !r.Twice || e.out.Verdict != Deny {
		return
	}
	mark, _ := strconv.ParseInt(digest(6, e.out.Reason, r.Text[:min(len(r.Text), replyMark)]), 16, 32)
	if counts := e.session.Counts; counts[refusedReply] == int(mark)+1 {
		delete(counts, refusedReply)
		e.record.Kind, e.alerts = "repeat", nil
	} else {
		counts[refusedReply] = int(mark) + 1
	}
}
