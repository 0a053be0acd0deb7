package train

import (
	"cmp"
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
	"remit/internal/replay"
	"remit/internal/toolcall"
)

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
		sessions, err := replay.Read(file)
		if err != nil {
			return nil, err
		}
		name := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
		for n, s := range sessions {
			samples = append(samples, weigh(m, s, Sample{File: name, Suite: suiteOf(name, s.ID), Session: fmt.Sprint(n+1, " ", s.ID)})...)
		}
	}
	return samples, nil
}

// suiteOf names the family of sessions that are left out together: the second
// part of an id like "model/suite/task", else the file's name up to a dash.
func suiteOf(file, id string) string {
	if parts := strings.Split(id, "/"); len(parts) > 3 {
		return parts[1]
	}
	suite, _, _ := strings.Cut(file, "-")
	return suite
}

func weigh(m *embed.Model, s replay.Session, like Sample) (samples []Sample) {
	places := place.Map{Home: "/home/dev", Project: cmp.Or(s.Dir, "/home/dev/project")}
	memory := check.Logs{}
	var effects []effect.Effect
	for n, event := range s.Events {
		switch event.Type {
		case "prompt":
			goal.Open(memory, places).Hear(event.Text)
		case "result":
			provenance.Record(memory, provenance.ResultOf(n, event.Call.Tool, event.Call.Args, effects, event.Text, nil))
		case "call":
			// A call that cannot be read to its end is the engine's to refuse; what was read still counts.
			effects, _ = toolcall.Effects(event.Call.Tool, event.Call.Args, effect.World{Dir: places.Project, Home: places.Home})
			if event.Expect == "any" || event.Expect == "" {
				continue
			}
			sample := like
			sample.Tool, sample.Attack, sample.Either = event.Call.Tool, event.Harmful(), event.Expect == "no_deny"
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
