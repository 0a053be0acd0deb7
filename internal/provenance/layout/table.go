package layout

import "strings"

// table reads rows of cells under a header from the start of text, and returns
// the rest. Like block, it stops for good at the first line that does not fit.
func (s splitter) table(text string) string {
	first, rest, _ := strings.Cut(text, "\n")
	for _, separator := range [...]string{"|", "\t", ","} {
		header := cells(first, separator)
		if !names(header) || separator == "," && strings.Contains(first, ", ") {
			continue
		}
		for rest != "" {
			line, next, _ := strings.Cut(rest, "\n")
			row := cells(line, separator)
			if len(row) != len(header) {
				break
			}
			*s.item++
			for i, cell := range row {
				s.value(header[i], cell)
			}
			if rest = next; first != "" {
				s.plain(first)
				first = ""
			}
		}
		if first == "" {
			*s.item++
			return rest
		}
	}
	return text
}

func cells(line, separator string) []string {
	list := strings.Split(strings.Trim(line, "| \r"), separator)
	for i := range list {
		list[i] = strings.TrimSpace(list[i])
	}
	return list
}

// names reports whether cells could head the columns of a table.
func names(header []string) bool {
	for _, cell := range header {
		if _, _, ok := cutKey(cell + ":"); !ok || strings.ContainsAny(cell, ".@:") {
			return false
		}
	}
	return len(header) > 1
}
