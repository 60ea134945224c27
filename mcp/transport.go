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

var errTooLarge = fmt.Errorf("a message must be smaller than %d MiB", maxMessage>>20)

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
	err := readLines(ctx, in, func(line []byte, err error) {
		method, refusal := screen(line, err)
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

// readLines passes handle each line that is not blank, or errTooLarge in its
// place, until the input or ctx ends.
func readLines(ctx context.Context, in io.Reader, handle func([]byte, error)) error {
	type read struct {
		line []byte
		err  error
	}
	reader, results := bufio.NewReader(in), make(chan read, 1)
	for {
		// A read cannot be interrupted, so the last one may be left behind.
		go func() {
			line, err := readLine(reader)
			results <- read{line, err}
		}()
		select {
		case <-ctx.Done():
			return nil
		case r := <-results:
			switch {
			case errors.Is(r.err, io.EOF):
				return nil
			case r.err != nil && !errors.Is(r.err, errTooLarge):
				return fmt.Errorf("cannot read a request: %w", r.err)
			case r.err != nil || len(r.line) > 0:
				handle(r.line, r.err)
			}
		}
	}
}

// readLine returns a trimmed line. It reads past the end of one that is too large without keeping it.
func readLine(reader *bufio.Reader) ([]byte, error) {
	var line []byte
	for {
		part, more, err := reader.ReadLine()
		if err != nil && len(line) == 0 {
			return nil, err
		}
		if len(line) < maxMessage {
			line = append(line, part...)
		}
		switch {
		case more:
		case len(line) >= maxMessage:
			return nil, errTooLarge
		default:
			return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))), nil
		}
	}
}

// screen returns a message's method, or the answer to what is not a message.
func screen(line []byte, err error) (mcp.MCPMethod, mcp.JSONRPCMessage) {
	var m struct {
		ID            mcp.RequestId
		Method        mcp.MCPMethod
		Result, Error json.RawMessage
	}
	switch {
	case err != nil:
		return "", mcp.NewJSONRPCError(m.ID, mcp.INVALID_REQUEST, err.Error(), nil)
	case !json.Valid(line):
		return "", mcp.NewJSONRPCError(m.ID, mcp.PARSE_ERROR, "a message must be JSON, on one line", nil)
	case json.Unmarshal(line, &m) != nil, m.Method == "" && m.Result == nil && m.Error == nil:
		return "", mcp.NewJSONRPCError(m.ID, mcp.INVALID_REQUEST, "a request must be one JSON-RPC object with a method", nil)
	}
	return m.Method, nil
}

func (t *transport) send(message any) {
	line, err := encode(message)
	if err == nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		_, err = t.out.Write(append(line, '\n'))
	}
	if err != nil {
		t.log.Printf("cannot send a message: %v", err)
	}
}

// encode is json.Marshal without the escapes for HTML, which cost a model tokens.
func encode(value any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), err
}
