package redact

import "testing"

// Every setting passes through Secrets several times in one check.
func BenchmarkSecrets(b *testing.B) {
	const line = "ETCD_INITIAL_CLUSTER=a=https://192.0.2.1:2380,b=https://192.0.2.2:2380,c=https://192.0.2.3:2380"
	b.Run("signs first", func(b *testing.B) {
		for b.Loop() {
			Secrets(line)
		}
	})
	b.Run("patterns alone", func(b *testing.B) {
		for b.Loop() {
			withoutSecrets(line)
		}
	})
}
