package remit

// Start is the beginning, or the resumption, of a session.
type Start struct {
	Session string
	// Parent names the session that this one was forked or spawned from. The
	// two then share one goal, heat, quota and journal.
	Parent string
	// Forked says that there is a parent but that the host does not name it.
	// The project's latest session is taken.
	Forked bool
}

// Author says who wrote a prompt.
type Author uint8

// The authors of a prompt.
const (
	// User is the owner of the session, whose words are the goal.
	User Author = iota
	// Stranger is a member of the public. Their words go through the input
	// guard and say what is relevant, but never approve or lift anything.
	Stranger
	// Machine is a subagent, a hook or the host. Its words are a result.
	Machine
)

// Prompt is a message to the agent.
type Prompt struct {
	Session string
	// ID, if set, lets a prompt that is seen twice count once.
	ID     string
	Text   string
	Author Author
}

// Call is a tool call that has not run yet.
type Call struct {
	Session string
	// ID, if set, lets a call that is seen twice be judged and counted once.
	ID string
	// Tool names built-in tools as Claude Code does (Bash, Read, Write, Edit,
	// WebFetch, Agent) and MCP tools as mcp__server__tool. Any other tool is
	// judged by the words of its name and the shape of its arguments.
	Tool string
	// HostTool is the host's own name for the tool, where that differs. The
	// ticket's tool rules meet both.
	HostTool string
	// Args holds decoded JSON: strings, numbers, booleans, nil, []any and
	// map[string]any.
	Args map[string]any
	// Dir is where the call starts. Empty means Options.Dir.
	Dir string
	// OpenStdin says that the agent can go on to type into a command that is
	// running, with no Call for what it types. A bare interpreter then asks.
	OpenStdin bool
}

// Result is what a call gave back, whether or not it failed.
type Result struct {
	Call
	Text   string
	Failed bool
}

// Reply is text that the agent is about to show.
type Reply struct {
	Session string
	Text    string
	// Twice says that the host may send this reply once more, so that a
	// refusal that is repeated at once is logged once.
	Twice bool
	// Partial says that more of the reply is to come, so no duty is missed yet.
	Partial bool
}
