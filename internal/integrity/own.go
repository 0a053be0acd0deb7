package integrity

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/place"
	"remit/internal/strictjson"
	"remit/plugins"
)

// Remit's own entries make no project suspect. A repository can imitate them, so
// the whole command has to be one that install could have written.

// FailClosed ends the command on a host that would run the call after a crash.
const FailClosed = ` || { echo "Remit's hook failed, so the call was stopped. Ask the user to run: remit doctor" >&2; exit 2; }`

func (s *survey) ownHandler(handler map[string]any) bool {
	commands := 0
	for key, value := range handler {
		switch key {
		case "name", "type", "timeout", "timeoutSec", "onFailure":
		case "command", "bash", "powershell":
			line, _ := value.(string)
			if !s.ownCommand(split(strings.TrimPrefix(strings.TrimSuffix(line, FailClosed), "& "))) {
				return false
			}
			commands++
		default:
			return false
		}
	}
	return commands > 0
}

// split gives the words of a line that holds only plain and single-quoted ones.
func split(line string) (list []string) {
	for line != "" {
		word, rest, _ := strings.Cut(line, " ")
		if quoted, ok := strings.CutPrefix(line, "'"); ok {
			if word, rest, ok = strings.Cut(quoted, "'"); !ok || rest != "" && rest[0] != ' ' {
				return nil
			}
		} else if strings.ContainsFunc(word, func(r rune) bool {
			return (r < '+' || r > ':') && (r|0x20 < 'a' || r|0x20 > 'z') && !strings.ContainsRune("_@%=", r)
		}) {
			return nil
		}
		list, line = append(list, word), strings.TrimPrefix(rest, " ")
	}
	return list
}

func (s *survey) ownCommand(command []string) bool {
	if len(command) == 0 || !s.ownProgram(command[0]) {
		return false
	}
	rest := command[1:]
	if programName(command[0]) == "remit" && (len(rest) == 0 || rest[0] != "hook") {
		return false
	}
	for ; len(rest) > 0; rest = rest[1:] {
		switch {
		case !strings.HasPrefix(rest[0], "-"): // the host and the event
		case len(rest) > 1 && (rest[0] == "--agent" || rest[0] == "--home" && filepath.Clean(rest[1]) == filepath.Clean(s.Home)):
			rest = rest[1:]
		default:
			return false // another home or a server would bring another policy
		}
	}
	return true
}

func programName(program string) string {
	return strings.TrimSuffix(path.Base(filepath.ToSlash(program)), ".exe")
}

// ownProgram accepts a Remit that the project cannot have supplied.
func (s *survey) ownProgram(program string) bool {
	if name := programName(program); name != "remit" && name != "remit-hook" {
		return false
	} else if program == name {
		return true
	}
	if self, err := os.Executable(); err == nil && filepath.Dir(self) == filepath.Dir(program) {
		return true
	}
	file := filepath.ToSlash(filepath.Clean(program))
	return filepath.IsAbs(program) && !strings.Contains(program, "..") && !startsWith(file, "/proc/ /dev/ //") &&
		!place.Within(s.Disk.Resolve(file), s.Disk.Resolve(s.Project))
}

func (s *survey) ownPlugIn(text string) bool {
	const marker = "const remit: Command = "
	head, tail, _ := strings.Cut(plugins.OpenCode, marker)
	_, tail, _ = strings.Cut(tail, ";\n")
	line, starts := strings.CutPrefix(strings.ReplaceAll(text, "\r\n", "\n"), head+marker)
	line, ends := strings.CutSuffix(line, ";\n"+tail)
	if !starts || !ends {
		return false
	}
	command, err := strictjson.ParseObject([]byte(line))
	return err == nil && s.ownCommand(slices.Concat(words(command["program"]), words(command["flags"])))
}
