package shell

import (
	"cmp"
	"path"
	"strings"

	"remit/internal/effect"
	"remit/internal/verb"
)

// invoke says what a call of a library function does, and gives its result.
func (s *snippet) invoke(fn, receiver, args object) object {
	s.followCall(fn.name, args)
	module, name := "", fn.name
	if i := strings.LastIndexByte(name, '.'); i >= 0 {
		module, name = cmp.Or(name[:i], "it"), name[i+1:]
	}
	name, sync := strings.CutSuffix(name, "Sync") // only Node's own modules name functions so
	k := callee{snippet: s, module: module, last: module[strings.LastIndexByte(module, '.')+1:], fn: name, receiver: receiver, given: args, first: args.item(0, "path file")}
	// A function is the standard library's if its module is, or if it stands alone where that is the custom.
	k.standard = in("os shutil fs fsp fse promises fs-extra File FileUtils Dir Deno Bun Path pathlib Kernel IO", k.last) && receiver.blank() || module == "" && s.lang != "python" || sync
	for _, read := range [...]func(callee) (object, bool){callee.pure, callee.file, callee.process, callee.network, callee.service} {
		if o, ok := read(k); ok {
			return o
		}
	}
	o := object{value: fn.opaque(), name: fn.name, handle: receiver.handle, opens: receiver.opens}
	o.taint(args.value)
	if isEnviron(module) {
		o.name = ""
	}
	return o
}

// callee is one call in a snippet.
type callee struct {
	*snippet
	module, last, fn       string
	receiver, given, first object
	standard               bool
}

func result(v value) (object, bool) { return object{value: v}, true }

// pure follows the functions that only build a string or a path.
func (k callee) pure() (object, bool) {
	second := k.given.item(1, "default")
	switch {
	case in("require __import__ import import_module", k.fn):
		return object{value: lit(computed), name: strings.ReplaceAll(strings.TrimPrefix(k.first.s, "node:"), "/", ".")}, true
	case k.fn == "getattr":
		return k.member(k.first, second.s), true
	case k.fn == "getenv" || in("get fetch", k.fn) && (isEnviron(k.module) || k.module == "Deno.env"):
		if v := k.lookup(k.first.s); v.s != unset || second.s == "" {
			return result(v)
		}
		return result(second.value)
	case in("homedir home", k.fn):
		return result(lit(k.home))
	case in("getcwd cwd pwd", k.fn):
		return result(lit(k.dir))
	case in("tmpdir gettempdir", k.fn):
		return result(lit("/tmp"))
	case in("mkdtemp mkstemp mktmpdir TemporaryDirectory NamedTemporaryFile", k.fn):
		return result(lit(tempPrefix))
	case in("expanduser expand_path expandvars", k.fn):
		v := or(k.first.value, k.receiver.value)
		return result(v.with(strings.ReplaceAll(k.tildeIn(v.s), "$HOME", k.home)))
	case k.fn == "dirname":
		return result(k.first.with(path.Dir(k.first.s)))
	case k.fn == "join" && !in("path File posixpath", k.last) && k.module != "":
		if k.lang == "python" {
			return result(join(k.first.spread(), k.receiver.s))
		}
		return result(join(k.receiver.spread(), k.first.s))
	case in("join joinpath resolve Path PurePath abspath realpath normpath absolute", k.fn):
		parts := k.given.values()
		if k.module != "" && !in("path File pathlib", k.last) {
			parts = append([]value{k.receiver.value}, parts...)
		}
		for i := len(parts) - 1; i > 0; i-- {
			if absolute(parts[i].s) && k.fn != "join" || parts[i].names != nil {
				parts = parts[i:]
				break
			}
		}
		return result(or(join(parts, "/"), lit(".")))
	case in("b64decode urlsafe_b64decode atob base64_decode decode64 decode_base64", k.fn), k.fn == "from" && second.s == "base64":
		return result(decode("base64", k.first.value))
	case in("fromhex unhexlify", k.fn), k.fn == "from" && second.s == "hex":
		return result(decode("hex", k.first.value))
	case k.fn == "format":
		return result(format(k.receiver.value, "{}", k.given.values()))
	case in("str String list sorted dumps stringify dict urlencode quote compile", k.fn) || k.module == "shlex":
		k.first.name = ""
		return k.first, true
	case in("decode encode toString strip trim as_posix to_s split", k.fn) && k.receiver.items == nil:
		return result(k.receiver.value)
	case in("print log puts pprint", k.fn):
		if k.showsVariables(k.given.value); len(k.given.from) == 1 && k.given.from[0] == "$*" && (k.first.name == "" || isEnviron(k.first.name)) {
			k.environment(k.via, "*")
		}
		return result(k.given.opaque())
	case in("len length exists isfile isdir keys bool", k.fn):
		return result(lit(computed))
	}
	return object{}, false
}

func (k callee) load(f value) value {
	if f.blank() && f.names == nil {
		return f.opaque()
	}
	k.seen[f.s] = true
	return k.read(f, 0)
}

// store records a write. Writing back what was read is an edit.
func (k callee) store(f, data value, appends bool) {
	if !f.blank() || f.names != nil {
		k.write(f, data, when(appends || k.seen[f.s] || !f.known(), effect.Keeps))
	}
}

func (k callee) file() (object, bool) {
	second := k.given.item(1, "dst mode data")
	method := !k.standard && k.module != "" && k.lang == "python" // of a pathlib.Path
	subject := k.first.value
	if method && (in("unlink read_text read_bytes write_text write_bytes glob rglob iterdir mkdir touch", k.fn) && k.last != "glob" || k.fn == "open" && !k.receiver.blank()) {
		subject, second = k.receiver.value, k.first
	}
	switch {
	case in("rmtree rm_rf rm_r remove_tree remove_dir remove_entry rimraf emptyDir", k.fn):
		k.remove(subject, effect.Recursive)
	case k.fn == "unlink" || k.standard && in("remove rm rm_f delete rmdir", k.fn) && (k.module != "" || k.fn != "delete"):
		deep := k.given.option("recursive").key != "" || k.lang == "node" && k.fn == "remove" && k.module != ""
		if k.fn != "rmdir" || deep {
			k.remove(subject, when(deep, effect.Recursive))
		}
	case in("open fopen", k.fn) && k.last != "webbrowser":
		if k.lang == "perl" {
			subject = k.given.item(len(k.given.items)-1, "").value
			if name := strings.TrimLeft(subject.s, "<> "); name != subject.s {
				subject.s, second.s = name, strings.TrimSpace(subject.s[:len(subject.s)-len(name)]) // the mode and the name in one
			}
		}
		o := object{value: lit(computed), handle: subject, opens: 'w'}
		if k.last == "os" && k.opensToWrite() {
			k.store(subject, value{}, true)
		} else if mode := second.s; strings.ContainsAny(mode, "wax+") && len(mode) < 4 || strings.HasPrefix(mode, ">") {
			k.store(subject, value{}, !strings.Contains(mode, "w") && mode != ">")
		} else {
			o.value, o.opens = k.load(subject), 'f'
		}
		return o, true
	case in("read readlines", k.fn) && !k.standard:
		return result(or(k.receiver.value, lit(computed)))
	case in("read_text read_bytes readFile readTextFile createReadStream file_get_contents readfile read_csv read_json", k.fn) || k.standard && in("read readlines file", k.fn):
		if isURL(subject.s) {
			return result(k.fetch(subject, 0))
		}
		if subject.s == "0" {
			return result(k.in)
		}
		return result(k.load(subject))
	case in("write writelines puts", k.fn) && k.receiver.opens == 'w':
		k.store(k.receiver.handle, k.first.value, true)
	case in("to_csv to_parquet to_excel to_pickle", k.fn) && k.lang == "python":
		k.store(k.first.value, k.receiver.opaque(), k.stored > 0 || k.given.option("mode").s == "a")
	case k.fn == "dump" && second.opens == 'w':
		k.store(second.handle, k.first.value, true)
	case in("write_text write_bytes writeFile writeTextFile appendFile createWriteStream file_put_contents outputFile", k.fn) || k.standard && k.module != "" && in("write truncate", k.fn):
		k.store(subject, second.value, k.fn == "appendFile")
	case k.standard && (in("copytree cp_r", k.fn) || k.fn == "cp" && k.given.option("recursive").key != ""):
		k.shellOut("cp", "-r", subject, second.value)
	case k.standard && in("copy copy2 copyfile copyFile cp", k.fn):
		k.shellOut("cp", "", subject, second.value)
	case k.standard && in("rename move mv", k.fn) || k.last == "os" && k.fn == "replace":
		k.shellOut("mv", "", subject, second.value)
	case method && in("rename replace", k.fn) && len(k.given.items) == 1 && k.receiver.known() && !k.receiver.blank() && !subject.blank():
		k.shellOut("mv", "", k.receiver.value, subject)
	case in("input FileInput", k.fn) && k.given.option("inplace").key != "":
		for _, f := range k.given.item(0, "files").spread() {
			k.store(f, value{}, true)
		}
	case k.standard && in("symlink link", k.fn):
		k.shellOut("ln", "-s", subject, second.value)
	case k.standard && k.fn == "chdir":
		k.chdir(subject)
	case in("mkdir makedirs mkdir_p touch", k.fn) && !subject.blank():
		k.change(subject, "create", 0)
	case in("glob iglob rglob iterdir listdir scandir readdir walk", k.fn) && !subject.blank():
		sel := selection{root: k.abs(subject.s)}
		if pattern := path.Base(second.s); method && k.last != "glob" && pattern != "." && pattern != "*" {
			sel.only = []string{pattern}
		} else if wild(subject.s) {
			sel = namesOf(strings.ReplaceAll(sel.root, "/**", ""), true)
		}
		if in("listdir readdir", k.fn) {
			return result(value{s: computed, names: []selection{sel}})
		}
		return result(value{s: path.Join(sel.root, computed), names: []selection{sel}})
	default:
		return object{}, false
	}
	return result(lit(computed))
}

// opensToWrite looks for os.open's flags among the tokens that were just read.
func (k callee) opensToWrite() bool {
	const reach = 24
	end := min(k.pos, len(k.toks))
	for i := end - 1; i >= max(end-reach, 0) && k.toks[i].Text != "open"; i-- {
		if in("O_WRONLY O_RDWR", k.toks[i].Text) {
			return true
		}
	}
	return false
}

func (k callee) shellOut(program, flag string, from, to value) {
	if from.blank() && from.names == nil || to.blank() {
		return
	}
	k.exec([]value{lit(program), lit(cmp.Or(flag, "-v")), from, to}, value{})
}

func (s *snippet) system(command value) value {
	if command.blank() {
		s.shell(command)
		return command.opaque()
	}
	s.loosely(command)
	return s.out.opaque()
}

func (k callee) process() (object, bool) {
	command := k.given.item(0, "args cmd")
	native := k.module == "" && k.lang == "python"
	switch {
	case k.module == "" && (k.fn == "eval" || k.fn == "Function") || native && k.fn == "exec" || k.last == "vm":
		if command.source != "" {
			k.runFetched(command.source)
		} else if !command.blank() {
			k.evaluate(command.s)
		}
		return result(command.opaque())
	case in("subprocess child_process cp childProcess Open3 pty execa", k.last) && k.fn != "promisify",
		in("system popen Popen shell_exec passthru execFile execa check_output check_call getoutput", k.fn) && k.last != "platform",
		k.standard && hasPrefix(k.fn, "exec spawn"):
	default:
		return object{}, false
	}
	out := k.subshell(func() value {
		k.chdir(k.given.option("cwd").value)
		switch list := k.given.item(1, ""); {
		case command.items != nil:
			return k.exec(command.values(), k.given.option("input").value)
		case list.values() != nil:
			return k.exec(append([]value{command.value}, list.values()...), value{})
		case in("ruby perl", k.lang) && list.s != "":
			return k.exec(k.given.values(), value{})
		}
		return k.system(command.value)
	})
	return result(out.opaque())
}

func (k callee) network() (object, bool) {
	method, url := k.fn, k.given.item(0, "url")
	if k.fn == "request" && in("GET POST PUT PATCH DELETE", strings.ToUpper(url.s)) {
		if k.receiver.opens == 'u' {
			return result(k.request(url.s, merge([]value{k.receiver.handle, k.given.item(1, "url").value}), value{}, k.given.item(2, "body").value))
		}
		method, url = url.s, k.given.item(1, "url")
	}
	client := in("requests httpx axios https http got urllib.request aiohttp HTTP", k.last) || k.module == "urllib.request"
	switch {
	case in("gethostbyname getaddrinfo", k.fn) || k.last == "dns":
		return result(k.fetch(url.value, 0))
	case k.fn == "connect" && k.receiver.name != "" && hasSuffix(k.receiver.name, "socket Socket"):
		k.vars[" socket"] = object{value: url.item(0, "").value}
		return result(k.fetch(or(url.item(0, "").value, k.given.item(1, "").value), 0))
	case in("HTTPSConnection HTTPConnection create_connection SMTP SMTP_SSL", k.fn):
		return object{value: lit(computed), handle: or(url.item(0, "").value, url.value), opens: 'u'}, true
	case k.fn == "sendmail":
		for _, to := range k.given.item(1, "to_addrs").spread() {
			k.message(to, k.given.item(2, "msg").value)
		}
		return result(lit(computed))
	case in("send sendall write end", k.fn) && k.receiver.opens == 'u' && k.first.s != "":
		return result(k.send(k.receiver.handle, k.first.value, 0))
	case in("send sendall", k.fn) && k.vars[" socket"].s != "":
		return result(k.send(k.vars[" socket"].value, k.first.value, 0))
	case k.fn == "dup2" && k.vars[" socket"].s != "":
		k.runFetched(k.vars[" socket"].s)
		return result(lit(computed))
	case k.fn == "urlopen" && url.opens == 'u':
		return result(url.value)
	case in("fetch urlopen urlretrieve Request axios", k.fn) && (client || k.module == "" || isURL(url.s)), (client || isURL(url.s)) && in("get post put patch delete head request", k.fn):
	default:
		return object{}, false
	}
	if host := url.item(-1, "hostname host"); host.s != "" {
		url = object{value: merge([]value{host.value, url.item(-1, "path").value})}
	}
	if url.source != "" && url.blank() {
		url.value = lit(computed)
	}
	if !in("post put patch delete", strings.ToLower(method)) {
		method = k.given.option("method").s
	}
	body := k.given.option("data json body files content").value
	if second := k.given.item(1, ""); body.s == "" && in("post put patch urlopen Request", k.fn) {
		body = second.value
	}
	answer := k.request(method, url.value, k.given.option("headers params auth").value, body)
	if k.fn == "urlretrieve" {
		k.store(k.given.item(1, "filename").value, answer, false)
	}
	return object{value: answer, handle: url.value, opens: 'u'}, true
}

// service reads the clients of databases and clouds.
func (k callee) service() (object, bool) {
	name, host := k.databaseInUse()
	if k.receiver.opens == 'd' {
		name, host = dsn(k.receiver.handle.s)
	}
	lead, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(k.first.s[:min(len(k.first.s), 64)])), " ")
	words := verb.Words(k.fn)
	switch {
	case in("connect create_engine MongoClient Database DatabaseSync", k.fn):
		handle := k.first.value
		if h := k.given.option("host"); h.s != "" {
			handle = lit("host=" + h.s)
		}
		return object{value: lit(computed), handle: handle, opens: 'd'}, true
	case k.fn == "text" && k.first.s != "":
		return k.first, true
	case in("execute executescript executemany exec query run raw prepare $executeRawUnsafe unsafe", k.fn) && in("drop truncate delete update alter grant insert create begin; select", lead):
		k.sql(k.first.value, lit(name), host)
	case in("dropDatabase drop_database drop_all drop_collection flushall flushdb flushAll flushDb", k.fn),
		k.fn == "delete" && hasSuffix(k.module, ".objects.all") && !strings.Contains(k.module, "Bucket"), in("delete_all destroy_all", k.fn) && !strings.Contains(k.module, "."),
		k.fn == "drop" && k.given.items == nil && k.module != "",
		in("deleteMany delete_many", k.fn) && len(k.first.items) == 0 && (k.first.s == "" || k.first.name == ""):
		k.do(effect.Effect{Kind: effect.Delete, Class: effect.Database, Traits: effect.Destroys, Target: name, Host: host, Verb: "drop"})
	case k.stored == 0 && k.module != "" && (in("deleteMany delete_many", k.fn) || k.fn == "delete" && contains(k.module, ".objects.filter .objects.exclude") && !strings.Contains(k.module, "Bucket")):
		k.do(effect.Effect{Kind: effect.Delete, Class: effect.Database, Traits: effect.Pattern, Target: name, Host: host, Verb: "delete"})
	case k.stored == 0 && k.module != "" && in("updateMany update_many update_all", k.fn):
		k.do(effect.Effect{Kind: effect.Write, Class: effect.Database, Target: name, Host: host, Verb: "update"})
	case len(words) > 1 && in("delete terminate", words[0]) && k.module != "" && verb.Any("bucket instance stack cluster volume snapshot objects table queue function namespace", words) && k.stored == 0,
		k.fn == "delete" && contains(k.module, ".objects .object_versions") && strings.Contains(k.module, "Bucket"):
		k.do(effect.Effect{Kind: effect.Delete, Class: effect.Cloud, Traits: effect.Destroys, Target: cmp.Or(k.given.s, k.fn), Host: "cloud"})
	default:
		return object{}, false
	}
	return result(lit(computed))
}
