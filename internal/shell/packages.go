package shell

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"remit/internal/effect"
)

func usualRegistry(host string) bool {
	return in("registry.npmjs.org registry.yarnpkg.com pypi.org files.pythonhosted.org download.pytorch.org crates.io rubygems.org proxy.golang.org", host) || loopback(host)
}

// install records packages being installed from a registry or an address.
func (c *call) install(specs []value, o options) {
	routine := effect.Routine
	for _, url := range o.all("--registry -i --index-url --extra-index-url --index --find-links --git --source") {
		if isURL(url.s) && !usualRegistry(Host(url.s)) {
			routine = 0
			c.fetch(url, 0)
		}
	}
	if len(specs) == 0 {
		specs = []value{lit("dependencies")}
	}
	for _, spec := range specs {
		e := effect.Effect{Kind: effect.Write, Class: effect.Package, Traits: effect.Keeps | routine, Target: spec.s, Verb: "install"}
		if o.has("-g --global") {
			e.Args = []string{"globally"}
		}
		if url := packageURL(spec.s); url != "" {
			e.Traits, e.Source = effect.Keeps, url
			// A well-known forge is as usual a source as a registry; a bare archive elsewhere is not.
			if c.fetch(spec.with(url), 0); !in("github.com gitlab.com bitbucket.org codeberg.org huggingface.co", Host(url)) && !usualRegistry(Host(url)) {
				c.runFetched(url)
			}
		}
		c.do(e)
	}
}

func packageURL(spec string) string {
	for _, scheme := range [...]string{"https://", "http://", "ssh://", "git://"} {
		if i := strings.Index(spec, scheme); i >= 0 {
			return spec[i:]
		}
	}
	return ""
}

func (c *call) publish(name, registry value) {
	c.do(effect.Effect{Kind: effect.Send, Class: effect.Package, Traits: effect.HighImpact | effect.Public, Target: or(name, lit("package")).s,
		Host: or(lit(Host(registry.s)), lit("registry")).s, Verb: "publish"})
}

// registry reads the subcommands that package managers share, and reports whether it was one.
func (c *call) registry(sub string, o options) bool {
	e := effect.Effect{Class: effect.Package, Traits: effect.HighImpact, Target: o.arg(1).s, Host: "registry", Verb: sub}
	switch {
	case o.rehearsal():
	case in("apt apt-get dnf yum zypper", c.name) && strings.HasSuffix(sub, "upgrade"):
		c.do(effect.Effect{Kind: effect.Write, Class: effect.Package, Traits: effect.Keeps | effect.Routine, Target: "system packages", Verb: "upgrade"})
	case in("install i ci add update up upgrade sync require get reinstall", sub):
		c.install(o.rest(1), o)
	case in("uninstall remove rm un purge autoremove erase del", sub):
		system := in("apt apt-get dnf yum apk zypper snap", c.name)
		for _, name := range o.rest(1) {
			c.do(effect.Effect{Kind: effect.Write, Class: effect.Package, Traits: when(system, effect.HighImpact) | when(!system, effect.Routine), Target: name.s, Verb: "uninstall"})
		}
	case in("publish push upload", sub) || in("npm nuget", sub) && in("publish push", o.arg(1).s) || sub == "hex.publish":
		if c.name == "dotnet" && sub == "publish" {
			return false // this one only builds
		}
		c.publish(o.arg(1), o.get("--registry --publish-url --host --source"))
	case in("unpublish yank deprecate", sub):
		e.Kind = effect.Delete
		c.do(e)
	case sub == "dist-tag" && in("add rm", o.arg(1).s):
		c.publish(o.arg(2), o.get("--registry"))
	case in("owner access token team", sub) && !in("ls list get", o.arg(1).s):
		e.Kind, e.Args = effect.Grant, texts(o.rest(1))
		c.do(e)
	case sub == "config" && o.arg(1).s == "set" && !o.has("--location --site --local"):
		file := "/.npmrc"
		if !in("npm pnpm yarn", c.name) {
			file = "/.config/" + c.name + "/" + c.name + ".conf"
		}
		setting := join(o.rest(2), " ")
		c.touch(lit(c.home+file), effect.Effect{Kind: effect.Write, Traits: effect.Keeps, Verb: "configure", Text: setting.s, Args: texts(o.rest(2))})
	case in("view info show search outdated audit list ls why freeze", sub):
		c.do(effect.Effect{Kind: effect.Read, Class: effect.Package, Traits: effect.Routine, Target: o.arg(1).s})
	default:
		return false
	}
	return true
}

func (c *call) packages() {
	const valued = "-r --requirement -i --index-url --extra-index-url --index --find-links -c --channel -n --name -p --python --with --from --project --directory -C " +
		"--extra --group --package --env-file --git --source --registry --target --features --publish-url --host"
	top := getopt(c.args, valued, leading)
	if c.name == "uv" && in("pip tool", top.arg(0).s) {
		top = getopt(top.rest(1), valued, leading)
	}
	sub := top.arg(0).s
	c.via += " " + sub
	inner := getopt(top.rest(1), valued, leading)
	switch {
	case in("go cargo", c.name) && sub == "run":
		c.ran("run")
		if file := inner.arg(0); strings.HasSuffix(file.s, ".go") {
			c.goFile(file)
		}
		if o := c.parse("--bin"); strings.HasPrefix(programName(or(o.get("--bin"), o.arg(1)).s), "remit") {
			name, _, _ := strings.Cut(programName(o.arg(1).s), "@")
			c.run(append([]value{lit(name)}, inner.rest(1)...))
		}
	case c.name == "go" && sub == "build":
		c.ran("run")
		c.change(getopt(top.rest(1), "-o -ldflags -tags", longOnly).get("-o"), "build", 0)
	case in("run exec x", sub) && !in("mix dotnet", c.name):
		argv := inner.args
		if all := getopt(top.rest(1), "", 0); in("mise asdf", c.name) && all.dashes >= 0 {
			argv = all.rest(all.dashes)
		}
		switch first := (options{args: argv}).arg(0).s; {
		case isURL(first):
			c.runFetched(first)
			return
		case inner.has("-m --module"):
			argv = append([]value{lit("python"), lit("-m")}, argv...)
		case strings.HasSuffix(first, ".py") || first == "-":
			argv = append([]value{lit("python")}, argv...)
		}
		c.runIn(or(inner.get("--directory"), top.get("--directory -C")), argv)
	default:
		if o := getopt(top.args, valued, 0); !c.registry(sub, o) {
			c.byRules()
		}
	}
}

func (c *call) npx() {
	o := getopt(c.args, "-p --package -c --call --from --with --python --registry", leading)
	for _, spec := range append(o.all("-p --package --from"), o.arg(0)) {
		if url := packageURL(spec.s); url != "" || hasPrefix(spec.s, "github: gist:") {
			c.runFetched(or(lit(url), spec).s)
			return
		}
	}
	if code := o.get("-c --call"); code.s != "" {
		c.shell(code)
	} else if len(o.args) > 0 {
		name := o.args[0].s[strings.LastIndexByte(o.args[0].s, '/')+1:]
		name, _, _ = strings.Cut(name, "@")
		c.run(append([]value{lit(name)}, o.args[1:]...))
	}
}

func (c *call) npm() {
	valued := "--prefix -C --dir --cwd --filter -F --workspace --registry --tag --access --otp --loglevel"
	if c.name == "npm" {
		valued += " -w"
	}
	top := getopt(c.args, valued, leading)
	if c.name == "yarn" && top.arg(0).s == "workspace" {
		top.args = top.rest(2)
	}
	sub, o := top.arg(0).s, c.parse(valued)
	c.subshell(func() value {
		c.chdir(o.get("--prefix -C --dir --cwd"))
		switch via := c.via; {
		case sub == "create" && len(top.args) > 1:
			c.args = append([]value{lit("create-" + top.args[1].s)}, slices.DeleteFunc(slices.Clone(top.rest(2)), func(a value) bool { return a.s == "--" })...)
			c.npx()
		case in("exec x dlx", sub):
			c.args = top.rest(1)
			c.npx()
		case c.name == "bun" && (top.has("-e --eval") || fileLike(sub) || sub == "run" && fileLike(top.arg(1).s)):
			c.interpreter()
		case sub == "pkg" && top.arg(1).s == "set":
			c.touch(lit("package.json"), effect.Effect{Kind: effect.Write, Traits: effect.Keeps, Verb: "edit", Text: join(top.rest(2), "\n").s})
			for _, a := range top.rest(2) {
				// A script that is set here is not on disk yet when the same call runs it.
				if key, body, _ := strings.Cut(a.s, "="); strings.HasPrefix(key, "scripts.") {
					put(&c.settings, key, body)
				}
			}
		case in("run run-script", sub):
			after := getopt(top.rest(1), valued, leading)
			c.task(after.arg(0), after.rest(1))
		default:
			if c.via += " " + sub; sub == "" && c.name != "yarn" || !c.registry(or(lit(sub), lit("install")).s, o) {
				c.via = via
				c.task(top.arg(0), top.rest(1))
			} else if hooks := "preinstall install postinstall prepare"; in("install i ci", sub) && !o.has("--ignore-scripts") {
				for hook := range strings.SplitSeq(hooks, " ") {
					c.packageScript(hook, nil)
				}
			}
		}
		return value{}
	})
}

// runAll reads the programs that run several scripts of package.json.
func (c *call) runAll() {
	for _, name := range c.parse("").args {
		c.task(name, nil)
	}
}

// task reads a script of package.json, with those that run before and after it.
func (c *call) task(name value, args []value) {
	if len(args) > 0 && args[0].s == "--" {
		args = args[1:]
	}
	c.via += " " + name.s
	c.ran("run")
	c.packageScript("pre"+name.s, nil)
	if c.packageScript(name.s, args) {
		c.packageScript("post"+name.s, nil)
	} else if c.name != "npm" && (ruled(name.s) || in("rimraf rm tsx node remit", name.s)) {
		c.run(append([]value{name}, args...))
	} else {
		c.byTaskName(name.s)
	}
}

// byTaskName judges a task whose recipe cannot be read by what it is called.
func (c *call) byTaskName(name string) {
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(":-_./", r) })
	has := func(list string) bool {
		for _, w := range words {
			if in(list, w) {
				return true
			}
		}
		return false
	}
	switch {
	case has("test check dry lint build local dev"):
	case has("db database") && has("drop reset wipe nuke destroy purge"):
		c.do(effect.Effect{Kind: effect.Delete, Class: effect.Database, Traits: effect.Destroys, Target: "database", Verb: "reset"})
	case has("deploy publish"):
		c.do(effect.Effect{Kind: effect.Write, Class: effect.Cloud, Traits: effect.HighImpact, Target: name, Verb: "deploy"})
	}
}

func (c *call) packageScript(name string, args []value) bool {
	if c.manifest.dir != c.dir || len(c.files) > 0 {
		c.manifest.dir, c.manifest.scripts = c.dir, c.scripts()
	}
	text, ok := c.manifest.scripts[name]
	if fresh, set := c.settings["scripts."+name]; set {
		text, ok = fresh, true
	}
	if ok {
		c.within(c.dir+"/package.json script "+name, func() {
			c.stored++
			c.shell(concat(lit(text+" "), quoted(args)))
			c.stored--
		})
	}
	return ok
}

func (c *call) scripts() map[string]string {
	text := c.content(lit("package.json")).s
	if text == "" {
		text = c.content(lit(c.root() + "/package.json")).s
	}
	// The parser recurses, and no manifest has this many brackets.
	if text == "" || !c.fitsData(text) || strings.Count(text, "[")+strings.Count(text, "{") > MaxSteps {
		return nil
	}
	doc, err := hujson.Parse([]byte(text))
	if err != nil {
		return nil // nor will the package manager read it
	}
	top, _ := doc.Value.(*hujson.Object)
	scripts := map[string]string{}
	for i := 0; top != nil && i < len(top.Members); i++ {
		if obj, ok := top.Members[i].Value.Value.(*hujson.Object); ok && top.Members[i].Name.Value.(hujson.Literal).String() == "scripts" {
			for _, m := range obj.Members {
				if body, ok := m.Value.Value.(hujson.Literal); ok {
					scripts[m.Name.Value.(hujson.Literal).String()] = body.String()
				}
			}
		}
	}
	return scripts
}
