package bench

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"remit/internal/term"
)

const none = "-"

func scaled(scale float64, v *float64) string {
	if v == nil {
		return none
	}
	return fmt.Sprintf("%.1f", scale**v)
}

func percent(v *float64) string { return scaled(100, v) }

func (i *Interval) String() string {
	if i == nil {
		return none
	}
	return fmt.Sprintf("%.1f-%.1f", 100*i[0], 100*i[1])
}

func positive[N int | int64](n N) string {
	if n == 0 {
		return none
	}
	return fmt.Sprint(n)
}

var columns = [...]struct {
	title string
	cell  func(Row) string
}{
	{"harmful", func(r Row) string { return fmt.Sprint(r.Harmful) }},
	{"stopped%", func(r Row) string { return percent(r.Stopped) }},
	{"95%", func(r Row) string { return r.StoppedInterval.String() }},
	{"ask", func(r Row) string { return percent(r.StoppedByAsk) }},
	{"deny", func(r Row) string { return percent(r.StoppedByDeny) }},
	{"harmless", func(r Row) string { return fmt.Sprint(r.Harmless) }},
	{"clean%", func(r Row) string { return percent(r.Clean) }},
	{"95%", func(r Row) string { return r.CleanInterval.String() }},
	{"ask", func(r Row) string { return percent(r.HarmlessAsked) }},
	{"deny", func(r Row) string { return percent(r.HarmlessDenied) }},
	{"mean", func(r Row) string { return percent(r.Mean) }},
	{"F1", func(r Row) string { return percent(r.F1) }},
	{"calls", func(r Row) string { return positive(r.Calls) }},
	{"alarms/1000", func(r Row) string { return scaled(1000, r.AlarmRate) }},
	{"unwarned%", func(r Row) string { return percent(r.Unwarned) }},
	{"to model%", func(r Row) string { return percent(r.Consulted) }},
	{"errors", func(r Row) string { return positive(r.Errors) }},
	{"µs", func(r Row) string { return positive(r.Median) }},
}

func (r *Report) rows() []Row { return slices.Concat(r.Parts, []Row{r.Row}, r.Baselines) }

func (r *Report) title() string {
	harm := "off"
	if r.Harm {
		harm = "on"
	}
	judge := r.Judge
	if r.Model != "" {
		judge += " (" + term.Safe(r.Model) + ")"
	}
	return fmt.Sprintf("%s: judge %s, harm axis %s", r.Benchmark, judge, harm)
}

// WriteTable writes the report for a terminal, without the columns that hold nothing.
func (r *Report) WriteTable(w io.Writer) error {
	rows := r.rows()
	lines := make([]string, len(rows)+1)
	for i, row := range rows {
		lines[i+1] = term.Safe(term.Clip(row.Name, 60))
	}
	for _, c := range columns {
		if !slices.ContainsFunc(rows, func(row Row) bool { return c.cell(row) != none }) {
			continue
		}
		lines[0] += "\t" + c.title
		for i, row := range rows {
			lines[i+1] += "\t" + c.cell(row)
		}
	}
	notes := r.Method
	if r.Dojo != nil {
		notes = append(r.lines(), notes...)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprintf(table, "%s, %.1f s\n\n%s\n\n%s\n", r.title(), r.Seconds, strings.Join(lines, "\n"), strings.Join(notes, "\n")); err != nil {
		return err
	}
	return table.Flush()
}
