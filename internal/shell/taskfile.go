package shell

import "strings"

// taskfile reads the commands of go-task's tasks from the lines of its YAML.
func (c *call) taskfile() {
	o := c.parse("-d --dir -t --taskfile")
	c.ran("run")
	if o.has("-n --dry -l --list -a --list-all --summary") {
		return
	}
	text := or(c.content(or(o.get("-t --taskfile"), lit("Taskfile.yml"))), c.content(lit("Taskfile.yaml"))).s
	for _, name := range o.args {
		if c.fitsData(text) && !c.yamlTask(text, name.s) {
			c.byTaskName(name.s)
		}
	}
}

// yamlTask reads every line under a task's name as a command, and reports whether there is such a task.
func (c *call) yamlTask(text, name string) (found bool) {
	c.within("task "+name, func() {
		level := 0
		for line := range strings.Lines(text) {
			item := strings.TrimSpace(line)
			indent := len(line) - len(strings.TrimLeft(line, " "))
			switch {
			case !c.spend(len(line)), found && item != "" && indent <= level:
				return
			case !found:
				found, level = item == name+":" && indent > 0, indent
			case strings.HasPrefix(item, "- task: "):
				c.yamlTask(text, item[len("- task: "):])
			case !hasPrefix(item, "desc: summary: prompt:"):
				item = strings.TrimPrefix(strings.TrimPrefix(item, "- "), "cmd: ")
				if len(item) > 1 && strings.ContainsAny(item[:1], `"'`) && item[0] == item[len(item)-1] {
					item = item[1 : len(item)-1]
				}
				c.stored++
				c.loosely(lit(item))
				c.stored--
			}
		}
	})
	return found
}
