// Package source fetches a Model2Vec encoder from a folder or from huggingface.co.
package source

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"remit/internal/embed/pack"
	"remit/internal/term/progress"
	"remit/internal/textfile"
)

const (
	configFile = "config.json"

	maxConfig    = 1 << 20
	maxTokenizer = 64 << 20
	maxWeights   = 1 << 30

	// A download ends when one chunk takes longer than stallLimit, however large the file.
	chunk      = 256 << 10
	stallLimit = 2 * time.Minute
)

var hubName = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)

// Hub says where named encoders come from. The zero value is huggingface.co with no token.
type Hub struct {
	Endpoint string
	Token    string
	Progress io.Writer // where to draw a bar, if it is a terminal
}

// opener gives one file of an encoder. A missing file is an fs.ErrNotExist.
type opener func(file string, limit int) ([]byte, error)

// Load reads the encoder in the folder called name or, if there is none, the one of that name on
// the hub. Origin says where it came from, without any local path.
func (h Hub) Load(ctx context.Context, name string) (e *pack.Encoder, origin string, err error) {
	var open opener
	switch info, err := os.Stat(name); {
	case err == nil && info.IsDir():
		abs, _ := filepath.Abs(name)
		origin = filepath.Base(abs)
		open = func(file string, limit int) ([]byte, error) { return readFile(filepath.Join(name, file), limit) }
	case err != nil && hubName.MatchString(name):
		origin = name
		open = func(file string, limit int) ([]byte, error) { return h.download(ctx, name, file, limit) }
	default:
		return nil, "", fmt.Errorf("encoder %s is neither a folder nor a name such as minishlab/potion-base-8M", name)
	}
	e, teacher, err := read(open)
	if err != nil {
		return nil, "", fmt.Errorf("encoder %s: %w", name, err)
	}
	if teacher != "" {
		origin += ", distilled from " + teacher
	}
	return e, origin, nil
}

func read(open opener) (e *pack.Encoder, teacher string, err error) {
	text := func(file string, limit int) ([]byte, error) {
		data, err := open(file, limit)
		if err != nil {
			return nil, err
		}
		return textfile.Decode(data, file)
	}
	var config struct {
		Layers  int    `json:"num_hidden_layers"`
		Teacher string `json:"tokenizer_name"`
	}
	// The config is optional, but it can spare the download of a transformer's weights.
	if data, err := text(configFile, maxConfig); err == nil {
		if err := json.Unmarshal(data, &config); err != nil {
			return nil, "", fmt.Errorf("%s: %w", configFile, err)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, "", err
	}
	if config.Layers > 0 {
		return nil, "", pack.ErrNotStatic
	}
	tokenizer, err := text(pack.TokenizerFile, maxTokenizer)
	if err != nil {
		return nil, "", err
	}
	weights, err := open(pack.TensorFile, maxWeights)
	if err != nil {
		return nil, "", err
	}
	e, err = pack.Model2Vec(tokenizer, weights)
	return e, config.Teacher, err
}

func readFile(path string, limit int) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, fmt.Errorf("%w; a Model2Vec folder holds %s and %s", err, pack.TokenizerFile, pack.TensorFile)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > int64(limit):
		return nil, tooLarge(path, limit)
	}
	return os.ReadFile(path)
}

func tooLarge(file string, limit int) error {
	return fmt.Errorf("%s is larger than the limit of %s", file, textfile.Size(limit))
}

func (h Hub) download(ctx context.Context, name, file string, limit int) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("stalled for %v", stallLimit)) })
	defer stall.Stop()

	base := strings.TrimRight(cmp.Or(h.Endpoint, "https://huggingface.co"), "/")
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, base+"/"+name+"/resolve/main/"+file, nil)
	if err != nil {
		return nil, err
	}
	if h.Token != "" {
		req.Header.Set("Authorization", "Bearer "+h.Token)
	}
	const next = "or download the encoder and give its folder"
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, fmt.Errorf("%w; check the connection, %s", err, next)
	}
	defer func() { _ = resp.Body.Close() }()
	switch {
	case resp.StatusCode == http.StatusNotFound:
		return nil, fmt.Errorf("%s on %s: %w; check the name", file, req.URL.Host, fs.ErrNotExist)
	case resp.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("there is no such folder, and %s answered %s for %s; check the name, set HF_TOKEN if it is private, %s",
			req.URL.Host, resp.Status, file, next)
	case resp.ContentLength > int64(limit):
		return nil, tooLarge(file, limit)
	}
	step, done := progress.Start(cmp.Or(h.Progress, io.Discard), file, int(max(resp.ContentLength, 0)/chunk)+1)
	defer done()
	var data bytes.Buffer
	for data.Len() <= limit {
		stall.Reset(stallLimit)
		if _, err := io.CopyN(&data, resp.Body, chunk); errors.Is(err, io.EOF) {
			return data.Bytes(), nil
		} else if err != nil {
			return nil, fmt.Errorf("downloading %s: %w; try again, %s", file, err, next)
		}
		step()
	}
	return nil, tooLarge(file, limit)
}
