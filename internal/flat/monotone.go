package flat

import (
	"github.com/lanes/lanes/dispatch"
	"github.com/lanes/lanes/internal/elem"
)

// looksMonotone reports whether a few of the keys never fall, or never rise.
func looksMonotone[K key](keys []K) bool {
	const steps = 6
	rose, fell, step := 0, 0, (len(keys)-1)/steps
	for i := range steps {
		a, b := keys[i*step], keys[(i+1)*step]
		if a < b {
			rose = 1
		}
		if a > b {
			fell = 1
		}
	}
	return rose&fell == 0 // one predictable branch
}

// placeMonotone sets dst to the start of the stable argsort of keys, if they never fall or never rise.
func placeMonotone[K key, I elem.Index](level dispatch.Level, dst []I, keys []K) (done bool) {
	switch _, _, descents := surveyKeys(level, keys); {
	case descents == 0:
		for i := range dst {
			dst[i] = I(i)
		}
	case descents == len(keys)-1:
		for i := range dst {
			dst[i] = I(descents - i)
		}
	case rises(keys):
		return false
	default:
		placeFalling(dst, keys)
	}
	return true
}

func rises[K key](keys []K) bool {
	for i := 1; i < len(keys); i++ {
		if keys[i] > keys[i-1] {
			return true
		}
	}
	return false
}

// placeFalling takes the runs of equal keys from the last, and each from its start.
func placeFalling[K key, I elem.Index](dst []I, keys []K) {
	for at, end := 0, len(keys); at < len(dst); {
		start := end - 1
		for start > 0 && keys[start-1] == keys[start] {
			start--
		}
		for i := start; i < end && at < len(dst); i, at = i+1, at+1 {
			dst[at] = I(i)
		}
		end = start
	}
}
