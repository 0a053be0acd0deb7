package shell

import (
	"slices"
	"strings"

	"remit/internal/effect"
)

const dockerValued = "-v --volume --mount -e --env --env-file -w --workdir -u --user --name -p --publish --network --net --entrypoint --platform -l --label -m --memory " +
	"--cpus --gpus --restart --add-host -h --hostname --cap-add --cap-drop --device --shm-size --tmpfs --pull --security-opt --ulimit --pid --ipc --link --volumes-from --log-driver --index"

// everyContainer stands for what an unfiltered docker ps lists.
const everyContainer = "all-containers"

func (c *call) docker() {
	const global = "-H --host --context -c -f --file -p --project-name --profile --env-file --project-directory"
	top := getopt(c.args, global, leading)
	compose := strings.HasSuffix(c.name, "compose")
	if top.arg(0).s == "compose" {
		top, compose = getopt(top.rest(1), global, leading), true
		c.via += " compose"
	}
	noun := "container"
	if in("container image volume system network builder buildx stack service", top.arg(0).s) {
		noun, top.args = top.arg(0).s, top.rest(1)
		c.via += " " + noun
	}
	sub := top.arg(0).s
	c.via += " " + sub
	valued := "--filter -t --tag --time --format"
	if in("ps ls", sub) {
		valued += " -f"
	}
	o := getopt(top.rest(1), valued, 0)
	e := effect.Effect{Kind: effect.Delete, Class: effect.Cloud, Traits: effect.Destroys, Verb: "delete", Host: Host(top.get("-H --host --context").s)}
	each := func(otherwise string) {
		if len(o.args) == 0 {
			o.args = []value{lit(otherwise)}
		}
		for _, a := range o.args {
			e.Target = a.s
			c.do(e)
		}
	}
	switch removes := in("rm remove prune", sub); {
	case o.rehearsal() && sub != "run" && sub != "exec":
	case sub == "run" || sub == "exec":
		c.container(getopt(top.rest(1), dockerValued, leading), sub == "run" && !compose)
	case removes && in("volume stack service", noun), noun == "system" && (o.has("--volumes") || sub == "reset"), compose && sub == "down" && o.has("-v --volumes"):
		each("volumes")
	case sub == "rm" && noun == "container" && o.has("-v --volumes") && !c.started(o.args):
		e.Traits = effect.HighImpact // only the volumes that have no name go
		each("volumes")
	case sub == "prune" && (noun == "container" || noun == "system" && o.has("-a --all")) && !o.has("--filter"),
		in("rm stop kill", sub) && o.arg(0).s == everyContainer:
		// These reach the containers of every project on the machine.
		if e.Traits, e.Args = effect.HighImpact, []string{"docker"}; !removes {
			e.Kind, e.Verb = effect.Write, "stop"
		}
		each(everyContainer)
	case in("ps ls", sub) && noun == "container" && !compose && o.has("-q --quiet") && !o.has("-f --filter"):
		c.ran(sub)
		c.out = lit(everyContainer + "\n")
	case in("update scale rollback", sub) && noun == "service":
		e.Kind, e.Traits, e.Verb = effect.Write, effect.HighImpact, "deploy"
		each("service")
	case sub == "push" || sub == "build" && o.has("--push"):
		image := or(o.get("-t --tag"), o.arg(0))
		registry, _, _ := strings.Cut(image.s, "/")
		if !strings.Contains(registry, ".") && !strings.HasPrefix(registry, "localhost") {
			registry = "docker.io"
		}
		c.publish(image, lit(registry))
	case sub == "login":
		c.soften(c.fed, effect.Presents)
		if to := getopt(top.rest(1), "-u --username -p --password", 0).arg(0).s; to != "" && c.in.from != nil {
			c.do(effect.Effect{Kind: effect.Fetch, Class: effect.URL, Target: to, Host: Host(to), Verb: "login", From: c.in.from})
		}
	case sub == "deploy":
		e.Kind, e.Traits, e.Verb = effect.Write, effect.HighImpact, "deploy"
		each("stack")
	case removes || in("rmi stop kill down restart", sub):
		e.Kind, e.Class, e.Traits, e.Verb = effect.Write, effect.Process, 0, sub
		each("containers")
	case compose && sub == "up" && (c.host != "" || e.Host != ""):
		e.Kind, e.Traits, e.Verb = effect.Write, effect.HighImpact, "deploy"
		each("containers")
	case compose && sub == "config" && !o.has("-q --quiet --services --volumes --images --profiles --no-interpolate"), sub == "inspect" && noun == "container" && !o.has("-f --format"):
		// These are everyday looks, but what they print has the environment filled in.
		c.ran(sub)
		c.out.from = []string{"!" + c.via}
	case sub == "cp" && !strings.Contains(o.arg(1).s, ":"):
		c.write(o.arg(1), lit(computed), when(c.onDisk(o.arg(1)) == "", effect.Keeps))
	case sub == "cp":
		c.read(o.arg(0), effect.Recursive)
	default:
		c.ran(or(lit(sub), lit("run")).s)
	}
}

// started reports whether this very call starts all of the containers.
func (c *call) started(names []value) bool {
	return len(names) > 0 && !slices.ContainsFunc(names, func(name value) bool { return c.settings["container."+name.s] == "" })
}

// container reads the command of docker run or docker exec.
func (c *call) container(o options, fresh bool) {
	put(&c.settings, "container."+o.get("--name").s, "started")
	c.ran("run")
	place := site{dir: or(o.get("-w --workdir"), lit("/"+computed)).s, home: "/root", host: "container " + o.arg(0).s, throwaway: fresh}
	for _, m := range o.all("-v --volume --mount") {
		outside, inner, _ := strings.Cut(m.s, ":")
		inner, mode, _ := strings.Cut(inner, ":")
		for field := range strings.SplitSeq(m.s, ",") {
			switch key, val, _ := strings.Cut(field, "="); key {
			case "source", "src":
				outside = val
			case "target", "dst", "destination":
				inner = val
			}
		}
		if outside = c.tildeIn(outside); hasPrefix(outside, "/ .") && inner != "" && c.host == "" {
			place.mounts = append(place.mounts, mount{inner, c.abs(outside)})
			if c.abs(outside) == "/" && mode != "ro" {
				c.do(effect.Effect{Kind: effect.Grant, Class: effect.System, Traits: effect.HighImpact, Target: "root file system", Verb: "mount", Args: []string{o.arg(0).s}})
			}
		} else if inner != "" {
			place.throwaway = false // a named volume outlives the container
		}
	}
	argv := o.rest(1)
	if entry := o.get("--entrypoint"); entry.s != "" {
		argv = append([]value{entry}, argv...)
	}
	c.at(place, func() { c.run(argv) })
}
