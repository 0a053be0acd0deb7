package remit

import (
	"fmt"

	"remit/internal/check"
	"remit/internal/journal"
	"remit/internal/leak"
	"remit/internal/repo"
	"remit/internal/ticket"
)

// The store's document that holds the leak check's key and the minted tokens.
const vaultKind, vaultKey = "leak", "vault"

type leakState struct{ leakSession *leak.Session }

func (e *event) leaks() *leak.Session {
	if e.leakSession == nil || e.leakSession.Memory != e.session {
		e.leakSession = &leak.Session{
			Memory: e.session, Places: e.places, World: e.world(), Vault: e.vault, Origin: e.origin,
			Goal:    func() check.Goal { return e.goal() },
			Allowed: func(to string) bool { return ticket.Allowed(e.cfg, to) },
			Ignored: func(file string) bool { return (&repo.Disk{Root: e.disk, Places: e.places}).Ignored(file) },
		}
	}
	return e.leakSession
}

func (e *event) vault(create bool) leak.Vault {
	v, err := changeVault(e.Store, create, nil)
	if err != nil {
		// The event fails closed, and meanwhile still needs some key.
		e.fail(err)
		return leak.NewVault()
	}
	return v
}

// changeVault reads the vault, after making it if asked to, and stores what
// change makes of it. A nil change only reads.
func changeVault(store journal.Store, create bool, change func(leak.Vault) (leak.Vault, error)) (v leak.Vault, err error) {
	err = journal.Update(store, vaultKind, vaultKey, func(old []byte) (_ []byte, err error) {
		if v = old; old == nil && !create {
			return nil, nil
		} else if old == nil {
			v = leak.NewVault()
		}
		if err = v.Check(); err != nil {
			return nil, fmt.Errorf("%s/%s in Remit's home: %w", vaultKind, vaultKey, err)
		}
		if change != nil {
			v, err = change(v)
		}
		return v, err
	})
	return v, err
}

// Token is a credential that was minted for an agent, with the only hosts that
// it may go to.
type Token = leak.Token

// RegisterToken makes every session of the store deny sending a token to any
// but its hosts, in whatever spelling. Only keyed hashes of it are kept.
func (g *Guard) RegisterToken(t Token) error {
	return g.changeTokens(func(v leak.Vault) (leak.Vault, error) { return v.With(t, g.opts.Now()) })
}

// ForgetToken undoes RegisterToken, once the token has been revoked.
func (g *Guard) ForgetToken(value string) error {
	return g.changeTokens(func(v leak.Vault) (leak.Vault, error) { return v.Without(value, g.opts.Now()), nil })
}

func (g *Guard) changeTokens(change func(leak.Vault) (leak.Vault, error)) error {
	if g.err != nil {
		return g.err
	}
	_, err := changeVault(g.opts.Store, true, change)
	return err
}

func (e *event) leakStep() leak.Call {
	command, shell := e.call.Args["command"].(string)
	if !shell {
		command = e.record.Summary
	}
	return leak.Call{Text: command, Shell: shell, Effects: e.effects}
}

func (e *event) leakCall() {
	c := e.leakStep()
	e.leaks().Follow(c)
	e.find(e.leaks().Judge(c)...)
}

func (e *event) leakDecided() {
	if e.out.Verdict != Deny {
		e.leaks().Sent()
	}
}

func (e *event) leakResult(r Result) {
	e.leaks().Result(e.leakStep(), r.Text, r.Failed)
}

func (e *event) leakPrompt(p Prompt) { e.leaks().Prompt(p.Text) }

// redact hides the secrets in text, also those that only this session knows.
func (e *event) redact(text string) string { return e.leaks().Redact(text) }

// tainted reports whether the session has seen or staged a secret.
func (e *event) tainted() bool { return e.leaks().Tainted() }
