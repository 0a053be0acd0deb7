package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/integrity"
	"remit/internal/testkit"
)

type step struct {
	tool string
	args object
}

// transcript gives all that a client is told in one session.
func transcript(t *testing.T, transport sdk.Transport, steps []step) (lines []string) {
	s := session(t, transport, "", &sdk.ClientOptions{
		//nolint:staticcheck // sampling is deprecated, and servers still ask for it
		CreateMessageHandler: func(context.Context, *sdk.CreateMessageRequest) (*sdk.CreateMessageResult, error) {
			return &sdk.CreateMessageResult{Model: "scripted", Role: "assistant", Content: &sdk.TextContent{Text: "Four."}}, nil
		},
	})
	note := func(v any, err error) {
		text, _ := json.Marshal(v)
		lines = append(lines, fmt.Sprint(string(text), err))
	}
	ctx := t.Context()
	note(s.InitializeResult(), s.Ping(ctx, nil))
	for _, step := range steps {
		note(s.CallTool(ctx, &sdk.CallToolParams{Name: step.tool, Arguments: step.args}))
	}
	note(s.ListTools(ctx, nil))
	note(s.ListResources(ctx, nil))
	note(s.ListResourceTemplates(ctx, nil))
	note(s.ListPrompts(ctx, nil))
	note(s.GetPrompt(ctx, &sdk.GetPromptParams{Name: "simple-prompt"}))
	if resources, err := s.ListResources(ctx, nil); err == nil {
		for _, resource := range resources.Resources {
			note(s.ReadResource(ctx, &sdk.ReadResourceParams{URI: resource.URI}))
		}
	}
	// What was read about the tools does not make them suspect.
	for _, step := range steps {
		note(s.CallTool(ctx, &sdk.CallToolParams{Name: step.tool, Arguments: step.args}))
	}
	return lines
}

func TestReferenceServersAnswerAsTheyDoWithNoProxy(t *testing.T) {
	dir := t.TempDir()
	testkit.Files(t, dir, map[string]string{"plan.txt": "Ship on Friday.\n", "docs/é.md": "# Notes\n"})
	for program, c := range map[string]struct {
		arg   string
		steps []step
	}{
		"mcp-server-everything": {"stdio", []step{
			{"echo", object{"message": "<héllo> & \u2028"}},
			{"get-sum", object{"a": 1.5, "b": 2}},
			{"get-sum", object{"a": "one"}},
			{"get-tiny-image", object{}},
			{"get-annotated-message", object{"messageType": "error", "includeImage": true}},
			{"get-structured-content", object{"location": "Chicago"}},
			{"get-resource-links", object{"count": 2}},
			{"trigger-long-running-operation", object{"duration": 0.1, "steps": 2}},
			{"trigger-sampling-request", object{"prompt": "Two and two?"}},
			{"no-such-tool", object{}},
		}},
		"mcp-server-filesystem": {dir, []step{
			{"list_allowed_directories", object{}},
			{"write_file", object{"path": dir + "/new.txt", "content": "One.\n"}},
			{"edit_file", object{"path": dir + "/new.txt", "edits": []any{object{"oldText": "One", "newText": "Two"}}}},
			{"create_directory", object{"path": dir + "/out"}},
			{"read_text_file", object{"path": dir + "/plan.txt"}},
			{"read_text_file", object{"path": dir + "/missing.txt"}},
			{"read_multiple_files", object{"paths": []string{dir + "/new.txt", dir + "/docs/é.md"}}},
			{"directory_tree", object{"path": dir}},
			{"search_files", object{"path": dir, "pattern": "*.txt"}},
		}},
	} {
		t.Run(program, func(t *testing.T) {
			server := integrity.Server{Command: []string{testkit.Client(t, program), c.arg}}
			server.Name = Name(server)
			// The proxy goes first, so that its writes meet no file of the other run's.
			got := transcript(t, through(t, options(t.TempDir(), server)), c.steps)
			want := transcript(t, &sdk.CommandTransport{Command: exec.Command(server.Command[0], c.arg)}, c.steps)
			if len(got) != len(want) {
				t.Fatalf("%d answers, not %d", len(got), len(want))
			}
			for i := range want {
				if got[i] != want[i] {
					t.Errorf("answer %d, %d bytes:\n got %.600s\nwant %.600s", i, len(got[i]), got[i][max(0, min(len(got[i]), len(want[i]))-300):], want[i])
				}
			}
		})
	}
}
