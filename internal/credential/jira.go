package credential

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// jira vouches for a bot user's API token. Jira mints nothing, so the token is
// as narrow as its user, and that is what is checked.
type jira struct {
	*Broker
	site           *url.URL
	email, project string
	token          source
}

func readJira(s *settings) *jira {
	return &jira{
		Broker: s.Broker, site: s.address("base_url", ""), token: s.source("api_token"),
		email:   s.text("bot_email", `[^\s:@]+@[^\s:@]+`, "the bot user's e-mail address"),
		project: s.text("project_key", `[A-Za-z]\w*`, "the key of one project, such as OPS"),
	}
}

func (j *jira) home() (string, []string) { return "JIRA_API_TOKEN", []string{j.site.Hostname()} }

func (j *jira) get(ctx context.Context, token, path string, into any) error {
	basic := base64.StdEncoding.EncodeToString([]byte(j.email + ":" + token))
	a, err := j.send(ctx, request{
		method: http.MethodGet, url: j.site.String() + "/rest/api/3/" + path, secrets: []string{token, basic},
		header: map[string]string{"Authorization": "Basic " + basic, "Accept": "application/json"},
	})
	if err != nil {
		return err
	} else if a.StatusCode == http.StatusUnauthorized || a.StatusCode == http.StatusForbidden {
		return fmt.Errorf("the token in %s has expired, was revoked or is not that of %s (%s): make a new one as that user", j.token, j.email, a.said())
	}
	return a.decode(into)
}

func (j *jira) mint(ctx context.Context) (Token, error) {
	token, err := j.token.read()
	if err != nil {
		return Token{}, err
	} else if !wellFormed(token) {
		return Token{}, fmt.Errorf("%s holds more than a token: leave one word in it", j.token)
	}
	// The search alone would not do: to a bad token it answers as to the public.
	if err := j.get(ctx, token, "myself", &struct{}{}); err != nil {
		return Token{}, err
	}
	// One page is enough, since a second project is already one too many.
	var page struct {
		Total  int
		Values []struct{ Key string }
	}
	if err := j.get(ctx, token, "project/search?action=view&maxResults=50", &page); err != nil {
		return Token{}, err
	}
	var others []string
	for _, p := range page.Values {
		if !strings.EqualFold(p.Key, j.project) {
			others = append(others, p.Key)
		}
	}
	if len(others) == 0 && page.Total > len(page.Values) {
		others = append(others, fmt.Sprintf("%d projects in all", page.Total))
	}
	if len(others) > 0 {
		return Token{}, fmt.Errorf("%s reaches more than %s (%s): take that user out of the other projects and their groups", j.email, j.project, some(others))
	} else if len(page.Values) == 0 {
		return Token{}, fmt.Errorf("%s cannot reach %s: add that user to the project, or mend auth.jira.project_key", j.email, j.project)
	}
	return Token{Value: token, Reach: "project " + j.project + " as " + j.email, Env: map[string]string{
		"JIRA_API_TOKEN": token, "JIRA_BASE_URL": j.site.String(), "JIRA_EMAIL": j.email, "JIRA_PROJECT_KEY": j.project,
	}}, nil
}
