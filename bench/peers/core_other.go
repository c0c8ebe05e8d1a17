//go:build !linux

package main

// stayOnOneCore leaves the choice of cores to the system.
func stayOnOneCore() (release func() error, err error) { return func() error { return nil }, nil }
