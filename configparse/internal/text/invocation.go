package text

import (
	"path"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck/diag"
)

// Invocation is a command, its environment, and the container around it.
type Invocation struct {
	// Args starts with the program, until a reader takes that off.
	Args []Word
	// Env holds the variables that the command is started with.
	Env Environment
	// Container is nil for a command that runs on the host itself.
	Container *Container
	// Image is the container's image.
	Image string
	// User and Dir are the user and working directory, where a file states them.
	User, Dir string
	// Groups are the groups that a unit gives the command.
	Groups []string
	// Source is the place that starts the command.
	Source diag.Source
	// Findings are the faults in the files that lead to the command.
	Findings []diag.Finding
	// ExpandedBySystemd says that systemd, and no shell, has filled in the variables in Args.
	ExpandedBySystemd bool
	// Partial says that the command may get settings that were not seen.
	Partial bool
}

// Report adds findings, without touching other copies of the invocation.
func (inv *Invocation) Report(findings ...diag.Finding) {
	inv.Findings = append(slices.Clip(inv.Findings), findings...)
}

// Container is what a pod or docker run puts between a program and its host.
type Container struct {
	// Mounts maps paths in the container to paths on the host. The host path
	// is empty for a volume that is no directory of the host.
	Mounts map[string]string
	// Hosts maps host aliases to their addresses.
	Hosts map[string]string
	// OwnNetwork says that listen addresses are not the host's.
	OwnNetwork bool
}

// NewContainer returns a container with no mounts, on the host's network.
func NewContainer() *Container {
	return &Container{Mounts: map[string]string{}}
}

// Mount puts source at target. A source that is not an absolute path is a
// volume of the container runtime, whose place on the host is not known.
func (c *Container) Mount(target, source string) {
	if !path.IsAbs(source) {
		source = ""
	}
	c.Mounts[path.Clean(target)] = source
}

// HostPath returns where a path that the command opens lies on the host.
// Mounted is false when none of the container's mounts covers the path. The
// result is empty when the path is in a volume that is not the host's, or is
// relative to an unknown working directory.
func (inv Invocation) HostPath(name string) (hostPath string, mounted bool) {
	if !IsAbsolute(name) {
		if inv.Dir == "" {
			return "", true
		}
		name = path.Join(inv.Dir, name)
	}
	if inv.Container == nil {
		return name, true
	}
	return inv.Container.hostPath(path.Clean(name))
}

// hostPath goes by the deepest mount that covers name.
func (c *Container) hostPath(name string) (hostPath string, mounted bool) {
	for dir := name; ; dir = path.Dir(dir) {
		source, isMount := c.Mounts[dir]
		switch {
		case isMount && source == "":
			return "", true
		case isMount:
			return path.Join(source, strings.TrimPrefix(name, dir)), true
		case dir == path.Dir(dir):
			return name, false
		}
	}
}

// IsAbsolute reports whether a path is independent of the working directory.
// A drive letter counts, so that tests on Windows can name their temporary files.
func IsAbsolute(name string) bool {
	hasDriveLetter := len(name) > 2 && name[1] == ':'
	return path.IsAbs(name) || hasDriveLetter
}
