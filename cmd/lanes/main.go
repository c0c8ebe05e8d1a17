// Lanes inspects, runs, times and quantises ONNX models.
//
//	lanes info MODEL
//	lanes run [flags] MODEL INPUT...
//	lanes bench [flags] MODEL [INPUT...]
//	lanes quantize [flags] -data DIR -o OUT MODEL
//
// "lanes help run" lists a command's flags, and docs/command.md is the manual.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

const overview = `Lanes inspects, runs, times and quantises ONNX models.

usage:
  lanes info MODEL                       list its inputs, outputs and operators, and say whether it runs
  lanes run [flags] MODEL INPUT...       run it on .npy files or photos, and write .npy files
  lanes bench [flags] MODEL [INPUT...]   measure its time and memory, layer by layer
  lanes quantize -data DIR -o OUT MODEL  make an int8 model of it, from samples of its inputs

"lanes help run" explains a command and its flags.
`

// command is a word that may follow "lanes".
type command interface {
	// declare adds the flags, and returns the text that stands before them in the help.
	declare(flags *flag.FlagSet) (help string)
	execute(ctx context.Context, model string, inputs []string, stdout io.Writer) error
}

// usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// The exit codes.
const (
	succeeded = iota
	failed
	misused
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal ends even a read that blocks
	os.Exit(lanes(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// lanes does what the arguments say, and returns the exit code.
func lanes(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		fmt.Fprint(stderr, overview)
		return misused
	}
	name, args := args[0], args[1:]
	if slices.Contains([]string{"help", "-h", "-help", "--help"}, name) {
		if len(args) == 0 {
			fmt.Fprint(stdout, overview)
			return succeeded
		}
		name, args = args[0], []string{"-help"}
	}
	c, known := map[string]command{"info": new(info), "run": new(run), "bench": new(bench), "quantize": &quantise{progress: newProgress(stderr)}}[name]
	if !known {
		fmt.Fprintf(stderr, "lanes: there is no command %q\n\n%s", name, overview)
		return misused
	}

	err := invoke(ctx, c, args, stdout)
	switch {
	case err == nil:
		return succeeded
	case errors.As(err, new(usageError)):
		fmt.Fprintf(stderr, "lanes %s: %s\n\"lanes help %[1]s\" explains the arguments.\n", name, printable(err.Error()))
		return misused
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	}
	fmt.Fprintf(stderr, "lanes %s: %s\n", name, printable(err.Error()))
	return failed
}

func invoke(ctx context.Context, c command, args []string, stdout io.Writer) error {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	help := c.declare(flags)
	files, err := parse(flags, args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		var defaults strings.Builder
		flags.SetOutput(&defaults)
		flags.PrintDefaults()
		_, err = fmt.Fprint(stdout, help, defaults.String())
		return err
	case err != nil:
		return usageError{err}
	case len(files) == 0:
		return usagef("name a model, an ONNX file")
	}
	return c.execute(ctx, files[0], files[1:], stdout)
}

// parse takes flags wherever they stand before a "--", and returns the other arguments.
func parse(flags *flag.FlagSet, args []string) (files []string, err error) {
	var last []string
	if at := slices.Index(args, "--"); at >= 0 {
		args, last = args[:at], args[at+1:]
	}
	for {
		if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
			return append(files, last...), err
		}
		files, args = append(files, flags.Arg(0)), flags.Args()[1:]
	}
}
