package etcdcheck_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/etcdpreflight/etcdpreflight/etcdcheck"
)

// secretCore is in every planted secret, on both sides of any awkward character.
const secretCore = "Zq7Xw"

// A template has a slot at each place where a secret may stand. All but one stay empty.
// Each has a fault with an edit, so that there is a patch to look in as well.
//
//	«arg»    an argument of a command line      «item»  one in a YAML list
//	«json»   one in a JSON list                 «var»   a NAME=value line or word
//	«key»    a "name: value" line               «user»  the user and password of a URL
//	«value»  the value of a secret setting      «log»   words in a line of a log
var secretTemplates = map[string]string{
	"etcd.service": `[Service]
Environment="ETCD_NAME=a" «var»
Environment="HTTPS_PROXY=http://«user»proxy:3128"
ExecStart=/usr/bin/etcd «arg» --data-dir=/d --max-wal=1 «arg» \
  «arg» --initial-cluster-token="«value»" \
  --listen-peer-urls="http://127.0.0.1:2380/" «arg»
Environment=«var»
`,
	"etcd.env": `«var»
ETCD_NAME="a"
«var»
ETCD_LISTEN_PEER_URLS="http://127.0.0.1:2380/"
ETCD_INITIAL_CLUSTER_TOKEN="«value»"
ETCD_DISCOVERY_PROXY="http://«user»proxy:3128"
ETCD_OPTS="--max-wal=1 «arg»"
«var»
ETCD_DATA_DIR='/d'
`,
	"start.sh": `#!/bin/sh
export «var»
export HTTPS_PROXY='«user»proxy:3128'
PREFIX=$(curl «arg» http://a)
«var» kube-apiserver «arg» --etcd-server=http://a:1 «arg» \
  --etcd-servers="http://«user»b:1" --etcd-prefix="$PREFIX" «arg» \
  --etcd-cafile="/ca" ${MORE:+«arg»} "$(vault «arg»)"
`,
	"docker.sh": `docker run -e «var» -e "ETCD_NAME=a" -e «var» etcd:v3.5.9 etcd --max-wal=1 «arg» \
  --data-dir="/d" «arg»
`,
	"pod.yaml": `apiVersion: v1
kind: Pod
spec:
  containers:
  - command:
    - kube-apiserver
    - «item»
    - "--etcd-servers=http://«user»a:1"
    - --etcd-cafil=/ca
    - «item»
    - --etcd-prefix=/p
    - «item»
    env:
    - name: HTTPS_PROXY
      value: 'http://«user»proxy:3128'
    - name: OS_PASSWORD
      value: «value»
`,
	"pod.json": `{"kind":"Pod","spec":{"containers":[{"command":["etcd",«json»"--max-wal=1",«json»"--name=a"],` +
		`"env":[{"name":"DB_PASS","value":"«value»"},{"name":"https_proxy","value":"«user»proxy:1"}]}]}}`,
	"kubeadm.yaml": `apiVersion: kubeadm.k8s.io/v1beta3
kind: InitConfiguration
bootstrapTokens:
- token: "«value»"
certificateKey: «value»
---
apiVersion: kubeadm.k8s.io/v1beta3
kind: ClusterConfiguration
apiServer:
  extraArgs:
    etcd-prefix: "/p"
    «key»
    etcd-password: «value»
etcd:
  external:
    endpoints: ["https://«user»a:1"]
    «key»
    cafile: "/ca"
    «key»
`,
	"etcd.yaml": `name: "a"
«key»
listen-peer-urls: 'http://127.0.0.1:2380/'
initial-cluster-token: «value»
«key»
client-transport-security:
  cert-file: /c
  «key»
`,
	"cloud.conf": `[Global]
auth-url="https://«user»keystone:5000"
password="«value»"
ca-file="/ca"
application-credential-secret=«value»
«var»
tls-insecure=yes
`,
	"etcd.log": `2024-01-01 00:00:00.000000 I | pkg/flags: recognized and used environment variable ETCD_NAME=a
2024-01-01 00:00:00.000000 I | pkg/flags: recognized and used environment variable ETCD_DISCOVERY_TOKEN=«value»
2024-01-01 00:00:00.000000 W | pkg/flags: unrecognized environment variable «var»
2024-01-01 00:00:01.000000 C | etcdmain: cannot fetch cluster info from peer urls http://«user»a:2380 «log»
{"level":"warn","ts":"2024-01-01T00:00:02Z","msg":"slow fdatasync","took":"2s","more":"«log»"}
`,
}

// carriers are the ways in which a secret, %s, is written in each kind of slot.
var carriers = map[string][]string{
	"arg": {
		"--password=%s", "--pw '%s'", "'--pw %s'", "'--etcd-pw %s'", "'--etcd-pw=%s'",
		"'--discovery-password=%s'", "'%s'", "-u 'root:%s'",
	},
	"item":  {"--pw=%s", "--etcd-pw %s", "--etcd-pw=%s", "%s"},
	"json":  {`"--pw=%s",`, `"--pw %s",`, `"--pw","%s",`, `"%s",`},
	"var":   {"AWS_SECRET_ACCESS_KEY=%s", "ETCDCTL_USER='root:%s'", `DB_PASS="%s"`, "ETCD_ROOT_PW=%s"},
	"key":   {"password: %s", `pw: "%s"`, "pw: *%s", "pw: [%s"},
	"user":  {"u:%s@", `CORP\u:%s@`},
	"value": {"%s"},
	"log":   {"Password:%s", "password='%s'", "token=%s", "note=%s", "%s"},
}

// awkward returns the characters that a secret may hold in a slot, beside letters and digits.
func awkward(file, slot string) []string {
	switch {
	case slot == "log":
		return []string{"", "/", ";"} // nothing says where a bare word with a space ends
	case slot == "user" && strings.HasSuffix(file, ".log"):
		return []string{"", " ", ";", "@"}
	case slot == "user":
		return []string{"", " ", ";", "@", "/", ",", "="}
	}
	return []string{"", " ", ";", "/", "=", ":"}
}

// slips break a file's syntax at a random place.
var slips = [][2]string{
	{`"`, ""}, {`'`, ""}, {`"`, `'`}, {"\\\n", "\n"}, {"\n", " \\\n"}, {"\n", "\n  "}, {"\n", " "}, {"]", ""},
}

func TestAPlantedSecretReachesNoOutput(t *testing.T) {
	t.Parallel()
	const brokenCopies = 4
	for name, template := range secretTemplates {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, uint64(len(template))))
			path := filepath.Join(t.TempDir(), name)
			for _, planted := range plantings(name, template, random) {
				requireNoSecret(t, path, planted)
				for range brokenCopies {
					requireNoSecret(t, path, withSlip(planted, random))
				}
			}
		})
	}
}

// plantings returns the template once for each slot and each of that slot's carriers.
func plantings(name, template string, random *rand.Rand) []string {
	// Text and the names of slots alternate.
	parts := strings.Split(strings.ReplaceAll(template, "»", "«"), "«")
	blanks := map[string]string{"item": "--v=1", "var": "A=1", "value": "x"}
	var all []string
	for chosen := 1; chosen < len(parts); chosen += 2 {
		characters := awkward(name, parts[chosen])
		for _, carrier := range carriers[parts[chosen]] {
			secret := secretCore + characters[random.IntN(len(characters))] + secretCore
			var planted strings.Builder
			for i, part := range parts {
				switch {
				case i == chosen:
					fmt.Fprintf(&planted, carrier, secret)
				case i%2 == 1:
					planted.WriteString(blanks[part])
				default:
					planted.WriteString(part)
				}
			}
			all = append(all, planted.String())
		}
	}
	return all
}

func withSlip(content string, random *rand.Rand) string {
	slip := slips[random.IntN(len(slips))]
	pieces := strings.Split(content, slip[0])
	if len(pieces) == 1 {
		return strings.ReplaceAll(content, "\n", "\r\n")
	}
	at := 1 + random.IntN(len(pieces)-1)
	return strings.Join(pieces[:at], slip[0]) + slip[1] + strings.Join(pieces[at:], slip[0])
}

func requireNoSecret(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	for line := range strings.Lines(everyOutput(t, path)) {
		if at := strings.Index(line, secretCore); at >= 0 {
			t.Errorf("the secret is in %q, given:\n%s", line[max(at-100, 0):min(at+30, len(line))], content)
			return
		}
	}
}

// everyOutput checks a file offline, and returns all that a user or a caller gets to see.
func everyOutput(t *testing.T, path string) string {
	t.Helper()
	in, err := etcdcheck.ReadInput("", path)
	if err != nil {
		return err.Error()
	}
	opts := etcdcheck.Options{Offline: true, Transcripts: in.Transcripts}
	observation, err := etcdcheck.Gather(t.Context(), in.Config, opts)
	if err != nil {
		return err.Error()
	}
	report := etcdcheck.Judge(opts, observation)
	var out strings.Builder
	require.NoError(t, report.WriteText(&out))
	require.NoError(t, report.WriteJSON(&out))
	require.NoError(t, json.NewEncoder(&out).Encode(observation))
	diffErr := report.WriteDiff(&out, "")
	fmt.Fprintln(&out, diffErr, report.Err())
	return out.String()
}
