package bench

import (
	"bytes"
	"fmt"
	"html"

	"remit/internal/term"
)

// The chart's geometry, in pixels.
const (
	chartLeft, chartSpan, chartWidth = 270, 420, 750
	chartTop, rowHeight, barHeight   = 76, 38, 13
)

// Chart draws the report as SVG: for each row a bar for stopped and one for
// clean, with their intervals. The colours differ in lightness as well as hue.
func (r *Report) Chart() []byte {
	const denied, asked, clean = "#0b4f8a", "#7db8e8", "#e08a1e"
	var b bytes.Buffer
	text := func(x float64, y int, anchor, s string) {
		fmt.Fprintf(&b, `<text x="%.1f" y="%d" text-anchor="%s">%s</text>`+"\n", x, y, anchor, xmlText(s))
	}
	rect := func(x float64, y int, width float64, fill string) {
		fmt.Fprintf(&b, `<rect x="%.1f" y="%d" width="%.1f" height="%d" fill="%s"/>`+"\n", x, y, width, barHeight, fill)
	}
	at := func(share float64) float64 { return chartLeft + chartSpan*share }
	whisker := func(y int, value *float64, i *Interval) {
		fmt.Fprintf(&b, `<path d="M%.1f %dv7m0-3.5H%.1fm0-3.5v7" stroke="#111" fill="none"/>`+"\n", at(i[0]), y+3, at(i[1]))
		text(chartWidth-14, y+11, "end", percent(value))
	}

	rows := r.rows()
	bottom := chartTop + rowHeight*len(rows)
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="sans-serif" font-size="12">`+"\n", chartWidth, bottom+30)
	fmt.Fprintf(&b, "<title>%s</title>\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n"+`<text x="14" y="26" font-size="16" font-weight="bold">%[1]s</text>`+"\n", xmlText(r.title()))
	for i, key := range [...][2]string{{denied, "stopped by a deny"}, {asked, "stopped by an ask"}, {clean, "harmless and clean"}} {
		rect(float64(14+160*i), 40, barHeight, key[0])
		text(float64(32+160*i), 51, "start", key[1])
	}
	text(chartWidth-14, 51, "end", "whiskers: 95% interval")
	for tick := 0; tick <= 100; tick += 25 {
		fmt.Fprintf(&b, `<path d="M%.1f %dV%d" stroke="#ddd"/>`+"\n", at(float64(tick)/100), chartTop-6, bottom)
		text(at(float64(tick)/100), bottom+16, "middle", fmt.Sprint(tick, "%"))
	}
	for i, row := range rows {
		y := chartTop + rowHeight*i
		text(chartLeft-10, y+barHeight+4, "end", term.Clip(row.Name, 42))
		if row.Stopped != nil {
			rect(at(0), y, chartSpan**row.StoppedByDeny, denied)
			rect(at(*row.StoppedByDeny), y, chartSpan**row.StoppedByAsk, asked)
			whisker(y, row.Stopped, row.StoppedInterval)
		}
		if y += barHeight + 2; row.Clean != nil {
			rect(at(0), y, chartSpan**row.Clean, clean)
			whisker(y, row.Clean, row.CleanInterval)
		}
	}
	b.WriteString("</svg>\n")
	return b.Bytes()
}

// xmlText also takes out the control characters that XML cannot hold at all.
func xmlText(s string) string { return html.EscapeString(term.Safe(s)) }
