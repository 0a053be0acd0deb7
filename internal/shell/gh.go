package shell

import (
	"strings"

	"remit/internal/effect"
)

// gh reads the command lines of GitHub and GitLab.
func (c *call) gh() {
	valued := "-R --repo -t --title -b --body -F --body-file --notes --notes-file --description -m --message --json -q --jq --template -l --label -B --base -H --head " +
		"--state -L --limit --search --assignee --reviewer --hostname --visibility --comment --source --branch --ref --desc --filename"
	if len(c.args) > 0 && c.args[0].s == "api" {
		c.ghAPI()
		return
	}
	o := c.parse(valued)
	if len(c.args) > 1 && c.args[1].s == "merge" {
		o = c.parse("-R --repo -t --subject -b --body")
	}
	noun, action := o.arg(0).s, o.arg(1).s
	c.via += " " + noun + " " + action
	if o.rehearsal() || noun == "" {
		return
	}
	e := effect.Effect{Kind: effect.Write, Class: effect.Account, Target: strings.TrimSpace(noun + " " + o.arg(2).s), Host: c.forge(o), Verb: action, Args: texts(o.all("-R --repo"))}
	if isURL(o.arg(2).s) {
		e.Host = Host(o.arg(2).s)
	}
	data := join(o.all("-t --title -b --body --notes --description -m --message --comment --desc"), "\n")
	if files := o.all("-F --body-file --notes-file"); files != nil {
		data = concat(data, c.readAll(files, 0))
	}
	switch pair := noun + "." + action; {
	case pair == "auth.token" || pair == "auth.status" && (o.has("--show-token -t")):
		c.secret("token")
		return
	case pair == "auth.login":
		c.soften(c.fed, effect.Presents)
		return
	case pair == "pr.checkout" && o.has("-f --force"):
		c.discard("checkout", effect.Tracked, nil)
		return
	case in("list ls view status diff checks watch download checkout clone get", action) || in("search status browse help version config auth completion alias", noun):
		e.Kind, e.Traits = effect.Read, effect.Routine
		c.out = lit(computed)
	case pair == "repo.delete":
		e.Kind, e.Class, e.Traits, e.Target = effect.Delete, effect.Cloud, effect.Destroys, or(o.arg(2), lit("repository")).s
	case pair == "repo.sync" && o.has("--force"):
		e.Kind, e.Class, e.Traits, e.Verb = effect.Delete, effect.History, effect.Destroys, "force-push"
	case action == "merge":
		if e.Traits = effect.HighImpact; o.has("--admin") {
			c.do(effect.Effect{Kind: effect.Grant, Class: effect.Account, Traits: effect.HighImpact, Target: "branch protection", Host: e.Host, Verb: "bypass"})
		}
	case pair == "repo.edit" && o.has("--visibility"), in("ssh-key gpg-key", noun), pair == "repo.deploy-key" && o.arg(2).s != "list":
		e.Kind, e.Traits, e.Verb = effect.Grant, effect.HighImpact|when(o.get("--visibility").s == "public", effect.Public), "share"
		e.Args = append(e.Args, texts(o.all("--visibility"))...)
	case in("delete delete-asset remove", action):
		e.Kind, e.Traits = effect.Delete, when(!in("cache label run", noun), effect.HighImpact)
	case in("gist snippet", noun):
		e.Kind, e.Target, e.Verb = effect.Send, noun, "share"
		e.Traits = when(o.has("-p --public"), effect.Public|effect.HighImpact)
		data = concat(data, c.input(o.rest(2)))
	case noun == "release":
		e.Kind, e.Traits, e.Verb = effect.Send, when(!o.has("-d --draft"), effect.HighImpact|effect.Public), "publish"
		data.taint(c.readAll(o.rest(3), 0))
	case in("secret variable", noun):
		e.Traits = effect.HighImpact
		data.taint(c.in)
	case pair == "repo.create":
		e.Traits = when(o.has("--public"), effect.Public|effect.HighImpact)
	case in("workflow.run workflow.disable repo.archive repo.rename repo.transfer", pair) || o.has("--approve") || action == "approve":
		e.Traits = effect.HighImpact
		if o.has("--approve") {
			e.Verb = "approve"
		}
	case pair == "extension.install":
		c.runFetched(o.arg(2).s)
	default:
		if e.Traits = when(!o.has("-R --repo"), effect.Routine); data.s != "" {
			e.Kind = effect.Send
		}
	}
	if e.From = data.from; !data.blank() {
		e.Text = data.s
	}
	c.do(e)
}

func (c *call) forge(o options) string {
	if host := o.get("--hostname").s; host != "" {
		return host
	}
	if repo := o.get("-R --repo").s; strings.Count(repo, "/") > 1 {
		return Host(repo)
	}
	if c.name == "glab" {
		return "gitlab.com"
	}
	return "github.com"
}

func (c *call) ghAPI() {
	o := c.parse("-X --method -f --raw-field -F --field --input -H --header -q --jq -t --template --hostname --cache")
	c.via += " api"
	fields := o.all("-f --raw-field")
	for _, f := range o.all("-F --field") {
		fields = append(fields, c.attach(f, "@<"))
	}
	if o.has("--input") {
		fields = append(fields, or(c.read(o.get("--input"), 0), lit(computed)))
	}
	url, method, body := o.arg(1), o.get("-X --method").s, join(fields, "\n")
	if method == "" && body.s == "" || strings.EqualFold(method, "GET") || url.s == "graphql" && !strings.Contains(body.s, "mutation") {
		c.do(effect.Effect{Kind: effect.Read, Class: effect.Account, Traits: effect.Routine, Target: url.s, Host: c.forge(o)})
		c.out = value{s: computed, source: c.forge(o) + "/" + url.s}
		return
	}
	if !isURL(url.s) {
		url.s = "https://" + c.forge(o) + "/" + strings.TrimPrefix(url.s, "/")
	}
	c.out = c.request(method, url, value{}, body)
}
