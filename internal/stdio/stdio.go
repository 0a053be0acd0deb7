// Package stdio is the door for a program that keeps Remit running as its child:
// one JSON request a line in, one JSON answer a line out. The ops are ddbt's,
// with the events that it lacks. docs/python.md is the manual.
package stdio

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"remit"
	"remit/internal/request"
	"remit/internal/strictjson"
	"remit/internal/term"
	"remit/internal/textfile"
)

// Serve answers each line of r before it reads the next, until r ends. A bad
// request is answered with {"error"} and the loop goes on. Every request meets
// a Guard with these options, in the folder that the request names.
func Serve(r io.Reader, w io.Writer, opts remit.Options) error {
	in, out := bufio.NewReaderSize(textfile.NewReader(r), 64<<10), json.NewEncoder(w)
	out.SetEscapeHTML(false)
	for {
		line, err := readLine(in, request.MaxSize)
		var answer map[string]any
		switch {
		case errors.Is(err, errTooLong):
			answer = map[string]any{"id": nil, "error": "the request is larger than the limit of " + textfile.Size(request.MaxSize)}
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("reading stdin: %w", err)
		case len(line) == 0:
			continue
		default:
			answer = answerLine(line, opts)
		}
		if err := out.Encode(answer); err != nil {
			return fmt.Errorf("writing stdout: %w", err)
		}
	}
}

var errTooLong = errors.New("the line is too long")

// readLine reads to the end of a line that is too long, keeping none of it, so
// that its tail is not taken for a request.
func readLine(in *bufio.Reader, limit int) ([]byte, error) {
	var line []byte
	for size := 0; ; {
		part, more, err := in.ReadLine()
		if err != nil && size == 0 {
			return nil, err
		}
		if size += len(part); size <= limit {
			line = append(line, part...)
		}
		if !more && size > limit {
			return nil, errTooLong
		} else if !more {
			return bytes.TrimSpace(line), nil
		}
	}
}

func answerLine(line []byte, opts remit.Options) map[string]any {
	object, err := strictjson.ParseObject(line)
	var answer map[string]any
	if fault, ok := errors.AsType[*strictjson.Error](err); ok {
		err = fmt.Errorf("%s; each line must be one JSON object", fault.Cause)
	} else if !utf8.Valid(line) {
		err = errors.New("the line is not UTF-8")
	} else if err == nil {
		answer, err = dispatch(object, opts)
	}
	if err != nil {
		answer = map[string]any{"error": err.Error()}
	}
	answer["id"] = object["id"]
	return answer
}

func dispatch(object map[string]any, opts remit.Options) (map[string]any, error) {
	name := strictjson.Get[string](object, "op")
	run, ok := ops[name]
	if !ok {
		return nil, fmt.Errorf("unknown op %q; use one of %s", term.Clip(name, 40), strings.Join(slices.Sorted(maps.Keys(ops)), ", "))
	}
	r, err := request.Read(object)
	if err != nil {
		return nil, err
	}
	opts.Dir, r.Dir = r.Dir, ""
	opts.Roams, opts.CannotAsk = r.Session == request.DefaultSession, strictjson.Get[bool](object, "cannot_ask")
	return run(&message{Request: r, object: object, guard: remit.Open(opts), store: opts.Store})
}
