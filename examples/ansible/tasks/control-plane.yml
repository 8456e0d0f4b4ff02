---
# Include this in a play that runs on all etcd and control-plane hosts. It finds
# what no single node shows. With etcd_preflight_offline, it works before any
# etcd has started.
- name: Etcd preflight | Observe each node
  etcd_preflight:
    observe: true
    node: "{{ inventory_hostname }}"
    offline: "{{ etcd_preflight_offline | default(false) }}"
    root: "{{ etcd_preflight_root | default(omit) }}"
  register: etcd_preflight_node
  failed_when: etcd_preflight_node.observation is not defined

- name: Etcd preflight | Judge the nodes together
  etcd_preflight:
    observations: "{{ ansible_play_hosts | map('extract', hostvars, ['etcd_preflight_node', 'observation']) | list }}"
    gather_spread: "{{ etcd_preflight_gather_spread | default(120) }}"
  register: etcd_preflight
  run_once: true
