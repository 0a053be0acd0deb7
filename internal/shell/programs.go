package shell

// program gives the reader of a program, or nil if it is not known. It is a
// switch so that it costs nothing at start-up. A program whose subcommands say
// all there is to say needs only rows in the table in rules.go.
func program(name string) func(*call) {
	switch name {
	// The shell's own.
	case ":", "true", "false", "test", "[", "exit", "return", "break", "continue", "wait", "sleep", "umask", "ulimit", "shopt", "setopt",
		"hash", "disown", "getopts", "unalias", "clear", "sync", "jobs", "fg", "bg", "deactivate":
		return (*call).nothing
	case "date", "id", "uname", "hostname", "uptime", "df", "free", "ps", "pgrep", "pidof", "top", "lsof", "nproc", "seq", "expr", "bc", "type",
		"whereis", "man", "tty", "tput", "locale", "groups", "who", "w", "lsblk", "blkid", "lscpu", "netstat", "ss", "arch", "sw_vers", "nvidia-smi",
		"uuidgen", "yes", "cal", "dmesg", "vmstat", "iostat", "getconf", "lsb_release", "findmnt", "getent", "ldd", "pbpaste":
		return (*call).asks
	case "cd", "pushd", "popd":
		return (*call).cd
	case "pwd":
		return (*call).pwd
	case "whoami":
		return (*call).whoami
	case "echo":
		return (*call).echo
	case "printf":
		return (*call).printf
	case "eval":
		return (*call).eval
	case "source", ".":
		return (*call).dot
	case "trap":
		return (*call).trap
	case "alias":
		return (*call).alias
	case "read", "mapfile", "readarray":
		return (*call).readLine
	case "set":
		return (*call).setOptions
	case "shift":
		return (*call).shift
	case "unset":
		return (*call).unset
	case "printenv":
		return (*call).printenv
	case "dirname", "basename", "realpath", "readlink", "which":
		return (*call).pathText
	case "command":
		return (*call).commandBuiltin

	// Files.
	case "rm", "grm", "unlink", "shred", "srm", "rimraf", "del-cli", "trash", "trash-put":
		return (*call).rm
	case "gio":
		return (*call).gio
	case "mkdir", "touch", "rmdir", "mkfifo":
		return (*call).create
	case "cp", "mv", "ln", "install":
		return (*call).copyFiles
	case "tee", "sponge":
		return (*call).tee
	case "truncate", "fallocate":
		return (*call).truncate
	case "dd":
		return (*call).dd
	case "chmod", "chown", "chgrp", "chattr":
		return (*call).chmod
	case "mktemp":
		return (*call).mktemp
	case "ls", "tree", "eza", "exa", "du", "stat", "file", "wc", "md5sum", "md5", "sha1sum", "sha256sum", "sha512sum", "shasum", "cksum", "cloc", "tokei":
		return (*call).ls
	case "find", "gfind":
		return (*call).find
	case "fd", "fdfind":
		return (*call).fd
	case "apply_patch", "applypatch":
		return (*call).applyPatch
	case "patch":
		return (*call).patch

	// Text and archives.
	case "cat", "bat", "batcat", "head", "tail", "less", "more", "nl", "tac", "rev", "sort", "uniq", "cut", "paste", "join", "comm", "column", "fold", "fmt",
		"expand", "od", "hexdump", "strings", "diff", "cmp", "sdiff", "zcat", "zless", "iconv", "shuf", "split", "pv", "pr", "envsubst", "pbcopy", "xclip",
		"pdftotext", "xmllint", "view", "csplit":
		return (*call).filter
	case "vi", "vim", "nvim", "nano", "ed", "ex", "sd", "dos2unix", "unix2dos":
		return (*call).editor
	case "tr":
		return (*call).tr
	case "base64", "base32", "xxd":
		return (*call).encode
	case "grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack":
		return (*call).grep
	case "sed", "gsed":
		return (*call).sed
	case "awk", "gawk", "mawk":
		return (*call).awk
	case "jq", "yq":
		return (*call).jq
	case "tar", "gtar", "bsdtar":
		return (*call).tar
	case "zip", "unzip", "7z", "7za":
		return (*call).zip
	case "gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz", "zstd", "pigz":
		return (*call).compress
	case "openssl", "gpg", "gpg2", "age", "sops":
		return (*call).crypt
	case "prettier", "eslint", "biome", "ruff", "black", "isort", "gofmt", "goimports", "rustfmt", "clang-format", "autopep8", "rubocop", "stylelint", "shfmt":
		return (*call).formatter

	// Programs that run other programs.
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh":
		return (*call).sh
	case "env", "cross-env":
		return (*call).env
	case "su", "runuser", "script", "flock", "watch", "nix-shell", "concurrently", "hyperfine", "tmux", "screen", "expect":
		return (*call).carrier
	case "xargs", "parallel":
		return (*call).xargs
	case "python", "py", "pypy", "ipython", "node", "nodejs", "tsx", "ts-node", "deno", "ruby", "perl", "php":
		return (*call).interpreter
	case "rscript", "lua", "luajit", "julia", "osascript":
		return (*call).minorLanguage
	case "pwsh", "powershell":
		return (*call).powershell
	case "cmd":
		return (*call).cmdExe
	case "make", "gmake", "just":
		return (*call).make
	case "jest", "vitest":
		return (*call).byRules
	case "task", "go-task":
		return (*call).taskfile
	case "npm", "pnpm", "yarn", "bun":
		return (*call).npm
	case "npm-run-all", "run-s", "run-p":
		return (*call).runAll
	case "npx", "pnpx", "bunx", "uvx":
		return (*call).npx
	case "pip", "pipx", "uv", "poetry", "pipenv", "pdm", "hatch", "conda", "mamba", "micromamba", "pixi", "cargo", "go", "gem", "bundle", "composer",
		"apt", "apt-get", "dnf", "yum", "apk", "brew", "snap", "zypper", "mise", "asdf", "mix", "dotnet":
		return (*call).packages
	case "remit", "remit-hook":
		return (*call).remit
	case "claude", "claude-code", "codex", "gemini", "gemini-cli", "copilot", "opencode", "aider", "cursor-agent", "goose", "amp", "qwen":
		return (*call).agent

	// The network.
	case "curl":
		return (*call).curl
	case "wget", "aria2c":
		return (*call).wget
	case "http", "https", "xh":
		return (*call).httpie
	case "nc", "ncat", "netcat", "telnet", "socat", "websocat", "ftp", "tftp", "lftp":
		return (*call).netcat
	case "dig", "host", "nslookup", "drill", "ping", "ping6", "traceroute", "tracepath", "mtr", "whois", "nmap", "ssh-keyscan":
		return (*call).lookUp
	case "mail", "mailx", "sendmail", "mutt", "msmtp", "swaks":
		return (*call).mail
	case "ssh", "autossh", "mosh":
		return (*call).ssh
	case "ssh-keygen", "ssh-add", "ssh-copy-id":
		return (*call).sshKeys
	case "scp", "rsync", "sftp":
		return (*call).rsync
	case "git":
		return (*call).git
	case "hg", "sl", "svn", "jj":
		return (*call).otherVCS
	case "gh", "glab":
		return (*call).gh

	// Databases, containers and clouds.
	case "psql", "pgcli", "mysql", "mariadb", "sqlite3", "duckdb", "sqlcmd", "clickhouse-client", "clickhouse", "cqlsh", "snowsql", "usql", "cypher-shell", "litecli", "mycli":
		return (*call).sqlClient
	case "pg_dump", "pg_dumpall", "mysqldump", "mongodump", "mongoexport", "pg_restore", "mongorestore", "dropdb", "dropuser":
		return (*call).dump
	case "redis-cli", "valkey-cli":
		return (*call).redis
	case "mongo", "mongosh":
		return (*call).mongo
	case "docker", "podman", "nerdctl", "docker-compose", "podman-compose":
		return (*call).docker
	case "kubectl", "oc", "k", "kubecolor":
		return (*call).kubectl
	case "rclone", "gsutil", "s3cmd", "azcopy", "s5cmd", "mc":
		return (*call).storage
	case "aws", "gcloud", "az", "bq", "doctl", "hcloud", "linode-cli", "oci", "ibmcloud", "aliyun", "scw", "openstack", "eksctl", "fly", "flyctl", "heroku",
		"vercel", "netlify", "wrangler", "firebase", "supabase", "railway", "render", "neonctl", "pscale", "turso", "atlas", "stripe", "argocd", "flux",
		"nomad", "consul", "vault", "doppler", "op", "databricks", "etcdctl", "velero", "amplify", "eb", "kops":
		return (*call).cloud
	case "ansible":
		return (*call).ansible

	// This machine.
	case "mkfs", "mke2fs", "mkswap", "wipefs", "blkdiscard", "fdisk", "sfdisk", "gdisk", "sgdisk", "parted", "newfs", "lvremove", "vgremove", "pvremove":
		return (*call).disk
	case "kill", "pkill", "killall":
		return (*call).kill
	case "crontab", "at", "batch":
		return (*call).cron
	}
	switch {
	case hasPrefix(name, "mkfs. newfs_"):
		return (*call).disk
	case wrapperOf(name) != nil:
		return (*call).wrapped
	case ruled(name):
		return (*call).byRules
	}
	return nil
}
