// Package asm is the generated assembly. It is plumbing for package dispatch:
// its functions check nothing, not even that the CPU can run them.
package asm
