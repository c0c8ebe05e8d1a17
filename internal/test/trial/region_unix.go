//go:build unix

package trial

import "golang.org/x/sys/unix"

// guardedRegion returns size bytes, a whole number of pages, between two unreadable pages.
func guardedRegion(size int) []byte {
	page := unix.Getpagesize()
	mapping, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		panic(err)
	}
	region := mapping[page : page+size : page+size]
	if err := unix.Mprotect(region, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		panic(err)
	}
	return region
}
