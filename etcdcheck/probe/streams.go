package probe

import (
	"bytes"
	"net"
	"sync"

	"golang.org/x/net/http2"
)

// maxGreetingSize is far more than a SETTINGS frame with every setting takes.
const maxGreetingSize = 256

// greetingConn keeps the first bytes that the server sends. In HTTP/2 they are
// its settings, which gRPC obeys and does not reveal.
type greetingConn struct {
	net.Conn
	mu    sync.Mutex
	first []byte
}

func (c *greetingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.first = append(c.first, p[:min(n, maxGreetingSize-len(c.first))]...)
	return n, err
}

// maxStreams returns the server's limit on concurrent streams, or zero if it states none.
func (c *greetingConn) maxStreams() uint32 {
	c.mu.Lock()
	defer c.mu.Unlock()
	framer := http2.NewFramer(nil, bytes.NewReader(c.first))
	framer.SetMaxReadFrameSize(maxGreetingSize)
	frame, _ := framer.ReadFrame() // anything but a SETTINGS frame states no limit
	settings, isSettings := frame.(*http2.SettingsFrame)
	if !isSettings {
		return 0
	}
	limit, _ := settings.Value(http2.SettingMaxConcurrentStreams)
	return limit
}
