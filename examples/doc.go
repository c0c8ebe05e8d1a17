// Package examples holds runnable programs, one to a folder. It is a module of
// its own, so that users of lanes do not inherit their dependencies.
package examples
