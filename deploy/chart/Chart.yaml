apiVersion: v2
name: waybill
description: Labels MCP and A2A requests for Envoy
version: 0.1.0
appVersion: 0.1.0
