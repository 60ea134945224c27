package proc

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
)

// parseNodes reads processes such as "2<1,sh". That is PID 2, a child of 1, and a shell.
// It may also have group=N, and in=PIPE or out=PIPE.
func parseNodes(text string) (nodes []node) {
	for entry := range strings.FieldsSeq(text) {
		traits := strings.Split(entry, ",")
		n := node{group: 1}
		_, _ = fmt.Sscanf(traits[0], "%d<%d", &n.pid, &n.parent) // one with no parent keeps 0
		for _, trait := range traits[1:] {
			switch name, value, _ := strings.Cut(trait, "="); name {
			case "sh":
				n.shell = true
			case "group":
				n.group, _ = strconv.Atoi(value)
			case "in":
				n.input = value
			case "out":
				n.outputs[0] = value
			}
		}
		nodes = append(nodes, n)
	}
	return nodes
}

func TestStopRule(t *testing.T) {
	// Each look is the processes that are left, and those to signal. Looks are half a flushTime apart.
	type look struct{ left, want string }
	for name, looks := range map[string][]look{
		"a worker's job is left to the worker":     {{"1 2<1 3<2", "1"}, {"1 2<1 3<2", ""}},
		"a shell's command gets it":                {{"1,sh 2<1 3<2", "1 2"}, {"2 3<2", ""}},
		"so does one behind npm and a shell":       {{"1 2<1,sh 3<2 4<3", "1 2 3"}},
		"a shell in another group is its parent's": {{"1 2<1,sh,group=2 3<2,group=2", "1"}},
		"a shell's child may have left the group":  {{"1,sh 2<1,group=2", "1 2"}},
		"parents go first, whatever their PIDs":    {{"2<5 5<9,sh 9,sh", "9 5 2"}},
		"a daemon is a main process":               {{"1 2,group=2 3<2,group=2", "1 2"}},
		"so is one that loses its parent":          {{"1 2<1 3<2", "1"}, {"2 3<2", "2"}, {"3", "3"}},
		"and its shells go with it":                {{"1 2<1,group=2 3<2,sh,group=2 4<3,group=2", "1"}, {"2,group=2 3<2,sh,group=2 4<3,group=2", "2 3 4"}},
		"what a trap starts is left alone":         {{"1,sh 2<1 3<2", "1 2"}, {"1,sh 3 4<1,sh 5<4", "3"}},
		"a PID can be used again":                  {{"1 2", "1 2"}, {"1", ""}, {"1 2", "2"}},
		"a pipeline ends from its start": {
			{"1,sh 2<1,out=a 3<1,in=a,out=b 4<1,in=b", "1 2"},
			{"2,out=a 3,in=a,out=b 4,in=b", ""},
			{"3,in=a,out=b 4,in=b", ""},
			{"3,in=a,out=b 4,in=b", "3"},
		},
		"a reader waits for the writer's children": {
			{"1,sh 2<1,out=a 3<1,in=a 4<2,out=a", "1 2"}, {"3,in=a 4,out=a", "4"}, {"3,in=a 4,out=a", ""},
		},
		"a reader does not wait for its own child": {{"1,in=a 2<1,out=a", "1"}},
		"a pipe from elsewhere spares nobody":      {{"1,in=a", "1"}},
	} {
		rule := newStopRule()
		now := time.Now()
		for i, l := range looks {
			if got := fmt.Sprint(rule.next(parseNodes(l.left), now)); got != "["+l.want+"]" {
				t.Errorf("%s: look %d signals %s, want [%s]", name, i+1, got, l.want)
			}
			now = now.Add(flushTime / 2)
		}
	}
}

func TestTheRestAreThoseThatHaveNotHadTheSignal(t *testing.T) {
	nodes := parseNodes("1,sh 2<1,out=a 3<1,in=a 4<2")
	rule := newStopRule()
	rule.next(nodes, time.Now())
	if got := fmt.Sprint(rule.rest(nodes)); got != "[3 4]" {
		t.Errorf("the rest are %s", got)
	}
}

func TestIsShell(t *testing.T) {
	for exe, want := range map[string]bool{
		"/usr/bin/dash": true, "/usr/bin/bash (deleted)": true, "/bin/zsh-5.9": true, "/bin/ksh93": true,
		"/usr/bin/ssh": false, "/opt/bash/node": false, "": false,
	} {
		if isShell(exe) != want {
			t.Errorf("isShell(%q) is not %v", exe, want)
		}
	}
}
