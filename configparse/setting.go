package configparse

import (
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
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
	place := s.placeOf(item)
	if place.Text != "" {
		return place
	}
	place.Text = s.Value
	if s.Origin == OriginDefault {
		place.Text += " (the default)"
	}
	return place
}

// needsQuoting has the characters that mean something to a shell, systemd or YAML.
const needsQuoting = " \t\r\n\"'`$%\\#;&|<>()"

// Replace returns the edit that puts to in the place of from, which is the
// whole value or one item of it. An empty to removes the item, or the setting.
// There is no edit when the text does not stand literally in a file.
func (s Setting) Replace(from, to string) []diag.Edit {
	place := s.placeOf(from)
	isLiteral := place.File != "" && place.Text != "" && !strings.Contains(place.Text, redact.Mark)
	if !isLiteral || strings.ContainsAny(to, needsQuoting) {
		return nil
	}
	edit := diag.Edit{File: place.File, Line: place.Line, Old: place.Text}

	settingFillsLine := s.Alone && from == s.Value
	itemFillsLine := place.Text == "- "+from
	if to == "" && (settingFillsLine || itemFillsLine) {
		return []diag.Edit{edit}
	}

	start := text.IndexWord(place.Text, from)
	if start < 0 {
		return nil
	}
	before, after := place.Text[:start], place.Text[start+len(from):]
	// An item that is removed takes one of its separators with it.
	switch {
	case to != "":
		edit.New = before + to + after
	case before != "" && isListSeparator(before[len(before)-1]):
		edit.New = before[:len(before)-1] + after
	case after != "" && isListSeparator(after[0]):
		edit.New = before + after[1:]
	default:
		return nil
	}
	return []diag.Edit{edit}
}

func (s Setting) placeOf(item string) diag.Source {
	for _, place := range s.Items {
		if text.IndexWord(place.Text, item) >= 0 {
			return place
		}
	}
	return s.Source
}

func isListSeparator(c byte) bool {
	return c == ',' || c == ';'
}

// newSetting finds the place where key is given a value.
func newSetting(key string, value text.Word, origin Origin) Setting {
	location := value.Locate(key)
	s := Setting{
		Value:   text.Unmark(value.Text),
		Source:  location.Source,
		Origin:  origin,
		Unknown: value.Marked() || text.HasPlaceholder(value.Text),
		Alone:   location.Alone,
		Items:   location.Items,
	}
	if kept, wasCut := withoutSwallowed(s.Value); wasCut && !isJSON(s.Value) {
		s.Value, s.Text, s.Alone, s.Items = kept, "", false, nil
	}
	return s
}
