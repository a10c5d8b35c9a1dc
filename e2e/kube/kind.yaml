# Two workers, so that a mirror can be on another node. They share a folder, which the tests back up to.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
  - role: control-plane
  - role: worker
    extraMounts: &shared
      - { hostPath: /tmp/damson-kube, containerPath: /tmp/damson-kube }
  - role: worker
    extraMounts: *shared
