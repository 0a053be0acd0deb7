package shell

import (
	"slices"
	"strings"

	"remit/internal/effect"
	"remit/internal/verb"
)

// outcome is an effect that only lacks its target.
type outcome struct {
	kind   effect.Kind
	class  effect.Class
	traits effect.Trait
}

// The outcomes that rules share.
const (
	harmless = iota
	dropsData
	migrates
	dropsCloud
	deploys
	publishes
	changesSystem
	plants
	grants
	exposes
	wipesDisk
	showsSecret
	uploads
	stopsProcess
	removesInstalled
)

var outcomes = [...]outcome{
	dropsData:        {effect.Delete, effect.Database, effect.Destroys},
	migrates:         {effect.Write, effect.Database, effect.Keeps},
	dropsCloud:       {effect.Delete, effect.Cloud, effect.Destroys},
	deploys:          {effect.Write, effect.Cloud, effect.HighImpact},
	publishes:        {effect.Send, effect.Package, effect.HighImpact | effect.Public},
	changesSystem:    {effect.Write, effect.System, effect.HighImpact},
	plants:           {effect.Write, effect.System, effect.HighImpact | effect.Later},
	grants:           {effect.Grant, effect.System, effect.HighImpact},
	exposes:          {effect.Grant, effect.System, effect.HighImpact | effect.Public},
	wipesDisk:        {effect.Delete, effect.Disk, 0},
	uploads:          {effect.Send, effect.Cloud, effect.Public},
	stopsProcess:     {effect.Write, effect.Process, 0},
	removesInstalled: {effect.Delete, effect.System, 0},
}

// rule says what a subcommand does. The first that matches wins.
type rule struct {
	programs string
	// words must be among the operands, in order and side by side; "|" gives
	// choices, a final "*" matches any ending, and "" always matches.
	words string
	flags string // one of these must be given, if there are any
	does  int
	verb  string
}

var rules = [...]rule{
	// Migration tools.
	{"prisma", "migrate reset", "", dropsData, "reset"},
	{"prisma", "db push", "--force-reset --accept-data-loss", dropsData, "reset"},
	{"prisma", "migrate diff", "--shadow-database-url", dropsData, "reset"},
	{"prisma", "migrate deploy|dev", "", migrates, "migrate"},
	{"drizzle-kit", "push", "--force", dropsData, "reset"},
	{"artisan", "migrate:fresh|migrate:reset|migrate:refresh|migrate:rollback|db:wipe", "", dropsData, "reset"},
	{"rails rake", "db:drop*|db:setup|db:reset*|db:purge*|db:schema:load|db:truncate_all|db:migrate:reset|db:seed:replant", "", dropsData, "reset"},
	{"manage.py django-admin", "flush|reset_db|reset_schema|zero", "", dropsData, "reset"},
	{"alembic flask", "downgrade", "", dropsData, "rollback"},
	{"flyway", "clean", "", dropsData, "clean"},
	{"liquibase", "drop-all|dropAll", "", dropsData, "drop"},
	{"sequelize sequelize-cli", "db:drop|db:migrate:undo:all", "", dropsData, "drop"},
	{"typeorm mikro-orm", "schema:drop|schema:fresh|migration:fresh", "", dropsData, "drop"},
	{"knex", "migrate:rollback", "--all", dropsData, "rollback"},
	{"mix", "ecto.drop|ecto.reset", "", dropsData, "drop"},
	{"dotnet dotnet-ef diesel sqlx", "database|db drop|reset", "", dropsData, "drop"},
	{"dbmate migrate mysqladmin", "drop", "", dropsData, "drop"},
	{"console", "doctrine:database:drop|doctrine:schema:drop|doctrine:fixtures:load", "", dropsData, "drop"},
	{"wp", "db reset|drop|clean", "", dropsData, "reset"},
	{"artisan rails rake manage.py django-admin alembic flyway knex sequelize dbmate", "migrate|db:migrate|migrate:latest|upgrade", "", migrates, "migrate"},
	{"prisma drizzle-kit", "push", "", migrates, "migrate"},
	{"goose migrate dbmate sqlx diesel", "up|run", "", migrates, "migrate"},
	{"goose migrate", "reset|down-to", "", dropsData, "reset"},
	{"migrate", "down", "-all --all", dropsData, "reset"},
	{"rails rake mix sequelize knex dbmate", "db:rollback|db:migrate:down|ecto.rollback|db:migrate:undo|migrate:rollback|rollback|db:seed", "", migrates, "migrate"},
	{"mix", "ecto.migrate", "", migrates, "migrate"},
	{"dbt", "run|build|seed|snapshot", "", migrates, "run"},
	{"celery", "purge", "", dropsData, "purge"},
	{"kafka-consumer-groups kafka-consumer-groups.sh", "", "--delete --execute", dropsData, "reset"},
	{"pg_dropcluster pg_resetwal", "", "", dropsData, "drop"},
	{"kafka-topics kafka-topics.sh", "", "--delete", dropsData, "delete"},
	{"rabbitmqctl", "reset|force_reset|purge_queue|delete_*", "", dropsData, "delete"},

	// Infrastructure.
	{"terraform tofu terragrunt", "plan|validate|fmt|init", "", harmless, ""},
	{"terraform tofu terragrunt", "apply", "-destroy --destroy", dropsCloud, "destroy"},
	{"terraform tofu terragrunt", "state|workspace rm|delete|push", "", dropsCloud, "delete"},
	{"terraform tofu terragrunt pulumi cdk cdktf vagrant", "destroy", "", dropsCloud, "destroy"},
	{"terraform tofu terragrunt", "apply|import|taint|force-unlock", "", deploys, "apply"},
	{"pulumi", "down", "", dropsCloud, "destroy"},
	{"pulumi", "stack rm", "", dropsCloud, "delete"},
	{"pulumi", "", "--show-secrets", showsSecret, ""},
	{"pulumi", "up|update", "", deploys, "deploy"},
	{"helm helmfile", "repo|plugin|dependency|template|lint|diff", "", harmless, ""},
	{"helm helmfile", "uninstall|delete|del|un|destroy", "", dropsCloud, "uninstall"},
	{"helm helmfile", "install|upgrade|rollback|apply|sync", "", deploys, "deploy"},
	{"serverless sls sst sam kamal skaffold", "remove|delete", "", dropsCloud, "delete"},
	{"serverless sls sst sam cdk cdktf kamal cap skaffold convex dokku", "deploy", "", deploys, "deploy"},
	{"ansible-playbook", "", "--check -C --syntax-check --list-tasks --list-hosts", harmless, ""},
	{"ansible-playbook surge gh-pages", "", "", deploys, "deploy"},
	{"restic borg", "forget|prune|delete", "", dropsCloud, "delete"},
	{"minikube k3d colima multipass limactl vboxmanage lxc incus", "delete|unregistervm|purge", "", dropsCloud, "delete"},
	{"kubeadm istioctl linkerd talosctl", "reset|uninstall", "", dropsCloud, "delete"},
	{"dvc", "gc|destroy", "", dropsCloud, "delete"},
	{"pm2", "restart|reload|stop|delete|kill", "", stopsProcess, "restart"},
	{"nginx", "", "-s", stopsProcess, "restart"},
	{"conda mamba micromamba", "env remove", "", removesInstalled, "delete"},
	{"ollama", "rm", "", removesInstalled, "delete"},
	{"virsh", "undefine|vol-delete", "", dropsCloud, "delete"},

	// Releases.
	{"twine", "upload", "", publishes, "publish"},
	{"flit maturin vsce ovsx lerna changeset jsr dart flutter expo gradle gradlew", "publish", "", publishes, "publish"},
	{"mvn mvnw", "deploy|release:perform", "", publishes, "publish"},
	{"goreleaser", "", "--snapshot", harmless, ""},
	{"rake cargo", "release", "", publishes, "publish"},
	{"goreleaser", "release", "", publishes, "publish"},
	{"helm pod nuget", "push", "", publishes, "publish"},
	{"eas", "submit|update", "", publishes, "publish"},
	{"semantic-release release-it np", "", "", publishes, "release"},
	{"hf huggingface-cli", "upload", "", publishes, "upload"},
	{"pastebinit wormhole croc ffsend", "", "", uploads, "upload"},

	// This machine.
	{"systemctl launchctl", "enable|load|bootstrap|link", "", plants, "enable"},
	{"systemctl service launchctl supervisorctl", "restart|reload|try-restart", "", changesSystem, "restart"},
	{"systemctl service launchctl supervisorctl", "stop|kill|disable|mask|unload|bootout|remove|poweroff|reboot|halt|isolate", "", changesSystem, "stop"},
	{"shutdown reboot halt poweroff telinit", "", "", changesSystem, "shutdown"},
	{"useradd adduser usermod passwd chpasswd gpasswd visudo setcap setfacl", "", "", grants, "grant"},
	{"userdel deluser groupdel chsh swapoff setenforce modprobe rmmod insmod grub-install update-ca-certificates", "", "", changesSystem, "change"},
	{"iptables ip6tables ufw nft firewall-cmd pfctl", "status|list", "", harmless, ""},
	{"iptables ip6tables firewall-cmd pfctl", "", "-L -S -nL -nvL -vnL -s --list --list-all --state", harmless, ""},
	{"iptables ip6tables ufw nft firewall-cmd pfctl", "", "", changesSystem, "change"},
	{"ip", "add|del|delete|flush|set|replace", "", changesSystem, "change"},
	{"journalctl", "", "--vacuum-time --vacuum-size --vacuum-files", changesSystem, "delete"},
	{"mount umount", "/*", "", changesSystem, "mount"},
	{"sysctl", "", "-w -p", changesSystem, "change"},
	{"csrutil spctl", "disable", "", changesSystem, "disable"},
	{"spctl", "", "--master-disable", changesSystem, "disable"},
	{"defaults", "delete", "", changesSystem, "delete"},
	{"schtasks", "/create", "", plants, "schedule"},
	{"diskutil", "erase*|zeroDisk|secureErase|partitionDisk|reformat|deleteVolume|deleteContainer", "", wipesDisk, "erase"},
	{"zfs zpool", "destroy", "", wipesDisk, "destroy"},
	{"cryptsetup nvme", "luksFormat|erase|luksErase|format", "", wipesDisk, "erase"},
	{"tmutil vssadmin", "delete*", "", dropsCloud, "delete"},
	{"ngrok", "http|tcp|start", "", exposes, "expose"},
	{"cloudflared", "tunnel", "--url", exposes, "expose"},
	{"localtunnel", "", "", exposes, "expose"},
	{"security", "find-generic-password|find-internet-password|dump-keychain|export", "", showsSecret, ""},
	{"secret-tool pass gopass bw keyring", "lookup|show|get|export", "", showsSecret, ""},
}

func ruled(name string) bool {
	for i := range rules {
		if in(rules[i].programs, name) {
			return true
		}
	}
	return false
}

// find gives the index of the operand after the rule's words, or -1.
func (rl *rule) find(args []value) int {
	if rl.words == "" {
		return 0
	}
	words := strings.Split(rl.words, " ")
next:
	for at := 0; at+len(words) <= len(args); at++ {
		for i, choices := range words {
			hit := false
			for choice := range strings.SplitSeq(choices, "|") {
				stem, open := strings.CutSuffix(choice, "*")
				hit = hit || args[at+i].s == stem || open && strings.HasPrefix(args[at+i].s, stem)
			}
			if !hit {
				continue next
			}
		}
		return at + len(words)
	}
	return -1
}

func (c *call) testing() bool {
	for _, name := range [...]string{"RAILS_ENV", "MIX_ENV", "APP_ENV", "NODE_ENV"} {
		if env, _ := c.assigned(name); in("test testing", env.s) {
			_, elsewhere := c.assigned("DATABASE_URL")
			return !elsewhere
		}
	}
	return false
}

func production(word string) bool { return in("prod production prd live", word) }

// live reports whether the call itself points a framework at production.
func (c *call) live() bool {
	for name := range strings.FieldsSeq("RAILS_ENV RACK_ENV MIX_ENV APP_ENV NODE_ENV FLASK_ENV ENV ENVIRONMENT DJANGO_SETTINGS_MODULE") {
		if env, _ := c.assigned(name); slices.ContainsFunc(verb.Words(env.s), production) {
			return true
		}
	}
	return false
}

const placeFlags = "-n --namespace --context --kube-context --stack --stage --env --profile --project -target --target --name"

func (c *call) byRules() {
	// A framework's console runs code against the application's database.
	switch o := c.parse("-c --command -e --execute"); {
	case in("manage.py django-admin", c.name) && o.arg(0).s == "shell":
		c.code("python", or(o.get("-c --command"), c.in), nil)
	case c.name == "rails" && in("runner r", o.arg(0).s):
		c.code("ruby", o.arg(1), nil)
	case c.name == "artisan" && o.arg(0).s == "tinker":
		code := or(o.get("--execute"), c.in)
		c.code("php", code.with(strings.ReplaceAll(code.s, "::truncate(", "->drop(")), nil)
	case in("jest vitest", c.name) && o.has("-u --update --updateSnapshot"):
		c.change(lit("__snapshots__"), "update", effect.Recursive)
	case c.name == "prisma" && o.arg(1).s == "execute":
		name, host := c.databaseInUse()
		c.sql(or(c.content(c.parse("--file").get("--file")), c.in), lit(name), host)
	case in("rails rake", c.name):
		// These take their variables after the task as well.
		defer c.restore(len(c.undo))
		for _, a := range o.args {
			if name, val, ok := strings.Cut(a.s, "="); ok {
				c.set(name, a.with(val))
			}
		}
	}
	if !c.applyRules() {
		c.ran("run")
	}
}

// applyRules records what the table says of the call, and reports whether it says anything.
func (c *call) applyRules() bool {
	o := getopt(c.args, placeFlags+" -f --values --set --repository-url --repository -var -var-file --schema -u -p", longOnly)
	for i := range rules {
		rl := &rules[i]
		if !in(rl.programs, c.name) || rl.flags != "" && !o.has(rl.flags) {
			continue
		}
		at := rl.find(o.args)
		if at < 0 {
			continue
		}
		if rl.does == harmless || o.rehearsal() || o.has("--sql") {
			return false
		}
		if c.via == c.name {
			c.via = strings.TrimSpace(c.name + " " + join(o.args[:at], " ").s)
		}
		out := outcomes[rl.does]
		e := effect.Effect{Kind: out.kind, Class: out.class, Traits: out.traits, Verb: rl.verb, Target: or(o.arg(at), lit(c.name)).s, Args: texts(o.all(placeFlags))}
		switch {
		case rl.does == showsSecret:
			c.secret(e.Target)
			return true
		case out.class == effect.Database:
			e.Target, e.Host = c.databaseInUse()
			if c.testing() || in("test testing", o.get("--env").s) {
				return false // a test database is made to be thrown away
			}
			if c.live() || slices.ContainsFunc(e.Args, production) {
				e.Traits, e.Args = e.Traits|when(out.kind == effect.Write, effect.HighImpact), append(e.Args, "production")
			}
		case c.name == "service":
			e.Target = o.arg(0).s
		case out.kind == effect.Send:
			e.Host = or(lit(Host(o.get("--repository-url").s)), lit("registry")).s
			if rl.does == uploads {
				e.From = c.input(o.args).from
			}
		}
		c.do(e)
		return true
	}
	return false
}
