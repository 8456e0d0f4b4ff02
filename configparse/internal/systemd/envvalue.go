package systemd

import "strings"

// envValue is the value of a variable in an environment file.
type envValue struct {
	text       string
	extraLines int  // the lines that it takes after the first
	unclosed   bool // a quote is still open at the end of the file
	// A shell would see a comment at commentStart, and end the value there.
	hasComment   bool
	commentStart int
}

// valueScanner follows systemd's env-file.c. Quotes count only at the start of a
// value or after a closing quote, and nothing is expanded.
type valueScanner struct {
	value    envValue
	content  []byte
	length   int  // of content without the white space that trails it
	quote    byte // the quote that is open, or 0
	unquoted bool // text outside quotes was seen, after which quotes are ordinary
}

// scanValue reads the value that starts on line, and may go on over the following ones.
func scanValue(line string, following []string) envValue {
	var s valueScanner
	continued := s.scanLine(line)
	for _, next := range following {
		if !continued && s.quote == 0 {
			break
		}
		if !continued {
			s.content = append(s.content, '\n')
		}
		continued = s.scanLine(next)
		s.value.extraLines++
	}
	s.value.text = string(s.content[:s.length])
	s.value.unclosed = s.quote != 0
	return s.value
}

// scanLine reports whether the line ends with a backslash that continues it.
func (s *valueScanner) scanLine(line string) (continued bool) {
	for i := 0; i < len(line); i++ {
		c := line[i]
		escapes := c == '\\' && s.quote != '\''
		switch {
		case escapes && i+1 == len(line):
			continued = true
		case escapes:
			i++
			s.addEscaped(line[i])
		case c == s.quote:
			s.quote = 0
		case s.quote != 0:
			s.content = append(s.content, c)
		case !s.unquoted && isSpace(c):
			// White space before the value, or between quoted parts, is dropped.
		case !s.unquoted && isQuote(c):
			s.quote = c
		default:
			startsComment := c == '#' && i > 0 && isSpace(line[i-1])
			s.addUnquoted(c, startsComment)
		}
		if s.quote != 0 || !isSpace(c) {
			s.length = len(s.content)
		}
	}
	return continued
}

func (s *valueScanner) addEscaped(c byte) {
	// Within double quotes, a backslash escapes only what it would in a shell.
	if s.quote == '"' && strings.IndexByte("\"\\`$", c) < 0 {
		s.content = append(s.content, '\\')
	}
	s.content = append(s.content, c)
}

func (s *valueScanner) addUnquoted(c byte, startsComment bool) {
	if startsComment && !s.value.hasComment {
		s.value.hasComment = true
		s.value.commentStart = len(s.content)
	}
	s.unquoted = true
	s.content = append(s.content, c)
}
