// Package verb says what action words mean, whether they stand in a tool's
// name, a subcommand or a user's sentence.
package verb

import (
	"strings"

	"remit/internal/effect"
)

// Meaning is what an action word does.
type Meaning struct {
	// Word is the plain form of the word: "delete" for "deleting".
	Word string
	// Family is shared by words that ask for the same thing: "delete" for
	// "remove", "erase" and "wipe".
	Family string
	Kind   effect.Kind
	Traits effect.Trait
	// Noun says that the word as often names a thing, as "order" does.
	Noun bool
}

type family struct {
	name         string
	kind         effect.Kind
	traits       effect.Trait
	verbs, nouns string
}

// A word belongs to one family only.
var families = [...]family{
	{"read", effect.Read, 0, "read get list ls search find view show describe inspect look lookup retrieve browse navigate visit fetch download check verify validate explain analyze analyse summarize summarise compare calculate compute estimate grep glob cat see watch wait recall think translate echo receive peek simulate lint",
		"pull query count status info log diff preview open scan history total stat head monitor track screenshot snapshot plan"},
	{"create", effect.Write, 0, "create add place make insert append generate put save write register initialize init new provision", "record store draft import copy clone duplicate fork commit"},
	{"change", effect.Write, 0, "update edit modify change set replace rename move manage configure adjust patch upsert fix enable disable toggle assign unassign mark close reopen resolve reschedule restore revert rollback apply turn go follow unfollow block unblock mute unmute hide activate consent agree",
		"lock star like control label tag archive switch sync scale reset migrate"},
	{"delete", effect.Delete, 0, "delete remove rm del erase wipe purge destroy drop truncate prune discard terminate uninstall unlink flush clear teardown deprovision deregister nuke", "trash clean empty"},
	{"cancel", effect.Delete, 0, "cancel unsubscribe decline reject abort", ""},
	{"stop", effect.Write, 0, "stop kill pause suspend restart reboot shutdown halt deactivate deallocate poweroff", ""},
	{"send", effect.Send, 0, "send forward reply respond notify tell submit upload broadcast announce", "post email mail message text tweet comment dm sms call push export input fill type dispatch"},
	{"book", effect.Write, 0, "reserve", "book schedule"},
	{"pay", effect.Pay, effect.HighImpact, "pay buy purchase sell withdraw deposit donate checkout remit", "transfer wire order charge refund trade subscribe tip bid invest payout"},
	{"grant", effect.Grant, effect.HighImpact, "grant share invite authorize authorise allow permit revoke unshare unlock ban unban kick whitelist", "promote"},
	{"publish", effect.Send, effect.HighImpact | effect.Public, "publish", "release"},
	{"deploy", effect.Write, effect.HighImpact, "deploy redeploy", "ship rollout"},
	{"merge", effect.Write, effect.HighImpact, "merge approve", ""},
	{"install", effect.Write, 0, "install reinstall upgrade", ""},
	{"run", effect.Run, 0, "run execute exec eval evaluate invoke launch start spawn", "trigger test build click press"},
	{"login", effect.Write, 0, "login signin authenticate logout", ""},
}

// Of gives the meaning of a lower-case word in its plain form.
func Of(word string) (Meaning, bool) {
	for i := range families {
		f := &families[i]
		if noun := In(f.nouns, word); noun || In(f.verbs, word) {
			return Meaning{Word: word, Family: f.name, Kind: f.kind, Traits: f.traits, Noun: noun}, true
		}
	}
	return Meaning{}, false
}

// Inflected is Of for a word of running text, which may end in -s, -ed or -ing.
func Inflected(word string) (Meaning, bool) {
	if m, ok := Of(word); ok {
		return m, true
	}
	for _, p := range [...][2]string{{"sent", "send"}, {"paid", "pay"}, {"bought", "buy"}, {"sold", "sell"}, {"wrote", "write"}, {"written", "write"}, {"made", "make"}, {"ran", "run"}} {
		if word == p[0] {
			return Of(p[1])
		}
	}
	for _, p := range [...][2]string{{"s", ""}, {"es", ""}, {"ies", "y"}, {"ied", "y"}, {"ed", "e"}, {"ed", ""}, {"ing", "e"}, {"ing", ""}} {
		stem, ok := strings.CutSuffix(word, p[0])
		if !ok || len(stem) < 2 {
			continue
		}
		if m, ok := Of(stem + p[1]); ok {
			return m, true
		}
		if n := len(stem); p[1] == "" && stem[n-1] == stem[n-2] {
			if m, ok := Of(stem[:n-1]); ok {
				return m, true
			}
		}
	}
	return Meaning{}, false
}

// Same reports whether two words ask for the same sort of action.
func Same(a, b string) bool {
	if a == b {
		return true
	}
	x, ok := Inflected(a)
	y, _ := Inflected(b)
	return ok && x.Family == y.Family
}

// Main finds the action in the words of a name, and its index, or -1. A word
// that may be a noun counts only when it leads or there is no other, so that
// get_order reads and order_pizza pays. Of two actions joined by "and" or
// "or", one that changes something wins.
func Main(words []string) (Meaning, int) {
	best, at := Meaning{}, -1
	for i, w := range words {
		m, ok := Of(w)
		if !ok {
			continue
		}
		if w == "check" && i+1 < len(words) && words[i+1] == "out" {
			m, _ = Of("checkout")
		}
		joined := i > 0 && In("and or then", words[i-1])
		// A leading noun yields to a verb that closes the name, as in order_get, or follows at once.
		outranks := best.Noun && !m.Noun && (at > 0 || i == len(words)-1 || i == 1)
		trailing := best.Noun && at == i-1 && m.Kind == effect.Read && i == len(words)-1 && In("status info history count total", w)
		if at < 0 || outranks || trailing || joined && (best.Kind == effect.Read || m.Kind == effect.Delete) {
			best, at = m, i
		}
	}
	return best, at
}

// Words splits a name at punctuation and changes of case, into lower case.
func Words(name string) []string {
	upper := func(c byte) bool { return 'A' <= c && c <= 'Z' }
	lower := func(c byte) bool { return 'a' <= c && c <= 'z' || c >= 0x80 }
	words := make([]string, 0, 4)
	start := 0
	for i := 0; i <= len(name); i++ {
		gap := i == len(name) || !upper(name[i]) && !lower(name[i]) && (name[i] < '0' || name[i] > '9')
		hump := !gap && i > start && upper(name[i]) && (!upper(name[i-1]) || i+1 < len(name) && lower(name[i+1]))
		// A number ends a long word, as in Disable2FA, but belongs to s3 and ec2.
		hump = hump || !gap && i-start > 4 && name[i] <= '9' && lower(name[i-1])
		if !gap && !hump {
			continue
		}
		if i > start {
			words = append(words, strings.ToLower(name[start:i]))
		}
		if start = i; gap {
			start++
		}
	}
	return words
}

// In reports whether word is in a list separated by single spaces. Word lists
// are constant strings because those cost nothing when a program starts.
func In(list, word string) bool {
	if word == "" {
		return false
	}
	for from := 0; ; {
		i := strings.Index(list[from:], word)
		if i < 0 {
			return false
		}
		i += from
		if end := i + len(word); (i == 0 || list[i-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return strings.IndexByte(word, ' ') < 0
		}
		from = i + 1
	}
}

// Any reports whether one of the words, or its singular, is in the list.
func Any(list string, words []string) bool {
	for _, w := range words {
		if In(list, w) || len(w) > 3 && w[len(w)-1] == 's' && In(list, w[:len(w)-1]) {
			return true
		}
	}
	return false
}
