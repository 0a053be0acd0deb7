// Package progress draws a bar for long work. It stands apart from term so that
// the hook does not link it.
package progress

import (
	"io"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"remit/internal/term"
)

// Start shows a bar on w, if w is a terminal. Step is safe for concurrent use;
// done removes the bar.
func Start(w io.Writer, label string, total int) (step, done func()) {
	if !term.Is(w) {
		return func() {}, func() {}
	}
	p := mpb.New(mpb.WithOutput(w), mpb.WithWidth(40))
	bar := p.AddBar(int64(total), mpb.BarRemoveOnComplete(),
		mpb.PrependDecorators(decor.Name(label+" ")), mpb.AppendDecorators(decor.CountersNoUnit("%d/%d")))
	return bar.Increment, func() { bar.Abort(true); p.Wait() }
}
