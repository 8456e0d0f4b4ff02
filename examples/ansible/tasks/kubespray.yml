---
# Include this in roles/kubernetes/control-plane/tasks/kubeadm-setup.yml, after
# "Kubeadm | Create kubeadm config" and before
# "Kubeadm | Initialize first control plane node". Put the module in library/.
#
# With etcd_deployment_type kubeadm there is no etcd yet, so nothing is dialled.
- name: Etcd preflight | Check that the API server can use etcd
  etcd_preflight:
    endpoints: "{{ etcd_access_addresses }}"
    ca_file: "{{ etcd_cert_dir }}/{{ kube_etcd_cacert_file }}"
    cert_file: "{{ etcd_cert_dir }}/{{ kube_etcd_cert_file }}"
    key_file: "{{ etcd_cert_dir }}/{{ kube_etcd_key_file }}"
    wait: "{{ etcd_preflight_wait | default(60) }}"
    root: "{{ etcd_preflight_root | default(omit) }}"
    node: "{{ inventory_hostname }}"
  register: etcd_preflight
  when: etcd_deployment_type != "kubeadm"

- name: Etcd preflight | Check that the API server can use the events cluster
  etcd_preflight:
    endpoints: "{{ etcd_events_access_addresses }}"
    ca_file: "{{ etcd_cert_dir }}/{{ kube_etcd_cacert_file }}"
    cert_file: "{{ etcd_cert_dir }}/{{ kube_etcd_cert_file }}"
    key_file: "{{ etcd_cert_dir }}/{{ kube_etcd_key_file }}"
    wait: "{{ etcd_preflight_wait | default(60) }}"
    root: "{{ etcd_preflight_root | default(omit) }}"
  when:
    - etcd_deployment_type != "kubeadm"
    - etcd_events_cluster_enabled | default(false) | bool
