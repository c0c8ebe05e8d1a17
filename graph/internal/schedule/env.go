package schedule

import (
	"os"
	"strconv"
)

func Env(name string, d int) int {
	if n, err := strconv.Atoi(os.Getenv(name)); err == nil {
		return n
	}
	return d
}
