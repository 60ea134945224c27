package dbusclient

// Drop cuts the connection, as a failure would.
func (c *Conn) Drop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.link.close()
}

// Held returns how many jobs the connection remembers.
func (c *Conn) Held() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.link.jobs.pending()
}

// HearsEverySignal reports whether a link to the private socket is open.
func (c *Conn) HearsEverySignal() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.link.direct && c.link.bus.Connected()
}
