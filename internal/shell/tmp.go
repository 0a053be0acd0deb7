package shell

import "remit/internal/effect"

func (c *call) script(f value, lang string, args []value) {}
func (c *call) ownScript() bool                           { return false }
func (c *call) unknown()                                  { c.ran("run") }
func isShell(name string) bool                            { return in("sh bash", name) }
func (c *call) curl() {
	o := c.parse("-d -H -o -X -T")
	for _, u := range o.args {
		if d := o.get("-d"); d.s != "" {
			c.send(u, d, 0)
		} else {
			c.out = c.fetch(u, 0)
		}
	}
}

// Code gives the effects of source text in a language.
func Code(lang, src string, w effect.World) ([]effect.Effect, error) {
	if lang != "sh" {
		return nil, nil
	}
	return Effects(src, w)
}
