package main

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// stayOnOneCore binds the calling goroutine, and the processes that it starts, to one
// core until release is called. The cores of a virtual machine are seldom equally busy.
func stayOnOneCore() (release func() error, err error) {
	runtime.LockOSThread()
	var allowed, one unix.CPUSet
	if err = unix.SchedGetaffinity(0, &allowed); err == nil {
		core := 0
		for !allowed.IsSet(core) {
			core++
		}
		one.Set(core)
		err = unix.SchedSetaffinity(0, &one)
	}
	if err != nil {
		runtime.UnlockOSThread()
		return nil, fmt.Errorf("binding to one core: %w", err)
	}
	return func() error {
		defer runtime.UnlockOSThread()
		return unix.SchedSetaffinity(0, &allowed)
	}, nil
}
