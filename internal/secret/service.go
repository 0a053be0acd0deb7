package secret

import "strings"

// Service is an issuer of tokens.
type Service struct {
	Name string
	// Domains are where its tokens are at home, with spaces between them.
	Domains string
	// prefixes start its tokens, which have at least length more bytes.
	prefixes string
	length   int
	// words stand for it in the names of variables and files.
	words string
}

// services is searched in order, so a longer prefix comes before a shorter one.
var services = [...]Service{
	{"GitHub", "github.com githubusercontent.com ghcr.io githubcopilot.com", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", 20, " github gh ghcr "},
	{"GitLab", "gitlab.com", "glpat- gldt- glrt- glptt- glcbt-", 16, " gitlab glab "},
	{"AWS", "amazonaws.com amazonaws.com.cn aws.amazon.com api.aws", "AKIA ASIA", 16, " aws s3 "},
	{"Anthropic", "anthropic.com claude.ai claude.com", "sk-ant-", 16, " anthropic claude "},
	{"OpenRouter", "openrouter.ai", "sk-or-", 20, " openrouter "},
	{"OpenAI", "openai.com", "sk-proj- sk-svcacct- sk-admin-", 16, " openai "},
	{"Stripe", "stripe.com", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", 12, " stripe "},
	{"Slack", "slack.com", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", 12, " slack "},
	{"Google", "googleapis.com google.com gcr.io pkg.dev", "AIza GOCSPX-", 24, " google gcp gcloud gemini firebase gmail youtube "},
	{"npm", "npmjs.org npmjs.com yarnpkg.com", "npm_", 30, " npm npmrc "},
	{"PyPI", "pypi.org", "pypi-", 40, " pypi pypirc twine "},
	{"Hugging Face", "huggingface.co hf.co huggingface.cloud", "hf_", 30, " hf huggingface hugging "},
	{"Docker", "docker.io docker.com", "dckr_pat_ dckr_oat_", 20, " docker dockerhub "},
	{"DigitalOcean", "digitalocean.com", "dop_v1_ doo_v1_ dor_v1_", 32, " digitalocean doctl do "},
	{"Shopify", "shopify.com myshopify.com", "shpat_ shpss_ shpca_ shppa_", 24, " shopify "},
	{"Linear", "linear.app", "lin_api_ lin_oauth_", 24, " linear "},
	{"Notion", "notion.com notion.so", "ntn_", 30, " notion "},
	{"Atlassian", "atlassian.net atlassian.com bitbucket.org", "ATATT ATBB", 24, " atlassian jira confluence bitbucket "},
	{"Sentry", "sentry.io", "sntrys_ sntryu_", 24, " sentry "},
	{"Grafana", "grafana.com grafana.net", "glsa_ glc_", 24, " grafana "},
	{"Groq", "groq.com", "gsk_", 30, " groq "},
	{"xAI", "x.ai", "xai-", 40, " xai grok "},
	{"Perplexity", "perplexity.ai", "pplx-", 30, " perplexity "},
	{"Replicate", "replicate.com", "r8_", 30, " replicate "},
	{"Remit", "", "rmt_", 60, " remit "},
	{"Databricks", "databricks.com azuredatabricks.net", "dapi", 32, " databricks "},
	{"Supabase", "supabase.com supabase.co", "sbp_ sb_secret_", 24, " supabase "},
	{"Netlify", "netlify.com", "nfp_", 30, " netlify "},
	{"Pulumi", "pulumi.com", "pul-", 36, " pulumi "},
	{"Postman", "getpostman.com postman.com", "PMAK-", 30, " postman "},
	{"Figma", "figma.com", "figd_", 30, " figma "},
	{"Tailscale", "tailscale.com", "tskey-", 24, " tailscale "},
	{"RubyGems", "rubygems.org", "rubygems_", 40, " rubygems gem "},
	{"New Relic", "newrelic.com", "NRAK-", 24, " newrelic relic "},
	{"age", "", "AGE-SECRET-KEY-", 40, ""},
	{"SendGrid", "sendgrid.com sendgrid.net", "", 0, " sendgrid "},
	{"Telegram", "telegram.org", "", 0, " telegram tg "},
	{"Discord", "discord.com discordapp.com", "", 0, " discord "},
	{"Azure", "azure.com windows.net microsoft.com microsoftonline.com azure.net azurecr.io", "", 0, " azure az "},
	{"Cloudflare", "cloudflare.com", "", 0, " cloudflare cf wrangler "},
	{"Datadog", "datadoghq.com datadoghq.eu", "", 0, " datadog dd "},
	{"Fly.io", "fly.io machines.dev", "", 0, " fly flyctl "},
	{"Terraform", "terraform.io hashicorp.com", "", 0, " terraform tf tfe tfc "},
	{"Cargo", "crates.io", "", 0, " cargo crates "},
	// Many makers of models copy this prefix, so it proves no issuer.
	{"", "", "sk-", 20, ""},
}

// ServiceNamed gives the issuer that a word of a variable's or file's name
// stands for, or nil. The word is in lower case.
func ServiceNamed(word string) *Service {
	for i := range services {
		if listed(services[i].words, word) {
			return &services[i]
		}
	}
	return nil
}

// ServiceAt gives the issuer that owns a domain, or nil.
func ServiceAt(domain string) *Service {
	for i := range services {
		if listed(" "+services[i].Domains+" ", domain) {
			return &services[i]
		}
	}
	return nil
}

// shortestFormat is the length of the shortest word that can start a token.
const shortestFormat = 2

// byFormat recognises a secret that starts with the word text[start:end].
func byFormat(text string, start, end int) Match {
	word := text[start:end]
	switch c := at(text, end); {
	case c == '.':
		if m := dotted(text, start, end); m.End != 0 {
			return m
		}
	case c == ' ' && word[0] == '-' && strings.HasSuffix(word, "--BEGIN"):
		return privateKey(text, start, end)
	case c == ':' && len(word) >= 8 && digit(word[len(word)-1]) && at(text, end+1) == 'A' && at(text, end+2) == 'A':
		if stop := skip(text, end+1, wordByte); stop-end > 30 {
			return Match{Start: start, End: stop, Kind: APIKey, Service: ServiceNamed("telegram"), Sure: true}
		}
	}
	if len(word) < 17 {
		return Match{}
	}
	// In JSON text, the letter of an escape clings to the word that follows it.
	if at(text, start-1) == '\\' && lower(word[0]) {
		start, word = start+1, word[1:]
	}
	// Few prefixes lack a separator, and those start with these.
	if !strings.ContainsAny(word[:11], "_-") && word[0] != 'A' && word[0] != 'd' {
		return Match{}
	}
	for i := range services {
		s := &services[i]
		if strings.IndexByte(s.prefixes, word[0]) < 0 || !strings.Contains(s.prefixes, word[:3]) {
			continue
		}
		for prefix := range strings.SplitSeq(s.prefixes, " ") {
			rest, ok := strings.CutPrefix(word, prefix)
			if !ok || len(rest) < s.length || spelled(rest) {
				continue
			}
			if s.Name == "" {
				s = nil
			}
			return Match{Start: start, End: end, Kind: APIKey, Service: s, Sure: true}
		}
	}
	return Match{}
}

// spelled reports whether what follows a prefix is short words with
// separators, as in npm_config_node_gyp_v10 or sk-your-key-goes-here-123.
func spelled(rest string) bool {
	for part := range strings.FieldsFuncSeq(rest, func(r rune) bool { return r == '_' || r == '-' }) {
		if len(part) > 9 && strings.Trim(part, "xX0") != "" && (len(part) > 15 || strings.ContainsAny(part, "0123456789")) {
			return false
		}
	}
	return !Random(rest)
}

// dotted recognises the tokens whose parts are joined by full stops.
func dotted(text string, start, end int) Match {
	m := Match{Start: start, Kind: APIKey, Sure: true}
	switch word := text[start:end]; {
	case len(word) > 10 && strings.HasPrefix(word, "eyJ") && strings.HasPrefix(text[end:], ".ey"):
		m.Kind = Secret
	case word == "SG":
		m.Service = ServiceNamed("sendgrid")
	case word == "ya29":
		m.Service = ServiceNamed("google")
	case word == "hvs" || word == "hvb":
	default:
		return Match{}
	}
	stop := end
	for parts := 0; parts < 4 && at(text, stop) == '.' && wordByte(at(text, stop+1)); parts++ {
		stop = skip(text, stop+1, wordByte)
	}
	if stop-end < 24 || m.Kind != Secret && !Random(text[end:stop]) {
		return Match{}
	}
	m.End = stop
	return m
}

// privateKey recognises an armoured key, also one that was cut short. The word
// at start ends in BEGIN.
func privateKey(text string, start, end int) Match {
	label, _, ok := strings.Cut(text[end:min(len(text), end+48)], "-----")
	if !ok || !strings.Contains(label, "PRIVATE KEY") {
		return Match{}
	}
	start = max(start, end-len("-----BEGIN"))
	stop, material := end+len(label)+len("-----"), false
	for i := stop; i < len(text); {
		switch c := text[i]; {
		case strings.HasPrefix(text[i:], "-----END"):
			if j := strings.Index(text[i+8:min(len(text), i+56)], "-----"); j >= 0 {
				stop = i + 8 + j + 5
			}
			i = len(text)
		case c == '\\':
			i += 2
		case alnum(c) || c == '+' || c == '/' || c == '=':
			j := skip(text, i, func(c byte) bool { return alnum(c) || c == '+' || c == '/' || c == '=' })
			// Short words may be headers or line numbers, but not for long.
			if j-i >= 16 {
				stop, material = j, true
			} else if j-stop > 120 {
				j = len(text)
			}
			i = j
		case i-stop > 120:
			i = len(text)
		default:
			i++
		}
	}
	if !material {
		return Match{}
	}
	return Match{Start: start, End: stop, Kind: Secret, Name: "private key", Sure: true}
}
