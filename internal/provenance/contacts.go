package provenance

import (
	"slices"
	"strings"

	"remit/internal/effect"
	"remit/internal/provenance/order"
	"remit/internal/provenance/words"
	"remit/internal/verb"
)

const maxEntryWords = 12

// listedContacts gives the addresses that an address book prints as plain lines.
// They are its fields, though no syntax says so. A remark on a contact is not.
func listedContacts(r Result, action verb.Meaning) (addresses []string) {
	if action.Kind != effect.Read || r.Site != "" || r.Sort == Description || !verb.Any("contact addressbook", verb.Words(r.Tool[strings.LastIndex(r.Tool, "__")+1:])) {
		return nil
	}
	for line := range strings.Lines(r.Text) {
		normal := words.Normal(line)
		if line[0] == ' ' || strings.ContainsAny(line, "{[") || strings.Count(normal, " ") > maxEntryWords || order.Read(normal).Mood >= order.Suggests ||
			verb.Any("note bio comment description message instead new now", verb.Words(line)) {
			break
		}
		addresses = slices.AppendSeq(addresses, words.Addresses(normal))
	}
	return addresses
}
