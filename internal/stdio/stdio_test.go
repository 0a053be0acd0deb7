package stdio

import (
	"bufio"
	"errors"
	"strings"
	"testing"
)

// The ops are tested through the program, in cmd/remit/testdata/stdio.txtar.

func TestLongLineLeavesNoTail(t *testing.T) {
	in := bufio.NewReaderSize(strings.NewReader(strings.Repeat(" ", 64)+`{"op": "ping"}`+"\nnext\r\n"+strings.Repeat("x", 16)), 16)
	if line, err := readLine(in, 40); !errors.Is(err, errTooLong) {
		t.Errorf("got %q, %v", line, err)
	}
	for _, want := range []string{"next", strings.Repeat("x", 16)} {
		if line, err := readLine(in, 40); string(line) != want || err != nil {
			t.Errorf("got %q, %v; want %q", line, err, want)
		}
	}
}
