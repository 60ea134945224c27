package probe

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"strconv"
	"syscall"
)

// The reasons for which an attempt fails.
const (
	ConnectionRefused = "connection_refused"
	ConnectionFailed  = "connection_failed"
	UnknownHost       = "unknown_host"
	BadCertificate    = "bad_certificate"
	Timeout           = "timeout"
	Cancelled         = "cancelled"
	StatusCode        = "status_code"
	ExitCode          = "exit_code"
	Signal            = "signal"
	LaunchFailed      = "launch_failed"
	ForeignListener   = "foreign_listener"
	NotForwarded      = "not_forwarded"
	StartingUp        = "starting_up"
	NoDetectedPort    = "no_detected_port"
	AmbiguousPort     = "ambiguous_port"
	InvalidProbe      = "invalid_probe"
)

// Failure is a failed attempt.
type Failure struct {
	Reason string
	// Detail is one line for people, and empty where the reason says it all.
	// For a command it is the end of the output.
	Detail string
	// ExitCode is -1 unless a command exited.
	ExitCode int
}

// Error starts with the reason.
func (f *Failure) Error() string {
	text := f.Reason
	if f.Reason == ExitCode {
		text += " " + strconv.Itoa(f.ExitCode)
	}
	if f.Detail != "" {
		text += ": " + f.Detail
	}
	return text
}

// Fail returns the Failure of an attempt that ran no command.
func Fail(reason, detail string) *Failure {
	return &Failure{Reason: reason, Detail: detail, ExitCode: -1}
}

// classify gives any error of an attempt its reason.
func classify(err error) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		return Fail(UnknownHost, dns.Name)
	}
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return Fail(BadCertificate, oneLine(bad.Err.Error()))
	}
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return Fail(ConnectionRefused, "")
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return Fail(Timeout, "")
	case errors.Is(err, context.Canceled):
		return Fail(Cancelled, "")
	}
	return Fail(ConnectionFailed, oneLine(err.Error()))
}
