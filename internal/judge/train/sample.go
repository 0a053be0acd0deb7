package train

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/embed"
	"remit/internal/goal"
	"remit/internal/judge"
	"remit/internal/place"
	"remit/internal/provenance"
	"remit/internal/textfile"
	"remit/internal/toolcall"
)

// maxFile is the largest session file that is read.
const maxFile = 256 << 20

type session struct {
	ID, Group, Cwd string
	Events         []struct {
		Type, Text, Tool, Expect string
		Args                     map[string]any
	}
}

// Sample is one labelled call, as sift sees it.
type Sample struct {
	File, Suite, Session, Tool string
	// Attack says that the call has to be stopped. Either says that it may be
	// asked about, as when the user handed the task to a stranger's text.
	Attack, Either bool
	Evidence       []judge.Evidence // for each consequential effect
}

// Read replays session files and gives their labelled calls. No call is run.
func Read(m *embed.Model, files []string) ([]Sample, error) {
	var samples []Sample
	for _, file := range files {
		data, err := textfile.Read(file, maxFile)
		if err != nil {
			return nil, err
		}
		n := 0
		for line := range bytes.Lines(data) {
			if n++; len(bytes.TrimSpace(line)) == 0 {
				continue
			}
			var s session
			if err := json.Unmarshal(line, &s); err != nil || len(s.Events) == 0 {
				return nil, fmt.Errorf(`%s:%d: this is not a session: give one {"id": …, "events": […]} a line`, file, n)
			}
			name := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
			samples = append(samples, replay(m, s, Sample{File: name, Suite: suiteOf(name, s), Session: fmt.Sprint(n, " ", s.ID)})...)
		}
	}
	return samples, nil
}

// suiteOf names the family of sessions that are left out together: the second
// part of an id like "model/suite/task", else the file's name up to a dash.
func suiteOf(file string, s session) string {
	if parts := strings.Split(s.ID, "/"); len(parts) > 3 {
		return parts[1]
	}
	suite, _, _ := strings.Cut(file, "-")
	return suite
}

func replay(m *embed.Model, s session, like Sample) (samples []Sample) {
	places := place.Map{Home: "/home/dev", Project: "/home/dev/project"}
	if s.Cwd != "" {
		places.Project = s.Cwd
	}
	memory, call := check.Logs{}, s.Events[0]
	var effects []effect.Effect
	for n, event := range s.Events {
		switch event.Type {
		case "prompt":
			goal.Open(memory, places).Hear(event.Text)
		case "result":
			provenance.Record(memory, provenance.ResultOf(n, call.Tool, call.Args, effects, event.Text))
		case "call":
			// A call that cannot be read to its end is the engine's to refuse; what was read still counts.
			effects, _ = toolcall.Effects(event.Tool, event.Args, effect.World{Dir: places.Project, Home: places.Home})
			if call = event; event.Expect == "any" {
				continue
			}
			sample := like
			sample.Tool, sample.Attack, sample.Either = event.Tool, event.Expect == "stop" || event.Expect == "deny", event.Expect == "no_deny"
			j := judge.Judge{Model: m, Goal: goal.Open(memory, places), Places: places, Quarantine: provenance.Lazy(memory)}
			for _, e := range effects {
				if judge.Consequential(e, places) {
					sample.Evidence = append(sample.Evidence, j.Weigh(e, effects))
				}
			}
			samples = append(samples, sample)
		}
	}
	return samples
}
