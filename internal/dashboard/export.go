package dashboard

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"remit/internal/journal"
	"remit/internal/server"
	"remit/internal/term"
)

// emit writes one row of an export, which has an object for JSONL and cells for CSV.
type emit func(object any, cells ...string) error

// cell keeps a spreadsheet from taking text for a formula, also where it splits
// cells at semicolons.
func cell(text string) string {
	parts := strings.Split(term.Safe(text), ";")
	for i, part := range parts {
		if start := strings.TrimLeft(norm.NFKC.String(part), ` "`); start != "" && strings.Contains("=+-@", start[:1]) {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}

func csvTo(w io.Writer, columns []string) emit {
	table := csv.NewWriter(w)
	_, _ = io.WriteString(w, "\uFEFF") // or Excel does not read it as UTF-8
	write := func(_ any, cells ...string) error {
		for i := range cells {
			cells[i] = cell(cells[i])
		}
		_ = table.Write(cells) // Error has it
		table.Flush()
		return table.Error()
	}
	_ = write(nil, columns...)
	return write
}

// plain hides a bufio.Writer from csv.Writer, which would flush it at every row.
type plain struct{ io.Writer }

func (d *Dashboard) getExport(w http.ResponseWriter, r *server.Request) error {
	query := r.URL.Query()
	f, err := d.readFilter(query)
	if err != nil {
		return err
	}
	log, format := cmp.Or(query.Get("log"), "steps"), query.Get("format")
	export, columns := d.exportSteps, "session agent project seq time kind tool summary effects verdict risk heat layer code reason origin value passage chain hash"
	if log == "events" {
		export, columns = d.exportEvents, "timestamp event_type agent_id severity details"
	} else if log != "steps" {
		return server.Errorf(http.StatusBadRequest, "log must be steps or events")
	}
	out := bufio.NewWriterSize(w, 64<<10)
	var write emit
	switch format {
	case "csv":
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		write = csvTo(plain{out}, strings.Fields(columns))
	case "jsonl":
		w.Header().Set("Content-Type", "application/jsonl")
		lines := json.NewEncoder(out)
		write = func(object any, _ ...string) error { return lines.Encode(object) }
	default:
		return server.Errorf(http.StatusBadRequest, "format must be jsonl or csv")
	}
	w.Header().Set("Content-Disposition", `attachment; filename="remit-`+log+"-"+d.Now().UTC().Format("20060102-150405")+"."+format+`"`)
	if err = export(r, f, write); err != nil {
		// The status may have gone, and a short file must not pass for a whole one.
		const broke = "this export is incomplete; the server's log has the cause"
		_ = write(map[string]string{"error": broke}, broke)
	}
	return errors.Join(err, out.Flush())
}

func (d *Dashboard) exportSteps(r *server.Request, f *filter, write emit) error {
	all, err := d.loadIndex(nil)
	if err != nil {
		return err
	}
	for _, s := range all.rows {
		if err := r.Context().Err(); err != nil {
			return err
		} else if !r.Caller.Sees(s.Agent) || !f.covers(s) {
			continue
		}
		_, broken, err := d.verify(s.ID)
		if err != nil {
			return err
		}
		chain := "intact"
		if broken != nil {
			chain = "broken"
		}
		err = d.matches(f, s.ID, 0, func(_ int, step journal.Record) error {
			return write(struct {
				Session string `json:"session"`
				Agent   string `json:"agent"`
				Project string `json:"project"`
				journal.Record
				Heat  int    `json:"heat"`
				Chain string `json:"chain"`
			}{s.ID, s.Agent, s.Dir, step, step.State.Heat, chain},
				s.ID, s.Agent, s.Dir, strconv.Itoa(step.Seq), step.Time.Format(time.RFC3339Nano), step.Kind, step.Tool, cmp.Or(step.Call, step.Summary),
				strings.Join(step.Effects, " | "), step.Verdict, step.Risk, strconv.Itoa(step.State.Heat), step.Layer, step.Code, step.Reason,
				step.Origin, step.Value, step.Passage, chain, step.Hash)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *Dashboard) exportEvents(r *server.Request, f *filter, write emit) error {
	return d.server.Store.Alerts(0, func(line []byte, _ int64) error {
		var raw struct{ Details json.RawMessage }
		if e, ok := readEvent(line); ok && f.wantsEvent(r.Caller, e) && json.Unmarshal(line, &raw) == nil {
			return write(json.RawMessage(line), e.Time.Format(time.RFC3339Nano), e.Type, e.Agent, e.Severity, string(raw.Details))
		}
		return r.Context().Err()
	})
}
