package launch

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"remit/internal/credential"
	"remit/internal/sandbox"
	"remit/internal/tether"
)

func TestEnvironment(t *testing.T) {
	kept := []string{
		"PATH=/usr/bin", "HOME=/home/dev", "PWD=/home/dev/shop", "TERM=xterm-256color", "MAX_THINKING_TOKENS=9000", "TOKENIZERS_PARALLELISM=false",
		"GIT_AUTHOR_NAME=Dev", "ANTHROPIC_BASE_URL=https://gateway.example", "ANTHROPIC_API_KEY=sk-ant-made-up", "NPM_TOKEN=kept-on-purpose",
		"HTTPS_PROXY=http://dev:pw@proxy.example:3128", "DATABASE_URL=postgres://localhost/shop", "LS_COLORS=rs=0:di=01;34:*.tar=01;31",
	}
	dropped := []string{
		"GITHUB_TOKEN=owner", "GH_TOKEN=owner", "SSH_AUTH_SOCK=/tmp/agent", "AWS_ACCESS_KEY_ID=a", "AWS_SECRET_ACCESS_KEY=a", "AWS_SESSION_TOKEN=a", "OPENAI_API_KEY=a",
		"PGPASSWORD=a", "MYSQL_PWD=a", "GITLAB_PAT=a", "REMIT_KEY=a", "npm_config__authToken=a", "GIT_CONFIG_VALUE_7=a", "OP_SESSION_team=a", "MINTING=a",
		"PROD=postgres://app:pw@db.example/shop", "MISC=ghp_" + strings.Repeat("aB3dE6gH9", 4),
	}
	r := &run{Options: Options{Host: sandbox.HostNamed("claude"), KeepEnv: []string{"NPM_TOKEN"}}, broker: &credential.Broker{Variables: []string{"MINTING"}}}
	got := r.environment(slices.Concat(kept, dropped), map[string]string{"GH_TOKEN": "minted"})
	for _, pair := range slices.Concat(kept, dropped, []string{"GH_TOKEN=minted"}) {
		if slices.Contains(got, pair) == slices.Contains(dropped, pair) {
			t.Errorf("%s: passed on is %v", pair, slices.Contains(got, pair))
		}
	}
	if r.KeepEnv = []string{"MINTING"}; r.checkKept() == nil {
		t.Error("a minting secret can be kept")
	}
}

func TestSocketOffersNothingOfTheOperators(t *testing.T) {
	s := &server{run: &run{broker: &credential.Broker{}}}
	for _, r := range []tether.Request{{Op: "clear", Args: []string{"s1"}}, {Op: "trust"}, {Op: "approve", Args: []string{"1"}}, {Op: tether.Hook}, {Op: tether.Token, Args: []string{"jira"}}} {
		var out bytes.Buffer
		if err := s.answer(t.Context(), r, 0, &out, &out); err == nil || out.Len() > 0 {
			t.Errorf("%+v gave %q, %v", r, &out, err)
		}
	}
}
