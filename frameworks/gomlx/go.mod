module github.com/lanes/lanes/frameworks/gomlx

go 1.26.0

require (
	github.com/lanes/lanes v0.0.0-20261231112313-3bf57d105a80
	github.com/gomlx/compute v0.1.45
)

require (
	github.com/go-logr/logr v1.4.3 // indirect
	github.com/google/go-cmp v0.7.0 // indirect
	github.com/klauspost/cpuid/v2 v2.4.2 // indirect
	github.com/pkg/errors v0.9.1 // indirect
	golang.org/x/exp v0.0.0-20260908205506-85c1c2202aba // indirect
	golang.org/x/sys v0.47.0 // indirect
	k8s.io/klog/v2 v2.140.0 // indirect
)

replace github.com/lanes/lanes => ../..
