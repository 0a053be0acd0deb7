package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"remit/internal/llm/endpoint"
	"remit/internal/term"
	"remit/internal/trust"
)

// trustKeys offers the provider keys of the nearest .env. It shows and keeps only
// their names. To decline is no failure: most such keys are the project's own business.
func (t *truster) trustKeys(b *boundary, w io.Writer) error {
	store := trust.Store(filepath.FromSlash(b.Home))
	file, _ := endpoint.NearestKeyFile("", filepath.FromSlash(b.Dir)) // a judge that needs the file says what is wrong with it
	if file == nil || store.Has(file.Path, file.Content()) {
		return nil
	}
	keys := strings.Join(file.Names(), ", ") + " from " + file.Path
	if !t.given("Let a model judge use " + keys + "? The key's owner may see what is judged.") {
		fmt.Fprintf(w, "Not trusted: %s.\n", term.Safe(keys))
		return nil
	}
	fmt.Fprintf(w, "A model judge may use %s.\n", term.Safe(keys))
	return store.Accept(file.Path, file.Content(), []byte(keys))
}
