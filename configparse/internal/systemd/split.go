package systemd

import (
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
)

// escapes maps the byte after a backslash to the byte that the two stand for.
var escapes = map[byte]byte{
	'\\': '\\',
	'"':  '"',
	'\'': '\'',
	'n':  '\n',
	't':  '\t',
	's':  ' ',
	';':  ';',
	' ':  ' ',
}

// splitValue is splitWords where systemd does not mind an unclosed quote.
func splitValue(value text.Word) []text.Word {
	words, _ := splitWords(value)
	return words
}

// splitWords splits by systemd's quoting, and reports whether all quotes are closed.
func splitWords(value text.Word) (words []text.Word, closed bool) {
	var current strings.Builder
	var quote byte
	inWord := false // an empty pair of quotes is a word too
	endWord := func() {
		if inWord {
			words = append(words, value.With(current.String()))
		}
		current.Reset()
		inWord = false
	}

	s := value.Text
	for i := 0; i < len(s); i++ {
		c := s[i]
		switch {
		case c == '\\' && i+1 == len(s):
			continue
		case c == '\\':
			i++
			current.WriteString(unescape(s[i]))
		case c == quote:
			quote = 0
		case quote == 0 && isQuote(c):
			quote = c
		case quote == 0 && (isSpace(c) || c == '\n'):
			endWord()
			continue
		default:
			current.WriteByte(c)
		}
		inWord = true
	}
	endWord()
	return words, quote == 0
}

// unescape keeps the backslash of an escape that it does not know.
func unescape(c byte) string {
	if plain, known := escapes[c]; known {
		return string([]byte{plain})
	}
	return string([]byte{'\\', c})
}

func isQuote(c byte) bool {
	return c == '"' || c == '\''
}

func isSpace(c byte) bool {
	return c == ' ' || c == '\t'
}
