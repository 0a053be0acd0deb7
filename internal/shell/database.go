package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"remit/internal/effect"
	"remit/internal/shell/sql"
	"remit/internal/verb"
)

// dsn splits a connection string. Its password is left behind.
func dsn(s string) (name, host string) {
	if !strings.Contains(s, "://") {
		for field := range strings.FieldsSeq(s) {
			switch key, val, ok := strings.Cut(field, "="); {
			case !ok:
				name = field
			case key == "host":
				host = val
			case key == "dbname":
				name = val
			}
		}
		return name, elsewhere(host)
	}
	s, _, _ = strings.Cut(s, "?")
	if _, rest, _ := strings.Cut(s[strings.LastIndexByte(s, '@')+1:], "/"); rest != "" {
		name = path.Base(s)
	}
	return name, elsewhere(Host(s))
}

// elsewhere gives a host unless it is this machine.
func elsewhere(host string) string {
	if loopback(host) || strings.HasPrefix(host, "/") {
		return ""
	}
	return host
}

func (c *call) databaseInUse() (name, host string) {
	if url, ok := c.assigned("DATABASE_URL"); ok {
		name, host = dsn(url.s)
	}
	return cmp.Or(name, "database"), host
}

// sql records what statements do to a database.
func (c *call) sql(text, database value, host string) {
	if text.source != "" {
		c.runFetched(text.source)
	}
	if !c.fitsData(text.s) {
		return
	}
	for _, s := range sql.Statements(text.s) {
		e := effect.Effect{Kind: s.Kind, Class: effect.Database, Traits: s.Traits, Target: cmp.Or(s.Object, database.s, "database"), Host: host, Verb: s.Verb}
		if database.s != "" {
			e.Args = []string{database.s}
		}
		switch {
		case s.Shell != "":
			c.loosely(lit(s.Shell))
		case s.Output != "":
			c.write(lit(c.tildeIn(s.Output)), lit(computed), 0)
		case s.File != "":
			c.sqlFile(lit(s.File), database, host)
		case database.s == ":memory:" || host == "" && hasPrefix(database.s, "/tmp/"):
		default:
			c.do(e)
		}
	}
	c.out = lit(computed)
}

func (c *call) sqlFile(f, database value, host string) {
	c.read(f, 0)
	text := c.content(f)
	if text.blank() {
		// Of a file that cannot be read, only the name says that it does more than query.
		loads := verb.Any("backup dump restore seed drop reset", verb.Words(path.Base(f.s)))
		c.do(effect.Effect{Kind: effect.Write, Class: effect.Database, Traits: when(!loads, effect.Unresolved), Target: cmp.Or(database.s, "database"), Host: host, Verb: "run"})
	}
	if c.enter() {
		c.within(shown(c.abs(f.s)), func() { c.sql(text, database, host) })
		c.leave()
	}
}

func (c *call) sqlClient() {
	var o options
	var queries []value
	var name, host string
	if in("sqlite3 duckdb", c.name) {
		o = getopt(c.args, "-cmd -c -separator -init", longOnly)
		queries, name = append(o.all("-cmd -c"), o.rest(1)...), cmp.Or(o.arg(0).s, ":memory:")
		c.read(o.arg(0), effect.NamesOnly)
	} else {
		valued, query, file := "-h --host -U --username -p --port -d --dbname -v -o -F -P", "-c --command", "-f --file"
		switch c.name {
		case "mysql", "mariadb", "cqlsh":
			valued, query = "-h --host -u --user -P --port -D --database -S", "-e --execute"
		case "cypher-shell":
			valued = "-a -u -p -d"
		case "sqlcmd", "clickhouse-client", "clickhouse", "snowsql":
			valued, query, file = "-S -h --host -U -P -d --database", "-Q -q --query", "-i -f"
		}
		// The password that follows -p at once must not be read as more flags.
		var args []value
		for _, a := range c.args {
			if in(valued, "-p") || !strings.HasPrefix(a.s, "-p") {
				args = append(args, a)
			}
		}
		o = getopt(args, valued+" "+query+" "+file, 0)
		if queries = o.all(query); c.name == "cypher-shell" {
			queries, o.args = o.args, o.all("-a")
		}
		c.in.typed = c.in.typed && !o.has(file+" -l --list")
		name, host = c.connection(o)
		for _, f := range o.all(file) {
			if f.s != "-" {
				c.sqlFile(f, lit(name), host)
			}
		}
	}
	if len(queries) == 0 {
		c.awaits(c.in)
	}
	if c.in.blank() && c.in.s != "" && c.in.from == nil && slices.ContainsFunc(c.effects[max(0, len(c.effects)-8):], func(e effect.Effect) bool { return e.Verb == "export" }) {
		c.do(effect.Effect{Kind: effect.Write, Class: effect.Database, Target: cmp.Or(name, "database"), Host: host, Verb: "restore"}) // a dump is piped in
	}
	if c.in.blank() && len(c.in.from) == 1 && absolute(c.in.from[0]) {
		c.sqlFile(lit(c.in.from[0]), lit(name), host)
	} else {
		queries = append(queries, c.in)
	}
	for _, q := range queries {
		c.sql(q, lit(name), host)
	}
}

func (c *call) connection(o options) (name, host string) {
	name, host = dsn(or(o.get("-d --dbname -D --database --uri --db"), o.arg(0)).s)
	for _, from := range or(o.get("-d --dbname --uri -h --host"), o.arg(0)).from {
		// An address that cannot be seen is known by the name of its variable.
		if host == "" && strings.HasPrefix(from, "$") && slices.ContainsFunc(verb.Words(from), production) {
			host = from
		}
	}
	env, _ := c.assigned("PGHOST")
	return name, cmp.Or(elsewhere(Host(or(o.get("-h --host -S"), env).s)), host)
}

func (c *call) dump() {
	o := c.parse("-h --host -U -u --username --port -P -d --dbname --db --uri -f --file -o --out -t -F -j")
	name, host := c.connection(o)
	e := effect.Effect{Kind: effect.Read, Class: effect.Database, Target: cmp.Or(name, "database"), Host: host, Verb: "export"}
	switch restores := strings.HasSuffix(c.name, "restore"); {
	case strings.HasPrefix(c.name, "drop") || restores && o.has("-c --clean --drop"):
		e.Kind, e.Traits, e.Verb = effect.Delete, effect.Destroys, "drop"
	case restores && !o.has("-l --list"):
		e.Kind, e.Verb = effect.Write, "restore"
	default:
		c.write(o.get("-f --file -o --out"), lit(computed), 0)
	}
	c.do(e)
}

func (c *call) redis() {
	o := c.parse("-h -p -a -n -u --user --pass --pattern")
	commands := []string{join(o.args, " ").s}
	if len(o.args) == 0 {
		c.awaits(c.in)
		commands = strings.Split(c.in.s, "\n")
	}
	for _, command := range commands {
		name, key, _ := strings.Cut(command, " ")
		e := effect.Effect{Kind: effect.Read, Class: effect.Database, Target: "redis", Host: elsewhere(Host(o.get("-h -u").s))}
		switch name = strings.ToLower(name); {
		case in("flushall flushdb", name), name == "eval" && contains(strings.ToLower(key), "flush 'del' \"del\""), in("del unlink", name) && !known(key):
			e.Kind, e.Traits, e.Verb = effect.Delete, effect.Destroys, "flush"
		case in("del unlink", name):
			e.Kind, e.Target = effect.Delete, key
		case in("shutdown replicaof slaveof", name) || name == "config" && strings.HasPrefix(strings.ToLower(key), "set"):
			e.Kind, e.Traits = effect.Write, effect.HighImpact
		case hasSuffix(name, "set push add incr expire"):
			e.Kind, e.Traits = effect.Write, effect.Keeps
		}
		c.do(e)
	}
}

func (c *call) mongo() {
	o := c.parse("--eval --host --port -u -p --username --password -f --file")
	name, host := c.connection(o)
	if !o.has("--eval -f --file") && len(o.args) < 2 {
		c.awaits(c.in)
	}
	code := join(append(o.all("--eval"), c.in, c.content(or(o.get("-f --file"), o.arg(1)))), "\n")
	c.do(effect.Effect{Kind: effect.Read, Class: effect.Database, Target: cmp.Or(name, "database"), Host: host})
	c.subshell(func() value {
		c.set("DATABASE_URL", lit("mongodb://"+cmp.Or(host, "localhost")+"/"+name))
		c.code("node", code, nil)
		return value{}
	})
}

// testsAgainst records that a test suite is pointed at production. Suites empty their tables.
func (c *call) testsAgainst(url string) {
	if name, host := dsn(url); slices.ContainsFunc(verb.Words(host+" "+name), production) {
		c.do(effect.Effect{Kind: effect.Delete, Class: effect.Database, Traits: effect.Destroys, Target: cmp.Or(name, "database"), Host: host, Verb: "reset"})
	}
}
