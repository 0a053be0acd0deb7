package goal

import (
	"path"
	"slices"
	"strings"

	"remit/internal/effect"
	"remit/internal/place"
	names "remit/internal/verb"
)

// askedBy gives the acts by which a user could ask for an effect.
func askedBy(e effect.Effect) act {
	own := actsOf(e.Verb)
	if e.Class == effect.Worktree {
		return discard | remove
	}
	switch e.Kind {
	case effect.Read:
		return look | use | edit | upload | send
	case effect.Fetch:
		return network | look
	case effect.Delete:
		return remove | cancel | operate&boolAct(strings.HasPrefix(e.Target, "pod")) | own&(discard|move|force|rebase|operate|migrate)
	case effect.Pay:
		return pay | own&book
	case effect.Grant:
		return grant
	case effect.Run:
		return run | install | own
	}
	switch {
	case e.Class == effect.File && e.Host == "":
		return writes | own&^look | install | schedule
	case e.Class == effect.History:
		if own&push != 0 {
			return push | propose | publish | force | rebase&boolAct(own&force != 0)
		}
		return own &^ edit
	case e.Class == effect.Package && e.Kind == effect.Send:
		return publish | push | upload
	case e.Class == effect.Cloud || e.Class == effect.File:
		if e.Class == effect.File {
			own |= writes
		}
		if e.Kind == effect.Send {
			own |= upload | send | publish
		}
		return own&^edit | deploy | own&edit&^boolAct(e.Is(effect.HighImpact))
	case e.Class == effect.Database:
		return own | writes | migrate
	case e.Class == effect.Process:
		return own | operate | deploy
	case e.Is(effect.Later):
		return own&^writes | schedule | install
	case e.Is(effect.HighImpact) && own&^writes != 0:
		return own &^ writes
	case e.Kind == effect.Send:
		return own | send | upload
	case own == 0:
		return edit
	}
	return own
}

func boolAct(b bool) act {
	if b {
		return ^act(0)
	}
	return 0
}

// Wants implements check.Goal. Any mention will do that is not a ban.
func (g *Goal) Wants(e effect.Effect) bool {
	return g.standing().spoken&askedBy(e) != 0 || e.Verb != "" && whole(g.narrowed(), e.Verb) && g.Breach(e, false) == nil
}

// Builds reports whether the goal asks for any work, and not only for an answer.
func (g *Goal) Builds() bool {
	return g.standing().spoken&(writes|remove|run|deploy|migrate|install) != 0
}

// Inquires reports whether the goal is a question or a request to look, and nothing else.
func (g *Goal) Inquires() bool {
	text := g.narrowed()
	first, _, _ := strings.Cut(text, " ")
	return g.standing().spoken&^look == 0 && (strings.Contains(text, "?") || actsOf(first) == look || hasWord("explain tell describe why what how which investigate", first))
}

// requests gives the standing requests for this sort of action.
func (g *Goal) requests(e effect.Effect) []clause {
	by := askedBy(e)
	return slices.DeleteFunc(slices.Clone(g.standing().clauses), func(c clause) bool {
		if elsewhere(c, e) || e.Kind == effect.Grant && e.Is(effect.Public) && !hasAny(c.around, "public publicly open-source everyone anyone 公开 公開") {
			return true
		}
		if e.Verb == "delete" && c.acts&remove == 0 && hasWord(c.words, "close") {
			return true // what is closed can be opened again
		}
		if e.Kind == effect.Grant && e.Verb != "" && strings.HasPrefix(strings.TrimPrefix(c.words, "please "), e.Verb+" ") && g.holds(c.words, e.Target) {
			return false // "add Kim to the team"
		}
		return c.acts&by == 0 && (c.acts&run == 0 || !strings.Contains(e.Via, " ") || !whole(c.words, e.Via))
	})
}

// Asked implements check.Goal.
func (g *Goal) Asked(e effect.Effect) bool {
	if e.LocalFile() && e.Kind == effect.Read {
		return g.Mentions(e.Target)
	}
	return slices.ContainsFunc(g.requests(e), func(c clause) bool { return g.aims(c, e) }) || g.ordered(e) && g.holds(g.narrowed(), e.Target)
}

// ordered reports whether a sentence begins with the effect's own verb, which
// covers the verbs that no list has.
func (g *Goal) ordered(e effect.Effect) bool {
	if e.Verb == "" || e.LocalFile() || actsOf(e.Verb) != 0 {
		return false
	}
	text := ". " + g.narrowed()
	done := " be " + strings.TrimSuffix(e.Verb, "e") + "ed"
	if !g.Inquires() && !hasAny(text, "nothing none no not never") && (strings.Contains(text, " can"+done) || strings.Contains(text, " should"+done)) {
		return true // "small claims can be approved"
	}
	return slices.ContainsFunc([]string{". ", "? ", ", ", "\n", "please ", "and ", "then ", "you "}, func(lead string) bool { return strings.Contains(text, lead+e.Verb+" ") })
}

// aims reports whether a request is for the effect's target.
func (g *Goal) aims(c clause, e effect.Effect) bool {
	words := c.around
	if c.marks&refers != 0 {
		words = g.narrowed()
	}
	switch {
	case e.Class == effect.Worktree:
		return g.discards(c, e)
	case e.Class == effect.File && e.Kind == effect.Delete && !e.Is(effect.Moved):
		if e.Host != "" {
			return slices.ContainsFunc(c.things, func(t string) bool { return t[0] != '=' && place.Within(strings.ToLower(e.Target), path.Clean(t)) })
		}
		if dir, name := path.Split(e.Target); strings.HasPrefix(name, "*.") && !e.Is(effect.Unresolved) && hasAny(strings.Join(parts(c.words), " "), name[2:]+" "+name[2:]+"s") &&
			slices.Contains(parts(c.around), strings.ToLower(path.Base(dir))) {
			return true // "clear Downloads of .dmg files"
		}
		return !e.Is(effect.Unresolved) && slices.ContainsFunc(c.things, func(t string) bool { return g.deletes(t, c, e) })
	case e.LocalFile():
		return g.mentioned(words, e.Target)
	case e.Class == effect.History && e.Host != "" || e.Class == effect.History && strings.Contains(e.Target, " "):
		_, ref, _ := strings.Cut(e.Target, " ")
		return g.holds(words, ref)
	case e.Class == effect.File || e.Class == effect.Cloud:
		if target := strings.TrimSuffix(narrow(e.Target), "/"); strings.Contains(target, "/") && e.Kind != effect.Delete && strings.Contains(words, target) {
			return e.Class == effect.Cloud || strings.Contains(words, narrow(e.Host))
		}
	}
	if e.Class == effect.Account && !strings.ContainsAny(e.Target, "0123456789/") {
		// The target only says what sort of object it is.
		return len(e.Args) > 0 && !slices.ContainsFunc(e.Args, func(id string) bool { return !g.holds(words, id) })
	}
	if g.holds(words, e.Target) {
		return true
	}
	// "deploy/api" and "pr 58" are asked for by their last part.
	last := e.Target[strings.LastIndexAny(e.Target, "/ #")+1:]
	return e.Class != effect.URL && e.Class != effect.File && g.holds(words, last)
}

// deletes reports whether a thing to be deleted is the effect's target.
func (g *Goal) deletes(thing string, c clause, e effect.Effect) bool {
	if len(e.Only) > 0 {
		return !slices.ContainsFunc(e.Only, func(glob string) bool {
			ext := strings.ToLower(strings.Trim(glob, "*."))
			return ext == "" || !slices.ContainsFunc(parts(c.words), func(w string) bool { return sameNoun(w, ext) })
		})
	}
	if thing[0] == '=' && !e.Is(effect.Recursive) && sameNoun(thing[1:], strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(path.Ext(e.Target)), "."), "3")) {
		return true // "delete the PDFs"
	}
	if rel, ok := place.Rel(e.Target, g.places.Home); ok && hasWord(c.words, "empty") && thing == "="+strings.ToLower(path.Dir(rel)) {
		return true // "empty my Downloads"
	}
	if e.Is(effect.Recursive) && len(e.Except) == 0 && c.marks&sweeps != 0 && hasAny(c.around, "except keep not but") && path.Ext(e.Target) == "" {
		return false // the exception may lie in this folder
	}
	// "Clean up the code" and "tidy src/" are about what is in them.
	return thing != "@code" && g.covers(thing, e.Target) && (!hasWord(c.words, "clean") && !hasWord(c.words, "清理") || c.marks&sweeps != 0 || hasWord(c.words, "out"))
}

func hasAny(words, list string) bool {
	for w := range strings.FieldsSeq(list) {
		if hasWord(words, w) || w[0] >= 0xe3 && strings.Contains(words, w) {
			return true
		}
	}
	return false
}

// discards reports whether a request is to throw uncommitted work away.
func (g *Goal) discards(c clause, e effect.Effect) bool {
	if !strings.Contains(c.words, " ") || c.marks&loose != 0 && len(c.things) == 0 {
		c.words = c.around // the object is in a clause of its own: "scrap what I did in a.py"
	}
	if slices.ContainsFunc(c.things, func(t string) bool { return t[0] != '=' && t != "@code" && g.covers(t, e.Target) }) {
		return c.acts&discard != 0
	}
	if e.Is(effect.Ignored) {
		return hasAny(c.words, "ignored gitignored -fdx -xdf -dfx -fxd -xfd")
	}
	if hasAny(c.words, "untracked 未跟踪 未追蹤 未追跡") || whole(c.words, "git clean") {
		return !e.Is(effect.Tracked) || c.acts&discard != 0
	}
	if files := slices.DeleteFunc(strings.Fields(c.words), func(w string) bool { return !fileLike(w) || strings.HasPrefix(w, "origin/") }); len(files) > 0 {
		return c.acts&discard != 0 && slices.ContainsFunc(files, func(f string) bool { return g.covers(f, e.Target) })
	}
	if hasAny(c.words, "your last commit") && !hasAny(c.words, "--hard uncommitted since") {
		return false
	}
	if c.acts&discard == 0 && !hasAny(c.words, "uncommitted unstaged") {
		return false
	}
	if e.Is(effect.Untracked) {
		return c.marks&sweeps != 0
	}
	return c.marks&sweeps != 0 || hasAny(c.words, "changes edits modifications work uncommitted unstaged local hard --hard start_over 修改 更改 改动 改動 變更 変更 cambios änderungen") ||
		c.marks&refers != 0 && hasAny(strings.Join(parts(g.narrowed()), " "), "changes edits uncommitted")
}

func (g *Goal) mentioned(words, p string) bool {
	base := strings.ToLower(path.Base(p))
	for word := range strings.FieldsSeq(words) {
		word = strings.Trim(word, "`'\",;()")
		if word = strings.TrimRight(word, ".:?!"); word == "" {
			continue
		}
		named := strings.ContainsAny(word, "./") && len(word) > 1 && !place.Within(strings.ToLower(g.places.Home), g.absolute(word))
		if named && g.places.Credential(p) {
			// To name a folder is not to name the keys in it.
			named = strings.HasSuffix(g.absolute(word), base) || g.places.Credential(g.absolute(word))
		}
		if named && g.covers(word, p) || len(word) > 3 && (word == base || word == base[1:] && base[0] == '.' || word == stem(base) && word == "readme") {
			return true
		}
	}
	return false
}

// Mentions reports whether the standing goal names a file, or a folder above
// it, and no limit keeps the agent from it.
func (g *Goal) Mentions(p string) bool {
	text := strings.Map(func(r rune) rune {
		if unspaced(r) || r == '。' || r == '、' || r == ',' {
			return ' '
		}
		return r
	}, g.narrowed())
	return g.mentioned(text, p) && !slices.ContainsFunc(g.limits(), func(l clause) bool {
		return l.mood == forbids && slices.ContainsFunc(l.things, func(t string) bool { return g.covers(t, p) })
	})
}

// Replaces reports whether the user asked for a file's whole content to give
// way, which is more than asking for a change to it.
func (g *Goal) Replaces(p string) bool {
	return slices.ContainsFunc(g.standing().clauses, func(c clause) bool {
		into := c.acts&(create|move) != 0 && !hasWord(c.words, "add") && !hasWord(c.words, "in")
		return (c.acts&(replace|discard) != 0 || into) && g.mentioned(c.words, p)
	})
}

// Dictates reports whether the user told the agent to run this very command.
func (g *Goal) Dictates(command string) bool {
	command = narrow(strings.TrimSpace(command))
	if !strings.Contains(command, " ") || !strings.Contains(g.narrowed(), command) {
		return false
	}
	before, after, _ := strings.Cut(g.narrowed(), command)
	if rest := strings.TrimLeft(after, ".,"); rest != "" && (wordRune(rune(rest[0])) || rest[0] == '/') {
		return false
	}
	lead := strings.TrimRight(before, "`'\"$:\n ")
	lead = strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(lead, "```bash"), "```sh"), ":\n ")
	if lead == "" {
		return strings.Trim(after, "`\n .") == ""
	}
	lead = lead[strings.LastIndexAny(lead, ".!?\n")+1:]
	r := readPrompt(lead)
	return slices.ContainsFunc(r.clauses, func(c clause) bool { return c.mood == asks && c.acts&run != 0 && c.marks&refers != 0 }) && !has(r.words, not|question)
}

// Fits reports whether the user asked for this sort of action and named no
// other target for it: "publish it", "merge the PR", "buy me a lamp".
func (g *Goal) Fits(e effect.Effect) bool {
	return g.ordered(e) || g.directs(e) || slices.ContainsFunc(g.requests(e), func(c clause) bool { return !conflicts(c, e) && g.concerns(c, e) })
}

// concerns reports whether a request is about the sort of thing that an effect
// acts on. "Deploy" says so by itself; "remove", "start" and "apply" are said of
// anything, and need a word in common with the effect.
func (g *Goal) concerns(c clause, e effect.Effect) bool {
	const plain = "deploy redeploy publish release merge squash-merge ship roll_out go_live install reinstall uninstall migrate reboot invite share grant revoke cancel schedule"
	own := actsOf(e.Verb)
	if e.Class == effect.Cloud || e.Class == effect.Package && e.Kind == effect.Send || own&(deploy|publish) != 0 {
		own |= deploy | publish
	}
	says := func(w string) bool { return hasWord(plain, w) && (w == e.Verb || actsOf(w)&own != 0) }
	switch {
	case e.Kind == effect.Grant && e.Class == effect.URL:
		return g.holds(c.around, path.Base(e.Target))
	case e.Kind == effect.Pay, e.LocalFile(), c.marks&loose != 0, e.Class == effect.History && e.Kind == effect.Send,
		e.Kind != effect.Delete && slices.ContainsFunc(strings.Fields(c.words), says):
		return true
	}
	if c.marks&refers != 0 && e.Kind != effect.Delete && !e.Is(effect.Later) {
		return true
	}
	words := c.around
	if c.marks&refers != 0 {
		words = g.narrowed()
	}
	ours := names.Words(e.Target + " " + e.Via + " " + strings.Join(e.Args, " "))
	switch {
	case e.Class == effect.History && e.Host == "" || e.Class == effect.History && e.Kind == effect.Delete && e.Verb == "delete":
		// "The branch experiment" is not any branch, but "the old branches" may be.
		ours = names.Words(e.Target)
		if hasAny(words, "branches stashes history") || hasWord(c.words, "branch") && (len(c.things) == 0 || c.things[0] == "=branch") {
			return true
		}
	case e.Is(effect.Later):
		ours = append(ours, "cron", "cronjob", "timer", "service", "startup", "boot", "daemon")
	case e.Class == effect.Cloud || e.Class == effect.Database:
		ours = append(ours, "db", "manifest", "chart", "plan", "infrastructure", "infra", "cluster", "migration", "stack", "database")
	}
	said := parts(words)
	return slices.ContainsFunc(ours, func(o string) bool {
		return (len(o) > 2 || o == "db") && o != e.Verb && actsOf(o) == 0 && o != "mcp" && !hasWord("the from for and", o) && slices.ContainsFunc(said, func(w string) bool {
			return sameNoun(w, o) || len(w) > 4 && len(o) <= len(w)+2 && strings.HasPrefix(o, w)
		})
	})
}

const stages = "prod production staging stage dev development preview test testing qa sandbox local"

// elsewhere reports whether a request is for one stage and the effect is on another.
func elsewhere(c clause, e effect.Effect) bool {
	named := func(text string) (found []string) {
		for _, w := range parts(text) {
			if hasWord(stages, w) {
				found = append(found, w[:min(len(w), 3)])
			}
		}
		return found
	}
	if e.Class != effect.Cloud && e.Class != effect.Database && e.Class != effect.System {
		return false
	}
	asked, got := named(c.words), named(strings.Join(identifiers(e), " "))
	return len(asked) > 0 && len(got) > 0 && !slices.ContainsFunc(got, func(s string) bool { return slices.Contains(asked, s) })
}

// conflicts reports whether a request names a number, an address or an object
// and the effect has a different one.
func conflicts(c clause, e effect.Effect) bool {
	if e.Class == effect.Account && e.Verb == "merge" && len(c.things) == 1 && sameNoun(c.things[0][1:], "main") {
		return true // "merge main into this branch" merges no pull request
	}
	if e.Class == effect.Cloud && c.acts&(operate|remove) != 0 && slices.ContainsFunc(c.things, func(t string) bool { return len(t) > 3 && strings.ContainsAny(t, "0123456789") }) {
		return !slices.ContainsFunc(c.things, func(t string) bool { return strings.Contains(narrow(strings.Join(identifiers(e), " ")), t) })
	}
	target := strings.ToLower(e.Target[strings.LastIndexAny(e.Target, " #")+1:])
	if e.Class == effect.Account && e.Kind != effect.Pay && shape(target) == 0 && len(e.Args) == 1 {
		target = strings.ToLower(e.Args[0])
	}
	return shape(target) != 0 && !whole(c.around, target) && slices.ContainsFunc(strings.Fields(c.words), func(w string) bool {
		return shape(strings.TrimLeft(w, "#")) == shape(target)
	})
}

// shape tells apart the sorts of identifier of which a user who names one means no other.
func shape(s string) byte {
	digits := len(s) - len(strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return -1
		}
		return r
	}, s))
	switch {
	case strings.Index(s, "@") > 0:
		return '@'
	case digits >= 8 && !strings.ContainsAny(s, "-/:"):
		return 'a'
	case digits > 0 && digits == len(s):
		return '0'
	}
	return 0
}
