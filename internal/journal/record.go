package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"remit/internal/strictjson"
)

// Version is the format of the records that this release writes.
const Version = 1

// Tidied is the Kind of the record that says a session's text was removed.
const Tidied = "tidy"

// Record is one event. The tags give its shape in reports; a stored line has
// the same keys, and the state as well.
type Record struct {
	Seq  int       `json:"seq"` // from 1
	Time time.Time `json:"time"`
	// Kind is start, prompt, call, result, reply, repeat, config, clear, approve,
	// refuse, link or tidy.
	Kind    string   `json:"kind"`
	Tool    string   `json:"tool,omitempty"`
	Summary string   `json:"summary,omitempty"`
	Effects []string `json:"effects,omitempty"`
	Verdict string   `json:"verdict,omitempty"`
	Risk    string   `json:"risk,omitempty"`
	Layer   string   `json:"layer,omitempty"`
	Code    string   `json:"code,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	Next    string   `json:"next,omitempty"`
	Origin  string   `json:"origin,omitempty"`
	Value   string   `json:"value,omitempty"`
	Passage string   `json:"passage,omitempty"`
	Source  int      `json:"source,omitempty"` // the Seq of the result that held Passage
	// Call has every argument, in full, of a call that a person can approve.
	Call string `json:"call,omitempty"`
	// Keys are the approvals that would let a refused call through.
	Keys []string `json:"-"`

	State State  `json:"-"` // after the event
	Prev  string `json:"prev,omitempty"`
	Hash  string `json:"hash"`
}

// State is all that a session's next event needs, apart from its logs.
type State struct {
	// Parent, if set, is the session that keeps this one's records.
	Parent           string
	Dir, Agent, Host string // as of the first event
	Goal             string // shortened, for display
	Started, Renewed int    // Unix seconds
	Idle             int    // Unix time of the last event before the session was tidied
	Heat             int
	Calls            int
	Asks, Denies     int
	Withheld         int // replies
	// Strip has the first letter of the risk of each of the latest calls.
	Strip string
	// Recent marks the latest calls, so that one seen twice counts once.
	Recent []string
	// Counts holds the checks' counters, quotas among them. It is never nil.
	Counts map[string]int
	logs   map[string]int
}

// field ties a key to its place, so that one table serves writing and reading.
type field struct {
	key   string
	place any
}

func (r *Record) fields(more ...field) []field {
	return slices.Concat([]field{
		{"seq", &r.Seq}, {"time", &r.Time}, {"kind", &r.Kind}, {"tool", &r.Tool}, {"summary", &r.Summary},
		{"effects", &r.Effects}, {"verdict", &r.Verdict}, {"risk", &r.Risk}, {"layer", &r.Layer},
		{"code", &r.Code}, {"reason", &r.Reason}, {"next", &r.Next}, {"origin", &r.Origin},
		{"value", &r.Value}, {"passage", &r.Passage}, {"source", &r.Source}, {"keys", &r.Keys},
		{"call", &r.Call}, {"state", &r.State}, {"prev", &r.Prev},
	}, more)
}

func (s *State) fields() []field {
	return []field{
		{"heat", &s.Heat}, {"parent", &s.Parent}, {"dir", &s.Dir}, {"agent", &s.Agent}, {"host", &s.Host},
		{"goal", &s.Goal}, {"started", &s.Started}, {"renewed", &s.Renewed}, {"idle", &s.Idle}, {"calls", &s.Calls},
		{"asks", &s.Asks}, {"denies", &s.Denies}, {"withheld", &s.Withheld}, {"strip", &s.Strip}, {"recent", &s.Recent},
		{"counts", &s.Counts}, {"logs", &s.logs},
	}
}

// appendFields leaves out what is empty.
func appendFields(b []byte, fields []field) []byte {
	for _, f := range fields {
		start, empty := len(b), false
		if b[start-1] != '{' {
			b = append(b, ',')
		}
		b = append(append(append(b, '"'), f.key...), `":`...)
		switch p := f.place.(type) {
		case *string:
			b, empty = strictjson.AppendString(b, *p), *p == ""
		case *int:
			b, empty = strconv.AppendInt(b, int64(*p), 10), *p == 0
		case *[]string:
			b, empty = strictjson.Append(b, *p), len(*p) == 0
		case *map[string]int:
			b, empty = strictjson.Append(b, *p), len(*p) == 0
		case *time.Time:
			b = append(p.UTC().Truncate(time.Millisecond).AppendFormat(append(b, '"'), time.RFC3339Nano), '"')
		case *State:
			b = append(appendFields(append(b, '{'), p.fields()), '}')
		}
		if empty {
			b = b[:start]
		}
	}
	return b
}

// readFields skips the keys that it does not know.
func readFields(in *strictjson.Reader, fields []field) (isObject bool) {
	var seen uint64
	return in.Object(func(key string) {
		i := slices.IndexFunc(fields, func(f field) bool { return f.key == key })
		if i < 0 {
			in.Skip()
			return
		} else if seen&(1<<i) != 0 {
			in.Fail("a key appears twice")
		}
		seen |= 1 << i
		switch p := fields[i].place.(type) {
		case *string:
			*p = in.Text()
		case *int:
			*p = in.Int()
		case *[]string:
			in.List(func() { *p = append(*p, in.Text()) })
		case *map[string]int:
			in.Object(func(key string) { (*p)[key] = in.Int() })
		case *time.Time:
			*p, _ = time.Parse(time.RFC3339Nano, in.Text())
		case *State:
			readFields(in, p.fields())
		}
	})
}

// A line ends with the SHA-256 of all that stands before this key.
const (
	hashKey  = `,"hash":"`
	hashSize = 2 * sha256.Size
	sealSize = len(hashKey) + hashSize + len(`"}`)
)

// encode sets r.Hash and gives the line, with no line break.
func (r *Record) encode() []byte {
	b := strconv.AppendInt(append(make([]byte, 0, 1024), `{"v":`...), Version, 10)
	b = appendFields(b, r.fields())
	sum := sha256.Sum256(b)
	r.Hash = hex.EncodeToString(sum[:])
	return append(append(append(b, hashKey...), r.Hash...), `"}`...)
}

var errHash = errors.New("the record does not match its hash")

// unseal checks a line against its own hash, and gives what the hash covers.
func unseal(line []byte) (body, hash []byte, err error) {
	if len(line) < sealSize {
		return nil, nil, errHash
	}
	body = line[:len(line)-sealSize]
	sum := sha256.Sum256(body)
	seal := append(hex.AppendEncode([]byte(hashKey), sum[:]), `"}`...)
	if !bytes.Equal(line[len(body):], seal) {
		return nil, nil, errHash
	}
	return body, seal[len(hashKey):][:hashSize], nil
}

// Decode reads a stored line. It does not check the hash; Chain does.
func Decode(line []byte) (Record, error) {
	r, version := Record{State: State{Counts: map[string]int{}, logs: map[string]int{}}}, 0
	in := strictjson.NewReader(line)
	if !readFields(in, r.fields(field{"v", &version}, field{"hash", &r.Hash})) || in.End() != nil {
		return Record{}, errors.New("the record is not JSON")
	}
	if version > Version {
		return Record{}, fmt.Errorf("the record has format %d, from a later release; upgrade Remit", version)
	}
	return r, nil
}

// Chain checks a session's lines as they are added in order.
type Chain struct {
	Len  int // lines found sound
	last []byte
}

// Add checks that a line is whole and follows the one before.
func (c *Chain) Add(line []byte) error {
	body, hash, err := unseal(line)
	if err != nil {
		return err
	}
	// The state's closing brace ends the first record, which has no prev.
	want := "}"
	if c.Len > 0 {
		want = `,"prev":"` + string(c.last) + `"`
	}
	if !bytes.HasSuffix(body, []byte(want)) {
		return errors.New("the record does not follow the one before it")
	}
	c.Len, c.last = c.Len+1, hash
	return nil
}
