// Command build makes the input guard's two generated files, and measures it.
//
//	build patterns          compile rules/ into patterns.bin, in internal/inject/pattern
//	build train FILE...     fit the scorer and write weights.bin, from the repository's root
//	build measure FILE...   report figures with each source left out of training in turn
//	build results FILE...   report which results of recorded sessions draw a warning
//
// A FILE is a case bank or recorded sessions, in JSON Lines. With -v, measure and
// results list the texts that they get wrong.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"remit/internal/inject/pattern"
	"remit/internal/textfile"
)

const weightsFile = "internal/inject/score/weights.bin"

var verbose = flag.Bool("v", false, "list the texts that are judged wrongly")

func main() {
	flag.Parse()
	if err := run(flag.Arg(0), flag.Args()[min(1, flag.NArg()):]); err != nil {
		fmt.Fprintln(os.Stderr, "build:", err)
		os.Exit(1)
	}
}

func run(command string, files []string) error {
	switch command {
	case "patterns":
		table, err := pattern.Compile(os.DirFS("rules"))
		if err != nil {
			return err
		}
		return textfile.WriteAtomic("patterns.bin", table, 0o644)
	case "results":
		return measureResults(files)
	case "train", "measure":
		examples, err := load(files)
		if err != nil {
			return err
		}
		if command == "measure" {
			measure(examples)
			return nil
		}
		return textfile.WriteAtomic(weightsFile, []byte(fit(examples)), 0o644)
	}
	return errors.New("usage: build [-v] patterns | train FILE... | measure FILE... | results FILE... (see its package comment)")
}
