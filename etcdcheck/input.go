package etcdcheck

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/etcdpreflight/etcdpreflight/configparse"
	"github.com/etcdpreflight/etcdpreflight/etcdcheck/transcript"
	"github.com/etcdpreflight/etcdpreflight/internal/nodefs"
	"github.com/etcdpreflight/etcdpreflight/internal/paste"
)

const (
	sniffSize          = 256 << 10
	maxObservationSize = 32 << 20
)

// Input is a set of files, sorted by what they are.
type Input struct {
	// Config is nil when all files were saved observations.
	Config *configparse.Config
	// Transcripts go into [Options].
	Transcripts []*transcript.Transcript
	// Observations go to [Judge].
	Observations []*Observation
}

// ReadInput reads configs, logs, pasted etcdctl output and saved observations,
// told apart by content. The path "-" is standard input. Root is as for
// [configparse.Load], and a config that cannot be read becomes a finding.
func ReadInput(root string, paths ...string) (Input, error) {
	var in Input
	var configs []configparse.File
	for _, name := range paths {
		config, err := in.read(root, name)
		if err != nil {
			return Input{}, err
		}
		configs = append(configs, config...)
	}
	if len(configs)+len(in.Transcripts) > 0 {
		in.Config = configparse.Parse(root, configs...)
	}
	return in, nil
}

// read returns the file if it is for package configparse, which also reports why one cannot be opened.
func (in *Input) read(root, name string) ([]configparse.File, error) {
	file, shown := os.Stdin, "(standard input)"
	if name != "-" {
		var tree nodefs.FS
		tree, shown = nodefs.FS{Root: root, Detached: root == ""}.Named(name)
		var err error
		if file, err = tree.Open(shown); err != nil {
			return []configparse.File{{Path: name}}, nil // it becomes a finding
		}
		defer file.Close()
	}
	reader := bufio.NewReaderSize(file, sniffSize)
	head, _ := reader.Peek(sniffSize) // a short file is not an error, and a real one shows again below
	text, _ := io.ReadAll(paste.Decode(bytes.NewReader(head)))
	switch {
	case bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) && bytes.Contains(text, []byte(`"observation_format"`)):
		observation := &Observation{}
		if err := json.NewDecoder(paste.Decode(io.LimitReader(reader, maxObservationSize))).Decode(observation); err != nil {
			return nil, fmt.Errorf("read the observation %s, of at most 32 MiB: %w", shown, err)
		}
		in.Observations = append(in.Observations, observation)
	case transcript.Detect(head):
		t, err := transcript.Read(shown, reader)
		if err != nil {
			return nil, err
		}
		in.Transcripts = append(in.Transcripts, t)
	case name != "-":
		return []configparse.File{{Path: name}}, nil
	default:
		data, err := io.ReadAll(io.LimitReader(reader, nodefs.MaxFileSize+1))
		return []configparse.File{{Path: shown, Data: data}}, err
	}
	return nil, nil
}
