apiVersion: v2
name: waybill
description: Labels MCP and A2A requests for Envoy
version: 0.3.0
appVersion: 0.3.0
