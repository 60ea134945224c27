// Package terminal gives a service a pseudo-terminal.
package terminal

import (
	"context"
	"errors"
	"os"
)

var ErrEnded = errors.New("the run ended")

func Serve(ctx context.Context, dir string, output *os.File) error    { return errors.ErrUnsupported }
func Acquire(dir string) (*os.File, error)                            { return nil, errors.ErrUnsupported }
func Connect(ctx context.Context, dir string, in, out *os.File) error { return errors.ErrUnsupported }
