package shell

import (
	"path"
	"strings"

	"remit/internal/effect"
)

// pack reads files into an archive, which is the output if it has no name.
func (c *call) pack(archive, base value, files []value, except []string, moves bool) {
	data := lit(computed)
	for _, f := range files {
		if base.s != "" && !absolute(f.s) {
			f.s = path.Join(base.s, f.s)
		}
		data.taint(value{from: c.touch(f, effect.Effect{Kind: effect.Read, Traits: effect.Recursive, Verb: "archive", Except: except})})
		data.taint(c.files[c.key(f.s)])
		if moves {
			c.remove(f, effect.Recursive|when(archive.s != "/dev/null", effect.Moved))
		}
	}
	if c.out = data; archive.s != "" && archive.s != "-" {
		if moves {
			c.touch(archive, effect.Effect{Kind: effect.Write, Verb: "move", From: data.from})
			put(&c.files, c.key(archive.s), data)
		} else {
			c.write(archive, data, 0)
		}
		c.out = lit(computed)
	}
}

// unpack extracts an archive, or only the members named. Traits has Spares if no file is replaced.
func (c *call) unpack(data, dir value, members []value, traits effect.Trait) {
	dir = or(dir, lit("."))
	for _, m := range members {
		if file := lit(path.Join(dir.s, m.s)); traits == 0 && c.onDisk(file) != "" {
			c.write(file, data.opaque(), 0)
		}
	}
	if len(data.from) == 1 && data.from[0] == c.root()+"/.git" && c.abs(dir.s) == c.root() {
		c.discard("checkout", effect.Tracked, nil) // git archive | tar x
	}
	if data.source != "" {
		put(&c.files, c.key(dir.s)+"/", data.opaque())
	}
	c.touch(dir, effect.Effect{Kind: effect.Write, Traits: traits | effect.Keeps | effect.Recursive, Verb: "extract", From: data.from, Source: data.source})
}

func (c *call) tar() {
	if len(c.args) > 0 && !strings.HasPrefix(c.args[0].s, "-") {
		// In the old form the letters come in any order and their values follow.
		letters := strings.Replace(c.args[0].s, "f", "", 1)
		if letters != c.args[0].s {
			letters += "f"
		}
		c.args = append([]value{lit("-" + letters)}, c.args[1:]...)
	}
	o := c.parse("-f --file -C --directory --exclude -T --files-from -X -I --strip-components --to-command --checkpoint-action")
	archive, dir := o.get("-f --file"), o.get("-C --directory")
	if command := or(o.get("--to-command"), o.get("--checkpoint-action")); command.s != "" {
		c.shell(command.with(strings.TrimPrefix(command.s, "exec=")))
	}
	switch {
	case o.has("-c -r -u --create --append"):
		if o.get("-T --files-from").s == "-" {
			o.args = append(o.args, c.in)
		}
		c.pack(archive, dir, o.args, texts(o.all("--exclude")), o.has("--remove-files"))
	case o.has("-O --to-stdout"):
		c.out = c.read(or(archive, lit("-")), 0).opaque()
	case o.has("-x --extract"):
		c.unpack(c.read(or(archive, lit("-")), 0), dir, o.args, when(o.has("-k --keep-old-files --skip-old-files --keep-newer-files"), effect.Spares))
	default:
		c.out = c.read(archive, effect.NamesOnly).opaque()
	}
}

func (c *call) zip() {
	args, except := c.args, []string(nil)
	for i, a := range args {
		if a.s == "-x" {
			args, except = args[:i], texts(args[i+1:])
			break
		}
	}
	o := getopt(args, "-d -P", 0)
	switch {
	case c.name == "zip":
		c.pack(o.arg(0), value{}, o.rest(1), except, o.has("-m --move"))
	case c.name != "unzip" && o.arg(0).s == "a":
		c.pack(o.arg(1), value{}, o.rest(2), nil, false)
	case c.name != "unzip":
		if data := c.read(o.arg(1), 0); in("x e", o.arg(0).s) {
			c.unpack(data, value{}, nil, when(!o.has("-y"), effect.Spares))
		}
	case o.has("-l -t -p -v -Z"):
		c.out = c.read(o.arg(0), when(!o.has("-p"), effect.NamesOnly))
	default:
		c.unpack(c.read(o.arg(0), 0), o.get("-d"), o.rest(1), when(!o.has("-o"), effect.Spares))
	}
}

func (c *call) compress() {
	o := c.parse("-o -S -T")
	if len(o.args) == 0 || o.has("-c --stdout -t -l") {
		c.out = c.input(o.args).opaque()
		return
	}
	suffix := ".gz"
	switch c.name {
	case "bzip2":
		suffix = ".bz2"
	case "xz":
		suffix = ".xz"
	case "zstd":
		suffix = ".zst"
	}
	for _, f := range o.args {
		to := f.with(f.s + suffix)
		if o.has("-d --decompress") || strings.Contains(c.name, "un") {
			to.s = strings.TrimSuffix(f.s, path.Ext(f.s))
		}
		c.write(or(o.get("-o"), to), c.read(f, o.recursive()).opaque(), effect.Keeps)
		if !o.has("-k --keep") && c.name != "zstd" {
			c.remove(f, effect.Moved)
		}
	}
}

// crypt reads the programs that encrypt, decrypt and sign.
func (c *call) crypt() {
	if c.name != "openssl" {
		o := c.parse("-o --output -r --recipient -i --identity -u --passphrase --keyserver")
		switch {
		case o.has("--export-secret-keys --export-secret-subkeys") || c.name == "sops" && (o.has("-d --decrypt") || o.arg(0).s == "decrypt"):
			c.secret("keys")
		case o.has("--delete-secret-keys --delete-secret-key --delete-secret-and-public-key"):
			c.remove(lit(c.home+"/.gnupg"), effect.Recursive)
		case o.has("-e -c -d -a --encrypt --symmetric --decrypt --dearmor") || c.name == "age":
			c.out = c.input(o.args).opaque()
			if len(o.args) == 1 && !o.has("-o --output -d --decrypt") && c.name != "age" {
				c.write(o.args[0].with(o.args[0].s+".gpg"), c.out, 0)
			}
		}
		c.write(o.get("-o --output"), c.out, 0)
		return
	}
	o := getopt(c.args, "-in -out -keyout -key -inkey -connect -CAfile -cert -signkey -CAkey -CA", longOnly)
	c.readAll(o.all("-key -inkey -signkey -CAkey -CAfile -cert -CA"), effect.Presents)
	data := c.in
	if f := o.get("-in"); f.s != "" {
		data = c.read(f, when(in("x509 req verify crl", o.arg(0).s) || o.has("-pubout -noout"), effect.Presents))
	}
	switch c.out = data.opaque(); {
	case o.has("-connect") && data.blank() && data.from == nil:
		c.out = c.fetch(o.get("-connect"), 0)
	case o.has("-connect"):
		c.out = c.send(o.get("-connect"), data, 0)
	case o.has("-d") && (o.arg(0).s == "base64" || o.has("-base64 -a")):
		c.out = decode("base64", data)
	}
	for _, f := range o.all("-out -keyout") {
		c.write(f, c.out, 0)
	}
}

// secret records that the program prints credentials.
func (c *call) secret(what string) {
	c.do(effect.Effect{Kind: effect.Read, Class: effect.Account, Traits: effect.Secret, Target: what, Verb: "show"})
	c.out = value{s: computed, from: []string{"!" + c.via}}
}
