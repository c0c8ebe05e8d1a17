module github.com/lanes/lanes

go 1.25.0

require (
	github.com/klauspost/cpuid/v2 v2.4.2
	golang.org/x/sys v0.47.0
)

require google.golang.org/protobuf v1.36.12
