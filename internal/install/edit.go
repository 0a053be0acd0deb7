package install

import (
	"maps"
	"reflect"
	"slices"
)

// Edit changes the object at a path of keys from one value to another.
type Edit struct {
	Keys          []string
	Before, After map[string]any
}

// EditJSON gives the change that makes the edits in a settings file. Members that
// stay the same keep their place, comments and layout.
func EditJSON(path string, edits []Edit) (Change, error) {
	s, err := readSettings(path)
	if err != nil || len(edits) == 0 {
		return Replace(path, nil, nil), err
	}
	for _, edit := range edits {
		entry := s.top()
		for _, key := range edit.Keys {
			entry = entry.get(key)
		}
		for _, key := range slices.Sorted(maps.Keys(edit.After)) {
			if !reflect.DeepEqual(edit.Before[key], edit.After[key]) {
				s.set(entry, key, edit.After[key])
			}
		}
		for _, key := range entry.keys() {
			if _, stays := edit.After[key]; !stays {
				entry.removeKey(key)
			}
		}
	}
	return Replace(path, s.before, s.text()), nil
}

// Replace gives the change that makes a file hold another text.
func Replace(path string, before, after []byte) Change {
	return new(Host).change(Place{}, path, before, after)
}
