package effect

import "strings"

const traitNames = "recursive,pattern,unresolved,keeps content,moved,names only,signs in,secret,temporary," +
	"fetched code,runs later,high-impact,destroys,public,routine,tracked files,untracked files,ignored files"

// Names spells the traits out.
func (t Trait) Names() (names []string) {
	for i, name := range strings.Split(traitNames, ",") {
		if t&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}
