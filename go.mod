module github.com/etcdpreflight/etcdpreflight

go 1.26.0

require (
	github.com/cyphar/filepath-securejoin v0.6.1
	go.yaml.in/yaml/v3 v3.0.4
	golang.org/x/text v0.43.0
	gopkg.in/gcfg.v1 v1.2.3
	mvdan.cc/sh/v3 v3.12.0
)

require (
	gopkg.in/check.v1 v1.0.0-20201130134442-10cb98267c6c // indirect
	gopkg.in/warnings.v0 v0.1.2 // indirect
)
