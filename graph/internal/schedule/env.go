package schedule

import (
	"os"
	"strconv"
	"github.com/lanes/lanes/internal/ground/tuning"
)

func Env(name string, d int) int {
	if n, err := strconv.Atoi(os.Getenv(name)); err == nil {
		return n
	}
	return d
}
func init() { tuning.ChainBytes = Env("CHAIN", 256)<<10; tuning.BandBytes = Env("BAND", 96)<<10 }
