package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// workloadCommand is the first argument of this program when it runs as a service.
	workloadCommand = "workload"

	listenDelay = 300 * time.Millisecond
	floodLines  = 200000
	floodText   = "GET /orders/recent 200 in 12 ms for a returning customer, request"
	// floodSignal is the file whose creation sets off the flood.
	floodSignal = ".go"

	// report tells the benchmark that a service runs, whatever its manager believes.
	report = "echo >" + reportsFile
	// rest ends by itself, in case the benchmark is killed.
	rest = "exec sleep 3600"
)

// service is one process to manage. Its command runs under bash in dir, within the stack's directory.
type service struct {
	name, command string
	dir           string
	// task says that it is ready once it has ended well.
	task bool
	// inputs are the files whose change makes a task due again. Only kranz can be told them.
	inputs string
	// port is where it listens, if anywhere. It is ready once it prints readyLine or, with none, answers HTTP there.
	port      int
	readyLine string
	// after are the services that must be ready first. They come earlier in the stack's list.
	after []service
}

func idleServices(n int) []service {
	services := make([]service, n)
	for i := range services {
		services[i] = service{name: fmt.Sprint("s", i), command: report + "; " + rest}
	}
	return services
}

// wrappedServices keep their shell as the parent of their process, as npm run does.
func wrappedServices(n int) []service {
	services := idleServices(n)
	for i := range services {
		services[i].command = report + "; sleep 3600; exit"
	}
	return services
}

// talker prints numbered lines and then rests.
func talker(lines int) service {
	return service{name: "talker", command: fmt.Sprintf("seq -f '%s %%g' %d; %s; %s", floodText, lines, report, rest)}
}

// workloadLine returns the shell words that run this program as a service.
func (b *bench) workloadLine(arguments string) string {
	return "'" + strings.ReplaceAll(b.self, "'", `'\''`) + "' " + workloadCommand + " " + arguments
}

func workload() error {
	switch arguments := os.Args[2:]; {
	case len(arguments) == 2 && arguments[0] == "serve":
		time.Sleep(listenDelay)
		time.AfterFunc(waitLimit, func() { os.Exit(1) })
		return http.ListenAndServe("127.0.0.1:"+arguments[1], http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	case len(arguments) == 1 && arguments[0] == "flood":
		return printFlood()
	default:
		return fmt.Errorf("unknown workload %q", arguments)
	}
}

// printFlood makes one write per line, as a logging program does.
func printFlood() (err error) {
	time.AfterFunc(waitLimit, func() { os.Exit(1) })
	for unix.Access(floodSignal, unix.F_OK) != nil {
		time.Sleep(2 * time.Millisecond)
	}
	for i := 1; i <= floodLines && err == nil; i++ {
		_, err = fmt.Println(floodText, i)
	}
	return err
}
