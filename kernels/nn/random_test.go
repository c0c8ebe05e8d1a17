package nn_test

import (
	"math/rand/v2"
	"testing"

	"github.com/lanes/lanes/internal/test/testkit"
)

// randomChecks each draw one call of an operator, and check it.
type randomChecks []func(*testing.T, *rand.Rand)

// repeat runs each so many times at each level.
func (checks randomChecks) repeat(t *testing.T, trials int) {
	testkit.EachLevel(t, func(t *testing.T) {
		r := testkit.Rand(trials)
		for range testkit.Trials(trials) {
			checks.run(t, r)
		}
	})
}

// fuzz lets the fuzzer choose their seed.
func (checks randomChecks) fuzz(f *testing.F) {
	f.Add(1000)
	f.Fuzz(func(t *testing.T, seed int) { checks.run(t, testkit.Rand(seed)) })
}

func (checks randomChecks) run(t *testing.T, r *rand.Rand) {
	for _, check := range checks {
		check(t, r)
	}
}
