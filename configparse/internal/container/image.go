// Package container reads the command line of docker run and its like, and
// knows what the name of an image says about the program in it.
package container

import (
	"path"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
	"github.com/etcdpreflight/etcdpreflight/internal/release"
)

// Command returns what a container runs. If neither the entry point nor the
// arguments name a program, the image is taken to run the one it is named for.
func Command(image text.Word, entrypoint, args []text.Word) []text.Word {
	argsNameProgram := len(args) > 0 && !args[0].IsFlag()
	if len(entrypoint) == 0 && !argsNameProgram {
		entrypoint = []text.Word{image.With(programOf(image.Text))}
	}
	return slices.Concat(entrypoint, args)
}

func programOf(image string) string {
	name, _, _ := strings.Cut(path.Base(image), ":")
	name, _, _ = strings.Cut(name, "@")
	for _, architecture := range []string{"-amd64", "-arm64", "-arm"} {
		name = strings.TrimSuffix(name, architecture)
	}
	return strings.TrimPrefix(name, "hardened-") // RKE2's images
}

// ImageVersion returns the version in an image's tag, if the image's name holds
// one of the given names. The tag of any other image says nothing of the program.
func ImageVersion(image string, names ...string) string {
	imageName, tag, _ := strings.Cut(path.Base(image), ":")
	version := release.Parse(tag)
	if version == 0 {
		return ""
	}
	for _, name := range names {
		if strings.Contains(imageName, name) {
			return version.String()
		}
	}
	return ""
}
