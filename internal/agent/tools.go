package agent

import (
	"slices"
	"strings"
)

// Globs turns a tool list of agent.toml into the ticket's globs, for one call
// whose command, path or address is subject. The lists follow Claude Code:
// "mcp__crm" is all of a server's tools and "Bash(git log:*)" some commands.
// A bare name is also that tool on any MCP server.
//
// A qualifier is read narrowly where the list grants, and widely where it forbids.
func Globs(list []string, subject string, grants bool) []string {
	var globs []string
	for _, entry := range list {
		name, qualifier, qualified := strings.Cut(strings.TrimSpace(entry), "(")
		switch server, mcp := strings.CutPrefix(name, "mcp__"); {
		case name == "":
		case qualified && !covers(name, strings.TrimSuffix(qualifier, ")"), subject, grants):
			// No tool has this name, and an empty list would grant everything.
			globs = append(globs, entry)
		case mcp && !strings.Contains(server, "__"):
			globs = append(globs, name, name+"__*")
		case mcp || qualified || grants && name[0] >= 'A' && name[0] <= 'Z':
			globs = append(globs, name)
		default:
			globs = append(globs, name, "mcp__*__"+name)
		}
	}
	return globs
}

func covers(tool, qualifier, subject string, grants bool) bool {
	core := strings.TrimRight(qualifier, ":* ")
	if tool != "Bash" {
		core = core[strings.LastIndexByte(core, '*')+1:]
		return strings.Contains(subject, strings.TrimPrefix(strings.TrimPrefix(core, "domain:"), "./"))
	}
	if core == "" {
		return true
	}
	if !grants {
		words := strings.FieldsFunc(subject, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()`\"'\\", r) })
		line := " " + strings.Join(words, " ") + " "
		return strings.Contains(line, " "+core+" ") || strings.Contains(line, "/"+core+" ")
	}
	commands := strings.FieldsFunc(subject, func(r rune) bool { return strings.ContainsRune("\n;&|", r) })
	return !strings.ContainsAny(subject, "`(") && !slices.ContainsFunc(commands, func(command string) bool {
		command = strings.TrimSpace(command)
		return command != core && (core == qualifier || !strings.HasPrefix(command, core+" "))
	})
}
