package shell

import "strings"

// object is a value in a program that is not shell.
type object struct {
	value
	name  string   // the dotted name that it was reached by
	key   string   // its keyword or property in a list of arguments
	items []object // of a list, a dictionary or a call
	// handle is the file, address or database that it is open on.
	handle value
	opens  byte // 'f', 'w' for a file open to write, 'u' or 'd'
}

func unknownObject() object { return object{value: lit(computed)} }

// item gives the i-th item that has no key, or the one with one of the keys.
func (o object) item(i int, keys string) object {
	for _, it := range o.items {
		if in(keys, it.key) {
			return it
		}
	}
	for _, it := range o.items {
		if it.key == "" {
			if i--; i == -1 {
				return it
			}
		}
	}
	return object{}
}

// option finds a keyword among arguments or in a dictionary of options.
func (o object) option(keys string) object {
	found := o.item(-1, keys)
	for _, it := range o.items {
		if found.key == "" {
			found = it.item(-1, keys)
		}
	}
	return found
}

func (o object) values() []value {
	var vs []value
	for _, it := range o.items {
		if it.key == "" {
			vs = append(vs, it.value)
		}
	}
	return vs
}

func either(a, b object) object {
	if a.s != "" {
		return a
	}
	return b
}

func (o object) spread() []value {
	if o.items == nil {
		return []value{o.value}
	}
	return o.values()
}

func format(text value, mark string, args []value) value {
	var parts []value
	for _, a := range args {
		before, after, ok := strings.Cut(text.s, mark)
		if text.taint(a); ok {
			parts, text.s = append(parts, lit(before), a), after
		}
	}
	return merge(append(parts, text))
}
