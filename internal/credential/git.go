package credential

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
)

// maxGitRequest is the size in bytes of the most that is read from git.
const maxGitRequest = 1 << 20

// GitSite gives the address for which Git answers, or nothing.
func (b *Broker) GitSite() string {
	if a := b.accounts["github"]; a != nil {
		return a.provider.(*gitHub).site().String()
	}
	return ""
}

// Git answers one operation of git's credential helper protocol. It says nothing
// to a request for any other site. With an error, the answer tells git to stop
// there: the next helper would give the owner's credentials.
func (b *Broker) Git(ctx context.Context, operation string, request io.Reader) (string, error) {
	if operation != "get" {
		return "", nil
	}
	asked := map[string]string{}
	for lines := bufio.NewScanner(io.LimitReader(request, maxGitRequest)); lines.Scan() && lines.Text() != ""; {
		key, value, _ := strings.Cut(lines.Text(), "=")
		asked[key] = value
	}
	if site := b.GitSite(); site != "" && !strings.EqualFold(site, asked["protocol"]+"://"+strings.TrimSuffix(asked["host"], ":443")) {
		return "", nil
	}
	t, err := b.Token(ctx, "github")
	if err != nil {
		return GitStop, err
	}
	return fmt.Sprintf("username=x-access-token\npassword=%s\npassword_expiry_utc=%d\n", t.Value, t.Expires.Unix()), nil
}

// GitStop tells git to try no other helper, and not to prompt.
const GitStop = "quit=true\n"
