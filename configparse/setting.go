package configparse

import (
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
	"github.com/etcdpreflight/etcdpreflight/internal/redact"
)

// Origin says how a setting reaches its program.
type Origin string

// The origins of a setting.
const (
	OriginFlag    Origin = "flag"
	OriginEnv     Origin = "env"
	OriginFile    Origin = "file"
	OriginDefault Origin = "default"
)

// Setting is a value as the program receives it, and the place that holds it.
type Setting struct {
	Value string `json:"value"`
	// Source.Text is the setting as spelled on its line. It is empty when the
	// value is put together from several places.
	diag.Source
	Origin Origin `json:"origin,omitempty"`
	// Unknown says that Value still holds a placeholder, or a part that only
	// the running system knows.
	Unknown bool `json:"unknown,omitempty"`
	// Alone says that the line holds nothing but Text, so that it can be deleted.
	Alone bool `json:"alone,omitempty"`
	// Items has the places of a list's items when they stand apart.
	Items []diag.Source `json:"items,omitempty"`
}

// String returns the value.
func (s Setting) String() string { return s.Value }

// Known reports whether the setting has a value that can be relied on.
func (s Setting) Known() bool { return s.Value != "" && !s.Unknown }

// At returns the place of one item of a list, or else of the whole setting.
func (s Setting) At(item string) diag.Source {
	for _, place := range s.Items {
		if indexWord(place.Text, item) >= 0 {
			return place
		}
	}
	place := s.Source
	if place.Text == "" && s.Origin == OriginDefault {
		place.Text = s.Value + " (the default)"
	} else if place.Text == "" {
		place.Text = s.Value
	}
	return place
}

// Replace returns the edit that puts to in the place of from, which is the
// whole value or one item of it. An empty to removes the item, or the setting.
// There is no edit when the text does not stand literally in a file.
func (s Setting) Replace(from, to string) []diag.Edit {
	place := s.Source
	if i := slices.IndexFunc(s.Items, func(item diag.Source) bool { return indexWord(item.Text, from) >= 0 }); i >= 0 {
		place = s.Items[i]
	}
	if place.File == "" || place.Text == "" || strings.Contains(place.Text, redact.Mark) || strings.ContainsAny(to, " \t\r\n\"'`$%\\#;&|<>()") {
		return nil
	}
	edit := diag.Edit{File: place.File, Line: place.Line, Old: place.Text}
	if to == "" && (s.Alone && from == s.Value || place.Text == "- "+from) {
		return []diag.Edit{edit}
	}
	at := indexWord(place.Text, from)
	if at < 0 {
		return nil
	}
	before, after := place.Text[:at], place.Text[at+len(from):]
	if to == "" {
		switch {
		case strings.HasSuffix(before, ",") || strings.HasSuffix(before, ";"):
			before = before[:len(before)-1]
		case strings.HasPrefix(after, ",") || strings.HasPrefix(after, ";"):
			after = after[1:]
		default:
			return nil
		}
	}
	edit.New = before + to + after
	return []diag.Edit{edit}
}

// indexWord finds needle where it is not part of a longer name, path or number.
func indexWord(text, needle string) int {
	for from := 0; needle != ""; {
		i := strings.Index(text[from:], needle)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(needle)
		if (start == 0 || !inWord(text[start-1])) && (end == len(text) || !inWord(text[end])) {
			return start
		}
		from = start + 1
	}
	return -1
}

func inWord(c byte) bool {
	return c == '-' || c == '_' || c == '.' || c == '/' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}
