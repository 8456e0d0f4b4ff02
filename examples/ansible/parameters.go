package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
)

// Ansible hands a binary module its parameters unchecked, and often as strings.
type parameters struct {
	Root, Node                              string
	CAFile, CertFile, KeyFile               string
	Files, Ignore, LoadBalancers, Endpoints list
	Offline, Observe                        boolean
	Timeout, Wait, GatherSpread             duration
	Observations                            []*etcdcheck.Observation
}

func readParameters(args []string) (*parameters, error) {
	if len(args) != 1 {
		return nil, errors.New(
			"this is an Ansible module: its one argument is a file of JSON parameters")
	}
	data, err := os.ReadFile(args[0])
	if err != nil {
		return nil, err
	}
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(data, &raw); err != nil {
		return nil, fmt.Errorf("read the parameters: %w", err)
	}
	p := &parameters{}
	if err := p.decode(raw); err != nil {
		return nil, err
	}

	_, judging := raw["observations"]
	lacksObservation := len(p.Observations) == 0 || slices.Contains(p.Observations, nil)
	namesTLSFile := p.CAFile != "" || p.CertFile != "" || p.KeyFile != ""
	switch {
	case judging && lacksObservation:
		return nil, errors.New("observations must list the observation of each node")
	case namesTLSFile && len(p.Endpoints) == 0:
		return nil, errors.New("ca_file, cert_file and key_file need endpoints")
	case slices.Contains(p.Files, "-"):
		return nil, errors.New("files cannot name standard input")
	}
	return p, nil
}

// fields maps each parameter's name to its field.
func (p *parameters) fields() map[string]any {
	return map[string]any{
		"root":           &p.Root,
		"files":          &p.Files,
		"offline":        &p.Offline,
		"timeout":        &p.Timeout,
		"wait":           &p.Wait,
		"ignore":         &p.Ignore,
		"load_balancers": &p.LoadBalancers,
		"endpoints":      &p.Endpoints,
		"ca_file":        &p.CAFile,
		"cert_file":      &p.CertFile,
		"key_file":       &p.KeyFile,
		"node":           &p.Node,
		"observe":        &p.Observe,
		"observations":   &p.Observations,
		"gather_spread":  &p.GatherSpread,
	}
}

func (p *parameters) decode(raw map[string]json.RawMessage) error {
	fields := p.fields()
	for _, name := range slices.Sorted(maps.Keys(raw)) {
		if strings.HasPrefix(name, "_ansible_") {
			continue
		}
		field, known := fields[name]
		if !known {
			names := strings.Join(slices.Sorted(maps.Keys(fields)), ", ")
			return fmt.Errorf("unsupported parameter %q; the parameters are %s", name, names)
		}
		value := raw[name]
		if string(value) == "null" || string(value) == `""` {
			continue
		}
		if err := json.Unmarshal(value, field); err != nil {
			return fmt.Errorf("parameter %s: %w", name, err)
		}
	}
	return nil
}

// list is a JSON list, or one string with commas.
type list []string

func (l *list) UnmarshalJSON(data []byte) error {
	var items []string
	var joined string
	if json.Unmarshal(data, &joined) == nil {
		items = strings.Split(joined, ",")
	} else if json.Unmarshal(data, &items) != nil {
		return errors.New("want a list of strings, or one string with commas")
	}
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" {
			*l = append(*l, item)
		}
	}
	return nil
}

type boolean bool

func (b *boolean) UnmarshalJSON(data []byte) error {
	text := strings.ToLower(string(bytes.Trim(data, `"`)))
	switch text {
	case "true", "yes", "on", "y", "1":
		*b = true
	case "false", "no", "off", "n", "0":
		*b = false
	default:
		return errors.New("want true or false")
	}
	return nil
}

// duration is a number of seconds, or text such as "2m".
type duration time.Duration

func (d *duration) UnmarshalJSON(data []byte) error {
	text := string(bytes.Trim(data, `"`))
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return errors.New("want a number of seconds, or a duration such as 2m")
	}
	*d = duration(parsed)
	return nil
}
