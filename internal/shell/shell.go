// Package shell reads a command line and says what it would do. It runs
// nothing: it walks the syntax tree, follows every branch that it cannot rule
// out, and keeps track of which values it does not know.
package shell

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"remit/internal/effect"
)

// The limits of what is read.
const (
	MaxSize  = 256 << 10 // bytes in one command or script
	MaxDepth = 64        // levels of nesting, through scripts and wrappers too
	MaxWords = 4096      // in one simple command
	MaxSteps = 20000     // commands, counting each turn of a loop

	maxData    = 4 << 20  // bytes in a manifest, a Makefile or SQL, which are cheap to read
	maxWork    = 32 << 20 // bytes parsed or expanded
	maxEffects = 4096
	maxChain   = 2048 // commands joined by pipes, && and ||
	maxFrames  = 3000 // of the parser's stack; far more than MaxDepth levels need
)

// ErrLimit is wrapped by the error for a command that is past a limit.
var ErrLimit = errors.New("split it into smaller commands")

var (
	errDeep  = errors.New("too deep")
	errFault = errors.New("the command could not be read")
)

// Effects gives the effects of a POSIX or Bash command line, in order. With an
// error, it gives those that it found before it stopped.
func Effects(cmd string, w effect.World) ([]effect.Effect, error) {
	return newReader(w).guarded(func(r *reader) { r.source(lit(cmd), value{}) })
}

// Argv gives the effects of a program that is started without a shell.
func Argv(argv []string, w effect.World) ([]effect.Effect, error) {
	return newReader(w).guarded(func(r *reader) { r.exec(lits(argv), value{}) })
}

// Code gives the effects of source text: "sh", "powershell", "cmd", "sql",
// "python", "node", "ruby", "perl" or "php".
func Code(lang, src string, w effect.World) ([]effect.Effect, error) {
	return newReader(w).guarded(func(r *reader) {
		(&call{reader: r, name: lang, via: lang, in: value{typed: w.OpenStdin}}).interpret(lang, lit(src), nil)
	})
}

// site is where commands run.
type site struct {
	dir, home string
	host      string  // empty for this machine
	mounts    []mount // folders of this machine that a container sees
	// before is where the shell still is if the last cd failed, as it seems it would.
	before    string
	throwaway bool // a fresh container, whose own files do not matter
}

type mount struct{ inside, outside string }

// reader holds the state of the shell that is being imagined.
type reader struct {
	world effect.World
	site
	vars     map[string]variable
	undo     []binding // what to put back when a subshell ends
	params   []value   // $0, $1, ...
	funcs    map[string]*syntax.Stmt
	called   map[string]bool // calls of functions that need not be read again
	aliases  map[string]string
	files    map[string]value             // written by this call
	settings map[string]string            // git settings, package scripts and containers that this call makes
	links    map[string]string            // symbolic links that this call makes
	sockets  map[string]string            // descriptors open on /dev/tcp
	sinks    map[string]*syntax.ProcSubst // what reads the names that >(...) stands for
	active   []string                     // functions, aliases and scripts being read
	// manifest keeps the scripts of the package.json that was read last.
	manifest struct {
		dir     string
		scripts map[string]string
	}

	loaded  value // the file of settings that was sourced, which env would show
	nounset bool  // set -u is in force
	// missing is the file that a test has just shown not to be there, in the branch that is being read.
	missing string
	chained int // depth of pipes, && and ||, which nest in the tree though not on the page
	// fed is the index of the first effect of the plain command that is piped into this one, or -1.
	fed    int
	maybe  int // depth of branches that may not be taken
	stored int // depth of scripts on disk
	// pick chooses among the values that a variable may hold; picks is how many were seen.
	pick, picks int

	depth, steps, work, temps int
	effects                   []effect.Effect
	err                       error
}

func newReader(w effect.World) *reader {
	r := &reader{world: w, fed: -1, site: site{dir: slashed(w.Dir), home: slashed(w.Home)}}
	if r.dir == "" {
		r.dir = "/"
	}
	if r.home == "" {
		r.home = "~"
	}
	return r
}

// guarded turns a panic, here or in the parser, into an error, so that it fails closed.
func (r *reader) guarded(read func(*reader)) (effects []effect.Effect, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			effects, err = r.effects, fmt.Errorf("%w (%v): write it more plainly", errFault, cause)
		}
	}()
	read(r)
	return r.effects, r.err
}

func slashed(p string) string {
	if p == "" {
		return ""
	}
	return path.Clean(strings.ReplaceAll(p, `\`, "/"))
}

func (r *reader) limit(format string, n int) {
	if r.err == nil {
		r.err = fmt.Errorf("the command "+format+": %w", n, ErrLimit)
	}
}

// enter opens a level of nesting; the caller closes it with leave.
func (r *reader) enter() bool {
	if r.depth >= MaxDepth {
		r.limit("is nested more than %d levels deep", MaxDepth)
	}
	if r.err != nil {
		return false
	}
	r.depth++
	return true
}

func (r *reader) leave() { r.depth-- }

// spend counts bytes against the budget that keeps time linear in the input.
func (r *reader) spend(n int) bool {
	if r.work += n; r.work > maxWork {
		r.limit("expands to more than %d MiB", maxWork>>20)
	}
	return r.err == nil
}

// fits reports whether a text is small enough to be read.
func (r *reader) fits(text string) bool {
	if len(text) > MaxSize {
		r.limit("or a script that it runs is longer than %d bytes", MaxSize)
	}
	return r.spend(8 * len(text))
}

// fitsData is fits for what is cheap to read.
func (r *reader) fitsData(text string) bool {
	if len(text) > maxData {
		r.limit("reads a manifest, a patch or SQL that is longer than %d bytes", maxData)
	}
	return r.spend(2 * len(text))
}

// within runs f unless name is already being read, which ends recursion.
func (r *reader) within(name string, f func()) {
	if slices.Contains(r.active, name) {
		return
	}
	r.active = append(r.active, name)
	f()
	r.active = r.active[:len(r.active)-1]
}

// source reads text as commands of the current shell.
func (r *reader) source(code, in value) value {
	if !r.fits(code.s) {
		return value{}
	}
	stmts, err := parse(code.s)
	out := r.stmts(stmts, in)
	switch {
	case errors.Is(err, errDeep):
		r.limit("is nested more than %d levels deep", MaxDepth)
	case err != nil && r.err == nil && (code.known() || r.depth == 0):
		// The parser's own message may quote a secret, so only its position is kept.
		where, what := "", "the command"
		if pe := (syntax.ParseError{}); errors.As(err, &pe) {
			where = fmt.Sprintf(" at line %d, column %d", pe.Pos.Line(), pe.Pos.Col())
		}
		if n := len(r.active); n > 0 {
			what = r.active[n-1]
		}
		r.err = fmt.Errorf("%s has a shell syntax error%s: mend it and try again", what, where)
	}
	return out
}

// parse gives the statements of src. With an error it gives those before it,
// which a shell would still run.
func parse(src string) ([]*syntax.Stmt, error) {
	stmts, err := parseAs(src, syntax.LangBash)
	if err == nil || errors.Is(err, errDeep) {
		return stmts, err
	}
	if again, err := parseAs(src, syntax.LangZsh); err == nil {
		return again, nil
	}
	// A shell refuses what is left open, but judging it as if it were closed
	// is as safe as asking, and lets the agent see its own mistake.
	if syntax.IsIncomplete(err) || strings.Contains(err.Error(), "here-document") {
		for _, end := range [...]string{`"`, `'`, "`", ")", `)"`, "\n" + heredocEnd(err)} {
			if again, err := parseAs(src+end, syntax.LangBash); err == nil {
				return again, nil
			}
		}
	}
	return stmts, err
}

func heredocEnd(err error) string {
	_, word, _ := strings.Cut(err.Error(), "here-document ")
	return strings.Trim(word, "`'\"")
}

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

func parseAs(src string, lang syntax.LangVariant) ([]*syntax.Stmt, error) {
	in := &shallow{rest: src}
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	syntax.Variant(lang)(parser)
	var stmts []*syntax.Stmt
	var failure error
	for s, err := range parser.StmtsSeq(in) {
		if failure = cmp.Or(failure, err); failure == nil {
			stmts = append(stmts, s)
		}
	}
	if in.deep {
		return nil, errDeep
	}
	return stmts, failure
}

// shallow feeds the parser a little at a time and stops when its stack is
// deep. The parser recurses without a limit and an overflow cannot be caught;
// counting brackets instead would be fooled, both ways, by quoted ones.
type shallow struct {
	rest          string
	started, deep bool
}

func (s *shallow) Read(p []byte) (int, error) {
	var pc [1]uintptr
	if s.started && s.rest != "" && runtime.Callers(maxFrames, pc[:]) > 0 {
		s.deep = true
		return 0, errDeep
	}
	s.started = true
	n, err := strings.NewReader(s.rest).Read(p[:min(len(p), 1024)])
	s.rest = s.rest[n:]
	return n, err
}

// emit records an effect.
func (r *reader) emit(e effect.Effect) {
	if e.Host == "" && e.Class == effect.URL {
		e.Host = Host(e.Target)
	}
	if e.Host == "" {
		e.Host = r.host
	}
	if !known(e.Target) {
		e.Traits |= effect.Unresolved
	}
	e.Target, e.Host, e.Source = shown(e.Target), shown(e.Host), shown(e.Source)
	e.Text = fill(e.Text, "…")
	for i, a := range e.Args {
		e.Args[i] = shown(a)
	}
	for i := len(r.effects) - 1; i >= max(0, len(r.effects)-32); i-- {
		o := &r.effects[i]
		if o.Kind == e.Kind && o.Target == e.Target && o.Class == e.Class && o.Traits == e.Traits && o.Host == e.Host &&
			o.Verb == e.Verb && o.Text == e.Text && slices.Equal(o.Args, e.Args) && slices.Equal(o.From, e.From) &&
			slices.Equal(o.Only, e.Only) && slices.Equal(o.Except, e.Except) {
			return
		}
	}
	if len(r.effects) >= maxEffects {
		r.limit("has more than %d effects", maxEffects)
		return
	}
	r.effects = append(r.effects, e)
}
