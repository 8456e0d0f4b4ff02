package redact

import "github.com/etcdpreflight/etcdpreflight/internal/words"

// Outside makes text from a server or a log safe to keep: as [Line] does, and
// at most limit bytes and an ellipsis. The cut comes last, since half a secret
// would no longer be recognised.
func Outside(text string, limit int) string {
	return words.Clip(Line(text), limit)
}
