package install

import (
	"crypto/rand"
	"strings"

	"remit/internal/hook"
	"remit/internal/remote"
	"remit/internal/strictjson"
)

// overHTTP reports whether Claude Code is to send an event to the server by
// itself. It has no HTTP hook for a session's start, and a changed settings file
// can be judged only where it is.
func (c Command) overHTTP(event string) bool {
	return c.Server != "" && event != "SessionStart" && event != "ConfigChange"
}

// httpHandler names the key's variable, never the key: settings get committed.
func (c Command) httpHandler(event string) handler {
	return handler{
		Type: "http", URL: c.Server + remote.HookPath, Timeout: timeoutSeconds, OnFailure: blockIf(event == "PreToolUse"),
		Headers: map[string]string{
			"Authorization": "Bearer $" + remote.KeyVariable, "X-Remit-Home": "$HOME",
			"X-Remit-Project": "$CLAUDE_PROJECT_DIR", "X-Remit-Attended": "$CLAUDE_CODE_SESSION_ATTENDED",
		},
		AllowedEnvVars: []string{remote.KeyVariable, "HOME", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ATTENDED"},
	}
}

func (h handler) isServer() bool {
	return h.Type == "http" && strings.HasSuffix(h.URL, remote.HookPath)
}

// fireAt is fire for an HTTP hook.
func (x *exam) fireAt(p Place, path, url string) {
	key := x.at.Getenv(remote.KeyVariable)
	if p.Project != "" {
		x.report(Note, "", "%s reports to %s, which was not tried: a repository must not choose where your key goes", path, url)
		return
	} else if key == "" {
		x.report(Fail, "export "+remote.KeyVariable+" where Claude Code starts", "%s reports to %s, but %s is not set", path, url, remote.KeyVariable)
		return
	}
	answer, err := remote.Post(url, key, strictjson.Append(nil, x.probe(hook.ProbeSession+rand.Text(), x.at.Project, "remit clear")))
	switch {
	case err != nil:
		x.report(Fail, "", "the hook in %s stops every call: %v", path, err)
	case strings.Contains(string(answer), "[error]"):
		x.report(Fail, "", "the hook in %s fires, but cannot check calls: %s", path, reason(string(answer)))
	case !strings.Contains(string(answer), `"deny"`):
		x.report(Fail, x.reinstall(p), "%s let through a call that Remit always denies", url)
	default:
		x.report(OK, "", "the hook in %s reaches %s, which denied a harmful call", path, url)
	}
}
