package repo

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/place"
	"remit/internal/testkit"
)

type sandbox struct {
	testing.TB
	dir string
}

func newRepo(t testing.TB, files map[string]string, init ...string) sandbox {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := sandbox{t, filepath.ToSlash(dir)}
	s.git(append([]string{"init", "-q", "-b", "main"}, init...)...)
	s.commit(files)
	return s
}

func (s sandbox) git(args ...string) string {
	s.Helper()
	cmd := exec.Command(testkit.Need(s, "git"), append([]string{"-c", "user.name=dev", "-c", "user.email=dev@example.com"}, args...)...)
	cmd.Dir, cmd.Env = s.dir, []string{"GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (s sandbox) write(files map[string]string) { testkit.Files(s, s.dir, files) }

func (s sandbox) commit(files map[string]string) {
	s.write(files)
	s.git("add", "-A")
	s.git("commit", "-qm", "work")
}

func (s sandbox) disk() *Disk { return &Disk{Places: place.Map{Project: s.dir}} }

func (s sandbox) lost(class effect.Class, rel string, traits effect.Trait) *Loss {
	return s.disk().Lost(effect.Effect{Kind: effect.Delete, Class: class, Target: strings.TrimSuffix(s.dir+"/"+rel, "/"), Traits: traits | effect.Recursive})
}

// Git is the authority on what is changed, untracked and ignored, in each of
// the forms in which it keeps a repository.
func TestAgreesWithGit(t *testing.T) {
	for name, form := range map[string]struct{ init, then []string }{
		"loose":            {nil, []string{"status"}},
		"packed":           {nil, []string{"gc", "-q", "--aggressive"}},
		"deltas by name":   {nil, []string{"-c", "repack.useDeltaBaseOffset=false", "repack", "-adfq"}},
		"index version 4":  {nil, []string{"update-index", "--index-version", "4"}},
		"SHA-256":          {[]string{"--object-format=sha256"}, []string{"gc", "-q"}},
		"detached":         {nil, []string{"checkout", "-q", "--detach"}},
		"separate git dir": {[]string{"--separate-git-dir", t.TempDir() + "/git"}, []string{"status"}},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{".gitignore": "*.secret\n!keep.secret\n/top.txt\nlocal/\ndeep/**/x.txt\n[!a]b.txt\n", "sub/.gitignore": "mine.txt\n!c.secret\n"}
			for i := range 40 {
				files[fmt.Sprintf("src/module-%d.go", i)] = fmt.Sprintln("package", i)
			}
			s := newRepo(t, files, form.init...)
			// The largest tree is the base of the deltas, so HEAD's is stored as one.
			for i := 30; i < 34; i++ {
				name := fmt.Sprintf("src/module-%d.go", i)
				s.git("rm", "-q", name)
				delete(files, name)
				s.commit(nil)
			}
			s.git(form.then...)
			s.write(map[string]string{"src/module-3.go": "staged\n", "src/added.go": "new\n"})
			s.git("add", "src")
			dirty := map[string]string{"src/module-1.go": "package 9\n", "src/module-2.go": "package 2\n", "src/added.go": "new\n"}
			for name := range strings.FieldsSeq("a.secret keep.secret top.txt sub/top.txt local/a.txt sub/local/a.txt sub/mine.txt mine.txt sub/c.secret deep/x.txt deep/a/b/x.txt ab.txt bb.txt") {
				dirty[name] = "text\n"
			}
			s.write(dirty)

			got := map[effect.Trait][]string{}
			for _, all := range []map[string]string{files, dirty} {
				for name := range all {
					for _, reach := range []effect.Trait{effect.Tracked, effect.Untracked, effect.Ignored} {
						if s.lost(effect.Worktree, name, reach) != nil && !slices.Contains(got[reach], name) {
							got[reach] = append(got[reach], name)
						}
					}
				}
			}
			for reach, args := range map[effect.Trait]string{
				effect.Tracked: "diff HEAD --name-only", effect.Untracked: "ls-files -o --exclude-standard", effect.Ignored: "ls-files -oi --exclude-standard",
			} {
				slices.Sort(got[reach])
				if want := strings.Fields(s.git(strings.Fields(args)...)); !slices.Equal(got[reach], want) || len(want) == 0 {
					t.Errorf("git %s gives %v, and we %v", args, want, got[reach])
				}
			}
		})
	}
}

func TestWhatIsLost(t *testing.T) {
	s := newRepo(t, map[string]string{".gitignore": "dist/\nbin/\ndata/\n.env\n", "src/a.go": "a\n", "build/pack.js": "source\n", "win/a.txt": "one\ntwo\n"})
	s.write(map[string]string{
		"dist/a.js": "x", "bin/app": "x", "data/a.csv": "x", ".env": "A=1", "build/new.js": "x", "empty/a.txt": "", "win/a.txt": "one\r\ntwo\r\n",
		"vendor/lib/.git/HEAD": "x", "notes/a.md": "x",
	})
	for rel, want := range map[string]Why{
		"src": "", "dist": "", "bin": "", "empty": "", "absent/a": "", "src/a.go/b": "", "win": "", ".git/index.lock": "",
		"data": Ignored, ".env": Ignored, "build": Untracked, "vendor": History, ".git": History, ".git/objects": History, "n*/*.md": Untracked, "s*": "",
	} {
		var got Why
		if loss := s.lost(effect.File, rel, effect.Pattern); loss != nil {
			got = loss.Why
		}
		if got != want {
			t.Errorf("%s: %q, want %q", rel, got, want)
		}
	}
}

func TestASplitIndexCountsAsLoss(t *testing.T) {
	s := newRepo(t, map[string]string{"a.txt": "a\n"})
	s.git("update-index", "--split-index")
	if s.write(map[string]string{"a.txt": "changed\n"}); s.lost(effect.Worktree, "", effect.Tracked) == nil {
		t.Error("the change went unseen")
	}
}

func TestACachedTreeCountsOnlyIfItIsHeads(t *testing.T) {
	s := newRepo(t, map[string]string{"src/a.go": "one"})
	s.commit(map[string]string{"src/a.go": "two"})
	if loss := s.lost(effect.Worktree, "", effect.Tracked); loss != nil {
		t.Errorf("a clean tree loses %v", loss)
	}
	s.git("reset", "--soft", "HEAD~")
	if s.lost(effect.Worktree, "", effect.Tracked) == nil {
		t.Error("what is only staged counts as committed")
	}
}

func TestALinkedWorktreeHasItsOwnIndex(t *testing.T) {
	s := newRepo(t, map[string]string{"a.txt": "a\n", "b.txt": "b\n"})
	s.git("worktree", "add", "-q", "second")
	second := sandbox{t, s.dir + "/second"}
	second.write(map[string]string{"b.txt": "changed\n"})
	if second.lost(effect.File, "a.txt", 0) != nil || second.lost(effect.File, "b.txt", 0) == nil || s.lost(effect.File, "second", 0) == nil {
		t.Error("only b.txt of the second worktree is changed")
	}
	if got := second.disk().Branch(); got != "second" {
		t.Errorf("branch %q", got)
	}
}

func TestAHostileRepositoryRunsNothing(t *testing.T) {
	s := newRepo(t, map[string]string{".gitattributes": "* filter=trap\n", "a.txt": "a\n", "b.txt": "b\n"})
	proof := t.TempDir() + "/ran"
	for _, key := range []string{"core.fsmonitor", "filter.trap.clean", "core.pager", "diff.external"} {
		s.git("config", key, "touch "+proof+"; cat </dev/null")
	}
	s.write(map[string]string{"a.txt": "z\n", "b.txt": "b\n"})
	if s.lost(effect.Worktree, "", effect.Tracked) == nil || s.lost(effect.File, "b.txt", 0) != nil {
		t.Error("a.txt is changed and b.txt is not")
	}
	if _, err := os.Stat(proof); err == nil {
		t.Fatal("the repository's code ran")
	}
	s.git("status")
	if _, err := os.Stat(proof); err != nil {
		t.Error("the trap does not work, so this test proves nothing")
	}
}

func TestPipesAndDamageCountAsLoss(t *testing.T) {
	mkfifo := testkit.Need(t, "mkfifo")
	for _, name := range []string{".git/index", ".git/HEAD", ".git/refs/heads/main"} {
		for _, pipe := range []bool{true, false} {
			s := newRepo(t, map[string]string{"a.txt": "a\n"})
			if err := os.Remove(s.dir + "/" + name); err != nil {
				t.Fatal(err)
			}
			if s.write(map[string]string{"junk": "DIRC\x00\x00\x00\x02\xff\xff\xff\xff"}); !pipe {
				_ = os.Rename(s.dir+"/junk", s.dir+"/"+name)
			} else if err := exec.Command(mkfifo, s.dir+"/"+name, s.dir+"/.gitignore").Run(); err != nil {
				t.Fatal(err)
			}
			if s.lost(effect.Worktree, "a.txt", effect.Tracked) == nil {
				t.Errorf("%s, pipe %v: a file that cannot be shown to be committed must count as lost", name, pipe)
			}
		}
	}
}

func TestFilesBornDuringACallAreTheAgents(t *testing.T) {
	s := newRepo(t, map[string]string{"a.txt": "a\n"})
	if birth(s.dir+"/a.txt") == 0 {
		t.Skip("this file system keeps no birth times")
	}
	pause := func() { time.Sleep(25 * time.Millisecond) }
	l := &Ledger{Memory: check.Logs{}}
	s.write(map[string]string{"before.txt": "x", "edited.txt": "x"})
	pause()
	l.Writing(s.dir + "/edited.txt")
	l.Begin("call", time.Now())
	pause()
	s.write(map[string]string{"during.txt": "x", "edited.new": "y"})
	if err := os.Rename(s.dir+"/edited.new", s.dir+"/edited.txt"); err != nil {
		t.Fatal(err)
	}
	l.End("call", time.Now())
	pause()
	s.write(map[string]string{"after.txt": "x"})
	for name, want := range map[string]bool{"before.txt": false, "edited.txt": false, "during.txt": true, "after.txt": false} {
		if got := l.Made(s.dir + "/" + name); got != want {
			t.Errorf("%s: made %v", name, got)
		}
	}
}

func FuzzGitFormats(f *testing.F) {
	s := newRepo(f, map[string]string{"a.txt": "a\n", "b/c.txt": "c\n"})
	index, _ := os.ReadFile(s.dir + "/.git/index")
	f.Add(index)
	f.Add([]byte{4, 6, 0x90, 4, 2, 'h', 'i'})
	f.Fuzz(func(t *testing.T, data []byte) {
		readIndex(bufio.NewReader(bytes.NewReader(data)), 20, func(fixed, name []byte) { entryOf(&strings.Builder{}, fixed, name) })
		if len(patch([]byte("base"), data)) > maxObject {
			t.Error("a delta grew past the limit")
		}
		(&work{hashLen: 20}).unpack(strings.NewReader(string(data)), int64(len(data)/2), maxDeltas-4)
		for _, p := range parseIgnore(string(data)) {
			matchParts(p.parts, []string{"a", "b", "c"})
		}
	})
}

func BenchmarkLost(b *testing.B) {
	for _, size := range []int{2000, 20000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) { benchmarkLost(b, size) })
	}
}

func benchmarkLost(b *testing.B, size int) {
	files := map[string]string{}
	for i := range size {
		files[fmt.Sprintf("src/p%d/f%d.go", i/20, i)] = "package p\n"
	}
	s := newRepo(b, files)
	for name, e := range map[string]effect.Effect{
		"one file": {Kind: effect.Delete, Class: effect.File, Target: s.dir + "/src/p3/f60.go"},
		"reset":    {Kind: effect.Delete, Class: effect.Worktree, Target: s.dir, Traits: effect.Tracked},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if loss := s.disk().Lost(e); loss != nil {
					b.Fatal(loss)
				}
			}
		})
	}
}
