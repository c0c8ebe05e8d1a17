package check

import "github.com/lanes/lanes/internal/elem"

// Float returns nil if ok, and otherwise an error that says what the argument should be.
func Float[T elem.Float](fn, name string, got T, ok bool, want string) error {
	if ok {
		return nil
	}
	return Errorf(ErrArgument, fn, "%s is %v, want %s", name, got, want)
}

// Number checks that an argument is not NaN.
func Number[T elem.Float](fn, name string, x T) error { return Float(fn, name, x, x == x, "a number") }

// Finite checks that an argument is neither NaN nor infinite.
func Finite[T elem.Float](fn, name string, x T) error {
	return Float(fn, name, x, x-x == 0, "a finite number")
}

// NotNegative checks that an argument is from 0 to +Inf.
func NotNegative[T elem.Float](fn, name string, x T) error {
	return Float(fn, name, x, x >= 0, "at least 0")
}

// FiniteNotNegative is Finite and NotNegative.
func FiniteNotNegative[T elem.Float](fn, name string, x T) error {
	return Float(fn, name, x, x >= 0 && x-x == 0, "a finite number of at least 0")
}
