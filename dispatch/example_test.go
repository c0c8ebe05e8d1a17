package dispatch_test

import (
	"fmt"

	"github.com/lanes/lanes/dispatch"
)

func ExampleUse() {
	before := dispatch.Active()
	fmt.Println(dispatch.Use(dispatch.Generic), dispatch.Active())
	fmt.Println(dispatch.Use(before))
	// Output:
	// <nil> generic
	// <nil>
}
