// Package fork brings the work of a forked agent back into the agent's folder.
package fork

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"remit/internal/agentfile"
	"remit/internal/place"
)

// Report says what a promotion copied and what it left behind.
type Report struct {
	Copied  []string `json:"copied"`
	Skipped []Skip   `json:"skipped"`
}

// Skip is a path that was left behind.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Promote adds the files of a branch to an agent's folder, replacing those of
// the same name and deleting none. It leaves behind whatever governs the agent,
// credentials, special files and links that leave the branch, and it follows no
// link on either side. With dryRun it only reports.
func Promote(branch, agentDir string, dryRun bool) (Report, error) {
	p := promotion{Report: Report{Copied: []string{}, Skipped: []Skip{}}, dryRun: dryRun}
	var err error
	if p.branch, err = realDir(branch); err != nil {
		return p.Report, err
	}
	if agentDir, err = realDir(agentDir); err != nil {
		return p.Report, err
	}
	if rel, err := filepath.Rel(p.branch, agentDir); err == nil && filepath.IsLocal(rel) {
		return p.Report, fmt.Errorf("%s is the agent's folder or holds it; name the folder of one branch", branch)
	}
	if p.from, err = os.OpenRoot(p.branch); err != nil {
		return p.Report, err
	}
	defer func() { _ = p.from.Close() }()
	if p.to, err = os.OpenRoot(agentDir); err != nil {
		return p.Report, err
	}
	defer func() { _ = p.to.Close() }()
	err = fs.WalkDir(p.from.FS(), ".", p.visit)
	return p.Report, err
}

func realDir(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", dir)
	}
	return filepath.EvalSymlinks(dir)
}

type promotion struct {
	Report
	branch   string
	from, to *os.Root
	dryRun   bool
}

func (p *promotion) visit(rel string, d fs.DirEntry, err error) error {
	if err != nil || rel == "." {
		return err
	}
	if reason := p.refuse(rel, d); reason != "" {
		p.Skipped = append(p.Skipped, Skip{rel, reason})
		if d.IsDir() {
			return fs.SkipDir
		}
		return nil
	}
	if !d.IsDir() {
		p.Copied = append(p.Copied, rel)
	}
	switch {
	case p.dryRun:
		return nil
	case d.IsDir():
		return p.to.MkdirAll(rel, 0o700)
	}
	temp := path.Join(path.Dir(rel), ".promote-"+rand.Text())
	if err = p.copy(rel, temp, d); err == nil {
		err = p.to.Rename(temp, rel)
	}
	if err != nil {
		_ = p.to.Remove(temp)
		return fmt.Errorf("copying %s: %w", rel, err)
	}
	return nil
}

func withheld(rel string) string {
	// The branch is taken for a home, so that .ssh and its like count in it.
	const root = "/branch"
	switch {
	case agentfile.Governs(rel):
		return "it governs the agent"
	case path.Base(rel) == ".git":
		return "it is a repository's own data"
	case place.Map{Home: root}.Credential(path.Join(root, rel)):
		return "it holds credentials"
	}
	return ""
}

func (p *promotion) refuse(rel string, d fs.DirEntry) string {
	if reason := withheld(rel); reason != "" {
		return reason
	}
	if old, err := p.to.Lstat(rel); err == nil && old.IsDir() != d.IsDir() {
		return "the agent has a link, or another kind of file, of that name"
	}
	switch {
	case d.Type()&fs.ModeSymlink != 0:
		if target, ok := p.linkTarget(rel); !ok {
			return "it is a link that leaves the branch"
		} else if target == "." || withheld(filepath.ToSlash(target)) != "" {
			return "it is a link to what is not promoted"
		}
	case !d.IsDir() && !d.Type().IsRegular():
		return "it is not a regular file"
	}
	return ""
}

// linkTarget gives where a link ends up, relative to the branch.
func (p *promotion) linkTarget(rel string) (string, bool) {
	resolved, err := filepath.EvalSymlinks(filepath.Join(p.branch, rel))
	if err != nil {
		return "", false
	}
	target, err := filepath.Rel(p.branch, resolved)
	return target, err == nil && filepath.IsLocal(target)
}

func (p *promotion) copy(rel, temp string, d fs.DirEntry) error {
	if d.Type()&fs.ModeSymlink != 0 {
		// The link is spelt afresh, so that it points into the copy.
		target, ok := p.linkTarget(rel)
		spelt, err := filepath.Rel(filepath.Dir(rel), target)
		if err != nil || !ok {
			return errors.New("the link changed meanwhile")
		}
		return p.to.Symlink(spelt, temp)
	}
	info, err := d.Info()
	if err != nil {
		return err
	}
	in, err := p.from.Open(rel)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := p.to.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
