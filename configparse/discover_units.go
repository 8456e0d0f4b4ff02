package configparse

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/etcdpreflight/etcdpreflight/configparse/internal/systemd"
	"github.com/etcdpreflight/etcdpreflight/configparse/internal/text"
)

// service is a unit's name, and the file that counts for it. For an instance, that may be its template.
type service struct {
	name, path string
}

func (l *loader) discoverUnits() {
	var seenTexts []string
	for _, s := range l.services() {
		if l.isMasked(s.path) {
			continue
		}
		doc := l.readIfPresent(s.path)
		if doc == nil {
			continue
		}
		// An alias has the text of its target. So does an instance, and so may the unit
		// of the events cluster, but those differ by their specifiers or drop-ins.
		differsByName := strings.Contains(s.name, "events") || templateOf(s.name) != ""
		if slices.Contains(seenTexts, doc.Text) && !differsByName {
			continue
		}
		seenTexts = append(seenTexts, doc.Text)
		documents := append([]*text.Document{doc}, l.openDropIns(s.name)...)
		l.notes.Add(l.readUnit(systemd.Unit{Name: s.name, Documents: documents}).Notes)
	}
}

// services returns those of interest, with the plainest names first. A template
// counts once for each instance that is enabled.
func (l *loader) services() []service {
	paths := map[string]string{}
	var names []string
	for _, dir := range unitDirs {
		for _, entry := range l.list(dir) {
			name := path.Base(entry)
			switch {
			case strings.HasSuffix(name, ".wants") || strings.HasSuffix(name, ".requires"):
				names = append(names, l.instancesIn(entry)...)
			case isServiceOfInterest(name) && paths[name] == "":
				paths[name] = entry
				names = append(names, name)
			}
		}
	}
	var services []service
	for _, name := range names {
		s := service{name: name, path: cmp.Or(paths[name], paths[templateOf(name)])}
		isTemplate := strings.HasSuffix(name, "@.service")
		if s.path != "" && !isTemplate && !slices.Contains(services, s) {
			services = append(services, s)
		}
	}
	slices.SortStableFunc(services, func(a, b service) int { return shorterFirst(a.name, b.name) })
	return services
}

// instancesIn goes by the names of the links that systemctl enable makes.
func (l *loader) instancesIn(dir string) []string {
	links, _ := l.files.List(dir) // most of these directories are about other services
	var names []string
	for _, link := range links {
		if name := path.Base(link); isServiceOfInterest(name) && templateOf(name) != "" {
			names = append(names, name)
		}
	}
	return names
}

func isServiceOfInterest(name string) bool {
	return strings.HasSuffix(name, ".service") && ofInterest.MatchString(name)
}

// templateOf returns etcd@.service for etcd@a.service, and nothing for a unit that is no instance.
func templateOf(unit string) string {
	prefix, instance, _ := strings.Cut(strings.TrimSuffix(unit, ".service"), "@")
	if instance == "" {
		return ""
	}
	return prefix + "@.service"
}

// isMasked reports whether a unit links to /dev/null, which a copied tree may lack.
func (l *loader) isMasked(unitPath string) bool {
	target, _ := l.files.Resolve(unitPath)
	return strings.HasSuffix(target, "/dev/null") || l.files.isDevice(unitPath)
}
