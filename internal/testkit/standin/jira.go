package standin

import (
	"crypto/rand"
	"net/http"
	"strconv"
	"testing"
	"time"
)

// Bot is the address of the user that Jira knows.
const Bot = "bot@example.com"

// Jira serves the user and project search of Jira Cloud's REST API, version 3.
type Jira struct {
	Service
	Token   string
	Expires time.Time
	// Projects are those that the bot can see, and Public those that anyone can.
	Projects, Public []string
	// PageSize is the most projects on a page.
	PageSize int
}

// NewJira gives a Jira whose bot can see the project OPS.
func NewJira(t testing.TB) *Jira {
	j := &Jira{Token: rand.Text(), Expires: time.Now().AddDate(1, 0, 0), Projects: []string{"OPS"}, PageSize: 50}
	signedIn := func(r *http.Request) bool {
		user, token, _ := r.BasicAuth()
		return user == Bot && token == j.Token && j.Expires.After(j.Now())
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /rest/api/3/myself", func(w http.ResponseWriter, r *http.Request) {
		if signedIn(r) {
			reply(w, http.StatusOK, object{"emailAddress": Bot, "active": true})
		} else {
			http.Error(w, "Sign in first.", http.StatusUnauthorized)
		}
	})
	mux.HandleFunc("GET /rest/api/3/project/search", func(w http.ResponseWriter, r *http.Request) {
		seen, values := j.Public, []object{}
		if signedIn(r) {
			seen = j.Projects
		}
		from, _ := strconv.Atoi(r.FormValue("startAt"))
		for i := from; i < len(seen) && len(values) < j.PageSize; i++ {
			values = append(values, object{"key": seen[i]})
		}
		reply(w, http.StatusOK, object{"startAt": from, "maxResults": j.PageSize, "total": len(seen), "isLast": from+len(values) >= len(seen), "values": values})
	})
	j.start(t, mux)
	return j
}
