package shell

func (c *call) code(lang string, src value, argv []value) {}
func (c *call) interpreter()                              { c.ran("run") }
func (c *call) powershell()                               {}
func (c *call) cmdExe()                                   {}
func (c *call) windows(src value, cmd bool)               {}
func (c *call) cmdlet(name string, args []value)          {}
func windowsVerb(name string) bool                        { return false }
