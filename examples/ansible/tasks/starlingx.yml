---
# Include this in playbookconfig/src/playbooks/roles/common/bringup-kubemaster/tasks/main.yml,
# after "Create Kube admin yaml" and before "Initializing Kubernetes master".
# Put the module in a new directory, playbookconfig/src/playbooks/library/.
- name: Check that the API server can use etcd
  etcd_preflight:
    endpoints: "{{ etcd_endpoint }}"
    ca_file: /etc/etcd/ca.crt
    cert_file: "{{ kubeadm_pki_dir }}/apiserver-etcd-client.crt"
    key_file: "{{ kubeadm_pki_dir }}/apiserver-etcd-client.key"
    wait: "{{ etcd_preflight_wait | default(60) }}"
    root: "{{ etcd_preflight_root | default(omit) }}"
  register: etcd_preflight
