package flags

// APIServer holds the flags of kube-apiserver that bear on etcd or on the cloud config.
var APIServer = newTable(apiServerGroups, apiServerDefaults)

var apiServerGroups = []group{
	{
		strings: `
			etcd-servers etcd-servers-overrides etcd-prefix etcd-cafile etcd-certfile etcd-keyfile
			storage-backend egress-selector-config-file`,
		durations: `
			etcd-compaction-interval etcd-count-metric-poll-period etcd-db-metric-poll-interval
			etcd-healthcheck-timeout`,
	},
	{
		since:     "1.25",
		durations: `etcd-readycheck-timeout`,
	},
	{
		removed: "1.33",
		strings: `cloud-config`,
	},
	{
		removed: "1.13",
		strings: `etcd-quorum-read`,
	},
	{
		removed: "1.3",
		strings: `etcd-config`,
	},
}

var apiServerDefaults = map[string]string{
	"etcd-prefix":              "/registry",
	"etcd-healthcheck-timeout": "2s",
	"etcd-readycheck-timeout":  "2s",
}
