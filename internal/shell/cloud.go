package shell

import (
	"cmp"
	"slices"
	"strings"

	"remit/internal/effect"
	"remit/internal/verb"
)

// cloud reads the command lines of hosted services, which all spell a call as
// nouns and a verb, by the meaning of those words.
func (c *call) cloud() {
	// Only a switch is known not to take a value, so every other long flag is given one.
	var valued []string
	for i, a := range c.args {
		if strings.HasPrefix(a.s, "-") && i+1 < len(c.args) && len(valued) < 64 && (!strings.HasPrefix(c.args[i+1].s, "-") || c.args[i+1].s == "-") && !strings.HasPrefix(a.s, "--no-") &&
			!in("-- - -y --yes -q --quiet --force -f -r -R --recursive --delete --prod --production --debug --dryrun --dry-run --remote --local --linked --all --with-decryption -m", a.s) {
			valued = append(valued, a.s)
		}
	}
	o := c.parse(strings.Join(valued, " "))
	first := o.arg(0).s
	switch {
	case o.rehearsal() || slices.Contains(texts(o.args), "help"):
		return
	case loopback(Host(o.get("--endpoint-url --endpoint").s)), c.name == "wrangler" && o.has("--local"):
		c.ran("run") // an emulator on this machine
		return
	case c.name == "aws" && first == "s3" || c.name == "gcloud" && first == "storage" && !in("buckets objects", o.arg(1).s):
		c.via += " " + first
		o.args = o.rest(1)
		c.objects(o)
		return
	case o.dashes >= 0 && first == "run" || c.name == "railway" && first == "run":
		c.run(o.rest(max(1, o.dashes)))
		return
	case c.name == "heroku" && first == "run":
		c.onHost(or(o.get("-a --app"), lit("heroku")), join(o.rest(1), " "))
		return
	case slices.Contains(texts(o.args), "ssh"):
		c.onHost(o.arg(len(o.args)-1), o.get("--command -C"))
		return
	}
	if first == "env" && o.arg(1).s == "pull" {
		c.write(or(o.arg(2), lit(".env.local")), lit(computed), 0)
	}
	query := or(o.get("--sql --query-string --command"), o.get("-c"))
	if c.name == "bq" && first == "query" || c.name == "turso" && o.arg(1).s == "shell" {
		query = o.arg(len(o.args) - 1)
	}
	if table := o.get("--destination_table"); table.s != "" && o.has("--replace") {
		c.do(effect.Effect{Kind: effect.Delete, Class: effect.Database, Traits: effect.Destroys, Target: table.s, Host: c.name, Verb: "replace"})
	}
	if query.s != "" {
		c.sql(query, o.get("--database"), c.name)
		return
	}
	m, at, words := cloudVerb(c.name, o.args)
	c.via += " " + join(o.args[:min(at+1, len(o.args))], " ").s
	e := effect.Effect{Kind: m.Kind, Class: effect.Cloud, Traits: effect.HighImpact, Host: c.name, Verb: m.Word}
	named := o.rest(at + 1)
	data := c.in
	for _, f := range o.flags {
		switch file, ok := strings.CutPrefix(strings.Replace(f.val.s, "fileb://", "file://", 1), "file://"); {
		case ok || in("--body --file --data-file", f.name):
			data.taint(c.read(f.val.with(file), 0))
		case hasSuffix(f.name, "name id ids identifier bucket -n -a app") || in("-g --resource-group --member", f.name):
			named = append(named[:len(named):len(named)], f.val)
		}
		data.taint(f.val)
	}
	e.Target, e.Args, e.From = cmp.Or(options{args: named}.arg(0).s, strings.Join(words, " "), c.name), texts(named), data.from
	if o.has("--prod --production") {
		e.Args = append(e.Args, "production")
	}
	e.Args = append(e.Args, texts(o.all("--env --environment --stage --profile --project --cluster --service"))...)
	about := func(list string) bool { return verb.Any(list, words) }
	reads := m.Kind == effect.Read || m.Word == ""
	switch {
	case m.Word == "" && len(o.args) == 0 && c.name == "vercel", first == "up" && c.name == "railway":
		e.Kind, e.Verb = effect.Write, "deploy"
	case first == "down" && c.name == "railway":
		e.Kind, e.Verb = effect.Write, "stop"
	case reads && (!about("list ls describe metadata policy") && (about(verb.Secrets) || in("vault op doppler", c.name) && about("read get kv")) && !about("eks container aks clusters") || o.has("--with-decryption")),
		first == "configure" && o.arg(1).s == "get" && contains(o.arg(2).s, "secret token"),
		about("export") && about("credential"), c.name == "heroku" && in("config config:get", first):
		c.secret(e.Target)
		return
	case reads || m.Family == "login" || about("config configure kubeconfig context link init dev local emulator gen types completion components tail") && c.name != "heroku" ||
		c.name == "supabase" && !o.has("--linked --db-url") && !about("push deploy delete reset secrets") || in("build test install export", m.Word) || first == "run" && at == 0 || first == "account" && m.Word == "set":
		e.Kind, e.Traits, e.Verb = effect.Read, 0, cmp.Or(m.Word, "read")
	case about(verb.Access) || m.Kind == effect.Grant || about("public") && about("block"):
		e.Kind = effect.Grant
	case m.Family == "delete" && about("tag tags label message alias cache env"):
	case m.Family == "delete" || m.Word == "reset" && about(verb.Data) || about("deletion"):
		if e.Kind, e.Traits = effect.Delete, effect.Destroys; about(verb.Data + " rds dynamodb firestore") {
			e.Class = effect.Database
		}
	case c.name == "stripe" && about(verb.Money):
		e.Kind = effect.Pay
	case m.Kind != effect.Send:
		if e.Kind = effect.Write; carriesFile(data) {
			e.Kind = effect.Send
		}
	}
	c.do(e)
}

// cloudVerb finds the operand that holds the verb, and gives the words up to it.
func cloudVerb(name string, args []value) (best verb.Meaning, at int, words []string) {
	at = min(len(args), 3) - 1
	for i, a := range args[:min(len(args), 6)] {
		if name == "aws" && i != 1 {
			continue
		}
		parts := verb.Words(a.s)
		m, found := verb.Main(parts)
		if found < 0 && verb.Any("attach detach associate disassociate unset failover renew regenerate rotate resize drain cordon evict reimage rebuild swap", parts) {
			m, _ = verb.Of("change")
			found = 0
		}
		// "run" and "deploy" also name products, as in gcloud run services list.
		weak := m.Noun || i == 0 && in("gcloud az doctl oci scw ibmcloud openstack aliyun", name)
		if found >= 0 && (best.Word == "" || !weak) {
			if best, at = m, i; !weak {
				break
			}
		}
	}
	for _, a := range args[:at+1] {
		words = append(words, verb.Words(a.s)...)
	}
	if name == "gcloud" && slices.Contains(words, "access") && slices.Contains(words, "secrets") {
		best, _ = verb.Of("get")
	}
	return best, at, words
}

func (c *call) kubectl() {
	o := c.parse("-n --namespace --context --cluster --kubeconfig -f --filename -k -l --selector -o --output -c --container --replicas -p --patch --type --image --timeout --tail --since --for --from-file --from-literal --from-env-file")
	sub, kind := o.arg(0).s, strings.ToLower(o.arg(1).s)
	c.via += " " + sub
	if o.rehearsal() || sub == "" {
		return
	}
	c.read(o.get("--kubeconfig"), effect.Presents)
	e := effect.Effect{Kind: effect.Write, Class: effect.Cloud, Traits: effect.HighImpact, Host: or(o.get("--context --cluster"), lit("cluster")).s, Verb: sub,
		Target: or(join(o.rest(1), " "), o.get("-f --filename -k")).s, Args: texts(o.all("-n --namespace --context -l --selector"))}
	switch {
	case sub == "exec":
		c.at(site{dir: "/", home: "/root", host: e.Host + " " + o.arg(1).s}, func() { c.run(o.rest(max(2, o.dashes))) })
		return
	case sub == "run" && o.has("--rm"):
		e.Kind, e.Traits, e.Target = effect.Run, 0, kind // a pod for one command
	case sub == "cp":
		if pod, _, ok := strings.Cut(o.arg(2).s, ":"); ok {
			e.Kind, e.Traits, e.Target, e.From = effect.Send, 0, pod, c.read(o.arg(1), effect.Recursive).from
		} else {
			c.write(o.arg(2), lit(computed), effect.Keeps)
			return
		}
	case sub == "get" && strings.Contains(kind, "secret") && !in("name wide", o.get("-o --output").s) && o.has("-o --output --template"),
		sub == "config" && o.has("--raw --flatten"), sub == "create" && kind == "token":
		c.secret(e.Target)
		return
	case in("get describe logs top explain version cluster-info api-resources api-versions config auth diff wait events port-forward kustomize completion proxy", sub),
		sub == "rollout" && in("status history", kind):
		e.Kind, e.Traits, e.Verb = effect.Read, 0, "read"
	case sub == "delete":
		// A pod or a job comes back, or holds nothing.
		if e.Kind = effect.Delete; o.has("--all -A") || !in("pod pods po job jobs", strings.Split(kind, "/")[0]) {
			e.Traits = effect.Destroys
		}
	case sub == "apply" && o.has("--prune"), sub == "replace" && o.has("--force"):
		e.Kind, e.Traits = effect.Delete, effect.Destroys
	case sub == "create" && strings.Contains(kind, "role"):
		e.Kind = effect.Grant
	case sub == "rollout":
		e.Verb, e.Target = kind, join(o.rest(2), " ").s
	default:
		for _, f := range o.all("--from-file --from-env-file") {
			e.From = append(e.From, c.read(f.with(f.s[strings.IndexByte(f.s, '=')+1:]), 0).from...)
		}
		e.Args = append(e.Args, texts(o.all("--replicas"))...)
	}
	if hasPrefix(e.Host, "kind- k3d-") || in("minikube docker-desktop rancher-desktop orbstack colima", e.Host) {
		e.Traits &^= effect.HighImpact // a cluster on this machine
	}
	c.do(e)
}
