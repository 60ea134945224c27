package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"sync"
	"sync/atomic"
	"time"

	"kranz/units/words"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

const (
	// maxMessage is the size from which a message is refused.
	maxMessage = 4 << 20
	// Once the input has closed, a wait has waitGrace to find its condition
	// met, and any other call has callGrace to finish.
	waitGrace = 500 * time.Millisecond
	callGrace = 15 * time.Second
)

// transport carries newline-delimited JSON-RPC. It stands in for mcp-go's, which
// reads a line of any length, lets a pool of waits block every other call, and
// cancels a piped request before it can be answered.
type transport struct {
	log *log.Logger
	// clientPresent ends soon after the client has closed its side, so that long waits give up.
	clientPresent context.Context

	// asked counts the server's own requests, and questions has a channel for each that waits, by its id.
	asked     atomic.Int64
	questions sync.Map

	mu  sync.Mutex
	out io.Writer
}

// serve returns once every request that was read has been answered.
func (t *transport) serve(ctx context.Context, s *server.MCPServer, in io.Reader) error {
	calls, endCalls := context.WithCancel(s.WithContext(ctx, server.NewInProcessSessionWithHandlers("stdio", nil, t, nil)))
	defer endCalls()
	clientPresent, endWaits := context.WithCancel(calls)
	defer endWaits()
	t.clientPresent = clientPresent

	var pending sync.WaitGroup
	err := readLines(ctx, in, func(line []byte) {
		method, refusal := screen(line)
		if refusal != nil {
			t.send(refusal)
			return
		}
		if method == "" && t.deliver(line) {
			return
		}
		ctx := calls
		if method == mcp.MethodSubscriptionsListen {
			ctx = clientPresent
		}
		// The next message may cancel this one, so it has to be known by then.
		known, announce := context.WithCancel(context.Background())
		pending.Go(func() {
			defer announce()
			if response := s.HandleMessage(context.WithValue(ctx, announceKey{}, announce), line); response != nil {
				t.send(response)
			}
		})
		<-known.Done()
	})
	defer time.AfterFunc(waitGrace, endWaits).Stop()
	defer time.AfterFunc(callGrace, endCalls).Stop()
	pending.Wait()
	return err
}

type announceKey struct{}

// transportHooks tell serve when mcp-go has registered a request for cancellation.
func transportHooks() *server.Hooks {
	hooks := &server.Hooks{}
	hooks.AddOnRequestInitialization(func(ctx context.Context, _, _ any) error {
		ctx.Value(announceKey{}).(context.CancelFunc)()
		return nil
	})
	return hooks
}

// readLines passes handle each line that is not blank, until the input or ctx ends.
func readLines(ctx context.Context, in io.Reader, handle func([]byte)) error {
	lines := make(chan []byte)
	failed := make(chan error, 1)
	// A read cannot be interrupted, so this may be left behind.
	go func() {
		for reader := bufio.NewReader(in); ; {
			line, err := readLine(reader)
			if err != nil {
				failed <- err
				return
			}
			lines <- line
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-failed:
			if errors.Is(err, io.EOF) {
				return nil
			}
			return fmt.Errorf("cannot read a request: %w", err)
		case line := <-lines:
			handle(line)
		}
	}
}

// readLine returns the next line that is not blank, trimmed. Of one that is too large it keeps only enough to tell so.
func readLine(reader *bufio.Reader) (line []byte, _ error) {
	for {
		part, more, err := reader.ReadLine()
		if err != nil && len(line) == 0 {
			return nil, err
		}
		if len(line) < maxMessage {
			line = append(line, part...)
		}
		if !more && len(line) < maxMessage {
			line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		}
		if !more && len(line) > 0 {
			return line, nil
		}
	}
}

// screen returns a message's method, or the answer to what is not a message.
func screen(line []byte) (mcp.MCPMethod, mcp.JSONRPCMessage) {
	var m struct {
		ID            mcp.RequestId
		Method        mcp.MCPMethod
		Result, Error json.RawMessage
	}
	switch {
	case len(line) >= maxMessage:
		return "", mcp.NewJSONRPCError(m.ID, mcp.INVALID_REQUEST, fmt.Sprintf("a message must be smaller than %d MiB", maxMessage>>20), nil)
	case !json.Valid(line):
		return "", mcp.NewJSONRPCError(m.ID, mcp.PARSE_ERROR, "a message must be JSON, on one line", nil)
	case json.Unmarshal(line, &m) != nil, m.Method == "" && m.Result == nil && m.Error == nil:
		return "", mcp.NewJSONRPCError(m.ID, mcp.INVALID_REQUEST, "a request must be one JSON-RPC object with a method", nil)
	}
	return m.Method, nil
}

func (t *transport) send(message any) {
	line, err := words.AppendJSON(nil, message)
	if err == nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		_, err = t.out.Write(append(line, '\n'))
	}
	if err != nil {
		t.log.Printf("cannot send a message: %v", err)
	}
}

// encode returns the JSON of a value that is known to have one: strings, numbers, what was decoded, or a
// part of an answer. If such a part has none after all, the whole answer fails when it is encoded.
func encode(value any) json.RawMessage {
	text, _ := words.AppendJSON(nil, value)
	return text
}

func (t *transport) notify(method string, params any) {
	t.send(struct {
		JSONRPC string `json:"jsonrpc"`
		Method  string `json:"method"`
		Params  any    `json:"params"`
	}{mcp.JSONRPC_VERSION, method, params})
}
