package configparse_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyWhatStartsAServerCounts(t *testing.T) {
	tests := []struct {
		command string
		starts  string
	}{
		{"command -v kube-apiserver", ""},
		{"sudo systemctl restart etcd", ""},
		{"sudo chown -R etcd /var/lib/etcd", ""},
		{"sudo mv etcd kube-apiserver /usr/bin", ""},
		{"sudo -u etcd mkdir /var/lib/etcd", ""},
		{"env A=1 ls /usr/bin/etcd", ""},
		{"etcd -h", ""},
		{"etcd --name=a --version", ""},
		{"etcd grpc-proxy start", ""},
		{"kube-apiserver --version=raw", ""},
		{`"$ETCDUTL" snapshot restore --data-dir=/var/lib/etcd`, ""},
		{`"$LOG" starting with --etcd-servers=http://a:1`, ""},

		{"command etcd", "etcd"},
		{"sudo -Eu etcd nice -n -10 ionice -c2 -n 0 /usr/bin/etcd", "etcd"},
		{"exec gosu etcd taskset -c 0-3 etcd", "etcd"},
		{"sudo $SUDO_OPTS etcd", "etcd"},
		{"/go-runner --log-file /l --also-stdout=false /bin/kube-apiserver", "kube-apiserver"},
		{`exec "$SERVER" --etcd-servers=http://a:1`, "kube-apiserver"},
		{`"$BIN" --data-dir=/var/lib/etcd --listen-peer-urls http://127.0.0.1:1`, "etcd"},
	}
	for _, tt := range tests {
		t.Run(tt.command, func(t *testing.T) {
			var started string
			for _, p := range programs(files{"f": "#!/bin/sh\n" + tt.command}.parse()) {
				started += p.Name
			}
			assert.Equal(t, tt.starts, started)
		})
	}
}

func TestAFileThatIsNotAtHand(t *testing.T) {
	const unseen = "EnvironmentFile=/unseen"
	tests := []struct {
		name  string
		files files
		want  []string
	}{
		{
			name:  "may override a variable of the unit",
			files: files{"f": unit(unseen, "Environment=ETCD_MAX_WALS=x", "ExecStart=/bin/etcd")},
			want:  []string{"max-wals=? f:3"},
		},
		{
			name:  "may override a list of flags",
			files: files{"f": unit(`Environment="A=--name=a --bad"`, unseen, "ExecStart=/bin/etcd $A --max-wals=1")},
			want:  []string{"max-wals=1 f:4"},
		},
		{
			name:  "may override what a script set before it, and nothing after",
			files: files{"f": "#!/bin/sh\nA=x\nC='--name=a --bad'\n. /unseen\nB=b\netcd --max-wals=$A --name=$B $C"},
			want:  []string{"max-wals=? f:2", "name=b f:5"},
		},
		{
			name:  "does not override docker's --env",
			files: files{"f": "docker run -e ETCD_NAME=a --env-file /unseen etcd:v3.5.9 etcd"},
			want:  []string{"name=a f:1"},
		},
		{
			name:  "may be the unit that adds the certificates",
			files: files{"f": "ETCD_LISTEN_PEER_URLS=https://127.0.0.1:1"},
			want:  []string{"listen-peer-urls=https://127.0.0.1:1 f:1"},
		},
		{
			name:  "may be the script that loads a file of flags",
			files: files{"f": "# flags\n--v=2\n--etcd-servers=\"http://a:1\"\n--etcd-certfile ${DATA}/c\n"},
			want:  []string{"etcd-certfile=? f:4", "etcd-servers=http://a:1 f:3"},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			cfg := tt.files.parse()
			assert.Equal(t, tt.want, stated(cfg))
			assert.Empty(t, verdicts(cfg))
		})
	}
}
