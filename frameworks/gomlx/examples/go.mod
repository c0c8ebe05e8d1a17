module github.com/lanes/lanes/frameworks/gomlx/examples

go 1.27

require (
	github.com/lanes/lanes v0.0.0-20261231112313-3bf57d105a80
	github.com/lanes/lanes/frameworks/gomlx v0.0.0
	github.com/gomlx/compute v0.1.45
	github.com/gomlx/gomlx v0.28.52
	github.com/gomlx/onnx-gomlx v0.5.37
	github.com/klauspost/cpuid/v2 v2.4.2
)

require (
	github.com/go-logr/logr v1.4.3 // indirect
	github.com/gomlx/compute-onnx v0.1.46 // indirect
	github.com/gomlx/exceptions v0.0.3 // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/pkg/errors v0.9.1 // indirect
	golang.org/x/exp v0.0.0-20260908205506-85c1c2202aba // indirect
	golang.org/x/sys v0.48.0 // indirect
	google.golang.org/protobuf v1.36.12 // indirect
	k8s.io/klog/v2 v2.140.0 // indirect
)

replace (
	github.com/lanes/lanes => ../../..
	github.com/lanes/lanes/frameworks/gomlx => ..
)
