module github.com/lanes/lanes/examples

go 1.25.0

require (
	github.com/lanes/lanes v0.0.0
	golang.org/x/image v0.39.0
	golang.org/x/text v0.36.0
)

require (
	github.com/klauspost/cpuid/v2 v2.4.2 // indirect
	golang.org/x/sys v0.47.0 // indirect
	google.golang.org/protobuf v1.36.12 // indirect
)

replace github.com/lanes/lanes => ../
