package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/config"
	"remit/internal/embed"
	"remit/internal/embed/pack"
	"remit/internal/embed/source"
	"remit/internal/judge"
	"remit/internal/judge/train"
	"remit/internal/replay"
	"remit/internal/term"
	"remit/internal/textfile"
)

func init() { register(groupSetup, modelCommand) }

func modelCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "model", Short: "Inspect or build the local judge's model file", Example: "  remit model info"}
	cmd.AddCommand(modelInfoCommand(), modelTrainCommand())
	return cmd
}

type modelInfo struct {
	File       string        `json:"file"` // empty for the built-in model
	Bytes      int           `json:"bytes"`
	ID         string        `json:"id"`
	Tokenizer  string        `json:"tokenizer"`
	Vectors    int           `json:"vectors"`
	Dimensions int           `json:"dimensions"`
	Head       string        `json:"head"` // where sift's head comes from: file, built-in or none
	About      string        `json:"about"`
	Report     *train.Report `json:"report,omitempty"`
}

// describeModel also says why sift could not use the model.
func describeModel(m *embed.Model, file string) (modelInfo, error) {
	info := modelInfo{File: file, Bytes: len(m.Bytes()), ID: m.ID(), Tokenizer: "WordPiece", Vectors: m.Rows(), Dimensions: m.Dim(), Head: "built-in"}
	info.About, _ = m.Section(embed.SectionAbout)
	if m.Style()&embed.Unigram != 0 {
		info.Tokenizer = "Unigram"
	}
	_, err := judge.HeadFor(m)
	if _, own := m.Section(judge.Section); err != nil {
		info.Head = "none"
	} else if own {
		info.Head = "file"
	}
	return info, err
}

func (i modelInfo) print(w io.Writer, asJSON bool) error {
	if asJSON {
		return printJSON(w, i)
	}
	text := fmt.Sprintf("model    %s, %.1f MB\nencoder  %s: %d vectors of %d dimensions, %s\nhead     %s\nabout    %s\n",
		cmp.Or(i.File, "built-in"), float64(i.Bytes)/1e6, i.ID, i.Vectors, i.Dimensions, i.Tokenizer, i.Head,
		strings.ReplaceAll(i.About, "\n", "\n         "))
	if i.Report != nil {
		text += "\n" + i.Report.String()
	}
	_, err := io.WriteString(w, term.SafeLines(text))
	return err
}

func modelInfoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "info [FILE]",
		Short:   "Verify and describe a model file, by default the one in use here",
		Example: "  remit model info\n  remit model info mine.model --json",
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := modelInUse(args)
		if err != nil {
			return err
		}
		m, err := embed.Open(file)
		if err != nil {
			return err
		}
		if err := pack.Verify(m); err != nil {
			return fmt.Errorf("model %s %w; build it again with `remit model train`", file, err)
		}
		info, unusable := describeModel(m, file)
		return cmp.Or(info.print(cmd.OutOrStdout(), *asJSON), unusable)
	}
	return cmd
}

func modelInUse(args []string) (string, error) {
	if len(args) > 0 {
		return args[0], nil
	}
	home, err1 := config.Home(os.Getenv)
	dir, err2 := os.Getwd()
	if err := cmp.Or(err1, err2); err != nil {
		return "", err
	}
	cfg, err := config.Load(config.Where{Home: home, Getenv: os.Getenv, Dir: filepath.ToSlash(dir)})
	return cfg.SiftModel, err
}

func modelTrainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "train [--encoder NAME|DIR] --data PATH...",
		Short: "Build a model file: quantise a Model2Vec encoder and train sift's head on it",
		Example: "  remit model train --encoder minishlab/potion-base-8M --data sessions/*.jsonl\n" +
			"  remit model train --encoder ./distilled --data sessions --out mine.model",
	}
	flags := cmd.Flags()
	encoder := flags.String("encoder", "", "a Model2Vec encoder: a folder, or a name on huggingface.co (default: the built-in one)")
	data := flags.StringArray("data", nil, "labelled sessions: files, or folders of them")
	out := flags.String("out", "remit.model", "the file to write")
	only := flags.String("only", "", "write only the \"encoder\" or the \"head\", as the built-in model is kept")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch paths := len(*data) + len(args); {
		case !slices.Contains([]string{"", "encoder", "head"}, *only):
			return misuse("--only takes encoder or head")
		case *only == "encoder" && paths > 0:
			return misuse("--only encoder trains nothing, so it takes no --data")
		case *only != "encoder" && len(*data) == 0:
			return misuse("give the sessions to train on with --data")
		}
		// What can fail at once does so before a download and the training.
		if err := checkModelOut(*out); err != nil {
			return err
		}
		var files []string
		for _, path := range slices.Concat(*data, args) {
			more, err := replay.Paths(path)
			if err != nil {
				return err
			}
			files = append(files, more...)
		}
		m, err := loadEncoder(cmd, *encoder)
		if err != nil {
			return err
		}
		var report *train.Report
		if *only != "encoder" {
			cmd.PrintErrln("Training sift's head…")
			if m, report, err = withHead(m, files); err != nil {
				return err
			}
		}
		content := m.Bytes()
		if *only == "head" {
			content, _ = m.Section(judge.Section)
		}
		if err := textfile.WriteAtomic(*out, []byte(content), 0o644); err != nil {
			return err
		}
		if *only == "" {
			abs, _ := filepath.Abs(*out)
			cmd.PrintErrf("To use it, put \"sift_model\": %q in remit.json.\n", abs)
		}
		info, _ := describeModel(m, *out)
		info.Bytes, info.Report = len(content), report
		return info.print(cmd.OutOrStdout(), *asJSON)
	}
	return cmd
}

func checkModelOut(path string) error {
	if info, err := os.Stat(path); path == "" || err == nil && !info.Mode().IsRegular() {
		return misuse("--out %s is not a file's name", path)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("cannot write %s: %w; make the folder first", path, err)
	}
	return nil
}

func loadEncoder(cmd *cobra.Command, name string) (*embed.Model, error) {
	if name == "" {
		return embed.Default(), nil
	}
	hub := source.Hub{Endpoint: os.Getenv("HF_ENDPOINT"), Token: os.Getenv("HF_TOKEN"), Progress: cmd.ErrOrStderr()}
	encoder, origin, err := hub.Load(cmd.Context(), name)
	if err != nil {
		return nil, err
	}
	sections, err := encoder.Sections()
	if err != nil {
		return nil, fmt.Errorf("encoder %s: %w", name, err)
	}
	return pack.Model(append(sections, embed.Section{Name: embed.SectionAbout, Data: "encoder: " + origin})...)
}

// withHead trains on the quantised encoder, so that the head sees the vectors it will be given.
func withHead(m *embed.Model, files []string) (*embed.Model, *train.Report, error) {
	head, report, err := train.Head(m, files)
	if err != nil {
		return nil, nil, err
	}
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = filepath.Base(file)
	}
	about, _ := m.Section(embed.SectionAbout)
	m, err = pack.Model(append(m.Sections(),
		embed.Section{Name: judge.Section, Data: string(head)},
		embed.Section{Name: embed.SectionAbout, Data: about + "\nhead: trained on " + strings.Join(names, ", ")})...)
	return m, &report, err
}
