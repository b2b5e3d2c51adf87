# The container's ports, the Service and the network policy all come from this table.
# `from` names a list of peers under networkPolicy. A part's row counts only when the config turns that part on.
ports:
  - { name: label, port: 9002, appProtocol: kubernetes.io/h2c, from: gateways }
  - { name: admin, port: 9090, appProtocol: http, from: monitoring }
  - { name: discovery, port: 9003, appProtocol: http, from: gateways, part: true }
  - { name: gate, port: 9004, appProtocol: kubernetes.io/h2c, from: gateways, part: true }
  - { name: approvals, port: 9005, appProtocol: http, from: gateways, part: true }
