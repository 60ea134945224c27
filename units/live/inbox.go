package live

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"
)

// Topic is what a message to the monitor is about.
type Topic string

// The topics. The hook writes TargetChanged too.
const (
	TargetChanged Topic = "target"
	StreamChanged Topic = "stream"
	ConfigChanged Topic = "config"
	// LookWanted, RequestBegins, RequestMade and ErrorsDismissed are for the verdicts on edits; see AwaitLook and TellOfRequest.
	LookWanted      Topic = "look"
	RequestBegins   Topic = "requesting"
	RequestMade     Topic = "request"
	ErrorsDismissed Topic = "dismissed"
	// HistoryUnsaved says that there is work for SaveUnsaved.
	HistoryUnsaved Topic = "unsaved"
	// EndUnrecorded is the hook's word that it could not write down a unit's end, as on a full file system.
	EndUnrecorded Topic = "unrecorded"
)

// Message asks the monitor to look at something again. Few carry state, so
// one sent while the monitor is down is not missed: a new monitor looks at everything.
type Message struct {
	Topic Topic
	Name  string
}

// Tell sends the monitor a message.
func (rt *Runtime) Tell(topic Topic, name string) {
	inbox, err := os.OpenFile(rt.Path("inbox"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer release(inbox)
	// The inbox of a monitor that is suspended can fill up. Its successor looks at everything.
	_ = inbox.SetWriteDeadline(time.Now().Add(2 * time.Second))
	_, _ = fmt.Fprintf(inbox, "%s %s\n", topic, name)
}

// Listen passes each message to receive, from a goroutine that ends with stop.
func (rt *Runtime) Listen(receive func(Message)) (stop func(), err error) {
	inbox, err := os.OpenFile(rt.Path("inbox"), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	go func() {
		for lines := bufio.NewScanner(inbox); lines.Scan(); {
			topic, name, _ := strings.Cut(lines.Text(), " ")
			receive(Message{Topic(topic), name})
		}
	}()
	return func() { release(inbox) }, nil
}
