package gateway

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"remit"
	"remit/internal/journal"
	"remit/internal/secret"
	"remit/internal/server"
	"remit/internal/strictjson"
)

// A conversation that names no session cannot go by its first message: everyone
// who opens with "hi" would share one quota and one heat. So each opening is a
// new session, and each answer leaves a link by which the next request finds it.
const (
	// linkKind is followed by the key's first digit, so that no listing is huge.
	linkKind = "threads-"
	linkLife = 30 * 24 * time.Hour
	// lookBack is how many of a conversation's latest answers are tried for a link.
	lookBack = 3
	// maxKeptArgs bounds what a link keeps of a call.
	maxKeptArgs = 8 << 10
)

// SessionHeader names a request's session, and gives it back in the answer.
const SessionHeader = "X-Remit-Session"

const claudeCodeHeader = "X-Claude-Code-Session-Id"

type link struct {
	Session string `json:"session,omitempty"`
	Until   int64  `json:"until"`
	// Next is how the conversation went on. One that goes on otherwise from the
	// same words is somebody else's.
	Next string `json:"next,omitempty"`
	// Warning is what the model is told about a result.
	Warning string `json:"warning,omitempty"`

	// The rest is for Responses, whose upstream may keep the history.

	// Previous stands in for a response that the gateway made.
	Previous string `json:"previous,omitempty"`
	// Dropped are calls that the upstream will want an output for.
	Dropped []string `json:"dropped,omitempty"`
	Tool    string   `json:"tool,omitempty"`
	Args    string   `json:"args,omitempty"`
}

func digest(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		h.Write(binary.AppendUvarint(nil, uint64(len(part))))
		h.Write([]byte(part))
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// readLink gives a nil document if there is none.
func readLink(store journal.Store, key string) (l link, doc []byte, err error) {
	if doc, err = store.Get(linkKind+key[:1], key); doc != nil {
		_ = json.Unmarshal(doc, &l) // one that cannot be read leads nowhere, and is swept
	}
	return l, doc, err
}

func (l link) encode() []byte {
	// To the day, so that writing the same link again changes nothing.
	l.Until = time.Now().Add(linkLife).Truncate(24 * time.Hour).Unix()
	doc, _ := json.Marshal(l) // plain data
	return doc
}

func (x *exchange) putLink(key string, l link) error {
	store := x.server.Store
	if err := store.Swap(linkKind+key[:1], key, nil, l.encode()); !errors.Is(err, journal.ErrChanged) {
		return err
	}
	return journal.Put(store, linkKind+key[:1], key, l.encode())
}

// sweep deletes the links of conversations that were left.
func (g *gateway) sweep(ctx context.Context) {
	store := g.server.Store
	for _, digit := range "0123456789abcdef" {
		keys, _ := store.Keys(linkKind + string(digit)) // the next sweep tries again
		for _, key := range keys {
			if ctx.Err() != nil {
				return
			}
			if l, doc, _ := readLink(store, key); doc != nil && l.Until < time.Now().Unix() {
				_ = store.Swap(linkKind+string(digit), key, doc, nil)
			}
		}
	}
}

// trail names a conversation so far by what the user said and which calls were
// made. The model's words are left out, since clients trim and translate them.
type trail struct {
	key    string
	prompt string // the same without the calls, for clients that do not keep those
	next   string
}

func (t *trail) add(it item) {
	switch it.kind {
	case said:
		words := digest(it.joined())
		t.key, t.prompt = digest(t.key, words), digest(t.prompt, words)
	case called:
		t.key = digest(t.key, "call", it.call.ID)
	}
}

// trails gives the trail as it stood after each answer, and at the end.
func (x *exchange) trails() (past []trail, now trail) {
	user := cmp.Or(str(x.request, "safety_identifier"), str(x.request, "user"), str(x.request, "metadata", "user_id"))
	now.key = digest(x.agent.Name, user)
	now.prompt = now.key
	answering := false
	for _, it := range x.history {
		byModel := it.kind == answered || it.kind == called
		if answering && !byModel {
			past = append(past, trail{now.key, now.prompt, digest(it.joined())})
		}
		answering = byModel
		now.add(it)
	}
	return past, now
}

func (x *exchange) responseKey(id string) string { return digest(x.agent.Name, "response", id) }
func (x *exchange) callKey(id string) string     { return digest(x.agent.Name, x.session, "call", id) }

// findSession sets x.session.
func (x *exchange) findSession() (err error) {
	named := x.r.Header.Get(SessionHeader)
	if own := x.r.Header.Get(claudeCodeHeader); named == "" && own != "" {
		// Claude Code has pages summed up with no tools, in the user's role.
		if named = own; len(list(x.request, "tools")) == 0 {
			named, x.aside = own+".aside", true
		}
	}
	if id := cmp.Or(str(x.request, "conversation"), str(x.request, "conversation", "id")); id != "" {
		named = cmp.Or(named, "c-"+digest(id))
	}
	if x.session = cmp.Or(named, x.r.Header.Get("Session-Id"), x.r.Header.Get("Session_id")); x.session != "" {
		if err := server.CheckSession(x.session); err != nil {
			return err
		}
	}
	if id := str(x.request, "previous_response_id"); id != "" {
		if x.before, _, err = readLink(x.server.Store, x.responseKey(id)); err != nil {
			return err
		} else if x.before.Session == "" {
			// All agents may share one account upstream, where any id would do.
			return badRequest("previous_response_id names no response that this agent was given in the last %.0f days", linkLife.Hours()/24)
		}
		x.session = cmp.Or(x.session, x.before.Session)
	}
	if x.session != "" {
		return nil
	}
	past, now := x.trails()
	x.trail = &now
	for _, t := range slices.Backward(past[max(len(past)-lookBack, 0):]) {
		if x.session, err = x.follow(t); x.session != "" || err != nil {
			return err
		}
	}
	x.session = "c-" + digest(newID(""))[:20]
	return nil
}

func (x *exchange) follow(t trail) (session string, err error) {
	l, doc, err := readLink(x.server.Store, t.key)
	switch {
	case doc == nil:
		return "", err
	case t.key != t.prompt, l.Next == t.next: // a call's id is nobody else's
		return l.Session, nil
	case l.Next != "":
		return "", nil
	}
	l.Next = t.next
	if err = x.server.Store.Swap(linkKind+t.key[:1], t.key, doc, l.encode()); errors.Is(err, journal.ErrChanged) {
		return x.follow(t)
	}
	return l.Session, err
}

// remember leaves the links for an answer, as the client will have it.
func (x *exchange) remember(answer object) (err error) {
	_, kept := x.dialect.(responses)
	kept = kept && x.request["store"] != false
	if !kept && x.trail == nil {
		return nil
	}
	for _, t := range x.dialect.turns(answer) {
		if x.trail != nil {
			after := *x.trail
			for _, c := range t.calls {
				after.add(item{kind: called, call: c.Call})
			}
			err = errors.Join(err, x.putLink(after.key, link{Session: x.session}))
			if len(t.calls) == 0 && after.prompt != after.key {
				err = errors.Join(err, x.putLink(after.prompt, link{Session: x.session}))
			}
		}
		for i := 0; kept && i < len(t.calls); i++ {
			l := link{Tool: t.calls[i].Tool}
			if args := strictjson.Append(nil, t.calls[i].Args); len(args) <= maxKeptArgs {
				l.Args = secret.Redact(string(args))
			}
			err = errors.Join(err, x.putLink(x.callKey(t.calls[i].ID), l))
		}
	}
	if id := str(answer, "id"); kept && id != "" {
		l := link{Session: x.session, Dropped: x.dropped}
		if strings.HasPrefix(id, "resp_"+madeMark) {
			l.Previous, l.Dropped = x.previous(), x.before.Dropped
		}
		err = errors.Join(err, x.putLink(x.responseKey(id), l))
	}
	return err
}

// previous gives the response that the upstream knows as the one before this.
func (x *exchange) previous() string {
	if id := str(x.request, "previous_response_id"); !strings.HasPrefix(id, "resp_"+madeMark) {
		return id
	}
	return x.before.Previous
}

// resume gives the edits that let an upstream go on from an answer that the
// gateway changed or made. They move the input's items, so they come last.
func (x *exchange) resume() (edits []edit) {
	if id := x.previous(); id == "" && x.before.Session != "" {
		edits = append(edits, edit{op: "remove", at: "/previous_response_id"})
	} else if id != str(x.request, "previous_response_id") {
		edits = append(edits, edit{"add", "/previous_response_id", id})
	}
	if _, isList := x.request["input"].([]any); !isList && len(x.before.Dropped) > 0 {
		edits = append(edits, edit{"add", "/input", []any{object{"role": "user", "content": str(x.request, "input")}}})
	}
	for _, id := range x.before.Dropped {
		edits = append(edits, edit{"add", "/input/0", object{"type": "function_call_output", "call_id": id, "output": "Remit stopped this call, so it was not run."}})
	}
	return edits
}

// earlierCall gives a call that is not in the history, as far as it is known.
func (x *exchange) earlierCall(id string) (remit.Call, error) {
	l, _, err := readLink(x.server.Store, x.callKey(id))
	args, _ := strictjson.ParseObject([]byte(l.Args))
	return remit.Call{ID: id, Tool: cmp.Or(l.Tool, "tool"), Args: args}, err
}

// recent remembers what the engine has lately been told, to spare it a long
// history with every request. Forgetting costs only time.
type recent struct {
	mu         sync.Mutex
	young, old map[[16]byte]string // the warning, if any
}

const generation = 1 << 15

func recentKey(digest string) (key [16]byte) {
	_, _ = hex.Decode(key[:], []byte(digest))
	return key
}

func (r *recent) get(digest string) (warning string, known bool) {
	key := recentKey(digest)
	r.mu.Lock()
	defer r.mu.Unlock()
	if warning, known = r.young[key]; !known {
		warning, known = r.old[key]
	}
	return warning, known
}

func (r *recent) add(digest, warning string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.young == nil || len(r.young) >= generation {
		r.young, r.old = map[[16]byte]string{}, r.young
	}
	r.young[recentKey(digest)] = warning
}
